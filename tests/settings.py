"""A plain host or, with TEST_HOST=awkward, one with every setting that tends to break a plug-in."""

import gc
import json
import os
import tempfile

from demo import settings as demo

if "PYTEST_VERSION" in os.environ:  # and so not in a benchmark
    gc.set_threshold(100_000)  # collecting at the usual rate takes an eighth of the suite's time

IS_AWKWARD = os.environ.get("TEST_HOST") == "awkward"

SECRET_KEY = "only-for-tests"
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "testserver"]
ROOT_URLCONF = "tests.urls"
STATIC_URL = "/static/"
TIME_ZONE = "Europe/Prague"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INSTALLED_APPS = [app for app in demo.INSTALLED_APPS if not app.startswith("demo")] + ["tests.support.lms"]
MIDDLEWARE = demo.MIDDLEWARE  # which serves every page under a strict content security policy
TEMPLATES = [{**demo.TEMPLATES[0], "DIRS": [demo.BASE_DIR / "tests/support/templates"]}]

# conftest.py fills this in; a process that a test starts gets it from the environment.
DATABASES = {"default": json.loads(os.environ.get("TEST_DATABASE_SETTINGS", "null")) or {}}
if not DATABASES["default"]:
    _ENGINES = {"sqlite": "sqlite3", "postgresql": "postgresql", "mariadb": "mysql"}
    DATABASES["default"]["ENGINE"] = (
        f"django.db.backends.{_ENGINES[os.environ.get('TEST_DATABASE', 'sqlite')]}"
    )
    # Not ":memory:", for which the live server's threads would share one connection.
    DATABASES["default"] |= {"NAME": "unset.sqlite3", "TEST": {"NAME": "unset.sqlite3"}}
MASTERY = json.loads(os.environ.get("TEST_MASTERY", "{}"))

if IS_AWKWARD:
    INSTALLED_APPS += ["tests.support.accounts"]
    AUTH_USER_MODEL = "accounts.User"
    USE_TZ = False
    USE_THOUSAND_SEPARATOR = True
    LANGUAGE_CODE = "en"
    DATABASES["default"]["ATOMIC_REQUESTS"] = True
    STATIC_ROOT = tempfile.gettempdir()  # conftest.py replaces it, and collects the files
    STORAGES = {
        "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.ManifestStaticFilesStorage"},
    }
    REST_FRAMEWORK = {
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.AllowAny"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.CursorPagination",
        "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.StaticHTMLRenderer"],
        "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
        "ALLOWED_VERSIONS": ["v9"],
        "PAGE_SIZE": 1,
    }
