"""Last night's curves, advice and fitted models, as tables."""

from mastery_app.core import advice_words
from mastery_app.core.advice import Advice
from mastery_app.models import Course
from mastery_app.nightly import reports
from mastery_app.nightly.advice import by_component
from mastery_app.presenters.output.tables import Table

_MEANS = ("effort", "score", "effort_corrected", "score_corrected")
_PER_THRESHOLD = (
    "reached",
    "scored",
    *_MEANS,
    *(f"{mean}_{end}" for mean in _MEANS for end in ("low", "high")),
    "reached_corrected",
    "utility",
    "thin",
)


def effort_score_table(course: Course) -> Table:
    rows = [
        (component.key, point["threshold"], curve["learners"], *(point[name] for name in _PER_THRESHOLD))
        for component, curve in by_component(course, reports.require(course).all("curve"))
        for point in curve["points"]
    ]
    return Table(("component", "threshold", "learners", *_PER_THRESHOLD), rows)


_BEST = ("criterion", "params", "threshold")
_OFFERED = ("params", "threshold", "run_length", "seen", "questions", "score", "utility")
_CURRENT = ("questions", "score", "utility")


def advice_table(course: Course) -> Table:
    """The best estimate comes first. The pooled advice is the last row, which has no component."""
    sections = reports.require(course)
    found: list[tuple[str | None, Advice]] = [
        (component.key, advice) for component, advice in by_component(course, sections.all("advice"))
    ]
    if together := sections.get("pooled_advice"):
        found.append((None, together))
    rows = [
        (
            key,
            advice["method"],
            *(advice["best"][name] for name in _BEST),
            advice["evidence"],
            advice["best"]["seen"],
            *((advice["offered"] or {}).get(name) for name in _OFFERED),
            *((advice["current"] or {}).get(name) for name in _CURRENT),
            advice["confidence"],
            advice["learners_needed"],
            advice.get("components"),
            advice_words.in_full(advice),
            (advice["offered"] or {}).get("criterion"),
        )
        for key, advice in found
    ]
    columns = (
        *("component", "method", *_BEST, "evidence", "seen"),
        *(f"offered_{name}" for name in _OFFERED),
        *(f"current_{name}" for name in _CURRENT),
        *("confidence", "learners_needed", "pooled_over", "explanation", "offered_criterion"),
    )
    return Table(columns, rows)


_HELD_OUT = ("log_likelihood", "rmse", "auc", "calibration_error")


def models_table(course: Course) -> Table:
    """A component with too little data has no rows."""
    rows = [
        (
            component.key,
            model["model"],
            model["params"],
            *(model["held_out"][name] for name in (*_HELD_OUT, "answers")),
            model["model"] == fits["likelier"],
        )
        for component, fits in by_component(course, reports.require(course).all("models"))
        for model in fits["models"]
    ]
    return Table(("component", "model", "params", *_HELD_OUT, "held_out_answers", "corrects_curve"), rows)


TABLES = {"effort-score": effort_score_table, "advice": advice_table, "models": models_table}
