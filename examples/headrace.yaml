# yaml-language-server: $schema=../schemas/config.schema.json
output: output
datasets:
  - contract: contracts/orders.yaml
    input: input/orders
  - contract: contracts/freight.yaml
    input: input/freight
  - contract: contracts/invoices.yaml
    input: input/invoices
  - contract: contracts/taps.yaml
    input: input/taps
  - contract: contracts/customers.yaml
    input: input/customers
  - contract: contracts/settlements.yaml
    input: input/settlements
    checksum: "{key}.sha256"
