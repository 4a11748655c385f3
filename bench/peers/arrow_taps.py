"""Converts the taps with pyarrow's streaming CSV reader and Parquet writer, using explicit types and no thread pool."""

import sys

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as parquet

source, sha256, target = sys.argv[1:]
pa.set_cpu_count(1)
types = {
    "tapped_at": pa.timestamp("us", "UTC"),
    **dict.fromkeys(["card_id", "route", "fare_type", "status", "device_id"], pa.string()),
    "fare_cents": pa.int64(),
}
schema = pa.schema({"source_file_sha256": pa.string(), "source_record_number": pa.int64(), **types})
reader = csv.open_csv(
    source,
    read_options=csv.ReadOptions(use_threads=False, block_size=8 << 20),
    convert_options=csv.ConvertOptions(column_types=types),
)
with parquet.ParquetWriter(target, schema) as writer:
    first = 1
    for batch in reader:
        lineage = [pa.repeat(sha256, batch.num_rows), pa.arange(first, first + batch.num_rows)]
        writer.write_batch(pa.record_batch(lineage + batch.columns, schema=schema))
        first += batch.num_rows
