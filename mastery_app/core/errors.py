"""The errors that callers are meant to catch."""

from collections.abc import Mapping


class MasteryError(Exception):
    """Something that the caller can put right. The message says what."""


class InvalidInputError(MasteryError, ValueError):
    """Bad input. Nothing was written.

    Attributes:
        problems: A message for each bad argument, by its name.
    """

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(problems)
        self.problems = dict(problems)

    def __str__(self) -> str:
        return " ".join(f"{field}: {problem}" for field, problem in self.problems.items())


class RuleError(MasteryError):
    """A criterion or an answer value raised an error, as a third party's may. That error is the cause."""


def describe_error(error: BaseException) -> str:
    """One line that any database can store."""
    text = str(error) if type(error) is RuleError else f"{type(error).__name__}: {error}"
    return text.replace("\0", "")[:2000].encode(errors="replace").decode()
