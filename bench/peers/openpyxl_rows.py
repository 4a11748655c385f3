"""Reads every value of a workbook's first sheet with openpyxl's read-only mode, and prints the number of rows."""

import sys

from openpyxl import load_workbook

sheet = load_workbook(sys.argv[1], read_only=True, data_only=True).worksheets[0]
print(sum(1 for _ in sheet.iter_rows(min_row=2, values_only=True)))
