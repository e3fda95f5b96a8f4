"""The learners whom a page is about: the whole class, or one cohort."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef, QuerySet

from mastery_app.host import get_host
from mastery_app.models import Answer, Course, Learner, Progress
from mastery_app.storage import bulk

_DIGITS = re.compile(r"\d+")
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Roll:
    course: Course
    cohort: str = ""

    @cached_property
    def cohorts(self) -> Mapping[str, QuerySet[Learner]]:
        return get_host().cohorts(self.course)

    @cached_property
    def learners(self) -> QuerySet[Learner]:
        if self.cohort:
            return self.cohorts.get(self.cohort, Learner.objects.none())
        return get_host().enrolled(self.course)

    @cached_property
    def size(self) -> int:
        return self.learners.count()

    @cached_property
    def cohort_of(self) -> Mapping[int, str]:
        """By learner id. Only the host knows its cohorts, so this takes a query for each."""
        found = defaultdict(list)
        for name, learners in self.cohorts.items():
            for pk in learners.values_list("pk", flat=True):
                found[pk].append(name)
        return {pk: ", ".join(names) for pk, names in found.items()}

    def own(self, rows: QuerySet[Progress]) -> QuerySet[Progress]:
        """With `IN`, SQLite would seek every pair of a learner and a topic."""
        return rows.filter(Exists(self.learners.filter(pk=OuterRef("learner"))))

    def names(self, ids: Collection[int]) -> dict[int, str]:
        few = self.course.learners.filter(pk__in=ids)
        return get_host().display_names(few if len(ids) <= bulk.IDS_PER_QUERY else self.learners)

    def matching(self, search: str, among: QuerySet[Learner] | None = None) -> dict[int, str]:
        """The names that hold every word of the search, by learner id."""
        names = get_host().display_names(self.learners if among is None else among)
        if words := _folded(search).split():
            return {pk: name for pk, name in names.items() if all(word in _folded(name) for word in words)}
        return names

    def has_answers(self) -> bool:
        return self.learners.filter(Exists(Answer.objects.filter(learner=OuterRef("pk")))).exists()

    def never_started(self) -> QuerySet[Learner]:
        # Progress rules out most learners at a third of the cost of looking for their answers.
        signs = Progress.objects.filter(attempts__gt=0), Answer.objects.all()
        return self.learners.filter(*(~Exists(rows.filter(learner=OuterRef("pk"))) for rows in signs))


def by_name(names: Mapping[int, str]) -> list[int]:
    """So that "Learner 2" comes before "Learner 10"."""

    def natural(pk: int) -> tuple[str, int]:
        return _DIGITS.sub(lambda digits: digits[0].zfill(20), _folded(names[pk])), pk

    return sorted(names, key=natural)


def _folded(text: str) -> str:
    """Without case and accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
