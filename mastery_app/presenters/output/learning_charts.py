"""Charts by answer number: a class's learning curve, and one learner's estimate."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.core.rule import MasteryRule
from mastery_app.presenters.output.charts import COLOURS, Axis, Chart, Fact, Layer, column

Row = Mapping[str, Any]


def _ends(points: Sequence[Row]) -> tuple[float, float]:
    numbers = column(points, "answer")
    return min(numbers, default=1) - 0.5, max(numbers, default=1) + 0.5


def learning_curve(points: Sequence[Row]) -> Chart:
    """From the rows of `health.curve_points`."""
    names = {"observed": _("Observed"), "expected": _("Modelled: had everyone stayed")}
    across, layers = Axis(_("Answer number"), "count", *_ends(points)), []
    for (field, name), colour in zip(names.items(), COLOURS, strict=False):
        if known := [point for point in points if point[field] is not None]:
            x, y, is_model = column(known, "answer"), column(known, field), field == "expected"
            facts = [Fact(across.title, "count", x), Fact(name, "share", y)]
            layers += [
                Layer("line", x, y, colour, name, is_dashed=is_model),
                Layer("dots", x, y, colour, size=0 if is_model else 3, facts=facts),
            ]
    return Chart(across, Axis(_("Correct"), "share", end=1), layers)


def estimates(rule: MasteryRule, points: Sequence[Row]) -> Chart:
    """Each point has an `answer` number, its `outcome`, and the `estimate` after it."""
    across, up = Axis(_("Counted answer"), "count", *_ends(points)), Axis(_("Estimate"), start=None)
    levels = {at: name for name, at in rule.levels.items()} | {rule.threshold: _("Mastery")}
    layers = [
        Layer("line", _ends(points), [at, at], COLOURS[-1], size=1, is_dashed=True, labels=[name, ""])
        for at, name in levels.items()
    ]
    layers.append(Layer("line", column(points, "answer"), column(points, "estimate")))
    looks: dict[str, Any] = {
        "right": (_("Correct"), COLOURS[2], "circle"),
        "partly": (_("Partly correct"), COLOURS[-1], "diamond"),
        "wrong": (_("Wrong"), COLOURS[1], "triangle"),
    }
    for outcome, (name, colour, shape) in looks.items():
        if own := [point for point in points if point["outcome"] == outcome]:
            x, y = column(own, "answer"), column(own, "estimate")
            facts = [Fact("", "text", [name] * len(x)), Fact(across.title, "count", x)]
            facts.append(Fact(up.title, "number", y))
            layers.append(Layer("dots", x, y, colour, name, 4.5, shape=shape, facts=facts))
    return Chart(across, up, layers, height=250)
