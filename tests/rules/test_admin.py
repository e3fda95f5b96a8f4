import pytest
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from mastery_app import api
from mastery_app.admin import answers
from mastery_app.models import Action, Answer, Component, Course, Item, Learner, Rule
from mastery_app.progress import log
from tests.rules.pages import hidden

MODELS = [Course, Component, Item, Learner, Answer, Rule, Action]
NO_PREREQUISITES = {"prerequisites-TOTAL_FORMS": 0, "prerequisites-INITIAL_FORMS": 0}


def url(model, page="changelist", *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=args)


@pytest.fixture
def client(admin_client):
    return admin_client


def queries(client, address):
    with CaptureQueriesContext(connection) as captured:
        assert client.get(address).status_code == 200
    return len(captured)


@pytest.mark.parametrize("model", MODELS)
def test_every_page_opens_keeps_text_as_text_and_lists_in_constant_queries(client, answer, make_user, model):
    def grow(key):
        answer(make_user(key), "1", key, course=key, item=key, key=key)
        api.set_rule(course=key, component=key, criterion="ncc", threshold=1, levels={key: 1}, reason=key)

    assert client.get(url(model)).status_code == 200
    grow("<b>0</b>")
    for address in (url(model), url(model, "change", model.objects.get().pk)):
        response = client.get(address, follow=True)
        assert (response.status_code, "<b>0" in response.text) == (200, False)
    few = queries(client, url(model))
    grow("one")
    grow("two")
    assert queries(client, url(model)) == few
    assert client.get(url(model, "add")).status_code == (403 if model in (Answer, Action) else 200)
    assert client.get(url(model), {"q": "one"}).status_code == 200


@pytest.mark.parametrize("model", [Answer, Rule, Action])
def test_the_logs_and_rules_cannot_be_deleted_or_saved_directly(client, answer, model):
    answer("ann", "1")
    api.set_rule(course="c", criterion="ncc")
    before = list(model.objects.values())
    client.post(url(model, "change", before[0]["id"]), {"score": 0, "reason": "x"})
    assert client.post(url(model, "delete", before[0]["id"]), {"post": "yes"}).status_code == 403
    assert list(model.objects.values()) == before


def test_someone_who_may_only_view_sees_rules_and_items(answer, make_user, client_for):
    answer("ann", "1")
    api.set_rule(course="c", component="x", criterion="ncc")
    viewer = make_user(is_staff=True)
    viewer.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    for model in MODELS:
        page = client_for(viewer).get(url(model, "change", model.objects.get().pk))
        assert (page.status_code, 'name="_save"' in page.text) == (200, False)


def test_keys_courses_and_voiding_cannot_be_edited(client, answer, masters):
    answer("ann", "1111111")
    other, item = Course.objects.create(key="other"), Item.objects.first()
    data = {"key": "new", "course": other.pk, "name": "Named", "voided": "on", "pinned": "on"}
    client.post(url(Item, "change", item.pk), data | {"trains": Component.objects.get().pk})
    item.refresh_from_db()
    assert (item.name, item.key, item.course.key, item.voided, item.pinned) == (
        "Named",
        "q0",
        "c",
        False,
        False,
    )
    assert masters() == {"ann"}


def test_an_item_s_components_are_changed_with_a_replay(client, answer, masters):
    api.set_rule(course="c", criterion="ncc", threshold=1)
    answer("ann", "1")
    client.post(url(Component, "add"), {"course": Course.objects.get().pk, "key": "y"} | NO_PREREQUISITES)
    preview = client.post(
        url(Item, "change", Item.objects.get().pk), {"trains": Component.objects.get(key="y").pk}
    )
    assert "“x” will be left with no questions" in preview.text
    assert (masters("x"), masters("y")) == ({"ann"}, set())
    applied = client.post(url(Item), hidden(preview) | {"tag": "apply"}, follow=True)
    assert (masters("x"), masters("y")) == (set(), {"ann"})
    assert (
        f'<a href="{url(Component, "delete", Component.objects.get(key="x").pk)}">Remove it' in applied.text
    )


def test_components_that_move_nobody_are_saved_with_the_item(client, answer):
    answer("ann", "1", components=["x", "y"])
    page, y = url(Item, "change", Item.objects.get().pk), Component.objects.get(key="y")
    assert client.post(page, {"trains": y.pk}).status_code == 302
    assert f'<option value="{y.pk}" selected>' in client.get(page).text
    assert [change.kind for change in api.get_history(course="c")] == ["tag"]


def test_components_are_previewed_if_some_were_too_large_to_read(client, answer, masters, monkeypatch):
    api.set_rule(course="c", criterion="ncc", threshold=1)
    answer("bob", "0")
    answer("ann", "1", "y")
    item, x = Answer.objects.get(learner__outside_id="ann").item, Component.objects.get(key="x")
    api.set_rule(course="c", component="x", criterion="ncc", threshold=2)
    monkeypatch.setattr(log, "MOST_ANSWERS_FOR_A_PAGE", 0)
    assert "leave out 1 topic" in client.post(url(Item, "change", item.pk), {"trains": x.pk}).text
    assert masters("y") == {"ann"}


