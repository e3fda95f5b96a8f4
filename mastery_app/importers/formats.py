"""The formats of `mastery_app`, the most particular first."""

from mastery_app.importers.answer_tables import Assistments, OwnTable, ResearchTable

IMPORTERS = [Assistments, ResearchTable, OwnTable]
