"""System checks. Each names a misconfiguration and its fix."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.checks import CheckMessage, Error, Tags, Warning, register
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, router
from django.http import HttpRequest
from django.template import TemplateDoesNotExist
from django.template.loader import get_template
from django.template.loader_tags import BlockNode, ExtendsNode
from django.urls import NoReverseMatch, reverse
from django.utils.module_loading import import_string

from mastery_app import beat, conf, registry
from mastery_app.core import criteria, values
from mastery_app.core.errors import MasteryError
from mastery_app.host import Host, get_host
from mastery_app.models import Answer, Rule
from mastery_app.rules import backends
from mastery_app.views import frame


@register("mastery")
def check_settings(**kwargs: Any) -> list[CheckMessage]:
    problems = list(_values())
    return problems or [*_backends(), *_host(), *_templates(), *_apps(), *_routing()]


def _values() -> Iterator[CheckMessage]:
    given = getattr(settings, "MASTERY", {})
    if not isinstance(given, dict):
        yield Error("The MASTERY setting is not a dict.", hint="Write MASTERY = {...}.", id="mastery.E001")
        return
    for name, value in given.items():
        if name not in conf.declared:
            close = get_close_matches(str(name).upper(), conf.declared, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The settings are {', '.join(conf.declared)}."
            yield Error(f"MASTERY has no setting {name!r}.", hint=hint, id="mastery.E002")
        elif not (setting := conf.declared[name]).valid(value):
            yield Error(
                f"MASTERY[{name!r}] cannot be {value!r}.", hint=f"Use {setting.expects}.", id="mastery.E003"
            )


def check_class(setting: str, path: str, base: type) -> Iterator[CheckMessage]:
    """That a dotted path in a setting names a subclass of `base`."""
    try:
        found = import_string(path)
    except ImportError as error:
        yield Error(
            f"MASTERY[{setting!r}] names {path!r}, which cannot be imported: {error}",
            hint="Give the full dotted path of the class.",
            id="mastery.E004",
        )
        return
    if not (isinstance(found, type) and issubclass(found, base)):
        yield Error(
            f"MASTERY[{setting!r}] names {path!r}, which is not a {base.__name__}.",
            hint=f"Subclass {base.__module__}.{base.__name__}.",
            id="mastery.E005",
        )


def _backends() -> Iterator[CheckMessage]:
    for setting, base, built_in in (
        (conf.CRITERIA, criteria.Criterion, criteria.BUILT_IN),
        (conf.ANSWER_VALUES, values.AnswerValue, values.BUILT_IN),
    ):
        taken: dict[str, type] = {kind.name: kind for kind in built_in}
        for path in setting():
            problems = list(check_class(setting.name, path, base))
            yield from problems or _backend(path, taken)


def _backend(path: str, taken: dict[str, type]) -> Iterator[CheckMessage]:
    kind = import_string(path)
    try:
        kind(), kind.label, kind.name
    except (TypeError, AttributeError, MasteryError) as error:
        yield Error(
            f"{path} cannot be used with its default parameters: {error}",
            hint="Give it a name, a label and its abstract methods; mastery_app.testing can check it.",
            id="mastery.E006",
        )
        return
    if taken.setdefault(kind.name, kind) is not kind:
        yield Error(
            f"{path} takes the name {kind.name!r}, which {taken[kind.name].__name__} has.",
            hint="Give it another `name`.",
            id="mastery.E007",
        )


def _host() -> Iterator[CheckMessage]:
    return check_class(conf.HOST.name, conf.HOST(), Host)


def _templates() -> Iterator[CheckMessage]:
    try:
        get_template("mastery_app/page.html")
    except TemplateDoesNotExist:
        yield Error(
            "Django cannot find the templates of mastery_app.",
            hint="Give TEMPLATES a DjangoTemplates backend with 'APP_DIRS': True.",
            id="mastery.E008",
        )
        return
    name, block = conf.BASE_TEMPLATE(), conf.BASE_BLOCK()
    try:
        has_block = _has_block(name, block)
    except TemplateDoesNotExist as error:
        yield Error(
            f"The base template {error} does not exist.",
            hint="Set MASTERY['BASE_TEMPLATE'] to a Django template of your site.",
            id="mastery.E009",
        )
        return
    if not has_block:
        yield Error(
            f"The base template {name!r} has no block {block!r}, so our pages would be empty.",
            hint="Set MASTERY['BASE_BLOCK'] to the block that holds a page's content.",
            id="mastery.E010",
        )


def _has_block(name: str, block: str, seen: tuple[str, ...] = ()) -> bool:
    template: Any = frame.engine().get_template(name)
    nodes = template.template.nodelist
    if any(node.name == block for node in nodes.get_nodes_by_type(BlockNode)):
        return True
    # A parent that is chosen at run time, or that overrides a template of its own name, may have it.
    return any(
        not isinstance(parent := node.parent_name.var, str)
        or parent in (name, *seen)
        or parent.startswith(".")
        or _has_block(parent, block, (name, *seen))
        for node in nodes.get_nodes_by_type(ExtendsNode)
    )


def _apps() -> Iterator[CheckMessage]:
    if not apps.is_installed("django.contrib.auth"):
        yield Error(
            "mastery_app needs Django's authentication.",
            hint="Add 'django.contrib.auth' to INSTALLED_APPS.",
            id="mastery.E011",
        )


def _routing() -> Iterator[CheckMessage]:
    if {router.db_for_read(Answer), router.db_for_write(Answer)} != {DEFAULT_DB_ALIAS}:
        yield Error(
            "A database router sends our models away from the default database.",
            hint="Return 'default' for the apps mastery_app and course_metrics: progress is written in the "
            "host's transaction, and a replica may lag behind it.",
            id="mastery.E012",
        )


@register("mastery", Tags.urls)
def check_urls(**kwargs: Any) -> list[CheckMessage]:
    missing = set()
    for tab in registry.tabs if getattr(settings, "ROOT_URLCONF", None) else []:
        try:
            reverse(tab.url_name, kwargs={"course": "key"})
        except NoReverseMatch:
            missing.add(tab.url_name.split(":")[0])
    return [
        Warning(
            f"The pages of {app} have no address.",
            hint=f"Add path('{app.removesuffix('_app').removeprefix('course_')}/', include('{app}.urls')) "
            "to your urlpatterns.",
            id="mastery.W001",
        )
        for app in sorted(missing)
    ]


@register("mastery", Tags.templates)
def check_frame(**kwargs: Any) -> list[CheckMessage]:
    """Render the base template of the settings, which usually shows a want of context as a broken link.

    A host that overrides how it is framed needs a real request, so its frame cannot be tried here.
    """
    if check_settings() or conf.BASE_TEMPLATE() == conf.BASE_TEMPLATE.default:
        return []
    kind = type(get_host())
    if (kind.base_template, kind.base_context) != (Host.base_template, Host.base_context):
        return []
    from django.contrib.auth.models import AnonymousUser

    request = HttpRequest()
    request.user, request.path = AnonymousUser(), "/"
    with suppress(Exception), connection.execute_wrapper(_no_query):  # it may want middleware, or data
        try:
            frame.around("", "", request, None)
        except NoReverseMatch as error:
            problem = (
                f"The base template {conf.BASE_TEMPLATE()!r} fails without a context of its own: {error}"
            )
            hint = "Return what it needs from base_context(request, course) of your Host class."
            return [Warning(problem, hint=hint, id="mastery.W004")]
    return []


def _no_query(*args: Any) -> None:
    raise DatabaseError("System checks run before the tables exist.")


@register("mastery", deploy=True)
def check_schedule(**kwargs: Any) -> list[CheckMessage]:
    from celery import current_app

    def has_our_task(schedule: Any) -> bool:
        return any(entry.get("task") == beat.TASK for entry in schedule.values())

    if has_our_task(current_app.conf.beat_schedule):
        return []
    problem = "Celery beat does not schedule the nightly job, so reports may never be computed."
    if has_our_task(getattr(settings, "CELERY_BEAT_SCHEDULE", {})):
        problem += (
            " CELERY_BEAT_SCHEDULE names it, but only an app with namespace='CELERY' reads that setting."
        )
    hint = (
        "Call mastery_app.beat.schedule_nightly(app) after you configure your Celery app, and import the app "
        "in the project's __init__.py. If cron runs `manage.py mastery_nightly`, silence this check."
    )
    return [Warning(problem, hint=hint, id="mastery.W002")]


@register("mastery", Tags.database)
def check_stored_rules(databases: Any = None, **kwargs: Any) -> list[CheckMessage]:
    """A warning, because an error would block the `migrate` that may be needed to mend it."""
    if DEFAULT_DB_ALIAS not in (databases or ()) or any(_values()) or any(_backends()):
        return []
    in_use = Rule.objects.values_list("revision__digest", "revision__spec")
    try:
        specs: dict[str, Any] = dict(in_use)
    except DatabaseError:
        return []  # not migrated yet
    problems: list[CheckMessage] = []
    for spec in specs.values():
        try:
            backends.build_rule(spec)
        except MasteryError as error:
            hint = "List its class in MASTERY['CRITERIA'] or ['ANSWER_VALUES'] again, or change the rule."
            problems.append(Warning(f"A stored rule cannot be used: {error}", hint=hint, id="mastery.W003"))
    return problems
