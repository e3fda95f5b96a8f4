"""The demo's logins, which its front page offers to every visitor."""

from django.utils.translation import gettext_lazy as _

PASSWORD = "demo"
ACCOUNTS = {
    "learner": _("Answer questions, watch the bar move, and see why it stands where it does."),
    "instructor": _("Find who is stuck, which question is faulty and which threshold needs a look."),
    "admin": _("Change a rule, with a preview of who would gain or lose mastery."),
}
