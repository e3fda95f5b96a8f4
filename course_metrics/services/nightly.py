from mastery_app.services.steps import Step


class MetricsStep(Step):
    pass
