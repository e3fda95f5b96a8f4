"""Scores as they are spelled: points, a share, a percentage, "3 / 5" or a word."""

import math
import re
from collections.abc import Callable

import numpy as np

from mastery_app.core.arrays import Floats
from mastery_app.importers.reading.cells import MISSING, Numbers
from mastery_app.importers.reading.tables import Chunk

_WORDS = dict.fromkeys(("true", "yes", "correct", "right", "✓", "✔"), 1.0)
_WORDS |= dict.fromkeys(("false", "no", "incorrect", "wrong", "✗", "✘"), 0.0)
_ANY_NUMBERS = Numbers.lenient()
OUT_OF = re.compile(r"(--|-?[\d.,]+) ?(?:/|out of) ?([\d.,]+)")


def mark(numbers: Numbers, text: str) -> tuple[float, float]:
    """The points, and the maximum if the text gives it away. NaN for none."""
    word = text.strip().lower()
    if word in _WORDS:
        return _WORDS[word], 1
    if parts := OUT_OF.fullmatch(word):
        return numbers(parts[1]), numbers(parts[2])
    if word.endswith("%") and word[:-1].strip() not in MISSING:
        return numbers(word[:-1]), 100
    return numbers(text), math.nan


def is_mark(text: str) -> bool:
    try:
        return not all(map(math.isnan, mark(_ANY_NUMBERS, text)))
    except ValueError:
        return False


def marks(chunk: Chunk, name: str, tidied: Callable[[str], str] = str) -> tuple[Floats, Floats]:
    """`mark` for a column."""
    chunk.table.numbers.learn(chunk.texts(name)[1])
    codes, pairs = chunk.parse(name, lambda text: mark(chunk.table.numbers, tidied(text)))
    earned, most = np.array(pairs, np.float64).reshape(-1, 2)[codes].T
    return earned, most
