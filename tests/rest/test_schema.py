"""Schemathesis sends valid and invalid requests, in this process, and holds each response to the schema."""

import os
import re
from contextlib import closing

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from hypothesis import Phase, given, strategies
from hypothesis import settings as drawing
from rest_framework.decorators import api_view
from rest_framework.schemas.generators import EndpointEnumerator
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from course_metrics.rest import urls as metrics_urls
from mastery_app import api
from mastery_app.models import Component, Course
from mastery_app.nightly import runner
from mastery_app.rest import urls
from tests.support.manual import text

EXAMPLES = int(os.environ.get("REST_EXAMPLES", "6"))
CHECKS = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]
EXISTING = {"course": "alg", "component": "sums", "item": "q1", "table": "progress", "ending": "json"}


def closing_responses(application):
    """As a server does. Schemathesis would leave a download open."""

    def serve(environ, start_response):
        with closing(application(environ, start_response)) as response:
            return list(response)

    return serve


@pytest.mark.parametrize("app", ["mastery_app", "course_metrics"])
def test_no_request_causes_a_server_error(transactional_db, admin, ann, app, settings):
    settings.MASTERY = {"REST_REQUESTS_PER_MINUTE": 10_000_000}
    [course] = (report.course for report in runner.run_here("alg"))
    schema = schemathesis.openapi.from_dict(admin.ok("get", f"{app}:v1:schema"))
    schema.validate()
    schema.app = closing_responses(get_wsgi_application())
    headers = {"Authorization": admin.client.defaults["HTTP_AUTHORIZATION"]}
    for operation in schema.get_all_operations():
        assert 200 in statuses(operation.ok(), headers), operation.ok().label
        Course.objects.filter(pk=course.pk).update(key="alg")  # one operation changes the key


def statuses(operation, headers):
    seen = set()
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @drawing(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(strategies.one_of(modes))
    def send(case):
        for variant in (case, *_aimed(case)):
            seen.add(variant.call_and_validate(headers=headers, checks=CHECKS).status_code)

    send()
    return seen


def _new_component():
    api.set_component(course="alg", component=(key := f"spare{Component.objects.count()}"))
    return key


def _aimed(case):
    """Random keys would seldom get past a 404, so try the same request on things that exist."""
    body = case.body
    if isinstance(body, dict) and "criterion" in body:
        body = body | {"criterion": "ema"}
    elif isinstance(body, dict) and "score" in body:
        body = {"learner": "x"} | body
    elif isinstance(body, dict) and "action" in body:
        body = {"action": api.tag_items(course="alg", items=["spare"], components=[_new_component()])}
    elif isinstance(body, dict) and re.search("/(tag|merge|remove|order)/", case.path):
        body = body | {"components": [_new_component()]} | dict.fromkeys(body.keys() & {"into"}, "sums")
    keys = {name: EXISTING[name] for name in case.path_parameters or ()}
    yield case.operation.Case(path_parameters=keys, query=case.query, body=body, media_type=case.media_type)


def test_the_description_gives_the_bounds_that_are_enforced(admin):
    route = admin.ok("get", "schema")["paths"]["/courses/{course}/answers/"]["post"]
    fields = route["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert (fields["score"]["maximum"], fields["hints"]["maximum"]) == (1, 10_000)
    for name in ("score", "hints"):
        low, high = fields[name]["minimum"], fields[name]["maximum"]
        bodies = ({"learner": "x", "item": "q", "score": 1, name: n} for n in (low - 1, low, high, high + 1))
        assert [admin("post", "answers", body, course="alg").status_code for body in bodies] == [
            400,
            200,
            200,
            400,
        ]


def test_a_hosts_schema_generator_finds_none_of_our_routes():
    ours = [path("m/", include("mastery_app.urls")), path("c/", include("course_metrics.urls"))]
    found = EndpointEnumerator([*ours, path("own/", api_view()(lambda request: None))])
    assert [address for address, *_ in found.get_api_endpoints()] == ["/own/"]


def test_the_manual_lists_every_route():
    table = text("docs/rest.md").partition("## Routes")[2]
    for route in urls.urlpatterns + metrics_urls.urlpatterns:
        address = re.sub(r"<[^>]*>", "{}", str(route.pattern)).replace("courses/{}", "…")
        assert address.removesuffix("preview/").removesuffix(".{}") in re.sub(r"{\w+}", "{}", table)
