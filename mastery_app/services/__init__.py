"""Everything that reads or writes our tables.

Code that loads at start-up (views, admin, hooks, tasks, template tags) calls `services.module.function`,
which imports the module on first use. A web process so starts without numpy.
"""

from typing import TYPE_CHECKING

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)

if TYPE_CHECKING:
    from mastery_app.services import actions as actions
    from mastery_app.services import alerts as alerts
    from mastery_app.services import analyses as analyses
    from mastery_app.services import arguments as arguments
    from mastery_app.services import backends as backends
    from mastery_app.services import bars as bars
    from mastery_app.services import batches as batches
    from mastery_app.services import board as board
    from mastery_app.services import catalog as catalog
    from mastery_app.services import charts as charts
    from mastery_app.services import comparisons as comparisons
    from mastery_app.services import explanation as explanation
    from mastery_app.services import graphs as graphs
    from mastery_app.services import grid as grid
    from mastery_app.services import health as health
    from mastery_app.services import hook_calls as hook_calls
    from mastery_app.services import jobs as jobs
    from mastery_app.services import learning_charts as learning_charts
    from mastery_app.services import locks as locks
    from mastery_app.services import next_up as next_up
    from mastery_app.services import nightly as nightly
    from mastery_app.services import overview as overview
    from mastery_app.services import pending as pending
    from mastery_app.services import prerequisite_map as prerequisite_map
    from mastery_app.services import prerequisites as prerequisites
    from mastery_app.services import previews as previews
    from mastery_app.services import privacy as privacy
    from mastery_app.services import progress as progress
    from mastery_app.services import proposals as proposals
    from mastery_app.services import recording as recording
    from mastery_app.services import removal as removal
    from mastery_app.services import reports as reports
    from mastery_app.services import reverts as reverts
    from mastery_app.services import review as review
    from mastery_app.services import rule_jobs as rule_jobs
    from mastery_app.services import rule_pages as rule_pages
    from mastery_app.services import rules as rules
    from mastery_app.services import setup as setup
    from mastery_app.services import spreadsheets as spreadsheets
    from mastery_app.services import statuses as statuses
    from mastery_app.services import steps as steps
    from mastery_app.services import tables as tables
    from mastery_app.services import tagging as tagging
    from mastery_app.services import thresholds as thresholds
    from mastery_app.services import withdrawals as withdrawals
    from mastery_app.services import wording as wording
