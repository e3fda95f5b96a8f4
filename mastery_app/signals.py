"""The signal that a host sends us, and those that we send once a change has committed."""

from django.dispatch import Signal

# Send this with the keyword arguments of `api.record_answer`. It never raises in the sender.
answer_graded = Signal()

# Each carries `progress`, an `api.ProgressInfo`. A receiver's error is logged and stops nothing.
progress_changed = Signal()
level_reached = Signal()  # also `level`, the name of a level reached for the first time
mastery_achieved = Signal()
mastery_lost = Signal()
learner_stuck = Signal()  # also `reason` and `prerequisite`, a component key or None

# Carries `grade`, an `api.Grade`. It is sent again until no receiver raises, and may come more than once.
grade_changed = Signal()
