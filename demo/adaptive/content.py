"""The course as course.toml describes it."""

import random
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COURSE = "chess"
TITLE = "First steps in chess"
FOLDER = Path(__file__).parent

_FIGURES = dict(zip("KQRBNPkqrbnp*", "♔♕♖♗♘♙♚♛♜♝♞♟•", strict=True))


@dataclass(frozen=True)
class Slide:
    key: str
    title: str
    text: str
    board: str = ""
    video: str = ""

    def ranks(self) -> list[list[str]]:
        """What stands on each square, from a8 to h1."""
        squares = {entry[1:]: _FIGURES[entry[0]] for entry in self.board.split()}
        return [[squares.get(file + rank, "") for file in "abcdefgh"] for rank in "87654321"]


@dataclass(frozen=True)
class Question:
    key: str
    component: str
    text: str
    choices: list[str]  # the right one first

    def shuffled(self) -> list[str]:
        return random.Random(self.key).sample(self.choices, len(self.choices))


@dataclass(frozen=True)
class Unit:
    key: str
    title: str
    slides: list[Slide]
    questions: list[Question]


def _unit(given: dict[str, Any]) -> Unit:
    key = given["key"]
    slides = [Slide(f"{key}-{number}", **slide) for number, slide in enumerate(given["slides"], 1)]
    questions = [
        Question(f"{key}-q{number}", **{"component": key} | question)
        for number, question in enumerate(given.get("questions", []), 1)
    ]
    return Unit(key, given["title"], slides, questions)


UNITS = {
    unit["key"]: _unit(unit) for unit in tomllib.loads((FOLDER / "course.toml").read_text("utf-8"))["units"]
}
