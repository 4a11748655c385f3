"""Runs the queries of readers.js with pyarrow, and prints one answer per line."""

import json
import operator
import struct
import sys
import zlib

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as parquet

OPERATORS = {"<=": operator.le, "=": operator.eq, ">=": operator.ge}


def text(value):
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, float):
        return struct.unpack("q", struct.pack("d", value))[0]
    return value if isinstance(value, (str, int)) else format(value, "f")


def checksum(dataset, name):
    hashes, records, values = dataset.to_table(["source_file_sha256", "source_record_number", name]).columns
    if pa.types.is_temporal(values.type):
        values = values.cast(pa.int32() if pa.types.is_date(values.type) else pa.int64())
    rows = zip(hashes.to_pylist(), records.to_pylist(), values.to_pylist())
    return sum(zlib.crc32(f"{sha256}:{record}:{text(value)}".encode()) for sha256, record, value in rows)


def answer(dataset, column, operator=None, probe=None):
    if operator is None:
        return checksum(dataset, column)
    field = ds.field(column)
    if probe is None:
        return dataset.count_rows(filter=field.is_null())
    return dataset.count_rows(filter=OPERATORS[operator](field, pa.scalar(probe).cast(dataset.schema.field(column).type)))


with open(sys.argv[1], encoding="utf-8") as file:
    plan = json.load(file)
assert parquet.read_metadata(plan["files"][0]).num_row_groups > 1, "the first file needs several row groups"
# Arrow has no comparisons for its JSON extension type, so JSON is read as text.
as_text = ds.ParquetFileFormat(arrow_extensions_enabled=False)
for query in plan["queries"]:
    print(answer(ds.dataset(plan["files"], format=as_text), **query))
print(parquet.read_table(plan["empty"]).num_rows)
