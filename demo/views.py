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
from django.views.decorators.http import require_POST

from demo.accounts import ACCOUNTS, PASSWORD
from demo.content import COURSE, COURSE_TITLE
from demo.forms import AnswerForm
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
    questions = topic.questions.annotate(last_tried=last_tried)
    if question := questions.order_by(F("last_tried").asc(nulls_first=True), "pk").first():
        context["form"] = AnswerForm(question)
    return render(request, "demo/practise.html", context)


@require_POST
@login_required
def answer(request: HttpRequest, question_id: int) -> HttpResponse:
    question = get_object_or_404(Question, pk=question_id)
    form, slug = AnswerForm(question, request.POST), question.topic.slug
    if not form.is_valid():
        messages.warning(request, _("Choose one of the answers."))
    elif api.is_unlocked(user=request.user, course=COURSE, component=slug):
        given = form.cleaned_data["given"]
        attempt, _created = Attempt.objects.get_or_create(
            user=cast(User, request.user),
            question=question,
            shown_at=form.cleaned_data["shown_at"],
            defaults={"given": given, "correct": given == question.answer},
        )
        if attempt.correct:
            messages.success(request, _("Correct!"))
        else:
            feedback = _("Not quite. “%(question)s” The answer is %(answer)s.")
            messages.error(request, feedback % {"question": question.text, "answer": question.answer})
    return redirect("practise", slug)
