"""Last night's advice, held against the rules in force today."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mastery_app.advice.questions import question_counts
from mastery_app.core import advice_words, promise
from mastery_app.core.i18n import percent
from mastery_app.core.rule import MasteryRule
from mastery_app.core.simulation import HORIZON
from mastery_app.models import Component, Course
from mastery_app.nightly import reports
from mastery_app.rules import followers, stand_ins

# A rule needs a look if a smaller share of learners would meet it, even if none gave up.
HARDLY_REACHED = 0.25
_TONES = {
    "supported": "warning",
    "keep": "success",
    "extrapolated": "info",
    "insufficient": "quiet",
    "weak": "warning",
}

Stored = Mapping[str, Any]


def is_current(section: Stored | None, component: Component) -> bool:
    """Whether the night that computed a section had the rule that the component has now."""
    return section is not None and section.get("rule_digest") == component.rule_digest


@dataclass(frozen=True)
class Words:
    """One advice, for a template."""

    advice: Stored

    @property
    def evidence(self) -> str:
        return "weak" if advice_words.hides_a_weak_topic(self.advice) else self.advice["evidence"]

    @property
    def label(self) -> str:
        return _(advice_words.EVIDENCE_LABELS[self.evidence])

    @property
    def tone(self) -> str:
        return _TONES[self.evidence]

    @property
    def headline(self) -> str:
        return advice_words.headline(self.advice)

    @property
    def consequence(self) -> str:
        return advice_words.consequence(self.advice) if self.offers_another else ""

    @property
    def cautions(self) -> list[str]:
        return advice_words.cautions(self.advice) if self.offers_another else []

    @property
    def basis(self) -> str:
        basis = "" if self.evidence == "weak" else advice_words.basis(self.advice)
        return f"{basis} {advice_words.assumption()}" if self.offers_another else basis

    @property
    def offered_rule(self) -> MasteryRule | None:
        return advice_words.offered_rule(self.advice) if self.offers_another else None

    @property
    def offers_another(self) -> bool:
        offered, current = self.advice["offered"], self.advice["current"]
        return (
            bool(offered)
            and self.evidence not in ("keep", "weak")
            and any(offered[part] != current[part] for part in ("criterion", "params", "threshold"))
        )


class Withdrawn(Words):
    """Stands wherever the advice of an outdated report would, and says why there is none."""

    def __init__(self) -> None:
        super().__init__({"evidence": "withdrawn", "answers": 0, "current": None, "offered": None})

    @property
    def label(self) -> str:
        return _("Withdrawn")

    @property
    def tone(self) -> str:
        return "quiet"

    @property
    def headline(self) -> str:
        return _("There is no advice while the report is outdated.")

    @property
    def basis(self) -> str:
        return _("It rested on answers that no longer count as they did. Run the report again to renew it.")


@dataclass(frozen=True)
class Concern:
    """How one component's rule is doing."""

    component: Component
    rule: MasteryRule
    words: Words | None  # None before its first night, and after its rule has changed
    warnings: list[str]
    failure: str = ""
    shortfall: str = ""  # of a rule with a target
    too_few_questions: int = 0  # how many it has, if the rule needs more

    @property
    def is_advised(self) -> bool:
        """Simple rules are not urged on a topic that has a target."""
        is_supported = self.words is not None and self.words.evidence == "supported"
        return is_supported and not followers.has_target(self.rule)

    @property
    def is_weak(self) -> bool:
        return self.words is not None and self.words.evidence == "weak"

    @property
    def is_broken(self) -> bool:
        return bool(self.failure) or self.rule.run_length is None

    @property
    def needs_a_look(self) -> bool:
        return bool(self.failure or self.warnings or self.shortfall) or self.is_advised or self.is_weak

    @property
    def reason(self) -> str:
        """Why it needs a look, in one line. The topic's page has the rest."""
        if self.failure:
            return _("Its rule failed in the nightly run.")
        if self.is_broken:
            return _("Nobody can reach it.")
        if self.too_few_questions:
            problem = ngettext(
                "It has only %(questions)d question so far, and the rule needs %(needed)d.",
                "It has only %(questions)d questions so far, and the rule needs %(needed)d.",
                self.too_few_questions,
            )
            return problem % {"questions": self.too_few_questions, "needed": self.rule.run_length}
        if self.warnings:
            return _("It is hard to reach.")
        if self.shortfall:
            return self.shortfall
        if self.is_advised:
            return _("The answers point to a better rule.")
        return _("Learners get many answers wrong after mastery.")

    @property
    def badges(self) -> list[tuple[str, str]]:
        """A few words for a list, each with its tone."""
        if self.failure:
            found = [(_("Rule failed"), "error")]
        elif self.words:
            found = [(self.words.label, self.words.tone)]
        else:
            found = [(_("After the next nightly run"), "quiet")]
        if self.warnings:
            found.append(
                (_("Cannot run") if getattr(self.rule, "problem", "") else _("Hard to reach"), "error")
            )
        return found

    @property
    def urgency(self) -> tuple[bool, bool, bool, float]:
        advice = self.words.advice if self.words and self.is_advised else None
        gain = advice["offered"]["utility"] - advice["current"]["utility"] if advice else 0.0
        return self.is_broken, bool(self.warnings or self.shortfall), self.is_advised, gain


