"""One table, as people and spreadsheets save it."""

import csv
import gzip
import io
from datetime import datetime

from openpyxl import Workbook

CLEAN = """\
learner,component,item,score,time,response_time,hints
Zoë,add,q1,0.5,2024-03-02 09:05:00,1234.5,0
Zoë,add,q2,1,2024-07-14 15:00:00,,2
"""


def with_times(first, second):
    return CLEAN.replace("2024-03-02 09:05:00", first).replace("2024-07-14 15:00:00", second)


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bom and crlf": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("learner", "LEARNER").replace("response_time", "Response Time"),
    "title rows": "sep=,\nResults, spring term\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "files joined": CLEAN.replace(",0\n", ",0\n" + CLEAN.splitlines()[0] + "\n"),
    "separate accent": CLEAN.replace("ë", "e\u0308", 1),
    "words and percentages": CLEAN.replace("0.5", "50%").replace("q2,1", "q2,TRUE"),
    "offsets": with_times("2024-03-02T08:05:00Z", "2024-07-14T09:00:00-04:00"),
    "day first": with_times("02/03/2024 09:05", "14/07/2024 15:00"),
    "month first": with_times("3/2/24 9:05 AM", "7/14/24 3:00 PM"),
    "dots": with_times("2. 3. 2024 9:05", "14.07.2024 15:00:00"),
    "month names": with_times("2 Mar 2024 09:05", '"July 14, 2024 3:00 pm"'),
    "offsets after GMT": with_times(
        "2024/03/02 9:05:00 AM GMT+1", "Sun Jul 14 2024 08:00:00 GMT-0500 (Central)"
    ),
    "zone names": with_times("2024/03/02 3:05:00 a.m. EST", "2024/07/14 3:00:00 PM CEST"),
    "other languages": with_times("2. března 2024  09.05", '"domingo, 14 de julio de 2024, 15:00"'),
    "more languages": with_times("2. März 2024  09:05", "2024年 07月 14日 15:00"),
    "afternoons": with_times("2024/03/02 9:05:00 vorm. CET", "14. července 2024 3:00 odp."),
    "serial dates": with_times("45353.3784722", "45487.625"),
    "out of": CLEAN.replace("0.5", "1.50 / 3").replace("q2,1", "q2,2/2"),
    "totals": CLEAN + "Total,,,1.5,,1234.5,2\n",
    "utf-16": CLEAN.encode("utf-16"),
    "unix times": with_times("1709366700", "1720962000000"),
    "xlsx": workbook(
        Results=[
            ["Spring term"],
            next(csv.reader([CLEAN.splitlines()[0]])),
            ["Zoë", "add", "q1", 0.5, datetime.fromisoformat("2024-03-02 09:05"), 1234.5, 0],
            [],
            ["Zoë", "add", "q2", True, datetime.fromisoformat("2024-07-14 15:00"), None, 2.0],
        ]
    ),
}
