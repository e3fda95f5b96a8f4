"""Answers in xAPI statements and in Open edX tracking logs."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.importers.answers import AnswerImporter
from mastery_app.importers.formats.tracked_attempts import TrackedAttempts
from mastery_app.importers.formats.xapi_results import XapiResults
from mastery_app.importers.reading import tracking_logs, xapi
from mastery_app.importers.reading.source import Source


class XapiAnswers(AnswerImporter):
    name = "xapi"
    label = gettext_lazy("xAPI statements")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return xapi.is_xapi(source)

    def read(self) -> None:
        results = XapiResults(self.source, self.item_names)
        self.add_each(results)
        self.retracted_keys = results.statements.voided
        self.summary.count(_("Statements that void another"), len(self.retracted_keys))


class TrackingLogAnswers(AnswerImporter):
    name = "openedx"
    label = gettext_lazy("Open edX tracking log")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return tracking_logs.is_tracking_log(source)

    def read(self) -> None:
        attempts = TrackedAttempts(self.source, self.item_names)
        self.add_each(attempts)
        self.retracted_keys = attempts.mistaken_keys
