"""What we rely on that Django does not promise, so that a new version fails here first."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import connection, router, transaction
from django.db.models.signals import pre_delete
from django.template import Context, Template

import course_metrics
import mastery_app
from mastery_app.models import Course, Erasure
from mastery_app.storage import bulk, django_internals


def test_no_other_module_uses_a_private_name_of_django():
    documented = "meta|state|base_manager|default_manager"
    private = re.compile(
        rf"(?<!self)(?<!cls)(?<!super\(\))\._(?!_|(?:{documented}|replace|fields|make|asdict)\b)\w+"
        r"|\.query\.(?!items)|db\.models\.constants|run_on_commit|atomic_blocks|render_context|_connector"
    )
    files = [
        file for app in (mastery_app, course_metrics) for file in Path(app.__file__).parent.rglob("*.py")
    ]
    found = {
        file.name
        for file in files
        if not {"core", "migrations"} & set(file.parts) and private.search(file.read_text("utf-8"))
    }
    assert found == {"django_internals.py"}


def test_a_test_cases_block_is_no_transaction_and_an_inner_one_is(db):
    assert not django_internals.in_transaction()
    with transaction.atomic():
        assert django_internals.in_transaction()
        transaction.on_commit(print)
        assert list(django_internals.callbacks_on_commit()) == [print]


def test_rows_are_read_and_deleted_without_instances(db):
    Erasure.objects.create(digest="a", at=5)
    assert list(bulk.raw_rows(Erasure.objects.values_list("digest", "at"))) == [("a", 5)]
    assert list(bulk.raw_rows(Erasure.objects.filter(pk__in=[]).values_list("at"))) == []
    assert [
        django_internals.is_sliced(rows) for rows in (Course.objects.all(), Course.objects.all()[:1])
    ] == [
        False,
        True,
    ]
    pre_delete.connect(pytest.fail, Erasure)
    try:
        assert django_internals.delete_without_loading(Erasure.objects.all()) == 1
    finally:
        pre_delete.disconnect(pytest.fail, Erasure)


def test_an_insert_ignores_or_updates_a_row_that_is_there(db):
    fields = ("digest", "at")
    updating = (
        f"{bulk.insert_sql(Erasure, fields)} {django_internals.updating_on_conflict(['at'], ['digest'])}"
    )
    ignoring, stored = bulk.insert_sql(Erasure, fields, ignoring_conflicts=True), []
    with connection.cursor() as cursor:
        for sql, at in ((ignoring, 1), (ignoring, 2), (updating, 3)):
            cursor.execute(sql, ["a", at])
            stored += bulk.raw_rows(Erasure.objects.values_list("at"))
    assert stored == [(1,), (1,), (3,)]


def test_includes_share_a_scope_that_ends_with_the_rendering():
    scopes = []
    context = Context({"note": lambda: scopes.append(django_internals.rendering_scope(context))})
    context["inner"] = Template("{{ note }}")
    for _rendering in range(2):
        Template("{{ note }}{% include inner %}").render(context)
    assert [scope is scopes[0] for scope in scopes] == [True, True, False, False]


def test_a_router_goes_first_once_and_only_where_the_site_has_one(settings):
    first = SimpleNamespace(db_for_read=lambda model, **hints: "first")
    django_internals.route_first(first)
    assert router.db_for_read(Course) == "default"
    settings.DATABASE_ROUTERS = [own := SimpleNamespace(db_for_read=lambda model, **hints: "own")]
    for _ in range(2):
        django_internals.route_first(first)
    assert (router.db_for_read(Course), router.routers) == ("first", [first, own])
