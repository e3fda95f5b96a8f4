"""Random histories as plain data, and what each step means to the plain fold.

A step is known by its minute. One that cannot happen, such as the undo of a change that was left out, has
no effect, so any part of a script is a script too.
"""

import random
from itertools import count, product
from typing import NamedTuple

from tests.support import plain_history
from tests.support.plain_history import COURSE, NO_TIME, SITE, Answer, Change, History

COHORTS = {"ann": "red", "bob": "blue", "cat": "red"}
ENROLLED = ("ann", "bob")  # cat has left, so no count includes her and no class restart reaches her
COMPONENTS = ("x", "y")
ITEMS = ("q0", "q1", "q2", "q3", "q4")
PAIRS = tuple(product(COHORTS, COMPONENTS))

RULES = [
    {"criterion": criterion, "params": params, "threshold": threshold, "retry_interval": minutes * 60} | more
    for criterion, params, threshold, minutes, more in [
        ("ncc", {}, 1, 60, {}),
        ("ncc", {}, 2, 0, {}),
        ("ncc", {}, 2, 60, {}),
        ("ncc", {}, 2, 60, {"levels": {"Started": 1}}),
        ("ncc", {"pass_mark": 0.5}, 3, 30, {}),
        ("ncc", {}, 5, 0, {}),
        ("ema", {"alpha": 0.5}, 0.7, 60, {"levels": {"Started": 0.2, "Close": 0.6}}),
        ("ema", {"alpha": 0.5}, 0.85, 0, {"values": {"hint_penalty": {"penalty": 0.5}}}),
        ("ema", {"alpha": 0.8}, 0.95, 120, {}),
        ("moving_average", {"window": 3}, 0.6, 30, {}),
        ("bkt", {"init": 0.25, "learn": 0.08, "slip": 0.12, "guess": 0.3}, 0.8, 60, {}),
        ("elo", {"step": 1.0}, 0.7, 0, {"difficulties": {"q0": -1.0, "q1": 1.5}}),
    ]
]


class Step(NamedTuple):
    at: int
    kind: str
    what: dict


class Row(NamedTuple):
    """An answer, or another grade for it."""

    key: str
    learner: str
    item: str
    components: tuple
    score: float
    at: int | None = None
    graded_at: int | None = None
    hints: int = 0


class Model(History):
    def __init__(self):
        super().__init__()
        self._numbers = count()

    def take(self, step):
        """Returns whether the step has an effect."""
        return bool(getattr(self, f"_{step.kind}")(step.at, **step.what))

    def everyone(self):
        return {pair: self.progress(*pair) for pair in PAIRS}

    def _note(self, now, row, at, graded_at):
        grade = min(graded_at, now), now, row.score
        if answer := self.answers.get(row.key):
            score = answer.score
            answer.grades.append(grade)
            return answer.score != score
        self.answers[row.key] = Answer(
            row.learner, row.item, row.components, min(at, now), now, next(self._numbers), [grade], row.hints
        )
        return True

    def _record(self, now, rows):
        for row in rows:
            self._note(now, row, given(row.at, now), given(row.graded_at, now))
        return True

    def _import_answers(self, now, rows):
        changed = False
        is_undated = len(rows) > 1 and len({row.at for row in rows}) == 1
        for row in rows:
            at = NO_TIME if is_undated else given(row.at, NO_TIME)
            changed |= self._note(now, row, at, given(row.graded_at, at))
        return changed and self._add(Change(now))

    def _retract(self, now, key, learner, restore):
        if key in self.answers:
            self.answers[key].retracted = not restore
        return key in self.answers

    def _add(self, change):
        self.changes.append(change)
        return True

    def _new_rules(self, rules):
        own = {place: plain_history.own_rule(self.in_force(), place) for place in rules}
        wanted = {place: None if number is None else RULES[number] for place, number in rules.items()}
        return {place: rule for place, rule in wanted.items() if rule != own[place]}

    def _new_tags(self, items):
        def is_new(item, components):
            is_pinned = plain_history.pinned(self.in_force(), item) is not None
            return set(components) != self.trains(item) or (components and not is_pinned)

        return {item: components for item, components in items.items() if is_new(item, components)}

    def _rule(self, now, rules, keep):
        rules = self._new_rules(rules)
        return rules and self._add(Change(now, keep, rules=rules))

    def _tag(self, now, items, keep):
        items = self._new_tags(items)
        return items and self._add(Change(now, keep, pinned=items))

    def _import_setup(self, now, rules, pinned, unpinned):
        added = {
            item: set(components) - self.trains(item)
            for item, components in unpinned.items()
            if plain_history.pinned(self.in_force(), item) is None
        }
        change = Change(now, rules=self._new_rules(rules), pinned=self._new_tags(pinned), added=added)
        return (change.rules or change.pinned or any(added.values())) and self._add(change)

    def _void(self, now, item, keep):
        is_voided = any(item in change.voided for change in self.in_force())
        return not is_voided and self._add(Change(now, keep, voided=(item,)))

    def _grant(self, now, learner, component):
        mastered = self.progress(learner, component).mastered
        return not mastered and self._add(Change(now, granted=((learner, component),)))

    def _revoke(self, now, learner, component):
        mastered = self.progress(learner, component).mastered
        return mastered and self._add(Change(now, revoked=((learner, component),)))

    def _restart(self, now, learner, component, cohort=""):
        learners = [learner] if learner else [name for name in ENROLLED if cohort in ("", COHORTS[name])]
        return self._add(Change(now, restarted=tuple((name, component) for name in learners)))

    def _undo(self, now, change, keep):
        found = next((known for known in self.in_force() if known.at == change), None)
        if found:
            found.undone_at, found.undo_keeps = now, keep
            self.answers = {key: answer for key, answer in self.answers.items() if answer.arrived != change}
            for answer in self.answers.values():
                answer.grades = [grade for grade in answer.grades if grade[1] != change]
        return found


