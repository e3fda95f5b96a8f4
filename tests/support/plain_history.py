"""docs/history.md written out plainly, for one learner and component at a time.

It shares no code with the product and stores nothing: each question is answered from the two logs.
Times are minutes since the course was created.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support import plain

SITE, COURSE = "(site)", "(course)"  # any other place of a rule is a component
BUILT_IN = {"criterion": "ema", "params": {"alpha": 0.7}, "threshold": 0.9, "retry_interval": 3600}
NO_TIME = -math.inf
TOLERANCE = 1e-9


@dataclass(eq=False)
class Answer:
    learner: str
    item: str
    named: tuple
    at: float
    arrived: int
    number: int  # in the order of arrival
    grades: list  # (time of grading, time of arrival, score)
    hints: int = 0
    retracted: bool = False

    @property
    def score(self):
        return max(self.grades)[-1]

    @property
    def moment(self):
        return self.at, self.number

    def is_given_before(self, change):
        return self.arrived < change.at or 0 <= self.at <= change.at


@dataclass(eq=False)
class Change:
    at: int
    keep: bool = True
    rules: dict = field(default_factory=dict)  # by place; None removes one
    pinned: dict = field(default_factory=dict)  # by item, the components set by hand
    added: dict = field(default_factory=dict)  # by item, the components that a set-up file adds
    voided: tuple = ()
    granted: tuple = ()  # pairs of learner and component, like the next two
    revoked: tuple = ()
    restarted: tuple = ()
    undone_at: int | None = None
    undo_keeps: bool = False


class Progress(NamedTuple):
    attempts: int
    estimate: float | None  # None without an attempt
    mastered: bool
    mastered_at: int | None
    slipped: bool
    stuck: bool = False


@dataclass
class History:
    answers: dict = field(default_factory=dict)  # by key
    changes: list = field(default_factory=list)

    def in_force(self):
        return [change for change in self.changes if change.undone_at is None]

    def named(self, item):
        return {name for answer in self.answers.values() if answer.item == item for name in answer.named}

    def trains(self, item):
        changes = self.in_force()
        by_hand = pinned(changes, item)
        return self.named(item) | added(changes, item) if by_hand is None else set(by_hand)

    def progress(self, learner, component):
        return Fold(self, learner, component).progress()


def own_rule(changes, place):
    return next((change.rules[place] for change in reversed(changes) if place in change.rules), None)


def pinned(changes, item):
    return next((change.pinned[item] for change in reversed(changes) if item in change.pinned), None)


def added(changes, item):
    return {component for change in changes for component in change.added.get(item, ())}


def earliest(*moments):
    return min((moment for moment in moments if moment is not None), default=None)


def value(rule, answer):
    penalty = rule.get("values", {}).get("hint_penalty", {"penalty": 0})["penalty"]
    return answer.score * max(0, 1 - penalty * answer.hints)


def without_retries(rule, answers):
    counted, last_counted = [], {}
    for answer in answers:
        gap = answer.at - last_counted.get(answer.item, NO_TIME)
        if answer.at == NO_TIME or gap * 60 >= rule["retry_interval"]:
            counted.append(answer)
            last_counted[answer.item] = answer.at
    return counted


def estimates(rule, answers):
    values = [value(rule, answer) for answer in answers]
    difficulties = [rule.get("difficulties", {}).get(answer.item, 0) for answer in answers]
    return plain.estimates(rule["criterion"], rule["params"], values, difficulties)


def meets(rule, estimate):
    return estimate >= rule["threshold"] - TOLERANCE


class Fold:
    """Each method takes a history up to some point, so "had mastery before" is the same question again.

    Mastery is the moment at which it came, or None.
    """

    def __init__(self, history, learner, component):
        self.history, self.pair, self.component = history, (learner, component), component
        theirs = [a for a in history.answers.values() if a.learner == learner and not a.retracted]
        self.answers = sorted(theirs, key=lambda answer: answer.moment)
        self.named_on = {a.item for a in history.answers.values() if component in a.named}

    def progress(self):
        changes = self.history.in_force()
        rule = self.rule(changes)
        counted = without_retries(rule, self.counting(changes, self.answers))
        trace = estimates(rule, counted)
        sources = self.sources()
        since = earliest(*sources.values())
        later = [answer.score for answer in counted if since and answer.moment > since]
        slipped = bool(later) and plain.has_slipped(later, rule, trace[-1])
        date = since[0] if since and since[0] != NO_TIME else None
        stuck = not since and plain.open_misses([answer.score for answer in counted], rule) >= 6
        return Progress(len(counted), trace[-1] if counted else None, bool(since), date, slipped, stuck)

    def sources(self):
        changes = self.history.in_force()
        return {
            "earned": self.first_met(self.rule(changes), changes, self.answers),
            "kept": self.kept(changes, self.answers, self.rule, self.met_or_kept),
            "granted": self.granted(changes),
            "undone rule": self.met_under_undone_rule(self.with_undone_rules(), self.answers),
        }

    def rule(self, changes):
        rules = (own_rule(changes, place) for place in (self.component, COURSE, SITE))
        return next(filter(None, rules), BUILT_IN)

    def counting(self, changes, answers):
        """Quick retries are still among them."""
        restarts = [change.at for change in changes if self.pair in change.restarted]
        voided = {item for change in changes for item in change.voided}
        return [
            answer
            for answer in answers
            if answer.item not in voided
            and all(answer.at > at for at in restarts)
            and self.is_trained_by(changes, answer)
        ]

    def is_trained_by(self, changes, answer):
        if (by_hand := pinned(changes, answer.item)) is not None:
            return self.component in by_hand
        if answer.named:
            return self.component in answer.named
        return answer.item in self.named_on or self.component in added(changes, answer.item)

    def first_met(self, rule, changes, answers, among=None):
        revocations = [change.at for change in changes if self.pair in change.revoked]
        counted = without_retries(rule, self.counting(changes, answers))
        for answer, estimate in zip(counted, estimates(rule, counted), strict=True):
            may_earn = all(answer.at > at for at in revocations) and (among is None or answer in among)
            if may_earn and meets(rule, estimate):
                return answer.moment
        return None

    def takes_away(self, change):
        return self.pair in change.revoked or self.pair in change.restarted

    def granted(self, changes):
        since = None
        for change in changes:
            if self.takes_away(change):
                since = None
            elif self.pair in change.granted:
                since = since or (change.at, math.inf)
        return since

    def met_or_kept(self, changes, answers):
        earned = self.first_met(self.rule(changes), changes, answers)
        return earliest(earned, self.kept(changes, answers, self.rule, self.met_or_kept))

    def kept(self, changes, answers, rule_after, had):
        """What the last change that matters here leaves of the mastery that `had` finds just before it."""
        if not changes or self.takes_away(changes[-1]):
            return None
        *earlier, change = changes
        given = [answer for answer in answers if answer.is_given_before(change)]
        before, after = self.counting(earlier, given), self.counting(changes, given)
        given = [answer for answer in given if change.keep or answer.item not in change.voided]
        is_new_rule = rule_after(earlier) != rule_after(changes)
        if before == after and not is_new_rule:
            return self.kept(earlier, given, rule_after, had)
        if not after or (is_new_rule and not change.keep):
            return None
        if not change.keep:
            given = [answer for answer in given if answer in after or answer not in before]
        return had(earlier, given)

    def with_undone_rules(self):
        """The changes in force, and the start and end of each rule whose undo keeps mastery."""
        events = self.history.in_force()
        for change in self.history.changes:
            if change.undo_keeps and change.rules:
                events += [Change(change.at, rules=change.rules, undone_at=change.undone_at)]
                events += [Change(change.undone_at)]
        return sorted(events, key=lambda event: event.at)

    def rules_then(self, events):
        """The rule that held after the last of these, and the one that would have without those undone."""
        now = events[-1].at if events else 0
        then = [event for event in events if event.undone_at is None or event.undone_at > now]
        return self.rule(then), self.rule([event for event in events if event.undone_at is None])

    def met_under_undone_rule(self, events, answers):
        held, in_force = self.rules_then(events)
        met = None
        if held != in_force:
            others = [count for count in range(len(events)) if self.rules_then(events[:count])[0] != held]
            began = events[others[-1]] if others else Change(0)
            since = [answer for answer in answers if not answer.is_given_before(began)]
            met = self.first_met(held, events, answers, among=since)
        return earliest(met, self.kept(events, answers, self.rules_then, self.met_under_undone_rule))
