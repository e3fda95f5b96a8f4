"""Who is stuck."""

from mastery_app.services.analyses import Analysis


class AlertAnalysis(Analysis):
    pass
