"""Tell someone who imports a whole site's log which courses it holds."""

from django.utils.translation import gettext as _

from mastery_app.importers.reading import cells
from mastery_app.importers.reading.source import Source, parsed

_MOST_NAMED = 20


class SourceCourses:
    """`only` is the course that is wanted, or empty for all."""

    def __init__(self, source: Source, only: str) -> None:
        self._summary, self.only = source.summary, only
        self._seen: set[str] = set()
        self._has_wanted = False

    def is_wanted(self, name: str) -> bool:
        """Open edX's statements name a course by an address that ends in its key."""
        return name == self.only or name.endswith(f"/{self.only}")

    def see(self, row: int, course: str) -> None:
        if course and course not in self._seen:
            self._has_wanted |= self.is_wanted(course)
            if len(self._seen) < _MOST_NAMED:
                self._seen.add(parsed(row, "context", cells.shortened, course))

    def report(self) -> None:
        if (self._seen and not self._has_wanted) if self.only else len(self._seen) > 1:
            note = _("The log holds these courses: %s. The option “source course” reads just one.")
            self._summary.note(note % ", ".join(sorted(self._seen)))