class CourseAdvice:
    def __init__(self, sections: reports.Sections, only: Component | None = None) -> None:
        self._sections, self._keys = sections, [only.pk] if only else None

    @classmethod
    def latest(cls, course: Course) -> "CourseAdvice":
        return cls(reports.sections_of(reports.latest(course)))

    @cached_property
    def _advice(self) -> dict[str, Stored]:
        return self._sections.all("advice", self._keys)

    @cached_property
    def _pooled(self) -> tuple[Words | None, set[str]]:
        pooled = self._sections.get("pooled_advice")
        return (Words(pooled), set(pooled["components"])) if pooled else (None, set())

    def own(self, component: Component) -> Words | None:
        if self._sections.is_outdated:
            return Withdrawn()
        advice = self._advice.get(str(component.pk))
        return Words(advice) if advice and is_current(advice, component) else None

    def pooled(self, component: Component) -> Words | None:
        """For a component with too few answers alone."""
        words, keys = self._pooled
        return words if component.key in keys and self.own(component) else None

    def offered(self, component: Component) -> Stored | None:
        words = self.pooled(component) or self.own(component)
        return words.advice["offered"] if words and words.offers_another else None

    def supported(self, component: Component) -> Stored | None:
        """The offered rule, where the evidence is that it is better."""
        words = self.pooled(component) or self.own(component)
        return self.offered(component) if words and words.evidence == "supported" else None

    def concerns(self, components: Iterable[Component]) -> list[Concern]:
        components = list(components)
        rules = stand_ins.rules_for(component.rule_digest for component in components)
        general = {digest: rule.warnings() for digest, rule in rules.items()}
        failures = self._sections.all("failure", self._keys)
        promises, questions = self._sections.all("promise", self._keys), question_counts(components)
        found = []
        for component in components:
            key, words, rule = str(component.pk), self.own(component), rules[component.rule_digest]
            lack = rule.lack_of_questions(questions[component.pk])
            warnings = general[component.rule_digest] or lack or _hardly_reached(words)
            shortfall = _shortfall(rule, promises[key]) if is_current(promises.get(key), component) else ""
            found.append(
                Concern(
                    component,
                    rule,
                    words,
                    warnings,
                    failures.get(key, ""),
                    shortfall,
                    questions[component.pk] if lack else 0,
                )
            )
        return found


def _shortfall(rule: MasteryRule, stored: Stored) -> str:
    after = stored["outcome"] and stored["outcome"]["after"]
    if not (after and followers.has_target(rule) and promise.falls_short(after, rule.threshold)):
        return ""
    problem = _(
        "Of the %(answers)d answers given after mastery, %(right)s were right, "
        "short of the target of %(target)s."
    )
    shares = {"right": percent(round(after["right"], 2)), "target": percent(rule.threshold)}
    return problem % {"answers": after["answers"], **shares}


def _hardly_reached(words: Words | None) -> list[str]:
    current = words.advice["current"] if words else None
    if not current or current["reached"] >= HARDLY_REACHED:
        return []
    problem = _(
        "Modelled: only about %(share)d%% of learners would meet this rule within %(answers)d answers."
    )
    return [problem % {"share": round(100 * current["reached"]), "answers": HORIZON}]


def most_urgent_first(concerns: Iterable[Concern]) -> list[Concern]:
    return sorted((c for c in concerns if c.needs_a_look), key=lambda c: c.urgency, reverse=True)


def needing_a_look(topics: Iterable[Component], sections: reports.Sections) -> list[Concern]:
    """Components whose rule failed, can hardly be reached, misses its target, or is clearly beaten."""
    return most_urgent_first(CourseAdvice(sections).concerns(topics))


def models_in_words(fits: Stored | None) -> dict[str, Any]:
    """A "models" section, for a template."""
    if fits is None:
        return {}
    best = max((model["held_out"]["log_likelihood"] or -1e9 for model in fits["models"]), default=None)
    return {
        "too_little": advice_words.too_little_to_fit(fits),
        "models": [
            model
            | {
                "label": _(advice_words.MODEL_LABELS[model["model"]]),
                "is_best": model["held_out"]["log_likelihood"] == best,
            }
            for model in fits["models"]
        ],
    }
