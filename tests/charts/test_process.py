import pytest

from tests.support import web


@pytest.mark.standalone
def test_reports_open_under_gunicorn_with_preload_and_4_gb_of_address_space(make_site):
    site = make_site()
    session, component = site.python("""
        from django.test import Client
        from tests.metrics.courses import night, simulated
        night(course := simulated("chess", learners=30))
        (client := Client()).force_login(get_user_model().objects.create(username="a", is_superuser=True))
        print(json.dumps([client.session.session_key, course.components.first().key]))
    """)
    with web.serving(site.environment, session) as server:
        pages = [server.get(address) for address in web.reports("chess", component)]
    assert sum(b"<canvas" in page for page in pages) >= 10
