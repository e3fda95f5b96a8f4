import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import Permission
from django.urls import reverse

from mastery_app import api
from mastery_app.advice import proposals
from mastery_app.core.presets import presets
from mastery_app.models import Action, Component, Course, Rule
from mastery_app.nightly import reports
from mastery_app.rules import backends
from mastery_app.views.rule_forms import RuleForm
from tests.rules.pages import apply, edit_url


def form_for(**data):
    target = proposals.Target(Course.objects.get(), list(Component.objects.order_by("pk")))
    return RuleForm(target, {name.replace("__", "."): value for name, value in data.items()})


@pytest.mark.parametrize(
    "spec", [*(p.spec for p in presets().values()), *({"criterion": n} for n in backends.criteria())]
)
def test_the_form_gives_back_the_rule_that_it_was_filled_with(db, spec):
    form = RuleForm(proposals.Target(None), spec=spec).submitted()
    assert form.is_valid(), form.errors
    assert form.changes[0].rule.spec() == backends.build_rule(spec).spec()


@pytest.mark.parametrize(
    ("data", "field", "words"),
    [
        ({"criterion__ema__alpha": "1"}, "criterion.ema.alpha", "below 100%"),
        ({"criterion__ema__alpha": ""}, "criterion.ema.alpha", "required"),
        ({"criterion__ema": "190"}, "criterion.ema", "above 0% and at most 100%"),
        ({"criterion__ema": "nan"}, "criterion.ema", "number"),
        ({"criterion": "nonsense"}, "criterion", "valid choice"),
        ({"criterion": "bkt", "criterion__bkt__learn": "0.96"}, "criterion.bkt", "Wrong answers alone"),
        ({"level__1__name": "Good"}, "level.1.from", "needs a name"),
        ({"level__1__name": "Good", "level__1__from": "150"}, "level.1.from", "at most 100%"),
        ({"criterion": "ncc", "level__1__name": "Good", "level__1__from": "50%"}, "level.1.from", "number"),
        ({"criterion__ema": "inf%"}, "criterion.ema", "number"),
        ({"retry_interval": "-1"}, "retry_interval", "at least 0"),
        ({"value": ["response_time"]}, "value.response_time.median", "Enter the typical time"),
    ],
)
def test_a_problem_is_shown_at_its_field(answer, data, field, words):
    answer("ann", "1")
    form = form_for(**{"criterion": "ema"} | data)
    assert list(form.errors) == [field]
    assert words in form.errors[field][0]


def test_fields_of_other_criteria_are_ignored_and_a_decimal_comma_is_read(answer):
    answer("ann", "1")
    form = form_for(criterion="ema", criterion__ema="0,85", criterion__bkt__slip="many")
    assert form.is_valid()
    assert form.changes[0].rule.threshold == 0.85


@pytest.mark.parametrize(
    ("typed", "share"),
    [("90%", 0.9), ("90", 0.9), (" 92,5 % ", 0.925), ("0.9", 0.9), ("57", 0.57), ("1%", 0.01)],
)
def test_a_share_is_typed_as_the_text_gives_it(answer, typed, share):
    answer("ann", "1")
    form = form_for(criterion="ema", criterion__ema=typed, level__1__name="Good", level__1__from=typed)
    assert form.is_valid(), form.errors
    assert (form.changes[0].rule.threshold, form.changes[0].rule.levels) == (share, {"Good": share})


def test_a_saved_rule_opens_with_percentages(answer, admin_client):
    answer("ann", "1")
    api.set_rule(course="c", criterion="ema", threshold=0.925, params={"alpha": 0.57}, levels={"Good": 0.5})
    page = BeautifulSoup(admin_client.get(reverse("mastery_app:change_rule", args=["c"])).text, "html.parser")
    names = ("criterion.ema", "criterion.ema.alpha", "level.1.from", "criterion.ncc")
    assert [page.find(attrs={"name": name})["value"] for name in names] == ["92.5%", "57%", "50%", "3"]
    assert "Levels: Good (50%)" in page.text


