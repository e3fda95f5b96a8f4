"""Fill an empty demo site: accounts, the course, its rules, and a simulated class's attempts."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Permission, User
from django.db import transaction
from django.utils import timezone

from demo import simulated_class, small_class
from demo.accounts import ACCOUNTS, PASSWORD
from demo.adaptive.seed import seed as seed_adaptive
from demo.content import COURSE, COURSE_TITLE, TOPICS
from demo.host import item_key
from demo.models import Attempt, Question, Topic
from mastery_app import api

CLASS_SIZE = 160
LEVELS = {"Familiar": 0.5, "Proficient": 0.75}
GROUPS = {
    "whole-numbers": ("Whole numbers", ["times-tables", "common-factors"]),
    "working-with-fractions": (
        "Working with fractions",
        ["equivalent-fractions", "simplifying", "adding", "multiplying"],
    ),
    "other-forms": ("Decimals and percentages", ["decimals", "percentages"]),
}
RETRY_SECONDS = 60  # a visitor in a hurry soon meets a question again


def seed() -> None:
    accounts, classmates = _accounts(), _classmates()
    questions = _course()
    true_answers = {question.pk: question.answer for group in questions.values() for question in group}
    _spoil_key(questions["decimals"][-1])
    api.add_instructor(user=accounts["instructor"], course=COURSE, may_change_rules=True)
    api.enrol(user=accounts["learner"], course=COURSE, cohort="Morning")
    course = simulated_class.Course(questions, true_answers, timezone.now())
    attempts = list(course.own_history(accounts["learner"].pk))
    for number, user in enumerate(classmates, 1):
        cohort = "" if number % 40 == 0 else "Morning" if number % 2 else "Afternoon"
        api.enrol(user=user, course=COURSE, cohort=cohort)
        attempts += simulated_class.SimulatedLearner(course, user.pk).attempts()
    Attempt.objects.bulk_create(attempts)  # this sends no signal: `mastery_backfill` picks them up
    # On MySQL, whoever is enrolled inside a transaction is there only once it has committed.
    transaction.on_commit(
        lambda: api.grant_mastery(
            user=classmates[11],
            course=COURSE,
            component="adding",
            reason="Showed it at the board",
            actor=accounts["instructor"],
        )
    )
    small_class.seed(learner=accounts["learner"], instructor=accounts["instructor"], classmates=classmates)
    seed_adaptive(instructor=accounts["instructor"])


def _accounts() -> dict[str, User]:
    password = make_password(PASSWORD)
    accounts = {
        name: User.objects.update_or_create(
            username=name,
            defaults={"password": password, "is_staff": name == "admin", "is_superuser": name == "admin"},
        )[0]
        for name in ACCOUNTS
    }
    accounts["instructor"].user_permissions.add(Permission.objects.get(codename="teach"))
    return accounts


def _classmates() -> list[User]:
    User.objects.bulk_create(
        User(username=f"learner-{number:03}", first_name=f"Learner {number}", password=make_password(None))
        for number in range(1, CLASS_SIZE + 1)
    )
    # Read again, because on MySQL `bulk_create` sets no primary keys.
    return list(User.objects.filter(username__regex=r"^learner-[0-9]{3}$").order_by("username"))


def _course() -> dict[str, list[Question]]:
    api.set_course(course=COURSE, name=f"{COURSE_TITLE} (simulated class)")
    api.set_rule(course=COURSE, criterion="ema", threshold=0.9, levels=LEVELS, retry_interval=RETRY_SECONDS)
    questions = {}
    for plan in TOPICS:
        topic = Topic.objects.create(slug=plan.slug, title=plan.title, lesson=plan.lesson)
        api.set_component(course=COURSE, component=topic.slug, name=topic.title)
        api.set_prerequisites(course=COURSE, component=topic.slug, requires=plan.requires)
        questions[topic.slug] = [
            topic.questions.create(text=text, answer=answer, choices=choices)
            for text, answer, choices in plan.questions()
        ]
        for question in questions[topic.slug]:
            api.set_item(
                course=COURSE, item=item_key(question.pk), name=question.text, components=[topic.slug]
            )
    for group, (name, slugs) in GROUPS.items():
        api.set_component(course=COURSE, component=group, name=name)
        for slug in slugs:
            api.set_component(course=COURSE, component=slug, parent=group)
    # Far stricter than so easy a topic needs, which gives the threshold advice something to say.
    api.set_rule(
        course=COURSE,
        component="times-tables",
        criterion="ema",
        params={"alpha": 0.8},
        threshold=0.95,
        levels=LEVELS,
        retry_interval=RETRY_SECONDS,
    )
    return questions


def _spoil_key(question: Question) -> None:
    """One wrong answer key, for the content report to find."""
    question.answer = next(choice for choice in question.choices if choice != question.answer)
    question.save()
