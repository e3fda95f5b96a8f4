import pytest

HEAVY = {"pandas", "scipy", "matplotlib"}


@pytest.mark.standalone
def test_a_web_process_starts_and_records_without_the_heavy_libraries(make_site):
    at_start, after_an_answer = make_site().python("""
        import sys
        from django.core.wsgi import get_wsgi_application
        from django.template import engines
        from django.urls import reverse
        get_wsgi_application(), reverse("admin:index"), engines.all()
        at_start = list(sys.modules)
        api.record_answer(learner="a", course="c", item="q", score=1, components=["x"])
        from mastery_app.importers.base import importers
        importers(["answers"])  # as the page for uploads does
        print(json.dumps([at_start, list(sys.modules)]))
    """)
    assert HEAVY & set(at_start) == set()
    assert HEAVY & set(after_an_answer) == set()
    assert not {"kombu.transport.redis", "redis"} & set(after_an_answer)
