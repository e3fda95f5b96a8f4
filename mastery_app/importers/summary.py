"""What an import read, skipped and changed. It names no learner, so that it can be kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

_EXAMPLES = 3


def printable(text: str) -> str:
    """A file's own text, fit for a message and for the database."""
    return text.replace("\0", "").encode(errors="replace").decode()


@dataclass
class Summary:
    """Labels and reasons are translated texts, shown in the order of their first use."""

    format: str = ""
    rows: int = 0
    counts: list[list[Any]] = field(default_factory=list)  # label, number
    skipped: list[list[Any]] = field(default_factory=list)  # reason, number, the first few rows
    notes: list[str] = field(default_factory=list)

    def count(self, label: str, number: int, *, even_zero: bool = False) -> None:
        if number or even_zero:
            _entry(self.counts, label, 0)[1] += int(number)

    def skip(self, reason: str, rows: int | Sequence[int]) -> None:
        """Leave out one row, or several, by their numbers."""
        rows = [rows] if isinstance(rows, int) else rows
        if len(rows):
            entry = _entry(self.skipped, str(reason), 0, [])
            entry[1] += len(rows)
            entry[2] += map(int, rows[: _EXAMPLES - len(entry[2])])

    def note(self, text: str) -> None:
        if (text := printable(text)) not in self.notes:
            self.notes.append(text)

    def lines(self) -> Iterator[str]:
        yield _("Format: %s") % self.format
        yield _("Rows read: %d") % self.rows
        for reason, number, rows in self.skipped:
            examples = ", ".join(map(str, rows)) + ", ..." * (number > len(rows))
            facts = {"reason": reason, "number": number, "rows": examples}
            yield _("Skipped, %(reason)s: %(number)d (row %(rows)s)") % facts
        for label, number in self.counts:
            yield f"{label}: {number}"
        yield from self.notes


def _entry(entries: list[list[Any]], name: str, *initial: Any) -> list[Any]:
    for entry in entries:
        if entry[0] == name:
            return entry
    entries.append([name, *initial])
    return entries[-1]
