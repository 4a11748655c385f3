"""Writes fixtures/files/parquet/. It needs pyarrow, which `npm run check:readers` installs."""

import struct
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq


def write(name, columns, **options):
    options = {"store_schema": False, "write_statistics": False, **options}
    pq.write_table(pa.table(columns), Path(__file__).parent / f"fixtures/files/parquet/{name}.parquet", **options)


def halves(*values):
    return pa.array([None if value is None else struct.pack("<e", value) for value in values], pa.binary(2))


def decimals(precision, scale, *texts):
    type = pa.decimal128 if precision <= 38 else pa.decimal256
    return pa.array([None if text is None else Decimal(text) for text in texts], type(precision, scale))


write(
    "types",
    {
        "flag": [True, False, None],
        "i8": pa.array([-128, 127, None], pa.int8()),
        "u32": pa.array([2**32 - 1, 0, None], pa.uint32()),
        "i64": pa.array([-(2**63), 2**53 + 1, None], pa.int64()),
        "u64": pa.array([2**64 - 1, 2**63, None], pa.uint64()),
        "f16": halves(0.1, 65504, None).view(pa.float16()),
        "f32": pa.array([0.1, 1e-45, None], pa.float32()),
        "f64": [0.1 + 0.2, -0.0, None],
        "nan": [float("nan"), float("-inf"), None],
        "d9": decimals(9, 2, "-9999999.99", "0.05", None),
        "d18": decimals(18, 4, "99999999999999.9999", "-0.0001", None),
        "d38": decimals(38, 10, "-" + "9" * 28 + "." + "9" * 10, "1", None),
        "d50": decimals(50, 0, "1" + "0" * 48 + "1", "-1", None),
        "day": pa.array([-719162, 2932896, None], pa.date32()),
        "time_ms": pa.array([0, 86399999, None], pa.time32("ms")),
        "time_ns": pa.array([1, 34200 * 10**9, None], pa.time64("ns")),
        "at_ms": pa.array([-1, 253402300799999, None], pa.timestamp("ms", "UTC")),
        "at_us": pa.array([-62135596800000000, 1772443800000001, None], pa.timestamp("us", "Asia/Tokyo")),
        "at_ns": pa.array([-1000, 1772443800123456000, None], pa.timestamp("ns", "UTC")),
        "fine": pa.array([-1, 1772443800123456789, None], pa.timestamp("ns", "UTC")),
        "local": pa.array([1782898200000000, 0, None], pa.timestamp("us")),
        "id": pa.array([UUID(int=2**128 - 2).bytes, UUID(int=1).bytes, None], pa.uuid()),
        "doc": pa.array(['{"n":\n 12345678901234567890.10}', "[]", None], pa.json_()),
        "text": [' \ufeff"é"\\\n\0😀 ', "", None],
        "bytes": [b"plain", b"\xff\x00", None],
        "nothing": pa.nulls(3),
    },
    store_decimal_as_integer=True,
)

write(
    "int96",
    {"at": pa.array([-62135596800000000, -1, 1772443800000001, 253402300799999999], pa.timestamp("us"))},
    use_deprecated_int96_timestamps=True,
)

# One table in every codec, encoding and page version. Its pages are small, so that each column has several.
ROWS = range(90)
TABLE = {
    "n": pa.array([None if n % 7 == 0 else (n - 40) * 2**56 for n in ROWS], pa.int64()),
    "small": pa.array([(-1) ** n * (2**31 - 1 - n) for n in ROWS], pa.int32()),
    "x": [n / 4 for n in ROWS],
    "money": decimals(20, 2, *[f"{n - 9}.25" for n in ROWS]),
    "word": [None if n % 5 == 0 else f"word {n // 3}" for n in ROWS],
    "flag": [n % 3 == 0 for n in ROWS],
    "list": [list(range(n % 4)) for n in ROWS],
}
PAGES = {"data_page_size": 1, "write_batch_size": 40}
BARE = {**PAGES, "compression": "none", "use_dictionary": False}
DELTA = dict.fromkeys(["n", "small"], "DELTA_BINARY_PACKED") | dict.fromkeys(["money", "word"], "DELTA_BYTE_ARRAY")
SPLIT = {**dict.fromkeys(["n", "small", "x", "money"], "BYTE_STREAM_SPLIT"), "word": "DELTA_LENGTH_BYTE_ARRAY"}
CODECS = dict(zip(TABLE, ["lz4", "gzip", "zstd", "brotli", "lz4", "snappy", "none"]))

write("plain", TABLE, **BARE, write_page_checksum=True)
write("dictionary", TABLE, **PAGES, compression="none", dictionary_pagesize_limit=200, row_group_size=85)
write("codecs", TABLE, **PAGES, compression=CODECS, write_statistics=True, write_page_index=True)
write("codecs-v2", TABLE, **PAGES, compression=CODECS, data_page_version="2.0")
write("delta-v2", TABLE, **BARE, column_encoding=DELTA, data_page_version="2.0")
write("split", TABLE, **BARE, column_encoding=SPLIT)
