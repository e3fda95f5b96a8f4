"""The list of topics, on which an instructor adds, orders, groups, merges and removes them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.catalog import groups, naming, questions, tags
from mastery_app.catalog.outline import Outline
from mastery_app.changes import topics
from mastery_app.changes.drafts import Draft
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Action, Component
from mastery_app.presenters.topics import Topics, group_choices
from mastery_app.views.paging import paged
from mastery_app.views.topics.base import ROWS, SetupPage, id_list


class TopicsPage(SetupPage):
    template_name = "mastery_app/topics/outline.html"
    title = gettext_lazy("Topics")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        found, asked = Topics(self.course, self.outline), self.request.GET
        words, shown = asked.get("search", "").casefold().split(), self.outline.components
        if "few" in asked:
            shown = found.lacking
        for word in words[: questions.MOST_WORDS]:
            shown = [each for each in shown if word in f"{each.name} {each.key}".casefold()]
        page = paged(self.request, shown, ROWS)
        return super().get_context_data(**kwargs) | {
            "page": page,
            "rows": [found.row(component) for component in page.rows],
            "outline": self.outline,
            "lacking": len(found.lacking),
            "untagged": self.course.items.filter(questions.is_untagged(self.course)).count(),
            "has_questions": self.course.items.exists(),
            "is_filtered": bool(words) or "few" in asked,
            "ticked": self.ids("components"),
            "groups": group_choices(self.outline),
        }

    def respond(self) -> HttpResponse:
        given = self.request.POST
        if moved := self.components("up") + self.components("down"):
            url = f"{self.request.get_full_path()}#mastery-topic-{moved[0].pk}"
            return self.write(partial(self._move, -1 if "up" in given else 1), url)
        if given.get("do") == "add":
            return self.write(self._add)
        if not (ticked := self.components("components")):
            raise InvalidInputError({"components": _("Tick at least one topic.")})
        if given.get("do") == "group":
            return self.write(self._group)
        return self._merge(ticked) if given.get("do") == "merge" else self._remove(ticked)

    def _add(self) -> str:
        if not (name := self.typed("name")):
            raise InvalidInputError({"name": _("Give the topic a name.")})
        if naming.find(self.outline.children(None), name):
            raise InvalidInputError({"name": _("The course already has “%s”.") % name})
        return _("“%s” is added. Give it some questions next.") % naming.create(self.course, name)

    def _move(self, by: int) -> str:
        [component, *_others] = self.components("up") + self.components("down")
        groups.move(self.outline, component.pk, self.outline.siblings(component).index(component) + by)
        return ""

    def _group(self) -> str:
        ticked, name = self.components("components"), self.typed("new_group")
        chosen = [naming.group(self.course, name)] if name else self.components("group")
        if not chosen and self.request.POST.get("group") != "top":
            raise InvalidInputError({"group": _("Choose a group, or name a new one.")})
        # What is ticked together with its group stays in it.
        outermost = [each for each in ticked if not set(self.outline.ancestors(each)).intersection(ticked)]
        group = chosen[0] if chosen else None
        parents = {each.pk: group.pk if group else None for each in outermost if each != group}
        groups.set_parents(self.course, parents)
        self._arrange(group, outermost)
        done = _("They are now in “%s”.") % group if group else _("They are now in no group.")
        return " ".join([done, *self.drop_empty_groups()])

    def _arrange(self, group: Component | None, moved: list[Component]) -> None:
        """They keep their order, after those already there. A new group stands where the first one stood."""
        before, first = self.outline, moved[0]
        if (
            group
            and group.pk not in before.by_id
            and all(each.parent_id == first.parent_id for each in moved)
        ):
            groups.set_parents(self.course, {group.pk: first.parent_id})
            groups.move(Outline.of(self.course), group.pk, before.siblings(first).index(first))
        contents = dict.fromkeys(each.pk for each in (*before.children(group), *moved) if each != group)
        groups.put_first(Outline.of(self.course), list(contents))

    def _merge(self, ticked: list[Component]) -> HttpResponse:
        if len(ticked) < 2:
            raise InvalidInputError({"components": _("Tick at least two topics to merge.")})
        groups.refuse_groups("components", ids := [each.pk for each in ticked])
        carried = {"do": "merge", "components": id_list(ids)}
        if not (into := [each for each in self.components("into") if each in ticked]):
            return self.show("merge_into.html", ticked=ticked, carried=carried)
        others = [each for each in ticked if each != into[0]]
        prepare = partial(topics.merging, self.course, ids, into[0])
        return self._without(others, prepare, carried=carried | {"into": into[0].pk}, into=into[0])

    def _remove(self, ticked: list[Component]) -> HttpResponse:
        ids = [each.pk for each in ticked]
        prepare = partial(topics.removal, self.course, ids)
        return self._without(ticked, prepare, carried={"do": "remove", "components": id_list(ids)})

    def _without(self, gone: list[Component], prepare: Callable[..., Draft], **context: Any) -> HttpResponse:
        ids = {each.pk for each in gone}
        granted = Action.objects.filter(course=self.course, kind=Action.Kind.GRANT, undone_at=None)
        return self.confirm(
            "remove.html",
            prepare,
            has_grants=not ids.isdisjoint(granted.values_list("component", flat=True)),
            has_groups=any(map(self.outline.is_group, gone)),
            is_named=not ids.isdisjoint(tags.named_by_answers(self.course.items.all())),
            **context,
        )
