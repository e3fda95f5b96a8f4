"""Rules for display. A third party's criterion that fails, or is gone, must not block its own replacement."""

from collections.abc import Iterable
from contextlib import suppress

from django.db import DatabaseError
from django.utils.translation import gettext as _

from mastery_app.core.arrays import Floats
from mastery_app.core.criteria import Criterion
from mastery_app.core.errors import InvalidInputError, describe_error
from mastery_app.core.rule import RETRY_INTERVAL, MasteryRule
from mastery_app.services.rules import backends


class _Idle(Criterion):
    name = label = ""

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return state

    def describe(self, threshold: float) -> str:
        return ""


class StandIn(MasteryRule):
    """Takes the place of a rule that cannot run. Nobody meets it, and it is never stored."""

    problem: str

    def __init__(self, error: Exception, retry_interval: float = RETRY_INTERVAL.default) -> None:
        super().__init__(_Idle(), threshold=1, retry_interval=retry_interval)
        self.problem = describe_error(error)

    def summary(self) -> str:
        return _("A rule that cannot run")

    def details(self) -> list[str]:
        return []

    def warnings(self) -> list[str]:
        return [_("This rule fails, so answers move no progress bar. Replace it. (%s)") % self.problem]


def rules_for(digests: Iterable[str]) -> dict[str, MasteryRule]:
    """Like `backends.rules_for`, with a stand-in for each rule that cannot be built or stepped."""
    wanted = set(digests)
    with suppress(InvalidInputError):
        backends.rules_for(wanted)  # all in one query, unless one is broken
    return {digest: rule_for(digest) for digest in wanted}


def rule_for(digest: str) -> MasteryRule:
    try:
        rule = backends.rule_for(digest)
        rule.run_length  # noqa: B018 (runs the criterion)
    except DatabaseError:
        raise
    except Exception as error:
        return StandIn(error)
    return rule


def uses_difficulty(kind: type[Criterion]) -> bool:
    """The rule form asks this of every criterion, so one that fails must not break it."""
    try:
        return kind().uses_difficulty()
    except Exception:
        return False