def given(time, default):
    return default if time is None else time


ANSWERS = {"record": 30, "regrade": 4, "retract": 4}
CHANGES = {
    "rule": 12,
    "tag": 7,
    "void": 4,
    "grant": 5,
    "revoke": 7,
    "restart": 3,
    "import_answers": 6,
    "import_setup": 4,
}
EVERYTHING = ANSWERS | CHANGES | {"undo": 14}


class Author:
    """Draws steps that make sense after those so far. Times lie on a coarse grid, so that they often tie."""

    def __init__(self, seed):
        self.random, self.model, self.script, self.now = random.Random(seed), Model(), [], 5
        self._keys = (f"k{number}" for number in count())
        # Each script has its own mix, because rare states need several steps of the same few kinds.
        self._taste = {kind: self.random.choice([0.2, 1, 1, 2]) for kind in EVERYTHING} | {"record": 1}

    def write(self, steps, kinds=EVERYTHING):
        """Add steps that have an effect, and return them."""
        start = len(self.script)
        while len(self.script) < start + steps:
            [kind] = self.random.choices(list(kinds), [kinds[kind] * self._taste[kind] for kind in kinds])
            self.now += self.random.choice([10, 20, 50, 60, 130])
            if drawn := getattr(self, f"_{kind}")():
                step = Step(self.now, "record" if kind == "regrade" else kind, drawn)
                if self.model.take(step):
                    self.script.append(step)
        return self.script[start:]

    def _one(self, *options):
        return self.random.choice(options)

    def _some(self, options):
        return self.random.sample(options, self._one(1, 1, 2))

    def _learner(self):
        return self._one("ann", "ann", "ann", "bob", "bob", "cat")

    def _component(self):
        return self._one("x", "x", "y")

    def _components(self):
        return self._one(("x",), ("x",), ("x",), ("y",), ("x", "y"), ())

    def _keep(self):
        return self._one(True, True, False)

    def _time(self):
        late = self.random.randrange(5, self.now, 10)
        recent = max(5, self.now - self._one(10, 30, 60))
        older_than_course = -self.random.randrange(5, 300, 10)
        return self._one(None, None, None, recent, late, late, older_than_course, self.now + 200 * 1440)

    def _rows(self):
        """One learner's sitting, which may be a chain of tries at one item."""
        learner, components, at = self._learner(), self._components(), self._time()
        items = self._one(ITEMS, ITEMS, ITEMS, [self._one(*ITEMS)])
        gap, rows = self._one(10, 20, 50), []
        for number in range(self._one(1, 2, 3, 4)):
            named = self._one(components, components, components, self._components())
            score, hints = self._one(1, 1, 1, 1, 1, 0.5, 0, 0), self._one(0, 0, 0, 0, 1)
            time = None if at is None else at + gap * number
            rows.append(Row(next(self._keys), learner, self._one(*items), named, score, time, None, hints))
        return rows

    def _regraded(self):
        """No row, or a grade that differs from all before it and is either the newest or the oldest."""
        if not self.model.answers:
            return []
        key, answer = self._one(*self.model.answers.items())
        first_graded_at = min(answer.grades)[0]
        older = [] if first_graded_at == NO_TIME else [first_graded_at - 1]
        graded_at = self._one(self.now, self.now, self.now + 5000, *older)
        score = self._one(*sorted({0, 0.5, 1} - {answer.score}))
        at = None if answer.at == NO_TIME else answer.at
        return [Row(key, answer.learner, answer.item, answer.named, score, at, graded_at, answer.hints)]

    def _record(self):
        return {"rows": self._rows()}

    def _regrade(self):
        return (rows := self._regraded()) and {"rows": rows}

    def _import_answers(self):
        rows = self._one(self._rows, self._rows, list)() + self._one(self._rows, self._regraded)()
        return rows and {"rows": rows}

    def _retract(self):
        retracted = [pair for pair in self.model.answers.items() if pair[1].retracted]
        if not (options := self._one(retracted, list(self.model.answers.items()))):
            return None
        key, answer = self._one(*options)
        return {"key": key, "learner": self._one(answer.learner, None), "restore": answer.retracted}

    def _rule_number(self):
        return self.random.randrange(len(RULES))

    def _rule(self):
        places = self._one([SITE], [COURSE], [COURSE], [self._component()], self._some([COURSE, *COMPONENTS]))
        rules = {place: self._one(None, *[self._rule_number()] * 4) for place in places}
        return {"rules": rules, "keep": self._keep()}

    def _tag(self):
        return {"items": {item: self._components() for item in self._some(ITEMS)}, "keep": self._keep()}

    def _import_setup(self):
        places = self._one([], self._some([COURSE, *COMPONENTS]))
        drawn = {"rules": {place: self._rule_number() for place in places}, "pinned": {}, "unpinned": {}}
        for item in self._one([], self._some(ITEMS), self._some(ITEMS)):
            drawn[self._one("pinned", "unpinned")][item] = self._components() or ("y",)
        return drawn

    def _void(self):
        return {"item": self._one(*ITEMS), "keep": self._keep()}

    def _grant(self):
        return {"learner": self._learner(), "component": self._component()}

    _revoke = _grant

    def _restart(self):
        whom = self._one({}, {"learner": None}, {"learner": None, "cohort": self._one("red", "blue")})
        return self._grant() | whom

    def _undo(self):
        changes = self.model.in_force()
        return changes and {"change": self._one(*changes, changes[-1]).at, "keep": self._keep()}
