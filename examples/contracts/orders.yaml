# yaml-language-server: $schema=../../schemas/contract.schema.json
# A web shop's orders. One contract reads all four formats in which they arrive.
dataset: orders
version: 1
delivery: append # the shop reuses file names, so new content under an old name is more orders, not a correction
json:
  records: orders # for {"orders": [...]}; a top-level array needs no option
csv:
  embedded: { customer: customer_json, items: items_json } # the CSV columns whose cells hold JSON
tables:
  orders:
    key: [order_id]
    columns:
      order_id: string
      created_at: timestamp
      customer_id: { type: string, from: customer.customer_id }
      customer_name: { type: string, from: customer.name }
      region: { type: string, from: customer.region }
      order_total: { type: decimal, scale: 2, total: true }
  order_items:
    parent: orders
    each: items
    inherit: [order_id]
    position: line_number
    columns:
      sku: string
      quantity: { type: int64, min: 1 }
      unit_price: { type: decimal, scale: 2 }
