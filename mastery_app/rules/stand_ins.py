"""Rules for reading. A third party's criterion that fails, or is gone, must not block its own replacement."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import DatabaseError
from django.utils.translation import gettext as _

from mastery_app.core.arrays import Floats
from mastery_app.core.criteria import Calibrated, Criterion
from mastery_app.core.errors import MasteryError, describe_error
from mastery_app.core.rule import MasteryRule
from mastery_app.models import RuleRevision
from mastery_app.rules import backends


class _Idle(Criterion):
    name = label = ""

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return state

    def estimate(self, state: Floats) -> Floats:
        return np.full(state.shape[1], -1e12)

    def describe(self, threshold: float) -> str:
        return ""


class StandIn(MasteryRule):
    """Takes the place of a rule that cannot run. Nobody meets it, and it is never stored.

    It keeps what needs no criterion from that rule's spec, so stored progress still reads as it did.
    """

    problem: str
    initial_estimate = empty_at = 0.0

    def __init__(self, error: Exception, spec: Mapping[str, Any]) -> None:
        levels = dict(sorted(spec["levels"].items(), key=itemgetter(1)))
        super().__init__(_Idle(), spec["threshold"], retry_interval=spec["retry_interval"], levels=levels)
        self.problem = describe_error(error)

    def summary(self) -> str:
        return _("A rule that cannot run")

    def details(self) -> list[str]:
        return []

    def warnings(self) -> list[str]:
        return [
            _("This rule fails, so answers may move no progress bar. Mend or replace it. (%s)") % self.problem
        ]


def rules_for(digests: Iterable[str]) -> dict[str, MasteryRule]:
    """Like `backends.rules_for`, with a stand-in for each rule that cannot be built or stepped."""
    wanted = set(digests)
    with suppress(MasteryError):
        backends.rules_for(wanted)  # all in one query, unless one is broken
    return {digest: rule_for(digest) for digest in wanted}


def rule_for(digest: str) -> MasteryRule:
    try:
        rule = backends.rule_for(digest)
        # A course has a rule with a target for each topic, and trying them all would slow its pages.
        return rule if type(rule.criterion) is Calibrated and not rule.values else rule.tried
    except DatabaseError:
        raise
    except Exception as error:
        spec: Any = RuleRevision.objects.filter(digest=digest).values_list("spec", flat=True)[0]
        return StandIn(error, spec)


def uses_difficulty(kind: type[Criterion]) -> bool:
    """The rule form asks this of every criterion, so one that fails must not break it."""
    try:
        return kind().uses_difficulty()
    except Exception:
        return False
