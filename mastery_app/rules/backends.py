"""The criteria and answer values that this site knows, and stored rules made ready to run."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from django.core.signals import setting_changed
from django.dispatch import receiver
from django.utils.module_loading import import_string

from mastery_app import conf
from mastery_app.core import criteria as core_criteria
from mastery_app.core import target_rules
from mastery_app.core import values as core_values
from mastery_app.core.parameters import Backend
from mastery_app.core.presets import DEFAULT_SPEC
from mastery_app.core.rule import MasteryRule
from mastery_app.models import RuleRevision
from mastery_app.storage import bulk

_MOST_CACHED = 10_000

B = TypeVar("B", bound=Backend)

# By the digest of its content, so an entry can never go stale.
_rules: dict[str, MasteryRule] = {}


def _by_name(built_in: Iterable[type[B]], paths: Iterable[str]) -> dict[str, type[B]]:
    return {kind.name: kind for kind in (*built_in, *map(import_string, paths))}


def criteria() -> dict[str, type[core_criteria.Criterion]]:
    return _by_name(core_criteria.BUILT_IN, conf.CRITERIA())


def answer_values() -> dict[str, type[core_values.AnswerValue]]:
    return _by_name(core_values.BUILT_IN, conf.ANSWER_VALUES())


def build_rule(spec: Mapping[str, Any]) -> MasteryRule:
    return MasteryRule.from_spec(spec, criteria(), answer_values())


def digest_of(rule: MasteryRule) -> str:
    return hashlib.sha256(json.dumps(rule.spec(), sort_keys=True).encode()).hexdigest()


def rules_for(digests: Iterable[str]) -> dict[str, MasteryRule]:
    """The rules that `Component.rule_digest` values name, in at most one query."""
    found = {digest: _rules.get(digest) for digest in digests}
    missing = [digest for digest, rule in found.items() if rule is None]
    if missing:
        stored = RuleRevision.objects.filter(digest__in=[digest for digest in missing if digest])
        specs: dict[str, Any] = {"": DEFAULT_SPEC, **dict(stored.values_list("digest", "spec"))}
        if len(_rules) > _MOST_CACHED:
            _rules.clear()
        for digest in missing:
            found[digest] = _rules[digest] = build_rule(specs[digest])
        target_rules.fill_run_lengths(filter(None, found.values()))
    return {digest: rule for digest, rule in found.items() if rule}


def rule_for(digest: str) -> MasteryRule:
    return _rules.get(digest) or rules_for([digest])[digest]


@receiver(setting_changed)
def _forget_rules(**kwargs: Any) -> None:
    _rules.clear()


def remember(rules: Iterable[MasteryRule]) -> None:
    """So that a preview can name rules that are not stored yet."""
    _rules.update((digest_of(rule), rule) for rule in rules)


def of_third_parties(digests: Collection[str]) -> set[str]:
    """Those with a criterion or an answer value that is not ours."""
    ours = {kind.name for kind in (*core_criteria.BUILT_IN, *core_values.BUILT_IN)}
    found = set()
    for batch in bulk.batched(filter(None, digests), bulk.IDS_PER_QUERY):
        specs: Any = RuleRevision.objects.filter(digest__in=batch).values_list("digest", "spec")
        found |= {digest for digest, spec in specs if not ours >= {spec["criterion"], *spec["values"]}}
    return found
