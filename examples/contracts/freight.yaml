# yaml-language-server: $schema=../../schemas/contract.schema.json
# A freight carrier's weekly report, exported from a spreadsheet. Headrace needs no option for the title, the
# semicolons, the spelling of the headers or the repeated header on page two. The contract settles only what is
# ambiguous: the encoding, the separators in numbers, the date formats and the time zone.
dataset: freight
version: 1
encoding: windows-1252
max_bad: 15% # the sample has two bad rows, which go to the audit file while the rest load
defaults:
  decimal_mark: ","
  thousands: "."
tables:
  shipments:
    key: [consignment_no]
    columns:
      consignment_no: string # 004711 keeps its zeros
      picked_up_on: { type: date, from: Pick-up Date, format: dd.MM.yyyy }
      delivered_at:
        type: timestamp
        format: dd.MM.yyyy HH:mm
        timezone: Europe/Berlin
        optional: true
        nulls: ["", "-", n/a]
      consignee: string
      postcode: { type: string, pattern: '\d{4,5}' }
      service: { type: string, case: upper, enum: [STANDARD, EXPRESS] }
      pallets: { type: int32, min: 1 }
      weight_kg: { type: decimal, scale: 1, from: Weight (kg) }
      charge_eur: { type: decimal, scale: 2, from: Charge (€), total: true }
      tail_lift: { type: boolean, true_values: [ja], false_values: [nein] }
