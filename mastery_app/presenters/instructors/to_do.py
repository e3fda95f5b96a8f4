"""What an instructor should do next in a course: a line for each kind of thing, the most pressing first."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef
from django.utils.formats import number_format
from django.utils.module_loading import import_string
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mastery_app import registry
from mastery_app.advice import offers
from mastery_app.catalog import questions
from mastery_app.catalog.outline import Outline
from mastery_app.core.i18n import percent
from mastery_app.models import Answer
from mastery_app.presenters.addresses import url_or_blank
from mastery_app.presenters.instructors import health, needs_help
from mastery_app.presenters.instructors.roll import Roll

_LONGEST_NAME = 45


class Line(NamedTuple):
    action: str
    why: str
    url: str  # empty where the reader cannot do it


def _short(name: object) -> str:
    return Truncator(str(name)).chars(_LONGEST_NAME)


class ToDo:
    def __init__(self, roll: Roll, outline: Outline, summary: health.Summary, *, may_change: bool) -> None:
        self._roll, self._course, self._outline = roll, roll.course, outline
        self._summary, self._sections, self._may_change = summary, summary.sections, may_change

    def lines(self) -> list[Line]:
        if self._course.archived:
            return []
        concerns = offers.needing_a_look(self._outline.topics, self._sections)
        broken = [concern for concern in concerns if concern.is_broken]
        troubles = needs_help.Troubles(self._roll, self._outline)
        # Of three lines, two should not be about one topic while other things wait.
        hardest = self._summary.hard()[:1]
        is_named = [each.component for each in hardest] == troubles.topics()[:1]
        return [
            *self._rule(broken),
            *self._untagged(),
            *self._help(troubles),
            *self._key(),
            *self._never_started(),
            *self._hard([] if is_named else hardest),
            *self._headlines(),
            *self._rule([concern for concern in concerns if not concern.is_broken]),
            *self._hard(hardest if is_named else []),
        ]

    def _url(self, name: str, **arguments: Any) -> str:
        return url_or_blank(name, course=self._course.key, **arguments)

    def _untagged(self) -> Iterator[Line]:
        answered = Exists(Answer.objects.filter(item=OuterRef("pk")))
        # In this order, SQLite looks for the answers of untagged items alone.
        if count := self._course.items.filter(questions.is_untagged(self._course), answered).count():
            action = ngettext("Give %d question a topic", "Give %d questions a topic", count) % count
            why = ngettext(
                "Its answers count for nothing yet.", "Their answers count for nothing yet.", count
            )
            if self._may_change:
                yield Line(action, why, self._url("questions"))
            else:
                yield Line(action, f"{why} {_('Ask whoever may change the set-up.')}", "")

    def _help(self, troubles: needs_help.Troubles) -> Iterator[Line]:
        if not (topics := troubles.topics()):
            return
        topic, others = topics[0], len(topics) - 1
        count = troubles.counts[topic.pk]
        more = (
            ngettext("There is trouble with %d more topic.", "There is trouble with %d more topics.", others)
            % others
        )
        if count == 1 and not others:
            for case in troubles.lessons([topic], 1)[0].cases:
                action = _("Help %(learner)s with %(topic)s") % {
                    "learner": _short(case.name),
                    "topic": _short(topic),
                }
                url = self._url("standing", learner=case.learner_id, component=topic.key)
                yield Line(action, f"{case.cell.label}.", url)
        else:
            action = ngettext(
                "Help %(count)d learner with %(topic)s", "Help %(count)d learners with %(topic)s", count
            )
            why = more if others else _("You can teach them together.")
            yield Line(action % {"count": count, "topic": _short(topic)}, why, self._url("help"))

    def _key(self) -> Iterator[Line]:
        suspects = self._summary.suspects()
        for found in health.with_items(self._course, suspects[:1]):
            others = len(suspects) - 1
            more = (
                ngettext("It may be wrong, like %d other.", "It may be wrong, like %d others.", others)
                % others
            )
            action = _("Check the answer key of “%s”") % _short(found.item)
            yield Line(action, more if others else _("It may be wrong."), self._url("content"))

    def _never_started(self) -> Iterator[Line]:
        """Until somebody has answered, the course itself has not started."""
        if 0 < (count := self._roll.never_started().count()) < self._roll.size:
            action = ngettext("Remind %d learner to start", "Remind %d learners to start", count) % count
            url = f"{self._url('help')}?show={needs_help.Show.NEVER_STARTED}"
            yield Line(action, _("They have not answered anything."), url)

    def _hard(self, found: list[health.ComponentHealth]) -> Iterator[Line]:
        for hardest in found:
            figures = {
                "label": hardest.label,
                "share": percent(round(hardest.correct or 0, 2)),
                "answers": number_format(hardest.answers, force_grouping=True),
            }
            why = _("%(label)s: %(share)s of %(answers)s answers were right.") % figures
            url = self._url("component", component=hardest.component.key)
            yield Line(_("Look at how %s is taught") % _short(hardest.component), why, url)

    def _headlines(self) -> Iterator[Line]:
        for path in registry.headlines:
            for headline in import_string(path)(self._course, self._sections):
                yield Line(headline.link, headline.text, self._url(headline.url_name))

    def _rule(self, concerns: list[offers.Concern]) -> Iterator[Line]:
        """Of several topics, it names the most pressing and leads to them all."""
        if not concerns:
            return
        first, others = concerns[0], len(concerns) - 1
        if others:
            action = ngettext(
                "Look at the rules of %(topic)s and %(others)d more topic",
                "Look at the rules of %(topic)s and %(others)d more topics",
                others,
            ) % {"topic": _short(first.component), "others": others}
            yield Line(action, first.reason, self._url("rule_details"))
        else:
            url = self._url("component_thresholds", component=first.component.key)
            yield Line(_("Look at the rule of %s") % _short(first.component), first.reason, url)
