"""What happens in courses before the upgrade. It runs under the released code.

A story names the changes that can be undone. For each it is told again, in a twin course, without that one.
"""

import json
import random
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.core.management import call_command
from django.utils import timezone
from mastery_app.services.rules import reverts

from mastery_app import api
from mastery_app.models import Action, Import

CLICKS = (
    "learner,time,type,unit,slide\nann,2024-03-14T09:00:00Z,slide,u,a\nann,2024-03-14T09:00:30Z,slide,u,b\n"
)


class Course:
    """Mastery takes three right answers in a row, until a story says otherwise."""

    def __init__(self, key, without=None):
        self.key, self.without, self.undoable, self.answered = key, without, {}, Counter()
        self.rule(3)

    def answer(self, learner, scores, component="x", **more):
        """To the component's next questions: x0, x1 and so on."""
        for score in scores:
            item = f"{component}{self.answered[learner, component]}"
            self.answered[learner, component] += 1
            given = {"item": item, "key": item, "components": [component], "score": int(score)} | more
            api.record_answer(course=self.key, learner=learner, **given)

    def call(self, function, **arguments):
        function(course=self.key, reason="Because", **arguments)
        return Action.objects.latest("pk")

    def rule(self, in_a_row, **more):
        return self.call(api.set_rule, criterion="ncc", threshold=in_a_row, **more)

    def void(self, item, **more):
        return self.call(api.void_item, item=item, **more)

    def act(self, function, learner=None, **more):
        return self.call(function, **{"component": "x"} | ({"learner": learner} if learner else {}) | more)

    def tag(self, item, *components):
        api.set_item(course=self.key, item=item, components=components)
        return Action.objects.latest("pk")

    def undo(self, action):
        api.undo_action(course=self.key, action=action.pk)

    def load(self, text, command="mastery_import"):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "file")).write_text(text)
            call_command(command, path, course=self.key, verbosity=0, skip_checks=True)
        return Import.objects.latest("pk")

    def load_answers(self, learner, scores, component="x", day="2024-03-14"):
        rows = (
            f"{learner},{component}{n},{component},{score},{day}T09:0{n}:00Z\n"
            for n, score in enumerate(scores)
        )
        return self.load("learner,item,components,score,time\n" + "".join(rows))

    def load_setup(self, **parts):
        return self.load(json.dumps({"format": "django-mastery set-up", "version": 1} | parts))

    def unload(self, record):
        call_command("mastery_import", undo=record.pk, course=self.key, verbosity=0, skip_checks=True)

    def named(self, name, change, *arguments, **more):
        if name != self.without:
            made = change(*arguments, **more)
            self.undoable[name] = [type(made).__name__, made.pk]

    def start(self):
        for learner, scores in {"ann": "111", "bob": "1111", "cy": "011", "di": "1011"}.items():
            self.answer(learner, scores)


def ahead(**how_far):
    return timezone.now() + timedelta(**how_far)


def restart_and_void(c):
    c.start()
    c.named("restart", c.act, api.restart_class)
    c.answer("cy", "111")
    c.named("void", c.void, "x1")


def voids(c):
    c.start()
    c.named("first", c.void, "x0")
    c.named("second", c.void, "x3")
    c.undo(c.void("x2"))


def harsh_void(c):
    c.start()
    c.named("void", c.void, "x1", keep_earned=False)


def rules(c):
    c.start()
    c.answer("ann", "111", "y")
    c.named("course", c.rule, 5)
    c.answer("ed", "111")
    c.answer("ed", "111", "y")
    c.named("harsh", c.rule, 4, component="x", keep_earned=False)


def reverted(c):
    c.start()
    easy = c.rule(2)
    c.answer("ed", "11")
    reverts.revert(easy, reason="Too easy")
    easier = c.rule(1)
    c.answer("flo", "1")
    reverts.revert(easier, keep_earned=False)


def reverted_twice(c):
    c.start()
    back = reverts.revert(c.rule(2))
    c.named("again", reverts.revert, back)


def reverted_out_of_turn(c):
    c.start()
    first = c.rule(5)
    c.rule(4)
    c.rule(5)
    reverts.revert(first)


def interventions(c):
    c.start()
    api.enrol(course=c.key, learner="di", cohort="late")
    c.named("grant", c.act, api.grant_mastery, "cy")
    c.named("revoke", c.act, api.revoke_mastery, "ann")
    c.named("restart", c.act, api.restart_component, "bob")
    c.named("cohort", c.act, api.restart_class, cohort="late")
    c.undo(c.act(api.grant_mastery, "di"))
    c.undo(c.act(api.restart_class))


def one_tagging(c):
    c.start()
    c.named("tag", c.tag, "x0", "y")


