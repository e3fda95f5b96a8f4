"""Reading the report's pages and their downloads."""

import csv
import html
import io
import re

from django.urls import reverse


def address(name="course_report", course="chess"):
    return reverse(f"course_metrics:{name}", kwargs={"course": course})


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def saved(client, page, name):
    file = client.get(page, {"download": f"{name}.csv"})
    return list(csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig"))))
