import re
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from course_metrics import api as metrics
from demo.adaptive.content import COURSE, FOLDER, TITLE, UNITS, Unit
from mastery_app import api as mastery


class QuizForm(forms.Form):
    # New each time that the quiz is opened, so that a second click on "Hand in" is known for what it is.
    attempt = forms.UUIDField(initial=uuid4, required=False, widget=forms.HiddenInput)

    def __init__(self, unit: Unit, data: Any) -> None:
        super().__init__(data)
        for question in unit.questions:
            choices = [(choice, choice) for choice in question.shuffled()]
            self.fields[question.key] = forms.ChoiceField(
                label=question.text, choices=choices, widget=forms.RadioSelect
            )


def _unit(key: str) -> Unit:
    if key not in UNITS:
        raise Http404
    return UNITS[key]


def _page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    if not request.session.get(COURSE):  # the course is open to all, and only those enrolled are tracked
        mastery.enrol(user=request.user, course=COURSE)
        request.session[COURSE] = True
    return render(request, f"adaptive/{name}.html", {"course": COURSE, "course_title": TITLE, **context})


@login_required
def home(request: HttpRequest) -> HttpResponse:
    step = metrics.get_recommendation(user=request.user, course=COURSE)
    return _page(request, "home", units=UNITS.values(), step=step, next_unit=UNITS.get(step.unit or ""))


@login_required
def slide(request: HttpRequest, key: str, number: int) -> HttpResponse:
    unit = _unit(key)
    if not 1 <= number <= len(unit.slides):
        raise Http404
    return _page(request, "slide", unit=unit, slide=unit.slides[number - 1], number=number)


@login_required
def finish(request: HttpRequest, key: str) -> HttpResponse:
    """Show the unit's quiz. Once it is handed in, let the adaptive logic choose the next unit."""
    unit = _unit(key)
    form = QuizForm(unit, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _page(request, "quiz", unit=unit, form=form)
    scores = {
        question.key: form.cleaned_data[question.key] == question.choices[0] for question in unit.questions
    }
    attempt = form.cleaned_data["attempt"] or uuid4()
    for item, score in scores.items():
        mastery.record_answer(
            user=request.user,
            course=COURSE,
            item=item,
            score=score,
            key=f"{request.user.pk}:{attempt}:{item}",
        )
    metrics.finish_unit(user=request.user, course=COURSE, unit=key)
    if scores and request.session.get("handed_in") != str(attempt):
        request.session["handed_in"] = str(attempt)
        facts = {"right": sum(scores.values()), "all": len(scores)}
        messages.info(request, _("You got %(right)d of %(all)d right.") % facts)
    return redirect("adaptive:home")


def video(request: HttpRequest, name: str) -> HttpResponse:
    """A browser seeks only in a video that it can fetch by ranges, which `runserver` does not offer."""
    path = FOLDER / "videos" / f"{name}.webm"
    if not path.is_file():
        raise Http404
    data = path.read_bytes()
    response = HttpResponse(data, content_type="video/webm", headers={"Accept-Ranges": "bytes"})
    if wanted := re.fullmatch(r"bytes=(\d{1,9})-(\d{0,9})", request.headers.get("Range", "")):
        first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
        if first <= last:
            response.content, response.status_code = data[first : last + 1], HTTPStatus.PARTIAL_CONTENT
            response["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
    return response
