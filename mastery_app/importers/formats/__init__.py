"""The formats of `mastery_app`, the most particular first."""

from mastery_app.importers.course_setup import SetupFile
from mastery_app.importers.formats.answer_logs import TrackingLogAnswers, XapiAnswers
from mastery_app.importers.formats.answer_tables import Assistments, OwnTable, ResearchTable
from mastery_app.importers.formats.datashop import Steps, Transactions
from mastery_app.importers.formats.frameworks import CanvasOutcomes, ItemTable, MoodleCompetencies

IMPORTERS = [
    SetupFile,
    XapiAnswers,
    TrackingLogAnswers,
    Steps,
    Transactions,
    Assistments,
    ResearchTable,
    OwnTable,
    CanvasOutcomes,
    MoodleCompetencies,
    ItemTable,
]
