"""The signal that your site sends us, and those that we send once a change has committed.

An error in one of your receivers is logged, and stops nothing. `progress` is an `api.ProgressInfo`.
"""

from django.dispatch import Signal

#: Send this with the keyword arguments of `api.record_answer`. Bad input is logged, and does not raise.
answer_graded = Signal()

#: An answer, a regrade, a retraction, a change or an undo moved a bar. It carries `progress`.
progress_changed = Signal()

#: A learner reached a level for the first time. It carries `progress`, and the level's name as `level`.
level_reached = Signal()

#: A learner got mastery by an answer, a change or an undo. It carries `progress`.
mastery_achieved = Signal()

#: A regrade, a retraction, a late answer, a change or an undo took mastery away. It carries `progress`.
mastery_lost = Signal()

#: The nightly job found a learner newly stuck. It carries `progress`, `reason`, which is "wheel_spinning",
#: and `prerequisite`, which is the key of their weakest one or None.
learner_stuck = Signal()

#: A grade changed. It carries `grade`, an `api.Grade`. It is sent again until no receiver raises, so it may
#: come more than once.
grade_changed = Signal()
