"""Stored advice and fits in a teacher's words, in the reader's language."""

from collections.abc import Mapping
from typing import Any

from mastery_app.core.fitting.models import FEWEST_ANSWERS
from mastery_app.core.i18n import gettext, gettext_noop, ngettext, percent
from mastery_app.core.simulation import HORIZON

Stored = Mapping[str, Any]

EVIDENCE_LABELS = {
    "supported": gettext_noop("Change advised"),
    "keep": gettext_noop("Keep the rule"),
    "extrapolated": gettext_noop("Beyond the data"),
    "insufficient": gettext_noop("Not enough data"),
}
MODEL_LABELS = {
    "bkt": gettext_noop("Bayesian knowledge tracing"),
    "bkt_forgetting": gettext_noop("Bayesian knowledge tracing with forgetting"),
    "pfa": gettext_noop("Performance factor analysis"),
    "elo": gettext_noop("Elo rating with item difficulties"),
    "logistic": gettext_noop("Gradual learning (logistic)"),
}
SAME_ACCURACY = 0.01
SAME_SHARE = 0.05


def headline(advice: Stored) -> str:
    """What to do."""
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
    run = advice["offered"]["run_length"]
    return (
        ngettext(
            "Change to a rule that takes %d correct answer from scratch.",
            "Change to a rule that takes %d correct answers in a row from scratch.",
            run,
        )
        % run
    )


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
    return " ".join(sentences)


def _shares(advice: Stored, figure: str) -> dict[str, str]:
    return {
        "new": percent(round(advice["offered"][figure], 2)),
        "old": percent(round(advice["current"][figure], 2)),
    }


def basis(advice: Stored) -> str:
    """What the advice rests on, or how much more it needs."""
    if advice["offered"] is None:
        return ngettext(
            "At least %(needed)d more learner must give %(run)d correct answers and then answer again.",
            "At least %(needed)d more learners must give %(run)d correct answers and then answer again.",
            advice["learners_needed"],
        ) % {"needed": advice["learners_needed"], "run": advice["fewest_answers"]}
    seen = advice["offered"]["seen"]
    return ngettext(
        "%(seen)d learner met the offered rule and answered again. "
        "The chance that it beats the current one is %(chance)s.",
        "%(seen)d learners met the offered rule and answered again. "
        "The chance that it beats the current one is %(chance)s.",
        seen,
    ) % {"seen": seen, "chance": percent(min(max(round(advice["confidence"], 2), 0.01), 0.99))}


def in_full(advice: Stored) -> str:
    effect = "" if advice["evidence"] == "keep" else consequence(advice)
    return " ".join(filter(None, [headline(advice), effect, basis(advice)]))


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
