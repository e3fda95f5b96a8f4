"""Damaged files give a clear error and write nothing, or import soundly."""

import gzip
import json
import os
import random
import re

import pytest
from django.core.management import CommandError

from mastery_app.models import Answer, Course
from tests.importing import layouts, samples, spellings
from tests.support.stored import assert_progress_is_a_replay

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "15"))
FILES = {name: value for name, value in vars(samples).items() if name.isupper()}
FILES |= {"STATEMENTS": samples.json_lines(*samples.STATEMENTS, samples.voiding(1))}
FILES |= {
    layout.__name__: layout({"ann@example.org": layouts.WORTH, "bob@example.org": [0, 1, None]})
    for layout in (layouts.gradebook, layouts.moodle, layouts.canvas_new, layouts.zipgrade)
}
FILES |= {"TABLE": spellings.CLEAN, "WORKBOOK": spellings.SPELLINGS["xlsx"]}
WORDS = [
    *(
        "",
        '"',
        "\t",
        ",",
        "\n",
        "\r",
        "\0",
        "%",
        "%s",
        "~~",
        "-1",
        "0",
        "1e999",
        "1e18",
        "nan",
        "9" * 5000,
        "٣",
    ),
    *(
        "x" * 300,
        "0001-01-01",
        "9999-12-31T23:59-23:00",
        "31/31/31",
        "1 Jan 2024 CST",
        "../..",
        "<![",
        "P1e9D",
    ),
]
VALUES = [None, True, -1, 0, 1e308, 10**400, float("nan"), [], [[]], [None], {}, {"": {}}, "\ud800", *WORDS]


def with_value_replaced(value, rng):
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(VALUES)
    place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value, dict) and rng.random() < 0.15:
        value[rng.choice(["\ud800", *WORDS])] = value.pop(place)
    else:
        value[place] = with_value_replaced(value[place], rng)
    return value


def damaged(content, rng):
    lines = content.split(b"\n")
    records = [n for n, line in enumerate(lines) if line[:1] == b"{" and line[-1:] == b"}"]
    if records and rng.random() < 0.8:
        n = rng.choice(records)
        lines[n] = json.dumps(with_value_replaced(json.loads(lines[n]), rng)).encode()
        return b"\n".join(lines)
    pieces = re.split(rb"([,\t\n])", content)
    for _change in range(rng.randint(1, 3)):
        pieces[rng.randrange(len(pieces))] = rng.choice([*map(str.encode, WORDS), rng.randbytes(3)])
    content = b"".join(pieces)
    content = gzip.compress(content, mtime=0) if rng.random() < 0.1 else content
    return content[: rng.randrange(len(content))] if rng.random() < 0.15 else content


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file(load, name):
    rng, content = random.Random(name), FILES[name]
    for _round in range(ROUNDS):
        file = damaged(content.encode() if isinstance(content, str) else content, rng)
        try:
            load(file).encode()
        except CommandError as error:
            message = str(error)
        else:
            message = None
        if message is None:
            assert not Answer.objects.exclude(score__range=(0, 1)).exists()
            assert_progress_is_a_replay()
            assert "Nothing new" in load(file)
            Course.objects.all().delete()
        else:
            assert 0 < len(message.encode()) < 3000
            assert not Course.objects.exists()
