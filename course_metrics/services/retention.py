from mastery_app.services.steps import Step


class RetentionStep(Step):
    pass
