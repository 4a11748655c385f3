"""Writes the workbooks in this folder. It needs openpyxl, and LibreOffice as `soffice`."""

import shutil
import subprocess
import tempfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.utils.datetime import CALENDAR_MAC_1904

FOLDER = Path(__file__).parent
RICH = CellRichText("Oak ", TextBlock(InlineFont(b=True), "chair"), ', 18" & <arms>')
ROWS = [
    [501, RICH, date(2026, 3, 2), datetime(2026, 3, 2, 9, 30), time(6, 0), timedelta(hours=30.25), True, 0.1],
    [94107, "two\nlines", date(1904, 1, 2), datetime(2026, 12, 31, 23, 59, 59, 999000), time(0, 0), None, False, 19.99],
    [2134, "C:\\new 椅子 🪑", date(2028, 2, 29), datetime(2026, 7, 1), time(23, 59, 59), timedelta(0), True, -1234567.89],
]


def deliveries(epoch=None, iso_dates=False):
    book = Workbook(iso_dates=iso_dates)
    book.epoch = epoch or book.epoch
    book.active.title = "Read me"
    book.active.append(["Prices exclude tax."])
    sheet = book.create_sheet("March")
    sheet.append(["Deliveries"])
    sheet.merge_cells("A1:I1")
    sheet.append([])
    sheet.append(["Zip", "Item", "Sold on", "Sent at", "Opens", "Took", "Paid", "Price", "Triple"])
    for number, row in enumerate(ROWS, 4):
        sheet.append([*row, f"=H{number}*3"])
        sheet.cell(number, 1).number_format = "00000"
        sheet.cell(number, 3).number_format = "dd/mm/yyyy"
        sheet.cell(number, 8).number_format = '#,##0.00 "€"'
    sheet.row_dimensions[5].hidden = True
    sheet["A900"].number_format = "0.00"
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=8, min_row=4, max_row=6))
    book.create_chartsheet("Chart").add_chart(chart)
    return book


def save_with_libreoffice(source, kind, name):
    with tempfile.TemporaryDirectory() as work:
        profile = f"-env:UserInstallation=file://{work}/profile"
        command = ["soffice", "--headless", profile, "--convert-to", kind, "--outdir", work, source]
        subprocess.run(command, check=True, capture_output=True)
        shutil.move(Path(work, f"{Path(source).stem}.{kind}"), FOLDER / name)


deliveries().save(FOLDER / "openpyxl.xlsx")
deliveries(epoch=CALENDAR_MAC_1904).save(FOLDER / "openpyxl-1904.xlsx")
deliveries(iso_dates=True).save(FOLDER / "openpyxl-iso-dates.xlsx")
save_with_libreoffice(FOLDER / "openpyxl.xlsx", "xlsx", "libreoffice.xlsx")
save_with_libreoffice(FOLDER / "openpyxl-1904.xlsx", "xlsx", "libreoffice-1904.xlsx")

with tempfile.TemporaryDirectory() as work:
    early = Path(work, "early.csv")
    early.write_text("day\n1850-06-01\n1900-01-01\n1900-02-28\n1900-03-01\n")
    save_with_libreoffice(early, "xlsx", "libreoffice-early-dates.xlsx")
    save_with_libreoffice(early, "xls", "libreoffice.xls")
    save_with_libreoffice(early, "ods", "libreoffice.ods")
