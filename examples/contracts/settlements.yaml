# yaml-language-server: $schema=../../schemas/contract.schema.json
# A card acquirer's daily settlement: a zip with one CSV file for each card scheme. Each file ends in a trailer with its
# count and its net amount, and the config has each zip wait for its checksum. So a file that is cut or altered on its
# way does not load.
dataset: settlements
version: 1
path: "settlement_{day}.zip"
zip: true
csv:
  footer: 'TRAILER,(?<records>\d+),(?<amount>.*)' # a group named for a column is that column's control total
tables:
  settlements:
    key: [reference]
    columns:
      settled_on: { type: date, from_path: day }
      reference: string
      scheme: { type: string, enum: [VISA, MASTERCARD] }
      merchant_id: { type: string, pattern: '\d{8}' }
      kind: { type: string, enum: [SALE, REFUND, CHARGEBACK, FEE] }
      amount: { type: decimal, precision: 12, scale: 2, negative: parentheses, total: true } # (30.25) is -30.25
