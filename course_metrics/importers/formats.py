"""The formats of `course_metrics`, the most particular first."""

from course_metrics.importers.click_table import ClickTable
from course_metrics.importers.moodle import MoodleLog
from course_metrics.importers.openedx import TrackingLogClicks
from course_metrics.importers.xapi import XapiClicks

IMPORTERS = [XapiClicks, TrackingLogClicks, MoodleLog, ClickTable]
