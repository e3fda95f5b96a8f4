"""Stored advice and fits in a teacher's words, in the reader's language."""

from collections.abc import Mapping
from typing import Any

from mastery_app.core.criteria import BUILT_IN
from mastery_app.core.fitting.models import FEWEST_ANSWERS
from mastery_app.core.i18n import gettext, gettext_noop, ngettext, percent
from mastery_app.core.rule import MasteryRule
from mastery_app.core.simulation import HORIZON

Stored = Mapping[str, Any]

EVIDENCE_LABELS = {
    "supported": gettext_noop("Change advised"),
    "keep": gettext_noop("Keep the rule"),
    "extrapolated": gettext_noop("Beyond the data"),
    "insufficient": gettext_noop("Not enough data"),
    "weak": gettext_noop("Look at the content"),  # in place of any of these, if it `hides_a_weak_topic`
}
MODEL_LABELS = {
    "bkt": gettext_noop("Bayesian knowledge tracing"),
    "bkt_forgetting": gettext_noop("Bayesian knowledge tracing with forgetting"),
    "pfa": gettext_noop("Performance factor analysis"),
    "elo": gettext_noop("Elo rating with question difficulties"),
    "logistic": gettext_noop("Gradual learning (logistic)"),
}
SAME_ACCURACY = 0.01
SAME_SHARE = 0.05
WEAK_AFTERWARDS = 0.75


def hides_a_weak_topic(advice: Stored) -> bool:
    """Whether the offered rule asks for less where learners go on to get many answers wrong."""
    offered, current = advice["offered"], advice["current"]
    return (
        bool(offered) and offered["questions"] < current["questions"] and offered["score"] < WEAK_AFTERWARDS
    )


def headline(advice: Stored) -> str:
    """What to do."""
    if hides_a_weak_topic(advice):
        return gettext(
            "Look at the questions and the teaching: an easier rule would only make this topic look mastered."
        )
    if advice["evidence"] == "insufficient":
        return gettext("There are too few answers to advise on the rule yet.")
    if advice["evidence"] == "keep":
        return gettext("Keep the current rule: the answers show no clear gain from changing it.")
    if advice["evidence"] == "extrapolated":
        return {
            "stricter": gettext(
                "The answers point to a stricter rule, but too few learners have gone that far."
            ),
            "more_lenient": gettext(
                "The answers point to a more lenient rule, but too few learners have met it."
            ),
        }.get(
            advice["direction"],
            gettext("The current rule looks right, but too few learners have gone past it."),
        )
    return gettext("Change to this rule: %s.") % offered_rule(advice).summary()


def offered_rule(advice: Stored) -> MasteryRule:
    spec = {part: advice["offered"][part] for part in ("criterion", "params", "threshold")}
    return MasteryRule.from_spec(spec, {kind.name: kind for kind in BUILT_IN}, {})


def consequence(advice: Stored) -> str:
    """What the offered rule would change; empty where none is offered."""
    offered, current = advice["offered"], advice["current"]
    if offered is None:
        return ""
    change = round(offered["questions"] - current["questions"])
    if change < 0:
        questions = (
            ngettext("About %d fewer question per learner", "About %d fewer questions per learner", -change)
            % -change
        )
    elif change > 0:
        questions = (
            ngettext("About %d more question per learner", "About %d more questions per learner", change)
            % change
        )
    else:
        questions = gettext("About as many questions per learner")
    if abs(offered["score"] - current["score"]) < SAME_ACCURACY:
        sentence = gettext("%(questions)s, with the same accuracy afterwards.")
    else:
        sentence = gettext("%(questions)s, with %(new)s correct afterwards instead of %(old)s.")
    sentences = [sentence % {"questions": questions, **_shares(advice, "score")}]
    if abs(offered["reached"] - current["reached"]) >= SAME_SHARE:
        sentences.append(
            gettext("Within %(answers)d answers, %(new)s of learners would reach mastery instead of %(old)s.")
            % {"answers": HORIZON, **_shares(advice, "reached")}
        )
    return gettext("Modelled: %s") % " ".join(sentences)


def assumption() -> str:
    """Why the consequence can differ from what learners were seen to do."""
    return (
        gettext("The model is of a class in which everyone keeps practising, for up to %d answers.") % HORIZON
    )


def cautions(advice: Stored) -> list[str]:
    """What to know before taking the offered rule."""
    found = []
    if advice["confidence"] < 1 / 2:
        found.append(
            gettext(
                "Counting the questions that it costs, this rule is probably no better than the current one."
            )
        )
    if max(advice["offered"]["score"], advice["current"]["score"]) < WEAK_AFTERWARDS:
        found.append(
            gettext(
                "Under either rule, learners still get many answers wrong after mastery. No threshold mends "
                "that: look at the questions and the teaching first."
            )
        )
    return found


def _shares(advice: Stored, figure: str) -> dict[str, str]:
    return {
        "new": percent(round(advice["offered"][figure], 2)),
        "old": percent(round(advice["current"][figure], 2)),
    }


def basis(advice: Stored) -> str:
    """What the advice rests on, or how much more it needs."""
    needed = advice["learners_needed"]
    if advice["evidence"] == "insufficient":
        return ngettext(
            "At least %(needed)d more learner must get %(run)d in a row right and keep answering.",
            "At least %(needed)d more learners must get %(run)d in a row right and keep answering.",
            needed,
        ) % {"needed": needed, "run": advice["fewest_answers"]}
    if advice["evidence"] == "extrapolated":
        return ngettext(
            "To be sure, %(needed)d more learner must meet that rule and answer again.",
            "To be sure, %(needed)d more learners must meet that rule and answer again.",
            needed,
        ) % {"needed": needed}
    figures = {
        "seen": advice["offered"]["seen"],
        "chance": percent(min(round(advice["confidence"], 2), 0.99)),
    }
    if advice["evidence"] == "keep":
        return gettext("Observed: %(seen)d learners met the best alternative and answered again.") % figures
    return (
        gettext(
            "Observed: %(seen)d learners met this rule and answered again. "
            "Modelled: the chance that it is better is %(chance)s."
        )
        % figures
    )


def in_full(advice: Stored) -> str:
    if hides_a_weak_topic(advice):
        return headline(advice)
    if advice["evidence"] == "supported":
        return " ".join([headline(advice), consequence(advice), basis(advice)])
    sentences = [headline(advice), basis(advice)]
    if advice["evidence"] == "extrapolated" and advice["offered"]:
        nearest = gettext("The nearest rule that the answers cover is this: %s.")
        sentences += [nearest % offered_rule(advice).summary(), consequence(advice)]
    return " ".join(sentences)


def too_little_to_fit(fits: Stored) -> str:
    """Why a component has no fitted models; empty where it has them."""
    needed = fits["learners_needed"]
    if not needed:
        return ""
    return ngettext(
        "Fitting a model takes %(needed)d more learner with at least %(answers)d answers.",
        "Fitting a model takes %(needed)d more learners with at least %(answers)d answers each.",
        needed,
    ) % {"needed": needed, "answers": FEWEST_ANSWERS}
