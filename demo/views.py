"""The LMS's pages. Saving an attempt is all that they do for the bar to move."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.db.models import F, Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views import csrf

from demo.accounts import ACCOUNTS, PASSWORD
from demo.content import COURSE, COURSE_TITLE
from demo.forms import AnswerForm
from demo.host import item_key
from demo.models import Attempt, Question, Topic
from mastery_app import api

sign_in = LoginView.as_view(extra_context={"accounts": ACCOUNTS, "password": PASSWORD})


@login_required
def home(request: HttpRequest) -> HttpResponse:
    context = {"title": COURSE_TITLE, "course": COURSE, "topics": Topic.objects.all()}
    return render(request, "demo/home.html", context)


@login_required
def practise(request: HttpRequest, slug: str) -> HttpResponse:
    topic = get_object_or_404(Topic, slug=slug)
    context: dict[str, Any] = {"title": topic.title, "course": COURSE, "topic": topic}
    if missing := api.missing_prerequisites(user=request.user, course=COURSE, component=slug):
        return render(
            request, "demo/locked.html", context | {"missing": Topic.objects.filter(slug__in=missing)}
        )
    last_tried = Max("attempts__answered_at", filter=Q(attempts__user=request.user))
    questions = topic.questions.annotate(last_tried=last_tried).order_by(
        F("last_tried").asc(nulls_first=True), "pk"
    )
    voided = api.get_voided_items(course=COURSE)
    if question := next((each for each in questions if item_key(each.pk) not in voided), None):
        context["form"] = AnswerForm(question)
    return render(request, "demo/practise.html", context)


def answer(request: HttpRequest, question_id: int) -> HttpResponse:
    """It always leads back to the topic's page, which asks a visitor who was signed out to sign in."""
    question = get_object_or_404(Question, pk=question_id)
    if request.method == "POST":
        if not request.user.is_authenticated:
            return _unsaved(request, question)
        _save(request, AnswerForm(question, request.POST))
    return redirect("practise", question.topic.slug)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """A form's token dies with its session."""
    if request.resolver_match and request.resolver_match.func is answer:
        return _unsaved(request, get_object_or_404(Question, pk=request.resolver_match.kwargs["question_id"]))
    return csrf.csrf_failure(request, reason)


def _unsaved(request: HttpRequest, question: Question) -> HttpResponse:
    messages.warning(request, _("Your session had ended, so that answer was not saved."))
    return redirect("practise", question.topic.slug)


def _save(request: HttpRequest, form: AnswerForm) -> None:
    if not form.is_valid():
        messages.warning(request, _("Choose one of the answers."))
        return
    question, given = form.question, form.cleaned_data["given"]
    attempt, _created = Attempt.objects.get_or_create(
        user=cast(User, request.user),
        question=question,
        shown_at=form.cleaned_data["shown_at"],
        defaults={"given": given, "correct": given == question.answer},
    )
    if item_key(question.pk) in api.get_voided_items(course=COURSE):
        messages.warning(request, _("That question has just been voided, so your answer does not count."))
    elif attempt.correct:
        messages.success(request, _("Correct!"))
    else:
        feedback = _("Not quite. “%(question)s” The answer is %(answer)s.")
        messages.error(request, feedback % {"question": question.text, "answer": question.answer})
    if not api.is_unlocked(user=request.user, course=COURSE, component=question.topic.slug):
        messages.warning(
            request, _("Your answer was saved, but this topic has been locked since you opened it.")
        )
