"""A course's topics and questions, for whoever sets it up."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet
from django.utils.safestring import SafeString

from mastery_app.advice.questions import question_counts
from mastery_app.catalog import prerequisites, questions
from mastery_app.catalog.outline import PATH_SEPARATOR, Outline
from mastery_app.changes import history
from mastery_app.changes.drafts import Draft
from mastery_app.changes.impacts import Counts
from mastery_app.host import get_host
from mastery_app.models import Answer, Component, Course, Item, Tag
from mastery_app.presenters.history import Moves
from mastery_app.rules import stand_ins
from mastery_app.storage import bulk

MOST_BOXES = 100


class ComponentInfo(NamedTuple):
    """A topic or a group.

    Attributes:
        key: Its key.
        name: Its name, or "" if it has none.
        description: What it is about.
        parent: The key of its group, or None.
        is_group: Whether it has components beneath it.
        requires: The keys of its direct prerequisites.
        items: How many items train it, without those that are voided.
        items_needed: With fewer items than this, nobody can master it in one sitting.
    """

    key: str
    name: str
    description: str
    parent: str | None
    is_group: bool
    requires: list[str]
    items: int
    items_needed: int


class ItemInfo(NamedTuple):
    """A question.

    Attributes:
        key: Its key.
        name: Its name, or "" if it has none.
        components: The keys of the components that it trains.
        voided: Whether its answers have been stopped from counting.
    """

    key: str
    name: str
    components: list[str]
    voided: bool


class Topics:
    """With `only`, it counts the questions of just those components."""

    def __init__(self, course: Course, outline: Outline, only: Sequence[Component] | None = None) -> None:
        self.course, self.outline = course, outline
        self._topics = outline.topics if only is None else [c for c in only if not outline.is_group(c)]

    @cached_property
    def counts(self) -> dict[int, int]:
        return question_counts(self._topics)

    @cached_property
    def needed(self) -> dict[int, int]:
        rules = stand_ins.rules_for(topic.rule_digest for topic in self._topics)
        fewest = {d: (rule.run_length or 1) if rule.retry_interval else 1 for d, rule in rules.items()}
        return {topic.pk: fewest[topic.rule_digest] for topic in self._topics}

    @cached_property
    def lacking(self) -> list[Component]:
        """Those with too few questions for their rule."""
        return [topic for topic in self._topics if self.counts[topic.pk] < self.needed[topic.pk]]

    @cached_property
    def _requires(self) -> dict[int, list[int]]:
        return prerequisites.of_course(self.course)

    def requires(self, component: Component) -> list[Component]:
        known = self.outline.by_id
        return [known[pk] for pk in self._requires.get(component.pk, ()) if pk in known]

    def info(self, component: Component) -> ComponentInfo:
        return ComponentInfo(
            component.key,
            component.name,
            component.description,
            getattr(self.outline.by_id.get(component.parent_id or 0), "key", None),
            self.outline.is_group(component),
            [each.key for each in self.requires(component)],
            self.counts.get(component.pk, 0),
            self.needed.get(component.pk, 0),
        )

    def row(self, component: Component) -> dict[str, Any]:
        """For the table of topics."""
        outline, siblings = self.outline, self.outline.siblings(component)
        return {
            "component": component,
            "is_group": outline.is_group(component),
            "questions": self.counts.get(component.pk, 0),
            "needed": self.needed.get(component.pk, 0),
            "depth": len(outline.ancestors(component)),
            "path": outline.path(component),
            "topics": len(outline.topics_in(component)),
            "requires": self.requires(component),
            "is_first": component == siblings[0],
            "is_last": component == siblings[-1],
        }


def component_infos(
    course: Course, part: Callable[[list[Component]], list[Component]] = list
) -> list[ComponentInfo]:
    """`part` chooses among all of them, in their order."""
    outline = Outline.of(course)
    chosen = part(outline.components)
    return list(map(Topics(course, outline, chosen).info, chosen))


def group_choices(outline: Outline) -> list[tuple[int, str]]:
    return [(g.pk, PATH_SEPARATOR.join(map(str, [*outline.ancestors(g), g]))) for g in outline.groups]


def find_items(course: Course, search: str = "", *, untagged: bool = False) -> QuerySet[Item]:
    found = questions.matching(course, search)
    return found.filter(questions.is_untagged(course)) if untagged else found


def item_infos(items: Sequence[Item]) -> list[ItemInfo]:
    trained = questions.topics_of(item.pk for item in items)
    known = Component.objects.only("key").in_bulk({pk for ids in trained.values() for pk in ids})
    return [ItemInfo(i.key, i.name, [known[pk].key for pk in trained[i.pk]], i.voided) for i in items]


class UntaggedFirst(Sequence[Any]):
    """For slicing items that are ordered by id. Sorting by whether each has a topic takes far longer."""

    def __init__(self, course: Course, items: QuerySet[Item]) -> None:
        self._ids = items.values_list("pk")
        self._first = [pk for (pk,) in bulk.raw_rows(self._ids.filter(questions.is_untagged(course)))]
        self.untagged, self._total = len(self._first), items.count()

    def __len__(self) -> int:
        return self._total

    def __getitem__(self, part: Any) -> Any:
        start, stop = (max(0, min(end, self._total) - self.untagged) for end in (part.start, part.stop))
        ids = self._first[part] + (self._tagged(start, stop) if start < stop else [])
        found = Item.objects.in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]

    def _tagged(self, start: int, stop: int) -> list[int]:
        """Among all items, each stands further on by the number of untagged ones before it."""
        near = [pk for (pk,) in bulk.raw_rows(self._ids[start : stop + self.untagged])]
        passed = bisect_left(self._first, min(near, default=0))
        return sorted(set(near).difference(self._first))[passed : passed + stop - start]


def question_rows(course: Course, outline: Outline, items: Sequence[Item]) -> list[dict[str, Any]]:
    ids, host = [item.pk for item in items], get_host()
    answers = dict(Answer.objects.filter(item__in=ids).values_list("item").annotate(answers=Count("*")))
    trained = questions.topics_of(ids)
    tags = Tag.objects.filter(item__in=[pk for pk in ids if not trained[pk]]).select_related("component")
    stray = {tag.item_id: tag.component for tag in tags}
    return [
        {
            "item": item,
            "url": host.item_url(course, item.key),
            "topics": [outline.by_id[pk] for pk in trained[item.pk] if pk in outline.by_id],
            "stray": stray.get(item.pk),
            "answers": answers.get(item.pk, 0),
        }
        for item in items
    ]


@dataclass(frozen=True)
class Chooser:
    """What `topics/_chooser.html` shows: a box for each of a few topics, and a list for many."""

    outline: Outline
    topics: Sequence[Component]
    chosen: Collection[int] = ()

    @property
    def has_boxes(self) -> bool:
        return len(self.topics) <= MOST_BOXES

    @property
    def sections(self) -> list[tuple[str, list[Component]]]:
        """Neighbours in one group, under its path."""
        runs = (list(run) for _parent, run in groupby(self.topics, lambda topic: topic.parent_id))
        return [(self.outline.path(run[0]), run) for run in runs]

    @property
    def options(self) -> SafeString:
        """A template would take longer over thousands of these than over all the rest of the page."""
        parts = []
        for path, run in self.sections:
            options = "".join(
                f'<option value="{c.pk}"{" selected" * (c.pk in self.chosen)}>{escape(str(c))}</option>'
                for c in run
            )
            parts.append(f'<optgroup label="{escape(path)}">{options}</optgroup>' if path else options)
        return SafeString("".join(parts))


@dataclass(frozen=True)
class Forecast:
    """Of a change to the topics of some questions."""

    draft: Draft
    moves: Moves
    taking: Counts  # if it keeps no earned mastery
    left: list[Component]  # the topics that some of the questions leave
    emptied: list[Component]  # those that stay, with no question left

    @classmethod
    def of(cls, draft: Draft, *, may_see_names: bool = True) -> "Forecast":
        moves = Moves.foreseen(history.preview(draft), lambda _course: may_see_names, draft.unlisted)
        before = questions.topics_of(draft.tags)
        leaving = Counter(pk for item, ids in before.items() for pk in set(ids) - draft.tags[item].components)
        taking = history.preview(replace(draft, keeps=False)).counts if leaving else moves.counts
        left = _with_tag_counts(leaving)
        spared = {pk for training in draft.tags.values() for pk in training.components}
        spared |= {component.pk for component in draft.removal.components} if draft.removal else set()
        emptied = [each for each in left if each.count == leaving[each.pk] and each.pk not in spared]
        return cls(draft, moves, taking, left, emptied)

    @property
    def may_take_more(self) -> bool:
        return self.taking != self.moves.counts or bool(self.moves.left_out)


def _with_tag_counts(ids: Collection[int]) -> list[Any]:
    counted = Component.objects.defer("description").annotate(count=Count("tags")).order_by("pk")
    batches = bulk.batched(sorted(ids), bulk.IDS_PER_QUERY)
    return [component for batch in batches for component in counted.filter(pk__in=batch)]
