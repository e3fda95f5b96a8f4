import sys

from edx_django_utils.plugins import add_plugins, get_plugin_apps

from tests import settings as plain
from tests.support.openedx import platform

globals().update({name: value for name, value in vars(plain).items() if name.isupper()})
sys.modules.update(dict.fromkeys(platform.STANDS_FOR, platform))

ROOT_URLCONF = "tests.support.openedx.urls"
plain.DATABASES["default"]["ATOMIC_REQUESTS"] = True
INSTALLED_APPS = [app for app in plain.INSTALLED_APPS if app.startswith("django.")]
INSTALLED_APPS += ["tests.support.openedx.student", "tests.support.openedx.course_groups"]
INSTALLED_APPS += [*get_plugin_apps("lms.djangoapp"), "tests.support.openedx.platform.Initialisation"]
add_plugins(__name__, "lms.djangoapp", "common")
MASTERY = {"ACTIVE_DAYS": 7}  # as a site's own configuration would
add_plugins(__name__, "lms.djangoapp", "production")