def taggings(c):
    c.start()
    c.tag("x0", "y")
    c.tag("x1", "x", "y")
    c.tag("x3")


def imports(c):
    c.start()
    c.unload(c.load_answers("gone", "111"))
    c.named("answers", c.load_answers, "ed", "111")
    c.named("clicks", c.load, CLICKS, "course_metrics_import")
    c.rule(5)
    c.load_answers("flo", "111")


def set_ups(c):
    c.start()
    c.tag("x2", "x", "z")
    c.unload(c.load_setup(rules={"": {"criterion": "ncc", "threshold": 7}}))
    items = {
        "x0": {"components": ["y"], "pinned": True},
        "x1": {"components": ["y"]},
        "x2": {"components": ["y"], "pinned": True},
    }
    c.named("set-up", c.load_setup, items=items, rules={"x": {"criterion": "ncc", "threshold": 2}})


def fast_clocks(c):
    c.answer("ann", "111", at=ahead(days=200))
    c.answer("bob", "111", at=ahead(hours=2), graded_at=ahead(hours=2))
    c.answer("cy", "111", at=ahead(days=200), graded_at=ahead(days=200))
    c.answer("di", "111", at=ahead(days=200))
    c.answer("ed", "111", at=ahead(hours=2))
    c.answer("flo", "0", at=ahead(days=200), graded_at=ahead(days=200))
    api.record_answer(course=c.key, learner="flo", item="x0", key="x0", score=1, graded_at=ahead(days=201))
    c.load_answers("gus", "111", day=ahead(days=3).date())
    c.act(api.restart_component, "bob")
    c.act(api.restart_component, "di")
    c.act(api.revoke_mastery, "ed")
    c.answer("bob", "1")


def retries(c):
    """Tries 50 minutes apart counted as one. Now every second one counts."""
    began = ahead(days=-2)
    for learner, scores in {"ann": "11111", "bob": "100"}.items():
        for n, score in enumerate(scores):
            c.answer(learner, score, item="same", at=began + n * timedelta(minutes=50))
    c.answer("bob", "11")


def unfounded(c):
    c.start()
    c.answer("ed", "111", "y")
    c.rule(5)
    api.retract_answer(course=c.key, learner="ann", key="x0")
    for n in range(3):
        api.retract_answer(course=c.key, learner="ed", key=f"y{n}")
    c.answer("late", "111", at=ahead(days=-1), graded_at=ahead(days=-1))


STORIES = [
    *(restart_and_void, voids, harsh_void, rules, reverted, reverted_twice, reverted_out_of_turn),
    *(interventions, one_tagging, taggings, imports, set_ups, fast_clocks, retries, unfounded),
]


def at_random(c, seed, steps=25):
    draw = random.Random(seed)
    pick = draw.choice

    def learner():
        return pick(["ann", "bob", "cy"])

    def item():
        return pick("xy") + pick("0123")

    def latest(rows):
        return pick(list(rows.filter(course__key=c.key).order_by("-pk")[:3]) or [rows.model(pk=0)])

    def answers():
        when = pick([None, None, ahead(days=-1)])
        c.answer(learner(), draw.choices("0111", k=3), pick("xy"), at=when, graded_at=pick([None, when]))

    def keep():
        return {"keep_earned": draw.random() < 0.7}

    moves = [
        *[answers] * 6,
        lambda: api.record_answer(
            course=c.key, learner=learner(), item=(q := item()), key=q, score=pick([0, 1])
        ),
        lambda: api.retract_answer(course=c.key, learner=learner(), key=item()),
        *[lambda: c.rule(draw.randint(1, 5), component=pick([None, "x", "y"]), **keep())] * 2,
        *[lambda: reverts.revert(latest(Action.objects.filter(kind="rule")), **keep())] * 2,
        lambda: c.void(item(), **keep()),
        lambda: c.tag(item(), *draw.sample("xy", draw.randint(0, 2))),
        lambda: c.act(pick([api.grant_mastery, api.revoke_mastery, api.restart_component]), learner()),
        lambda: c.act(api.restart_class, component=pick("xy")),
        lambda: c.undo(latest(Action.objects.all())),
        lambda: c.load_answers(learner(), draw.choices("011", k=3), pick("xy")),
        lambda: c.load_setup(
            items={item(): {"components": [pick("xy")], "pinned": pick([True, False])}},
            rules={pick(["", "x"]): {"criterion": "ncc", "threshold": draw.randint(1, 5)}},
        ),
        lambda: (record := latest(Import.objects.filter(status="done"))).pk and c.unload(record),
    ]
    for _ in range(steps):
        with suppress(api.MasteryError):  # such as revoking mastery from someone who has none
            pick(moves)()
