"""Everything that the nightly job learns from some components' answers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mastery_app.core.advice import Advice, Preferences, advise, learners_seen
from mastery_app.core.arrays import Ints
from mastery_app.core.criteria import Elo
from mastery_app.core.curves import curve
from mastery_app.core.fitting.models import Fit, fit_models, fit_populations
from mastery_app.core.forecast import Forecast
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample


class Study:
    """The work that groups share is done at once, and uses no rule's criterion, so none can make it fail."""

    def __init__(
        self,
        sample: Sample,
        rules: Sequence[MasteryRule],
        item_keys: Sequence[str],
        preferences: Preferences,
        forgetting: bool = False,
    ) -> None:
        self.sample, self.rules, self.preferences = sample.shuffled(), rules, preferences
        guesses = [
            rule.criterion.params["guess"] if isinstance(rule.criterion, Elo) else 0.0 for rule in rules
        ]
        self.fits = fit_models(self.sample, item_keys, np.array(guesses), forgetting)
        self.seen = learners_seen(sample, sample.groups, sample.group_count)

    def of(self, group: int) -> "Findings":
        answers = self.sample.only(np.array([group]))
        return Findings(answers, self.rules[group], self.fits[group], self.seen[group], self.preferences)


class Findings:
    """One group's results, as plain data."""

    def __init__(
        self, answers: Sample, rule: MasteryRule, fit: Fit, seen: Ints, preferences: Preferences
    ) -> None:
        self.answers, self.rule, self.fit, self.seen, self.preferences = answers, rule, fit, seen, preferences

    @cached_property
    def _forecast(self) -> Forecast | None:
        populations = self.fit.populations
        return Forecast(populations, self.answers, self.preferences.target_accuracy) if populations else None

    def curve(self) -> dict[str, Any]:
        return curve(self.answers, self.rule, self._forecast, self.preferences.price)

    def models(self) -> dict[str, Any]:
        return {
            "learners_needed": self.fit.learners_needed,
            "likelier": self.fit.populations[0].learners.name if self.fit.populations else None,
            "models": self.fit.models,
        }

    def advice(self) -> Advice:
        found = advise(self._forecast, self.seen, self.rule, self.preferences)
        needed = max(found["learners_needed"], self.fit.learners_needed)
        return found | {"learners_needed": needed, "answers": len(self.answers.scores)}


def pooled_advice(sample: Sample, people: Ints, rule: MasteryRule, preferences: Preferences) -> Advice:
    """For one group of several components. `people` says whose each sequence is, so nobody counts twice."""
    ids, person = np.unique(people, return_inverse=True)
    seen = np.count_nonzero(learners_seen(sample, person, len(ids)), axis=0)
    sample = sample.shuffled()
    return Findings(sample, rule, fit_populations(sample)[0], seen, preferences).advice()
