"""The demo's logins, which its front page offers to every visitor."""

from django.utils.translation import gettext_lazy as _

PASSWORD = "demo"
ACCOUNTS = {
    "learner": _("Answer questions, watch the bar move, and see why it stands where it does."),
    "instructor": _("Find who is stuck and which question is faulty, and decide what mastery means."),
    "admin": _("Change a rule, with a preview of who would gain or lose mastery."),
}
