"""Everything that the nightly job learns from a batch of components' answers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mastery_app.core.advice import Advice, Preferences, advise, learners_seen
from mastery_app.core.arrays import Ints
from mastery_app.core.batch import Batch
from mastery_app.core.criteria import Elo
from mastery_app.core.curves import curve
from mastery_app.core.fitting.models import Fit, fit_models
from mastery_app.core.forecast import Forecast
from mastery_app.core.rule import MasteryRule


class Analysis:
    """The work that groups share is done at once, and uses no rule's criterion, so none can make it fail."""

    def __init__(
        self,
        batch: Batch,
        rules: Sequence[MasteryRule],
        item_keys: Sequence[str],
        preferences: Preferences,
        forgetting: bool = False,
    ) -> None:
        self.batch, self.rules, self.preferences = batch.shuffled(), rules, preferences
        guesses = [
            rule.criterion.params["guess"] if isinstance(rule.criterion, Elo) else 0.0 for rule in rules
        ]
        self.fits = fit_models(self.batch, item_keys, np.array(guesses), forgetting)
        self.seen = learners_seen(self.batch)

    def of(self, group: int) -> "Findings":
        answers = self.batch.only(np.array([group]))
        return Findings(answers, self.rules[group], self.fits[group], self.seen[group], self.preferences)


class Findings:
    """One group's results, as plain data."""

    def __init__(
        self, answers: Batch, rule: MasteryRule, fit: Fit, seen: Ints, preferences: Preferences
    ) -> None:
        self.answers, self.rule, self.fit, self.seen, self.preferences = answers, rule, fit, seen, preferences

    @cached_property
    def forecasts(self) -> list[Forecast]:
        return [
            Forecast(each, self.answers, self.preferences.target_accuracy) for each in self.fit.populations
        ]

    def curve(self) -> dict[str, Any]:
        return curve(self.answers, self.rule, self.forecasts, self.preferences.price)

    def models(self) -> dict[str, Any]:
        return {
            "learners_needed": self.fit.learners_needed,
            "likelier": self.fit.populations[0].learners.name if self.fit.populations else None,
            "models": self.fit.models,
        }

    def advice(self) -> Advice:
        return advise(self.forecasts, self.seen, self.rule, self.preferences)
