"""Fixtures that all tests share. TEST_DATABASE chooses sqlite (the default), postgresql or mariadb."""

import os
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import hypothesis
import pytest
from django.conf import settings
from django.contrib.auth.models import Permission
from django.core.management import call_command
from django.test import Client

from tests.support import servers
from tests.support.databases import Databases
from tests.support.site import Site

# Playwright keeps an event loop in the main thread, which Django takes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
os.environ.pop("CELERY_BROKER_URL", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each core has a worker already, and idle threads spin

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark tests by what they use, for choosing them with -m."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


def missing(what):
    """Skip visibly on a developer's machine. CI must have everything."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


@contextmanager
def installed():
    try:
        yield
    except servers.NotInstalledError as error:
        missing(str(error))


@pytest.fixture(scope="session")
def database():
    """The kind that this run is for."""
    return os.environ.get("TEST_DATABASE", "sqlite")


@pytest.fixture
def database_server(database):
    if database == "sqlite":
        pytest.skip("TEST_DATABASE names no database server")
    return database


@pytest.fixture(scope="session")
def django_db_modify_db_settings(database):
    with installed(), servers.DATABASES[database]() as entry:
        default = settings.DATABASES["default"]
        default.update(entry)
        # On SQLite a file, which threads can share.
        default["TEST"]["NAME"] = entry["NAME"] if database == "sqlite" else "mastery_test"
        yield


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The whole server is thrown away. Dropping the database fails while a thread is still connected."""
    return True


@pytest.fixture(scope="session", autouse=True)
def _static_files(tmp_path_factory):
    if settings.IS_AWKWARD:
        settings.STATIC_ROOT = tmp_path_factory.mktemp("static")
        call_command("collectstatic", interactive=False, verbosity=0)


@pytest.fixture
def make_user(django_user_model, db):
    """`make_user("ann", permissions=["view_course"], is_staff=True)`. Every argument is optional."""
    numbers = count(1)

    def make(name=None, *, permissions=(), **fields):
        user = django_user_model.objects.create_user(name or f"user{next(numbers)}", **fields)
        if permissions:
            user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        return user

    return make


@pytest.fixture
def client_for():
    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture(scope="session")
def real_data():
    """Real data sets, which may not be shipped with the project."""
    if not (folder := os.environ.get("MASTERY_DATA")):
        pytest.skip("MASTERY_DATA names no folder of real data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def databases():
    with Databases() as databases:
        yield databases


@pytest.fixture
def make_site(databases):
    """`make_site("postgresql", broker=True)` is a migrated site with its own database and broker."""
    with ExitStack() as stack:

        def make(database="sqlite", *, broker=False, migrate=True, **environment):
            with installed():
                if broker:
                    environment["CELERY_BROKER_URL"] = stack.enter_context(servers.redis())
                if migrate:
                    return Site(databases.new(database, **environment), **environment)
                return Site(stack.enter_context(servers.DATABASES[database]()), **environment)

        yield make


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with installed():
        path = servers.chromium()
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield (chromium := playwright.chromium.launch(executable_path=path, args=quiet))
        chromium.close()


@pytest.fixture
def page(browser):
    """A browser tab. A script error or a breach of the content security policy fails the test."""
    context = browser.new_context()
    context.set_default_timeout(60_000)
    if settings.IS_AWKWARD:  # the live server knows static files only by their unhashed names
        context.route(
            "**/static/**",
            lambda route: route.fulfill(
                path=settings.STATIC_ROOT / route.request.url.partition("/static/")[2]
            ),
        )
    tab, errors = context.new_page(), []
    tab.on("pageerror", lambda error: errors.append(str(error)))
    tab.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield tab
    context.close()
    assert not errors


@pytest.fixture
def sign_in(page, live_server, client_for):
    """Sign the browser tab in to the live server as a user."""

    def as_user(user):
        name = settings.SESSION_COOKIE_NAME
        page.context.add_cookies(
            [{"name": name, "value": client_for(user).cookies[name].value, "url": live_server.url}]
        )

    return as_user
