"""Progress as one fold over the answers and the changes in force, for many learners at once.

Each change first judges the answers given before it, under the rule and tags that it is about to replace.
Whoever had mastery then keeps it. The answers are judged once more at the end, as everything stands today.
docs/history.md says the same in a teacher's words.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mastery_app.core import history, target_rules
from mastery_app.core.arrays import Bools, Ints, distinct, run_starts, stable_order
from mastery_app.core.errors import MasteryError
from mastery_app.core.history import Change
from mastery_app.core.ledger import Ledger
from mastery_app.core.mastery import Mastery, Source
from mastery_app.core.practice import Practice
from mastery_app.core.progress import ProgressColumns
from mastery_app.core.rule import MasteryRule
from mastery_app.core.rulebook import Rulebook
from mastery_app.core.times import NO_TIME
from mastery_app.core.training import ALL, NONE


@dataclass(frozen=True)
class Folded:
    progress: ProgressColumns
    kept_by: Ints  # the id of the change that keeps each mastery, or 0
    is_only_kept: Bools  # neither earned today nor granted


def fold(ledger: Ledger, rule_for: Callable[[str], MasteryRule], item_keys: Mapping[int, str]) -> Folded:
    """`rule_for` takes a digest. Only a rule that holds today may raise an error."""
    state = _Fold(ledger, rule_for, item_keys)
    for change in ledger.history.changes:
        if change.kind == history.UPGRADE:
            state.carry_over(change)
        elif change.component:
            state.intervene(change)
        else:
            state.rearrange(change)
    return state.today()


class _Fold:
    """Arrays have an entry for each of the ledger's pairs, unless they are about tags."""

    def __init__(
        self, ledger: Ledger, rule_for: Callable[[str], MasteryRule], item_keys: Mapping[int, str]
    ) -> None:
        self.ledger, self.rule_for, self.item_keys = ledger, rule_for, item_keys
        size = len(ledger.component)
        self.counts_from = np.full(size, NO_TIME)  # moved by a restart
        self.earns_from = np.full(size, NO_TIME)  # moved by a revocation
        self.horizon = np.full(size, NO_TIME)
        self.granted, self.kept = Mastery.none(size), Mastery.none(size)

        self.reach = ledger.first_reach.copy()
        # A change that keeps nothing also strikes what it takes away from all the time before it.
        reach, struck = self.reach.copy(), []
        for change, (tags, values) in ledger.reaches.items():
            if not change.keeps:
                struck.append((change, tags, (values < reach[tags]) | bool(change.voided)))
            reach[tags] = values
        self.ceiling, self.lifts = np.full_like(self.reach, ALL), {}
        for change, tags, is_taken in reversed(struck):
            self.lifts[change] = self.ceiling[tags]
            self.ceiling[tags[is_taken]] = NONE

        # Rules are numbered. `lived` is the one that learners saw, which differs if it was undone since.
        self.digests: dict[str, int] = {}
        self.rule_changes: list[Change] = []
        self.rule = self.lived = self._rules(self.rule_changes)
        self.lived_since = np.zeros(size, np.int64)  # as a place in `turns`
        self.turns: list[tuple[Change, int]] = []  # each with the id of the latest undone change then

    def intervene(self, change: Change) -> None:
        pairs = self.ledger.named_by(change)
        self.horizon[pairs] = change.at + 1
        if change.kind == history.GRANT:
            pairs = pairs[~self.granted.holds[pairs]]
            self.granted.give(pairs, self._row_after(pairs, change.at), change.at, Source.GRANTED, change.id)
        else:
            (self.counts_from if change.kind == history.RESTART else self.earns_from)[pairs] = change.at + 1
            self.granted.take(pairs)
            self.kept.take(pairs)

    def rearrange(self, change: Change) -> None:
        """A rule, a tagging or a voiding, or the end of an undone rule."""
        rule, lived = self._rules_after(change)
        reruled = relived = np.empty(0, np.int64)
        if change.rules or change.is_end:
            reruled, relived = np.flatnonzero(rule != self.rule), np.flatnonzero(lived != self.lived)
        retagged = self._retagged(change)
        if change.keeps:
            self._keep(change, reruled, Source.KEPT)
        else:
            self.kept.take(reruled)
            self.kept.take(retagged[self.kept.source[retagged] == Source.UPGRADED.number])
        # The ceiling hides what a change strikes, so that one keeps only mastery that rests on other answers.
        others = np.setdiff1d(retagged, reruled, assume_unique=True)
        self._keep(change, others, Source.VOIDED if change.voided else Source.RETAGGED)
        self._keep_what_was_lived(change, [reruled, relived, retagged] if change.keeps else [retagged])

        self.rule, self.lived = rule, lived
        self.lived_since[relived] = len(self.turns)
        self.turns.append((change, next((c.id for c in self.rule_changes[::-1] if c.is_undone), 0)))
        if change in self.ledger.reaches:
            tags, values = self.ledger.reaches[change]
            self.reach[tags], self.ceiling[tags] = values, self.lifts.get(change, self.ceiling[tags])
            self._require_answers(change, retagged)

    def carry_over(self, change: Change) -> None:
        """Mastery from an earlier release, where its answers and changes do not give the same."""
        self.kept.take(self.ledger.find(change.recorded)[0])
        self._keep_recorded(change, np.arange(len(self.rule)), Source.UPGRADED)

    def today(self) -> Folded:
        ledger = self.ledger
        seen = np.flatnonzero(ledger.counting(self.reach, slice(None)))
        rows = seen[ledger.log.at[seen] >= self.counts_from[ledger.pair[seen]]]
        earned, practices = Mastery.none(len(self.rule)), []
        for own in self._by_rule(self.rule, rows):
            practice = self._practice(self.rule, own)
            pairs, first = self._first_met(practice, own)
            earned.give(pairs, first + 1, ledger.log.at[first], Source.EARNED, 0)
            practices.append((practice, own))
        mastery = self.kept.or_earlier(self.granted).or_earlier(earned)
        digests = list(self.digests)
        rules = {number: self.rule_for(digests[number]) for number in np.unique(self.rule).tolist()}
        progress = ProgressColumns(ledger, self.rule, rules, mastery)
        for practice, own in practices:
            progress.add_practice(practice, own)
        progress.add_times(seen, self.horizon, self.counts_from)
        kept_by = np.where(mastery.source >= Source.KEPT.number, mastery.change, 0)
        return Folded(progress, kept_by, self.kept.holds & ~earned.holds & ~self.granted.holds)

    def _rules(self, changes: list[Change]) -> Ints:
        ledger = self.ledger
        book = Rulebook({scope: digest for change in changes for scope, digest in change.rules.items()})
        digests, codes = book.holding_each(ledger.history.course, ledger.component, ledger.learner)
        return np.array([self.digests.setdefault(d, len(self.digests)) for d in digests], np.int64)[codes]

    def _rules_after(self, change: Change) -> tuple[Ints, Ints]:
        if change.is_end:
            self.rule_changes = [earlier for earlier in self.rule_changes if earlier.id != change.id]
        elif change.rules:
            self.rule_changes.append(change)
        else:
            return self.rule, self.lived
        in_force = [earlier for earlier in self.rule_changes if not earlier.is_undone]
        rule = self._rules(in_force)
        return rule, rule if in_force == self.rule_changes else self._rules(self.rule_changes)

    def _retagged(self, change: Change) -> Ints:
        """The pairs for which it alters which of the answers before it count."""
        if change not in self.ledger.reaches:
            return np.empty(0, np.int64)
        ledger, (tags, values), after = self.ledger, self.ledger.reaches[change], self.reach.copy()
        after[tags] = values
        rows = ledger.rows_with(tags)
        differs = ledger.counting(self.reach, rows) != ledger.counting(after, rows)
        return np.unique(ledger.pair[rows[differs & ledger.before(change, rows)]])

    def _past(self, change: Change, pairs: Ints) -> Ints:
        """The rows of these pairs that count just before the change."""
        ledger = self.ledger
        rows = ledger.rows_of(pairs)
        rows = rows[ledger.before(change, rows)]
        counting = ledger.counting(np.minimum(self.reach, self.ceiling), rows)
        return rows[counting & (ledger.log.at[rows] >= self.counts_from[ledger.pair[rows]])]

    def _keep(self, change: Change, pairs: Ints, source: Source) -> None:
        if not len(pairs):
            return
        rows = self._past(change, pairs)
        rows = rows[rows < self.kept.after[self.ledger.pair[rows]]]  # no later answer can bring it sooner
        for own in self._by_rule(self.rule, rows):
            try:
                pairs, first = self._first_met(self._practice(self.rule, own), own)
            except MasteryError:
                self._keep_recorded(change, self.ledger.pair[own], source)
            else:
                self.kept.offer(pairs, first + 1, self.ledger.log.at[first], source, change.id)

    def _keep_what_was_lived(self, change: Change, touched: list[Ints]) -> None:
        """Under a rule that has been undone, only an answer given while it held brings mastery."""
        if self.lived is self.rule:
            return
        ledger, pairs = self.ledger, np.unique(np.concatenate(touched))
        pairs = pairs[self.lived[pairs] != self.rule[pairs]]
        for turn in np.unique(self.lived_since[pairs]).tolist():
            began, by = self.turns[turn]
            rows = self._past(change, pairs[self.lived_since[pairs] == turn])
            for own in self._by_rule(self.lived, rows):
                is_new = ~ledger.before(began, own)
                try:
                    met, first = self._first_met(self._practice(self.lived, own), own, is_new)
                except MasteryError:
                    self._keep_recorded(change, ledger.pair[own[is_new]], Source.KEPT)
                else:
                    self.kept.offer(met, first + 1, ledger.log.at[first], Source.KEPT, by)

    def _keep_recorded(self, change: Change, among: Ints, source: Source) -> None:
        recorded = {pair: at for pair, at in change.recorded.items() if at is not None}
        pairs, known = self.ledger.find(recorded)
        wanted = np.isin(pairs, among) & np.isin(pairs, self.ledger.pair[self._past(change, pairs)])
        pairs, at = pairs[wanted], np.array(list(recorded.values()), np.int64)[known][wanted]
        self.kept.offer(pairs, self._row_after(pairs, at), at, source, change.id)

    def _require_answers(self, change: Change, pairs: Ints) -> None:
        """Mastery never stays where no answer is left."""
        pairs = pairs[self.kept.holds[pairs]]
        self.kept.take(np.setdiff1d(pairs, self.ledger.pair[self._past(change, pairs)]))

    def _by_rule(self, rule: Ints, rows: Ints) -> Iterator[Ints]:
        """Under a target each component has a rule of its own, and those that are alike go together."""
        numbers, digests = rule[self.ledger.pair[rows]], list(self.digests)
        group, firsts = np.arange(len(digests)), dict[str, int]()
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            with suppress(MasteryError):  # `_practice` raises it again, for this rule alone
                if likeness := target_rules.likeness(self.rule_for(digests[number])):
                    group[number] = firsts.setdefault(likeness, number)
        groups = group[numbers]
        return filter(len, np.split(rows[stable_order(groups)], np.cumsum(np.bincount(groups))[:-1]))

    def _practice(self, rule: Ints, rows: Ints) -> Practice:
        ledger, digests = self.ledger, list(self.digests)
        log = ledger.log if len(rows) == len(ledger.log) else ledger.log[rows]
        numbers, chosen = distinct(rule[ledger.pair[rows]])
        rules = [self.rule_for(digests[number]) for number in numbers.tolist()]
        if len(rules) == 1:
            return Practice(rules[0], log, self.item_keys)
        criteria = [each.criterion for each in rules]
        return target_rules.JointPractice(rules[0], log, self.item_keys, criteria, chosen)

    def _first_met(self, practice: Practice, rows: Ints, eligible: Bools | None = None) -> tuple[Ints, Ints]:
        """The pairs that meet the rule, and the row at which each first does."""
        ledger, is_met = self.ledger, practice.is_counted.copy()
        is_met[is_met] = practice.met
        met = rows[is_met if eligible is None else is_met & eligible]
        met = met[ledger.log.at[met] >= self.earns_from[ledger.pair[met]]]
        first = met[run_starts(ledger.pair[met])]
        return ledger.pair[first], first

    def _row_after(self, pairs: Ints, at: Ints | int) -> Ints:
        """For each pair, its first row with a later time."""
        ledger = self.ledger
        owner = np.repeat(np.arange(len(pairs)), ledger.ends[pairs] - ledger.starts[pairs])
        is_earlier = ledger.log.at[ledger.rows_of(pairs)] <= np.broadcast_to(at, len(pairs))[owner]
        return ledger.starts[pairs] + np.bincount(owner[is_earlier], minlength=len(pairs))
