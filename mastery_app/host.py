"""What the host decides. Subclass `Host` and name the class in `MASTERY["HOST"]`."""

from collections.abc import Collection, Mapping
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.template import context_processors
from django.utils.html import format_html
from django.utils.module_loading import import_string

from mastery_app import conf
from mastery_app.models import Answer, Course, Instructor, Learner


class Host:
    """What your site decides. Subclass it, override what you need, and name the class in ``MASTERY["HOST"]``.

    By default the answers come from `add_instructor`, `enrol` and the settings. Every `user` is signed in and
    active, and a superuser may do everything without these methods being asked. A `course` has your `key`. A
    learner has a `user`, an `outside_id`, or both.
    """

    def courses_taught(self, user: Any) -> QuerySet[Course]:
        """Return the courses whose reports the user may see."""
        return Course.objects.filter(instructors__user=user)

    def teaches(self, user: Any, course: Course) -> bool:
        """Say the same about one course. Override it too if you can answer faster."""
        return self.courses_taught(user).filter(pk=course.pk).exists()

    def may_change_rules(self, user: Any, course: Course) -> bool:
        """Say whether someone who teaches the course may also change its rules and its set-up."""
        return (
            user.has_perm("mastery_app.change_rule")
            or Instructor.objects.filter(course=course, user=user, may_change_rules=True).exists()
        )

    def may_use_key(self, user: Any, course: Course, key: str) -> bool:
        """Say whether someone who may change the course may take this unused key for it or for a copy."""
        return True

    def roster(self, course: Course) -> QuerySet[Any] | Collection[Any] | None:
        """List the course's students, whether or not they have started.

        Returns:
            A queryset of users, or their primary keys. None means that your site keeps no roster of this
            course, and that whoever has answered is enrolled.
        """
        return None

    def enrolled(self, course: Course) -> QuerySet[Learner]:
        """Return the learners whom reports are about: those on the roster, and those without an account."""
        teaching = Instructor.objects.filter(course=course, user=OuterRef("user"))
        learners = Learner.objects.filter(~Exists(teaching), course=course, enrolled=True)
        roster = self.roster(course)
        return learners if roster is None else learners.filter(Q(user=None) | Q(user__in=roster))

    def is_enrolled(self, user: Any, course: Course) -> bool:
        """Say the same about one user, even before their first answer."""
        if self.enrolled(course).filter(user=user).exists():
            return True
        roster = self.roster(course)
        if roster is None or course.learners.filter(user=user).exists():
            return False
        return get_user_model()._base_manager.filter(pk=user.pk, pk__in=roster).exists()

    def cohorts(self, course: Course) -> Mapping[str, QuerySet[Learner]]:
        """Return the enrolled learners of each cohort, by its name. A learner may be in none."""
        enrolled = self.enrolled(course)
        names = enrolled.exclude(cohort="").order_by("cohort").values_list("cohort", flat=True).distinct()
        return {name: enrolled.filter(cohort=name) for name in names}

    def display_names(self, learners: QuerySet[Learner]) -> dict[int, str]:
        """Return the names that instructors see, by learner id. One query should serve them all."""
        rows = learners.values_list("pk", f"user__{get_user_model().USERNAME_FIELD}", "name", "outside_id")
        return {
            pk: str((name or outside_id) if user is None else user) for pk, user, name, outside_id in rows
        }

    def hidden_components(self, user: Any, course: Course, keys: Collection[str]) -> Collection[str]:
        """Say which progress this learner may not see yet, as during a quiz.

        Args:
            keys: The keys of the components that are about to be shown.

        Returns:
            Those of the keys that are to be hidden.
        """
        return ()

    def practice_url(self, course: Course, component: str) -> str | None:
        """Return the address at which a learner practises the component with this key, or None."""
        return None

    def item_url(self, course: Course, item: str) -> str | None:
        """Return the address at which an instructor sees the question with this key, or None for no link.

        It is asked for each row of a page, so it should make no query.
        """
        return None

    def response_url(self, course: Course, answer: Answer) -> str | None:
        """Return the address at which an instructor sees what the learner answered, or None for no link.

        It is asked for each row of a page. `answer.key`, `answer.item` and `answer.learner` can be read
        without a query.
        """
        return None

    def base_template(self, request: HttpRequest, course: Course | None) -> str:
        """Name the Django template that our page extends. `course` is None on a page that is about none."""
        return conf.BASE_TEMPLATE()

    def base_block(self, request: HttpRequest, course: Course | None) -> str:
        """Name the block of that template which our page fills."""
        return conf.BASE_BLOCK()

    def base_context(self, request: HttpRequest, course: Course | None) -> Mapping[str, Any]:
        """Return what that template needs besides `title`. Our own templates do not see it.

        Raises:
            PermissionDenied: You may raise this or `Http404`, here or in the two methods above, to refuse a
                course's page.
        """
        return {}

    def csp_nonce(self, request: HttpRequest) -> str | None:
        """Return the nonce for our scripts and style sheets: by default django-csp's, or else Django's."""
        processor = getattr(context_processors, "csp", None)
        djangos_own = processor(request)["csp_nonce"] if processor else None
        nonce = getattr(request, "csp_nonce", djangos_own)
        return None if nonce is None else str(nonce)  # a lazy nonce is false until it is read


def get_host() -> Host:
    return import_string(conf.HOST())()


def nonce_attribute(request: HttpRequest | None) -> str:
    """For a `script` or `link` element, with a space before it. It is empty where there is no nonce."""
    nonce = None if request is None else get_host().csp_nonce(request)
    return format_html(' nonce="{}"', nonce) if nonce else ""


def learner_handles(learners: QuerySet[Learner]) -> dict[int, str]:
    """The username, or else the outside id, by learner id."""
    rows = learners.values_list("pk", f"user__{get_user_model().USERNAME_FIELD}", "outside_id")
    return {pk: str(outside_id if username is None else username) for pk, username, outside_id in rows}


def courses_taught(user: Any) -> QuerySet[Course]:
    if not (user.is_authenticated and user.is_active):
        return Course.objects.none()
    return Course.objects.all() if _is_superuser(user) else get_host().courses_taught(user)


def teaches(user: Any, course: Course) -> bool:
    signed_in = user.is_authenticated and user.is_active
    return signed_in and (_is_superuser(user) or get_host().teaches(user, course))


def may_change_rules(user: Any, course: Course) -> bool:
    return teaches(user, course) and (_is_superuser(user) or get_host().may_change_rules(user, course))


def may_use_key(user: Any, course: Course, key: str) -> bool:
    """A key that is taken is only for those who may change that course too."""
    if other := Course.objects.filter(key=key).first():
        return may_change_rules(user, other)
    return _is_superuser(user) or get_host().may_use_key(user, course, key)


def takes_part(user: Any, course: Course) -> bool:
    """Whether a signed-in user has or has had anything to do with the course."""
    has_record = course.learners.filter(user=user.pk).exists()
    return has_record or teaches(user, course) or get_host().is_enrolled(user, course)


def _is_superuser(user: Any) -> bool:
    return getattr(user, "is_superuser", False)
