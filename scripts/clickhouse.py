"""Runs the queries of clickhouse.js, which arrive as a JSON array, with the chDB library that the argument names."""

import json
import os
import sys
from ctypes import CDLL, POINTER, c_char_p, c_int, c_size_t, c_void_p, string_at

chdb = CDLL(sys.argv[1])
for name, returns, takes in [
    ("connect", POINTER(c_void_p), [c_int, POINTER(c_char_p)]),
    ("query", c_void_p, [c_void_p, c_char_p, c_char_p]),
    ("result_error", c_char_p, [c_void_p]),
    ("result_buffer", c_void_p, [c_void_p]),
    ("result_length", c_size_t, [c_void_p]),
]:
    function = getattr(chdb, f"chdb_{name}")
    function.restype, function.argtypes = returns, takes

connection = chdb.chdb_connect(1, (c_char_p * 1)(b"clickhouse")).contents


def run(sql):
    result = chdb.chdb_query(connection, sql.encode(), b"JSONEachRow")
    if error := chdb.chdb_result_error(result):
        return {"error": error.decode(errors="replace")}
    lines = string_at(chdb.chdb_result_buffer(result), chdb.chdb_result_length(result)).splitlines()
    rows = [json.loads(line, parse_int=str, parse_float=str) for line in lines]
    return {"rows": [{name: as_text(value) for name, value in row.items()} for row in rows]}


def as_text(value):
    return value if value is None or isinstance(value, str) else json.dumps(value)


run("SET output_format_decimal_trailing_zeros = 1, date_time_output_format = 'iso', output_format_json_quote_denormals = 1")
print(json.dumps([run(sql) for sql in json.load(sys.stdin.buffer)]), flush=True)
# An orderly exit would wait for ClickHouse's threads.
os._exit(0)
