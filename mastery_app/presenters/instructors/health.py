"""Read last night's learning curves and item statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import TextChoices
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.catalog.outline import Outline
from mastery_app.host import get_host
from mastery_app.models import Component, Course, Item
from mastery_app.nightly import advice, reports
from mastery_app.nightly.content_health import ITEM_FIGURES
from mastery_app.presenters.output.tables import Table

# The class finds a component hard if at least so many learners get less than this share right.
HARD_LEARNERS, HARD_BELOW = 5, 0.6


class Verdict(TextChoices):
    """The most pressing first."""

    NO_LEARNING = "no_learning", _("No learning")
    STILL_HARD = "still_hard", _("Still hard")
    TOO_EASY = "too_easy", _("Too easy")
    GOOD = "good", _("Good")
    TOO_LITTLE_DATA = "too_little_data", _("Too little data")


# A verdict says whether practice helps, and on its own would call the class's hardest topic good.
_WHERE_HARD = {
    Verdict.NO_LEARNING: _("Hard, and no learning"),
    Verdict.STILL_HARD: _("Still hard"),
    Verdict.TOO_EASY: _("Hard so far"),
    Verdict.GOOD: _("Hard, but improving"),
    Verdict.TOO_LITTLE_DATA: _("Hard so far"),
}


@dataclass(frozen=True)
class ComponentHealth:
    """`first` and `last` are the expected share correct at answer 1 and at answer number `points`."""

    component: Component
    verdict: Verdict
    learners: int = 0
    answers: int = 0
    correct: float | None = None
    points: int = 0
    first: float | None = None
    last: float | None = None
    margin: float | None = None
    suspects: Sequence[Mapping[str, Any]] = ()

    @classmethod
    def of(cls, component: Component, stored: Mapping[str, Any] | None) -> "ComponentHealth":
        figures = dict(stored or {"verdict": Verdict.TOO_LITTLE_DATA})
        return cls(component, Verdict(figures.pop("verdict")), **figures)

    @property
    def is_hard(self) -> bool:
        """By the answers so far, or by the model. Every page asks here, so that none contradicts another."""
        is_low = self.learners >= HARD_LEARNERS and (self.correct or 0) < HARD_BELOW
        return is_low or self.verdict == Verdict.STILL_HARD

    @property
    def label(self) -> str:
        return str(_WHERE_HARD[self.verdict] if self.is_hard else self.verdict.label)

    @property
    def tone(self) -> str:
        if self.is_hard:
            return "warning"
        return {Verdict.GOOD: "success", Verdict.TOO_LITTLE_DATA: "quiet"}.get(self.verdict, "warning")


@dataclass(frozen=True)
class ItemHealth:
    item: Item
    component: Component
    learners: int
    correct: float
    discrimination: float | None
    median_time: float | None
    suspect: bool

    @property
    def url(self) -> str | None:
        return get_host().item_url(self.component.course, self.item.key)

    @property
    def conclusion(self) -> str:
        """What its discrimination means. A correlation among n learners is uncertain by about 2/√n."""
        if self.discrimination is None:
            return gettext("There are too few answers to tell.")
        margin = 2 * self.learners**-0.5
        if self.discrimination < (0 if self.suspect else -margin):
            return gettext("Stronger learners do worse on it: check its key and wording.")
        if self.discrimination > margin:
            return gettext("Stronger learners do better on it, as they should.")
        return gettext("So far it does not tell stronger learners from weaker ones.")


def with_items(course: Course, rows: Sequence[tuple[Component, Mapping[str, Any]]]) -> list[ItemHealth]:
    """For a page of stored rows. An item deleted since the report is left out."""
    items = course.items.in_bulk({row["item"] for _component, row in rows})
    return [
        ItemHealth(items[row["item"]], component, *(row[name] for name in ITEM_FIGURES))
        for component, row in rows
        if row["item"] in items
    ]


def item_rows(stored: Mapping[str, Sequence[Any]] | None) -> list[dict[str, Any]]:
    """A component's "items" section by rows: suspect keys first, then the hardest."""
    rows = (
        [dict(zip(stored, row, strict=True)) for row in zip(*stored.values(), strict=True)] if stored else []
    )
    return sorted(rows, key=lambda row: (not row["suspect"], row["correct"], row["item"]))


@dataclass(frozen=True)
class Summary:
    course: Course
    sections: reports.Sections
    topics: Sequence[Component]

    @cached_property
    def components(self) -> list[ComponentHealth]:
        stored = self.sections.get("health_summary", default={})
        return [ComponentHealth.of(topic, stored.get(str(topic.pk))) for topic in self.topics]

    def by_verdict(self) -> list[ComponentHealth]:
        """The most pressing first."""
        order = list(Verdict)
        return sorted(self.components, key=lambda health: (not health.is_hard, order.index(health.verdict)))

    def hard(self) -> list[ComponentHealth]:
        """The hardest first, by an upper bound on the share correct, so that a few answers never lead."""
        found = [health for health in self.components if health.is_hard]
        return sorted(found, key=lambda health: (health.correct or 0) + health.answers**-0.5)

    def suspects(self) -> list[tuple[Component, Mapping[str, Any]]]:
        """Each flagged item once, unless it has been voided since. The most answered come first."""
        voided = set(self.course.items.filter(voided=True).values_list("pk", flat=True))
        rows = {row["item"]: (h.component, row) for h in self.components for row in h.suspects}
        return sorted((rows[pk] for pk in rows.keys() - voided), key=lambda pair: -pair[1]["learners"])


def curve_points(stored: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """A component's "learning_curve" section by rows."""
    if not stored:
        return []
    expected = stored["expected"] or [None] * len(stored["learners"])
    rows = zip(stored["learners"], stored["observed"], expected, strict=True)
    return [
        {"answer": number, "learners": learners, "observed": observed, "expected": fitted}
        for number, (learners, observed, fitted) in enumerate(rows, start=1)
    ]


def health_table(course: Course) -> Table:
    figures = ("learners", "answers", "correct", "points", "first", "last", "margin")
    rows = [
        (health.component.key, health.verdict.value, *(getattr(health, name) for name in figures))
        for health in Summary(course, reports.require(course), Outline.of(course).topics).components
    ]
    return Table(("component", "verdict", *figures), rows)


def learning_curves_table(course: Course) -> Table:
    rows = [
        (component.key, *point.values())
        for component, curve in advice.by_component(course, reports.require(course).all("learning_curve"))
        for point in curve_points(curve)
    ]
    return Table(("component", "answer", "learners", "observed", "expected"), rows)


def items_table(course: Course) -> Table:
    keys = dict(course.items.values_list("pk", "key"))
    rows = [
        (component.key, keys[row["item"]], *(row[name] for name in ITEM_FIGURES))
        for component, items in advice.by_component(course, reports.require(course).all("items"))
        for row in item_rows(items)
        if row["item"] in keys
    ]
    return Table(("component", "item", *ITEM_FIGURES), rows)


TABLES = {"content-health": health_table, "learning-curves": learning_curves_table, "items": items_table}
