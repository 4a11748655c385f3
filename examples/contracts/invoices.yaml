# yaml-language-server: $schema=../../schemas/contract.schema.json
# An accounting export in two files. Each folder is a batch, which loads atomically once both files have arrived.
dataset: invoices
version: 1
tables:
  invoices:
    file: "{batch}/invoices.csv"
    key: [invoice_no]
    columns:
      invoice_no: string
      issued_on: date
      account: string
      currency: { type: string, enum: [EUR, GBP] }
      net: { type: decimal, scale: 2 }
  invoice_lines:
    file: "{batch}/lines.csv"
    key: [invoice_no, line_no]
    references: { invoice_no: invoices.invoice_no }
    columns:
      invoice_no: string
      line_no: { type: int32, min: 1 }
      description: string
      quantity: { type: decimal, scale: 3 }
      amount: { type: decimal, scale: 2 }
