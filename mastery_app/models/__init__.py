from mastery_app.models.alerts import Alert
from mastery_app.models.answers import Answer, Displaced, EarlyRetraction, Hidden, PendingCall, Regrade
from mastery_app.models.backfill import AnswerIds, Backfill, Erasure, Lookout, Withdrawal
from mastery_app.models.catalog import Component, Course, Instructor, Item, Learner, Tag
from mastery_app.models.changes import (
    Action,
    Impact,
    LearnerImpact,
    RecordedMastery,
    Refold,
    Restarted,
    Tagging,
    Tally,
)
from mastery_app.models.grades import GradeNotice, Weight
from mastery_app.models.imports import AnswerChange, Import, UploadPart
from mastery_app.models.jobs import Job, Lease
from mastery_app.models.prerequisites import Prerequisite
from mastery_app.models.progress import Progress
from mastery_app.models.reports import Part, Report, Section, StepResult
from mastery_app.models.rules import Rule, RuleRevision
from mastery_app.models.submissions import Submission
from mastery_app.models.terms import FormerKey
from mastery_app.models.tokens import Token
from mastery_app.models.weekly_mail import MailedAsStuck, Subscription

__all__ = [
    "Action",
    "Alert",
    "Answer",
    "AnswerChange",
    "AnswerIds",
    "Backfill",
    "Component",
    "Course",
    "Displaced",
    "EarlyRetraction",
    "Erasure",
    "FormerKey",
    "GradeNotice",
    "Hidden",
    "Impact",
    "Import",
    "Instructor",
    "Item",
    "Job",
    "Learner",
    "LearnerImpact",
    "Lease",
    "Lookout",
    "MailedAsStuck",
    "Part",
    "PendingCall",
    "Prerequisite",
    "Progress",
    "RecordedMastery",
    "Refold",
    "Regrade",
    "Report",
    "Restarted",
    "Rule",
    "RuleRevision",
    "Section",
    "StepResult",
    "Submission",
    "Subscription",
    "Tag",
    "Tagging",
    "Tally",
    "Token",
    "UploadPart",
    "Weight",
    "Withdrawal",
]
