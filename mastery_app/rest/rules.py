"""The rule of the site, of a course or of a component."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import catalog, host
from mastery_app.advice import adoption, previews, targets
from mastery_app.advice.previews import Effect
from mastery_app.catalog import outline
from mastery_app.changes import by_keys
from mastery_app.changes.drafts import RuleChange
from mastery_app.changes.targets import DEFAULT
from mastery_app.core.json_data import plain
from mastery_app.core.rule import MasteryRule
from mastery_app.models import Component, Course, Rule
from mastery_app.rest import shapes
from mastery_app.rest.base import HEAVY, ApiView, Operation
from mastery_app.rest.shapes import COUNT, FLAG, KEY, NUMBER, TEXT, by_name, list_of, or_null, record
from mastery_app.rules import backends, in_force

_VIEW, _CHANGE = "mastery_app.view_rule", "mastery_app.change_rule"

_CRITERION = {"criterion": TEXT | {"examples": ["ema", "ncc"]}}
_PARTS = {
    "threshold": NUMBER,
    "params": shapes.ANY_RECORD,
    "values": by_name(shapes.ANY_RECORD),
    "retry_interval": NUMBER,
    "levels": by_name(NUMBER),
    "difficulties": by_name(NUMBER),
}
_IN_FORCE = record(
    {
        "rule": record(_CRITERION | _PARTS),
        "inherited": FLAG,
        "summary": TEXT,
        "guesser_chance": shapes.SHARE,
        "warnings": list_of(TEXT),
    }
)
_POINT = record(
    {
        "threshold": NUMBER,
        "reached": COUNT,
        "scored": COUNT,
        "effort": or_null(NUMBER),
        "score": or_null(NUMBER),
    }
)
_EFFECT = record(
    {"component": KEY, "before": _POINT, "after": _POINT, "warnings": list_of(TEXT)}
    | dict.fromkeys(("learners", "mastered", "gained", "unmet"), COUNT)
)
_PREVIEW = record({"gained": COUNT, "unmet": COUNT, "left_out": COUNT, "results": list_of(_EFFECT)})
_TARGET = {"accuracy": NUMBER | {"default": DEFAULT}, "components": list_of(KEY)}


def _existing(view: ApiView) -> tuple[Course | None, Component | None]:
    """What the address names, or else a 404."""
    course = view.course if "course" in view.kwargs else None
    return course, view.find(outline.listed(view.course), "component") if "component" in view.kwargs else None


class RuleView(ApiView):
    @Operation(_VIEW, host.teaches, gives=_IN_FORCE)
    def get(self, request: Request, course: str | None = None, component: str | None = None) -> Response:
        """The rule in force here."""
        return self._described(by_keys.get_rule(course and self.course.key, component), course, component)

    def _described(self, rule: MasteryRule, course: str | None, component: str | None) -> Response:
        is_own = Rule.objects.filter(course__key=course, component__key=component).exists()
        return Response(
            {
                "rule": rule.spec(),
                "inherited": not is_own,
                "summary": rule.summary(),
                "guesser_chance": adoption.guesser_chance(rule),
                "warnings": rule.warnings(),
            }
        )

    @Operation(
        _CHANGE,
        host.may_change_rules,
        takes=record(_CRITERION, _PARTS | shapes.HOW),
        gives=_IN_FORCE,
        cost=HEAVY,
    )
    def put(self, request: Request, **place: str) -> Response:
        """Set the rule and replay what it affects. Whatever is left out takes its default."""
        how = {name: self.body.pop(name) for name in shapes.HOW if name in self.body}
        return self._change(backends.build_rule(self.body), **how)

    @Operation(_CHANGE, host.may_change_rules, gives=_IN_FORCE, cost=HEAVY)
    def delete(self, request: Request, **place: str) -> Response:
        """Let the wider rule apply again. Earned mastery is kept."""
        _existing(self)
        return self._change(None)

    def _change(self, rule: MasteryRule | None, **how: Any) -> Response:
        course, component = self.kwargs.get("course"), self.kwargs.get("component")
        by_keys.set_rule(course, component, rule, actor=self.request.user, **how)
        return self._described(in_force.at(course, component), course, component)


def _effect(effect: Effect) -> dict[str, Any]:
    points = {"before": effect.point_before, "after": effect.point_after}
    return {
        "component": effect.component.key,
        "learners": effect.learners,
        "mastered": effect.mastered,
        "gained": len(effect.gained),
        "unmet": len(effect.unmet),
        "warnings": effect.warnings,
    } | {when: {name: point[name] for name in _POINT["properties"]} for when, point in points.items()}


class RulePreview(ApiView):
    @Operation(_CHANGE, host.teaches, takes=record(_CRITERION, _PARTS), gives=_PREVIEW, cost=HEAVY)
    def post(self, request: Request, **place: str) -> Response:
        """What the rule would do to the answers so far. `unmet` counts masteries that it would not give."""
        return _previewed([RuleChange(*_existing(self), backends.build_rule(self.body))])


def _previewed(changes: list[RuleChange]) -> Response:
    preview = previews.preview(changes)
    totals = {"gained": preview.gained, "unmet": preview.unmet, "left_out": preview.left_out}
    return Response(plain(totals | {"results": list(map(_effect, preview.effects))}))


class TargetView(ApiView):
    @Operation(
        _CHANGE,
        host.may_change_rules,
        takes=record({}, _TARGET | shapes.HOW),
        gives=shapes.APPLIED,
        cost=HEAVY,
    )
    def put(self, request: Request, course: str) -> Response:
        """Set the target of the course, or of some components. `action` is null if nothing changed."""
        given = {"accuracy": DEFAULT} | self.body
        return Response({"action": targets.set_by_keys(course, actor=request.user, **given)})


class TargetPreview(ApiView):
    @Operation(_CHANGE, host.teaches, takes=record({}, _TARGET), gives=_PREVIEW, cost=HEAVY)
    def post(self, request: Request, course: str) -> Response:
        """What the target would do to the answers so far."""
        listed, keys = outline.listed(self.course), targets.clean_components(self.body.get("components"))
        ids = set(catalog.existing_ids("components", listed, keys))
        components = [each for each in listed.order_by("pk") if each.pk in ids]
        return _previewed(targets.setting(self.course, components, self.body.get("accuracy", DEFAULT)))
