"""Answers the requests of delta-rs.js: a line of JSON in, and a line of JSON out."""

import json
import os
import sys

from arro3.core import DataType
from deltalake import DeltaTable, QueryBuilder, write_deltalake


def open_table(url, storage, version=None):
    return DeltaTable(url, version=version, storage_options=storage if url.startswith("s3://") else None)


def as_text(column):
    # Arrow formats a timestamp only in a zone that is an offset.
    if DataType.is_timestamp(column.type):
        column = column.cast(DataType.timestamp("us", tz="+00:00"))
    return column.cast(DataType.string()).to_pylist()


def rows_of(reader):
    return [
        dict(zip(batch.schema.names, row))
        for batch in reader
        for row in zip(*(as_text(column) for column in batch.columns))
    ]


def query(storage, tables, versions, queries):
    builder = QueryBuilder()
    for name, url in tables.items():
        builder.register(name, open_table(url, storage, versions[name]))
    return [rows_of(builder.execute(sql)) for sql in queries]


def describe(storage, url):
    table = open_table(url, storage)
    return {
        "version": table.version(),
        "columns": {field["name"]: field["type"] for field in json.loads(table.schema().to_json())["fields"]},
        "partitionBy": table.metadata().partition_columns,
        "properties": table.metadata().configuration,
        "publication": table.transaction_version("headrace"),
        "operations": [commit["operation"] for commit in reversed(table.history())],
    }


def files(storage, url):
    versions = range(open_table(url, storage).version() + 1)
    return [[os.path.basename(uri) for uri in open_table(url, storage, version).file_uris()] for version in versions]


def write(storage, url, steps):
    for step in steps:
        table = open_table(url, storage)
        if step == "append":
            row = QueryBuilder().register("t", table).execute("SELECT * FROM t LIMIT 1").read_all()
            write_deltalake(table, row, mode="append")
        else:
            {"delete": table.delete, "checkpoint": table.create_checkpoint, "compact": table.optimize.compact}[step]()


for line in sys.stdin.buffer:
    request = json.loads(line)
    try:
        method = {"query": query, "describe": describe, "files": files, "write": write}[request["method"]]
        answer = {"result": method(request["storage"], **request["parameters"])}
    except BaseException as error:  # A panic in Rust is not an Exception.
        answer = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(answer), flush=True)

# An orderly exit would wait for the threads of delta-rs.
os._exit(0)