def test_untagged_items_are_listed_and_tagged_in_bulk(client, answer, masters):
    answer("ann", "1111111", None)
    answer("ann", "0", "y")
    api.set_item(course="c", item="unanswered")
    assert "7 items have answers but no component" in client.get(url(Item)).text
    listing = url(Item) + "?untagged=yes"
    data = {"action": "tag", "select_across": 1, "_selected_action": Item.objects.first().pk}
    assert "7 items</h2>" in client.post(listing, data | {"index": 0}).text
    assert "Choose at least one" in client.post(listing, data | {"tag": ""}).text
    preview = client.post(listing, data | {"tag": "preview", "new": "x"})
    assert "<dt>Would gain mastery</dt><dd>1</dd>" in preview.text
    assert not Component.objects.filter(key="x").exists()
    for _click in range(2):
        assert (
            "Mastery gained: 1" in client.post(listing, hidden(preview) | {"tag": "apply"}, follow=True).text
        )
    assert len(api.get_history(course="c")) == 1
    assert masters() == {"ann"}
    assert "no component, so" not in client.get(url(Item)).text


def test_the_component_list_opens_one_rule_form_for_many(client, answer):
    answer("ann", "1", "x")
    answer("ann", "1", "y", course="other")
    selected = list(Component.objects.values_list("pk", flat=True))
    page = client.post(url(Component), {"action": "change_rule", "index": 0, "_selected_action": selected})
    assert f'name="components" value="{selected[0]},{selected[1]}"' in page.text


def test_deleting_leaves_progress_equal_to_a_replay(client, answer, masters):
    for learner in ("ann", "bob"):
        answer(learner, "1111111", components=["x", "y"])
    answer("cy", "0", course="other", key="k", item="q")
    answer("cy", "1", course="other", key="k", item="q")
    api.set_rule(criterion="ncc", threshold=9)
    api.set_item(course="c", item="unanswered", components=["x"])
    doomed = [
        Item.objects.get(key="q0"),
        Item.objects.get(key="unanswered"),
        Component.objects.get(key="y"),
        Learner.objects.get(outside_id="bob"),
        Course.objects.get(key="other"),
    ]
    for row in doomed:
        assert client.get(url(type(row), "delete", row.pk)).status_code == 200
        client.post(url(type(row), "delete", row.pk), {"post": "yes"})
    assert [type(row).objects.filter(pk=row.pk).exists() for row in doomed] == [True] + [False] * 4
    assert (masters(), Answer.objects.count()) == ({"ann"}, 7)


def test_an_item_whose_component_is_deleted_counts_again_for_what_its_answers_name(client, answer, masters):
    api.set_rule(course="c", criterion="ncc", threshold=1)
    api.set_item(course="c", item="q", components=["y"])
    client.post(url(Component, "delete", Component.objects.get().pk), {"post": "yes"})
    answer("ann", "1", item="q")
    assert masters() == {"ann"}


def test_deleting_a_component_takes_nothing_from_the_one_that_its_item_came_from(client, answer, masters):
    api.set_rule(course="c", criterion="ncc", threshold=3)
    answer("ann", "1011")
    api.set_item(course="c", item="q1", components=["y"])
    assert masters() == {"ann"}
    client.post(url(Component, "delete", Component.objects.get(key="y").pk), {"post": "yes"})
    assert masters() == {"ann"}
    assert api.get_progress(learner="ann", course="c", component="x").attempts == 4


def test_nothing_blocks_deleting_a_user(answer, make_user, client_for):
    user, clerk = make_user("ann"), make_user(is_staff=True, permissions=["delete_user"])
    answer(user, "11")
    api.add_instructor(user=user, course="c")
    for n, keep in [(1, True), (5, True), (6, False)]:
        api.set_rule(course="c", criterion="ncc", threshold=n, keep_earned=keep, actor=user)
    assert (
        client_for(clerk).post(url(get_user_model(), "delete", user.pk), {"post": "yes"}).status_code == 302
    )
    assert (Answer.objects.count(), Action.objects.count()) == (0, 3)


def test_an_imported_learner_can_be_linked_to_a_user_once(client, answer, make_user):
    taken, free = make_user(), make_user()
    answer(taken, "1")
    answer("outsider", "1")
    learner = Learner.objects.get(outside_id="outsider")
    refused = client.post(url(Learner, "change", learner.pk), {"user": taken.get_username()})
    assert "has that already" in refused.text
    for user in (free, make_user()):
        client.post(url(Learner, "change", learner.pk), {"user": user.get_username()})
    assert Learner.objects.get(outside_id="outsider").user == free
    assert "Give a user" in client.post(url(Learner, "add"), {"course": learner.course_id}).text


def test_the_answer_log_is_capped_and_found_by_exact_keys(client, answer, monkeypatch):
    monkeypatch.setattr(answers, "MOST_LISTED", 3)
    answer("ann", "1111")
    answer("bob", "0", key="attempt-1")

    def found(**query):
        return client.get(url(Answer), query).context["cl"].result_count

    assert "the 3 answers that arrived last" in client.get(url(Answer)).text
    monkeypatch.setattr(answers, "_RECENT", 2)
    listed = client.get(url(Answer), {"q": "ann"}).context["cl"]
    assert [row.item.key for row in listed.paginator.page(1)] == ["q3", "q2", "q1"]
    assert [found(q=term) for term in ("bob", "q0", "attempt-1", "nobody")] == [1, 1, 1, 0]
    assert [found(learner=Learner.objects.get(outside_id="bob").pk), found(item=10**9)] == [1, 0]
    assert client.get(url(Answer), {"item": "x"}).status_code == 302
