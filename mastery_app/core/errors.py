"""The errors that callers are meant to catch."""

from collections.abc import Mapping


class MasteryError(Exception):
    """Something that the caller can put right. The message says what."""


class InvalidInputError(MasteryError, ValueError):
    """Bad input, with every problem found, by field. Nothing was written."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(problems)
        self.problems = dict(problems)

    def __str__(self) -> str:
        return " ".join(f"{field}: {problem}" for field, problem in self.problems.items())
