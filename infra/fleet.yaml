# yaml-language-server: $schema=../schemas/config.schema.json
# The example feeds in a bucket, for `npm run demo:fleet` and docker-compose.yml. REDIS_URL names the Redis.
output: s3://${HEADRACE_BUCKET}/processed
queue:
  name: ${HEADRACE_BUCKET}
datasets:
  - contract: ../examples/contracts/orders.yaml
    input: s3://${HEADRACE_BUCKET}/raw/orders
  - contract: ../examples/contracts/freight.yaml
    input: s3://${HEADRACE_BUCKET}/raw/freight
  - contract: ../examples/contracts/invoices.yaml
    input: s3://${HEADRACE_BUCKET}/raw/invoices
  - contract: ../examples/contracts/taps.yaml
    input: s3://${HEADRACE_BUCKET}/raw/taps
  - contract: ../examples/contracts/customers.yaml
    input: s3://${HEADRACE_BUCKET}/raw/customers
  - contract: ../examples/contracts/settlements.yaml
    input: s3://${HEADRACE_BUCKET}/raw/settlements
    checksum: "{key}.sha256"
