from mastery_app.models.alerts import Alert
from mastery_app.models.answers import Answer, EarlyRetraction, PendingCall, Regrade
from mastery_app.models.audit import Action
from mastery_app.models.backfill import AnswerIds, Backfill, Withdrawal
from mastery_app.models.catalog import Component, Course, Instructor, Item, Learner, Tag
from mastery_app.models.imports import AnswerChange, Import, UploadPart
from mastery_app.models.jobs import Job
from mastery_app.models.prerequisites import Prerequisite
from mastery_app.models.progress import Override, Progress
from mastery_app.models.reports import Part, Report, Section, StepResult
from mastery_app.models.rule_effects import ShelvedOverride, Windfall
from mastery_app.models.rules import Rule, RuleRevision
from mastery_app.models.tokens import Token

__all__ = [
    "Action",
    "Alert",
    "Answer",
    "AnswerChange",
    "AnswerIds",
    "Backfill",
    "Component",
    "Course",
    "EarlyRetraction",
    "Import",
    "Instructor",
    "Item",
    "Job",
    "Learner",
    "Override",
    "Part",
    "PendingCall",
    "Prerequisite",
    "Progress",
    "Regrade",
    "Report",
    "Rule",
    "RuleRevision",
    "Section",
    "ShelvedOverride",
    "StepResult",
    "Tag",
    "Token",
    "UploadPart",
    "Windfall",
    "Withdrawal",
]
