# yaml-language-server: $schema=../../schemas/contract.schema.json
# A feed of changes to a customer list: inserts, updates and deletes. The table has one row for each live customer,
# whatever order the files arrive in.
dataset: customers
version: 1
delivery: merge
order_by: updated_at # the newest change to a customer wins
delete_when: { op: [D] } # a delete needs only its key and its time
tables:
  customers:
    key: [customer_id]
    columns:
      op: { type: string, enum: [I, U, D] }
      customer_id: string
      updated_at: timestamp
      name: string
      country: string
      credit_limit: { type: decimal, scale: 2 }
