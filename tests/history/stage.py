"""Carry out a script's steps in the real course, at their times."""

import csv
import json
from datetime import UTC, datetime, timedelta

from django.core.management import call_command

from mastery_app import api
from mastery_app.changes import drafts, history
from mastery_app.models import Action, Component, Course, Import, Item, Learner
from mastery_app.models.fields import to_microseconds
from mastery_app.rules.backends import build_rule
from tests.history.scripts import COHORTS, ENROLLED, PAIRS, RULES
from tests.support.commands import printed
from tests.support.plain_history import COURSE, SITE, Progress

START = datetime(2025, 1, 6, 9, tzinfo=UTC)
KEY = "alg"


def time_of(minute):
    return None if minute is None else START + timedelta(minutes=minute)


def minute_of(time):
    return None if time is None else (to_microseconds(time) - to_microseconds(START)) / 60e6


def set_clock(clock, minute):
    clock.move_to(time_of(minute).timestamp(), tick=False)  # a datetime would change the time zone too


def counts(found):
    return found.gained, found.lost, found.kept


def import_rows(folder, rows):
    with (path := folder / "answers.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["key", "learner", "item", "component", "score", "time", "graded_at", "hints"])
        for row in rows:
            # A file may hold no time in the future, and a live answer's becomes that of its arrival.
            times = [at and min(at, datetime.now(UTC)) for at in (time_of(row.at), time_of(row.graded_at))]
            table.writerow([*row[:3], "~~".join(row.components), row.score, *times, row.hints])
    printed("mastery_import", path, course=KEY)


def arguments(row):
    """Those of `api.record_answer`."""
    return row._asdict() | {"course": KEY, "at": time_of(row.at), "graded_at": time_of(row.graded_at)}


class Stage:
    """One course in an empty database. A change is previewed, then made through the API if it can be."""

    def __init__(self, clock, folder):
        self._clock, self._folder = clock, folder
        self._entries, self._imports, self._of_site = {}, {}, set()  # by the minute of their step
        call_command("flush", interactive=False, inhibit_post_migrate=True)
        set_clock(clock, 0)
        api.set_course(course=KEY, name="Algebra")
        for learner, cohort in COHORTS.items():
            api.enrol(learner=learner, course=KEY, cohort=cohort, enrolled=learner in ENROLLED)
        self._course = Course.objects.get(key=KEY)

    def take(self, step):
        """Returns the counts that a preview promised and those then reported, or None without a preview."""
        self._now = step.at
        set_clock(self._clock, step.at)
        return getattr(self, f"_{step.kind}")(**step.what)

    def everyone(self):
        found = dict.fromkeys(PAIRS, Progress(0, None, False, None, False))
        for learner in COHORTS:
            for info in api.get_course_progress(learner=learner, course=KEY):
                estimate = round(info.estimate, 9) if info.attempts else None
                found[learner, info.component] = Progress(
                    info.attempts,
                    estimate,
                    info.mastered,
                    minute_of(info.mastered_at),
                    info.slipped,
                    info.stuck,
                )
        return found

    def _record(self, rows):
        for row in rows:
            api.record_answer(**arguments(row))

    def _retract(self, key, learner, restore):
        (api.restore_answer if restore else api.retract_answer)(course=KEY, key=key, learner=learner)

    def _import_answers(self, rows):
        import_rows(self._folder, rows)
        self._imported()

    def _import_setup(self, rules, pinned, unpinned):
        setup = {
            "format": "django-mastery set-up",
            "version": 1,
            "rules": {"" if place == COURSE else place: RULES[number] for place, number in rules.items()},
            "items": {
                item: {"components": components, "pinned": item in pinned}
                for item, components in (pinned | unpinned).items()
            },
        }
        (path := self._folder / "setup.json").write_text(json.dumps(setup))
        printed("mastery_import", path, course=KEY)
        self._imported()

    def _imported(self):
        self._imports[self._now] = Import.objects.latest("pk").pk
        self._newest_entry("import")

    def _newest_entry(self, kind):
        entry = api.get_history(course=KEY)[0]
        assert (entry.kind, minute_of(entry.at), entry.undone_at) == (kind, self._now, None)
        self._entries[self._now] = entry.id
        return entry

    def _component(self, key):
        api.set_component(course=KEY, component=key)
        return Component.objects.get(course=self._course, key=key)

    def _item(self, key):
        api.set_item(course=KEY, item=key)
        return Item.objects.get(course=self._course, key=key)

    def _change(self, kind, draft, through_api=None):
        promised = counts(history.preview(draft).counts)
        rules = self._rules_that_hold()
        through_api() if through_api else history.apply(draft)
        if self._now in self._of_site and self._rules_that_hold() == rules:
            # It has not touched the course, so the course's history need not list it.
            self._entries[self._now] = Action.objects.latest("pk").pk
            return promised, (0, 0, 0)
        return promised, counts(self._newest_entry(kind))

    def _rules_that_hold(self):
        return [info.rule.spec() for info in api.get_course_progress(learner="ann", course=KEY)]

    def _rule(self, rules, keep):
        changes = [
            drafts.RuleChange(
                None if place == SITE else self._course,
                None if place in (SITE, COURSE) else self._component(place),
                None if number is None else build_rule(RULES[number]),
            )
            for place, number in rules.items()
        ]
        if SITE in rules:
            self._of_site.add(self._now)

        def through_api():
            [(place, number)] = rules.items()
            where = {SITE: {}, COURSE: {"course": KEY}}.get(place, {"course": KEY, "component": place})
            if number is None:
                api.remove_rule(**where, keep_earned=keep)
            else:
                api.set_rule(**where, **RULES[number], keep_earned=keep)

        return self._change("rule", drafts.rules(changes, keep_earned=keep), len(rules) == 1 and through_api)

    def _tag(self, items, keep):
        ids = {self._item(item).pk: [self._component(key).pk for key in keys] for item, keys in items.items()}

        def through_api():
            [(item, components)] = items.items()
            api.set_item(course=KEY, item=item, components=components, keep_earned=keep)

        draft = drafts.tagging(self._course, ids, keep_earned=keep)
        return self._change("tag", draft, len(items) == 1 and through_api)

    def _void(self, item, keep):
        how = {"keep_earned": keep, "reason": "The key is wrong"}
        draft = drafts.voiding(self._item(item), **how)
        return self._change("void", draft, lambda: api.void_item(course=KEY, item=item, **how))

    def _intervene(self, kind, call, learner, component, **more):
        row = learner and Learner.objects.get(course=self._course, outside_id=learner)
        draft = drafts.intervention(kind, self._component(component), row, reason="We talked", **more)
        whom = {"learner": learner} if learner else more
        return self._change(
            kind, draft, lambda: call(course=KEY, component=component, reason="We talked", **whom)
        )

    def _grant(self, learner, component):
        return self._intervene("grant", api.grant_mastery, learner, component)

    def _revoke(self, learner, component):
        return self._intervene("revoke", api.revoke_mastery, learner, component)

    def _restart(self, learner, component, cohort=""):
        call = api.restart_component if learner else api.restart_class
        return self._intervene("restart", call, learner, component, cohort=cohort)

    def _undo(self, change, keep):
        if change in self._imports and keep and change % 20 == 5:  # for half of them, the other way in
            printed("mastery_import", course=KEY, undo=self._imports[change])
            return None
        course = None if change in self._of_site else KEY
        how = {"course": course, "action": self._entries[change], "keep_earned": keep}
        return counts(api.preview_undo(**how)), counts(api.undo_action(**how))
