from mastery_app.models import alerts, backfill, imports, prerequisites, rule_effects, tokens
from mastery_app.models.answers import Answer, EarlyRetraction, PendingCall, Regrade
from mastery_app.models.audit import Action
from mastery_app.models.catalog import Component, Course, Instructor, Item, Learner, Tag
from mastery_app.models.jobs import Job
from mastery_app.models.progress import Override, Progress
from mastery_app.models.reports import Part, Report, Section, StepResult
from mastery_app.models.rules import Rule, RuleRevision

__all__ = [
    "Action",
    "Answer",
    "Component",
    "Course",
    "EarlyRetraction",
    "Instructor",
    "Item",
    "Job",
    "Learner",
    "Override",
    "Part",
    "PendingCall",
    "Progress",
    "Regrade",
    "Report",
    "Rule",
    "RuleRevision",
    "Section",
    "StepResult",
    "Tag",
    "alerts",
    "backfill",
    "imports",
    "prerequisites",
    "rule_effects",
    "tokens",
]
