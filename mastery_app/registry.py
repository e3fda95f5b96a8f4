"""Where an app adds its nightly steps, export tables and report tabs, from `AppConfig.ready()`.

Entries are dotted paths, so that heavy code is imported only when it runs.
"""

from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _


class Tab(NamedTuple):
    order: int
    label: Promise | str
    url_name: str  # takes the argument `course`
    for_editors: bool = False  # shown only to those who may change the course's rules


class Headline(NamedTuple):
    text: str
    link: str
    url_name: str  # takes the argument `course`


# Subclasses of nightly.steps.Step
steps: list[str] = [
    "mastery_app.nightly.analyses.ComponentStep",
    "mastery_app.nightly.targets.TargetStep",
    "mastery_app.presenters.weekly_mail.sending.WeeklyMailStep",
]

# Subclasses of nightly.analyses.Analysis, which share one reading of the answer log
analyses: list[str] = [
    "mastery_app.nightly.curves.CurveAnalysis",
    "mastery_app.nightly.content_health.HealthAnalysis",
    "mastery_app.nightly.stuck_learners.AlertAnalysis",
]

# Modules with a `TABLES` dict: the name of a table, and the function that builds it from a course
table_modules: list[str] = [
    "mastery_app.presenters.instructors.class_tables",
    "mastery_app.presenters.advice_tables",
    "mastery_app.presenters.instructors.health",
    "mastery_app.presenters.grades",
]

# Tables that are not for an instructor who may only read
tables_for_editors = {"grades", "canvas-gradebook", "moodle-gradebook"}

# Modules with an `IMPORTERS` list of importers.base.Importer subclasses. The first to know a file reads it.
importer_modules: list[str] = ["mastery_app.importers.formats"]

# Subclasses of importers.setup_parts.SetupPart: what a set-up file holds besides components, items and rules
setup_parts: list[str] = ["mastery_app.importers.grading_part.Weights"]

# Functions from a course and its report's sections to `Headline`s, for the instructor's first pages
headlines: list[str] = []

tabs: list[Tab] = [
    Tab(0, _("Overview"), "mastery_app:course_report"),
    Tab(5, _("Needs help"), "mastery_app:help"),
    Tab(10, _("Learners"), "mastery_app:grid"),
    Tab(15, _("Grades"), "mastery_app:grades", for_editors=True),
    Tab(20, _("Thresholds"), "mastery_app:thresholds"),
    Tab(30, _("Content"), "mastery_app:content"),
    Tab(40, _("Topics"), "mastery_app:topics", for_editors=True),
    Tab(80, _("Import"), "mastery_app:uploads", for_editors=True),
    Tab(90, _("History"), "mastery_app:actions"),
    Tab(95, _("Next term"), "mastery_app:term", for_editors=True),
]