def test_each_component_freezes_its_own_median_time(answer, admin_user, admin_client):
    for component, times in {"x": [2, 4, 90], "y": [10, 30]}.items():
        for seconds in times:
            answer("ann", "1", component, response_time=seconds)
    ids = ",".join(str(component.pk) for component in Component.objects.all())
    data = {"components": ids, "step": "preview", "criterion": "ema", "value": "response_time"}
    preview = admin_client.post(edit_url(), data)
    assert "a typical learner never reaches" in preview.text
    assert not Rule.objects.exists()
    assert apply(admin_client, preview).status_code == 302
    answer("ann", "111", "x", response_time=500)
    medians = [api.get_rule(course="c", component=key).values[0].params["median"] for key in "xy"]
    assert (medians, Action.objects.get().actor) == ([4, 20], admin_user)


def test_nothing_is_applied_without_its_preview_or_over_a_newer_change(answer, admin_client):
    answer("ann", "11")
    data = {"course": Course.objects.get().pk, "criterion": "ncc", "step": "apply"}
    assert admin_client.get(edit_url(), data).status_code == 200
    preview = admin_client.post(edit_url(), data)
    assert not Rule.objects.exists()
    api.set_rule(course="c", criterion="ncc", threshold=9)
    assert "changed after your preview" in apply(admin_client, preview).text
    assert api.get_rule(course="c").threshold == 9


def test_removing_a_rule_keeps_mastery_unless_the_box_is_ticked(answer, admin_client, masters):
    answer("ann", "11")
    for box, expected in [({}, {"ann"}), ({"take_away": "on"}, set())]:
        api.set_rule(course="c", component="x", criterion="ncc", threshold=2)
        preview = admin_client.post(
            edit_url(), {"components": Component.objects.get().pk, "source": "inherit"}
        )
        assert "<li>ann" in preview.text
        apply(admin_client, preview, **box)
        assert (Rule.objects.exists(), masters()) == (False, expected)


def test_the_course_s_own_answers_warn_of_a_rule_out_of_reach(answer, admin_client):
    for n in range(10):
        answer(f"l{n}", "1", item="q")
    page = admin_client.get(edit_url(), {"components": Component.objects.get().pk}).text
    assert "This takes 7 answers, and 0 of 10 learners have given as many." in page
    assert "only 1 question so far, and the rule needs 7" in page


@pytest.mark.parametrize("model", ["bkt", "elo"])
def test_a_fitted_model_is_adopted_as_it_was_fitted(simulated, admin_client, model):
    component = simulated.components.get(key="fractions")
    url = reverse("mastery_app:change_rule", args=["c"])
    apply(admin_client, admin_client.get(url, {"components": component.pk, "adopt": model}), url)
    fitted = proposals.fitted_model(reports.require(simulated).get("models", component.pk), model)
    rule = api.get_rule(course="c", component="fractions")
    assert fitted["params"].items() <= rule.criterion.params.items()
    assert rule.difficulties == fitted.get("difficulties", {})


def test_only_those_allowed_may_change_a_rule_and_only_in_their_course(answer, make_user, client_for):
    answer("ann", "11")
    answer("bob", "11", course="other")
    api.set_rule(course="other", criterion="ncc")
    reader, editor, staff = make_user(), make_user(), make_user(is_staff=True)
    api.add_instructor(user=reader, course="c")
    api.add_instructor(user=editor, course="c", may_change_rules=True)
    url, foreign = reverse("mastery_app:change_rule", args=["c"]), Component.objects.get(course__key="other")
    revert = reverse("mastery_app:undo_action", args=["c", Action.objects.get().pk])
    assert [client_for(user).get(url).status_code for user in (reader, editor, staff)] == [403, 200, 403]
    assert [client_for(user).post(revert).status_code for user in (reader, editor)] == [404, 404]
    assert client_for(editor).get(url, {"components": foreign.pk}).status_code == 404
    assert client_for(editor).get(url, {"components": "1e3"}).status_code == 404
    assert "No topic is ticked" in client_for(editor).get(url, {"ticked": ""}).text
    assert client_for(staff).get(edit_url()).status_code == 403

    staff.user_permissions.add(Permission.objects.get(codename="change_rule"))
    data = {"step": "preview", "criterion": "ncc", "criterion.ncc": 1}
    preview = client_for(staff).post(edit_url(), data)
    assert "Would gain it</dt><dd>1<" in preview.text
    assert "<li>ann" not in preview.text
