"""The formats of `mastery_app`, the most particular first."""

from mastery_app.importers.course_setup import SetupFile
from mastery_app.importers.formats.answer_logs import TrackingLogAnswers, XapiAnswers
from mastery_app.importers.formats.answer_tables import OwnTable
from mastery_app.importers.formats.case_packages import CasePackage
from mastery_app.importers.formats.datashop import Steps, Transactions
from mastery_app.importers.formats.frameworks import CanvasOutcomes, MoodleCompetencies
from mastery_app.importers.formats.item_tables import ItemMatrix, ItemTable
from mastery_app.importers.formats.plain_sheets import PlainSheet
from mastery_app.importers.formats.quiz_exports import (
    CanvasNewQuiz,
    CanvasQuiz,
    GradescopeAssignment,
    GradescopeCourse,
    MoodleQuiz,
    ZipGrade,
)
from mastery_app.importers.formats.research import Assistments, Assistments2015, ResearchTable

IMPORTERS = [
    SetupFile,
    CasePackage,
    XapiAnswers,
    TrackingLogAnswers,
    Steps,
    Transactions,
    Assistments,
    Assistments2015,
    ResearchTable,
    MoodleQuiz,
    CanvasQuiz,
    CanvasNewQuiz,
    GradescopeCourse,
    GradescopeAssignment,
    ZipGrade,
    PlainSheet,
    OwnTable,
    CanvasOutcomes,
    MoodleCompetencies,
    ItemMatrix,
    ItemTable,
]
