"""One site that is both the tool and, under other addresses, the platform."""

from tests.settings import *  # noqa: F403
from tests.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "lti_tool", "lti_consumer"]
ROOT_URLCONF = "tests.grades.lti.urls"
PLATFORM_NAME = "A platform for tests"
