"""Learning curves and item statistics."""

from mastery_app.services.analyses import Analysis


class HealthAnalysis(Analysis):
    pass


TABLES: dict[str, object] = {}
