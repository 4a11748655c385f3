# yaml-language-server: $schema=../../../schemas/config.schema.json
# This is a sample for an overlay to replace. Its bucket and prefixes match the policies in infra/policies.
output: s3://lake/processed
datasets:
  - contract: payments.yaml
    input: s3://lake/raw/payments
    expect_every: 1d
    archive: { to: s3://lake/archive }
    keep: { originals: 90d, audit: 365d }
