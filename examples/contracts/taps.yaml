# yaml-language-server: $schema=../../schemas/contract.schema.json
# Fare taps from a bus network, in one file for each depot and day. A card reader resends a tap if it misses the
# acknowledgement, sometimes in the next day's file, so the table keeps each tap once. The contract also drops the test
# taps that technicians make.
dataset: taps
version: 1
path: "{day}/depot_{depot}.csv"
delivery: merge
order_by: service_day
csv:
  footer: 'END,(?<records>\d+)' # a truncated file lacks this line, and is quarantined
tables:
  taps:
    key: [card_id, tapped_at]
    partition_by: [day(tapped_at)]
    columns:
      service_day: { type: date, from_path: day }
      depot: { type: string, from_path: depot }
      tapped_at: timestamp
      card_id: { type: string, pattern: '\d{10}' }
      route: string
      fare_type: { type: string, enum: [ADULT, CHILD, SENIOR] }
      status: { type: string, enum: [OK, DECLINED], drop: [TEST] }
      device_id: string
      fare_cents: { type: int64, min: 0, total: true } # summed in each file's manifest
