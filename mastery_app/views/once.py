"""A form that changes something acts once, however often a double click or a reload sends it."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from mastery_app.changes import background
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.models import Action, Job, Submission
from mastery_app.storage import locks


def act(request: HttpRequest, work: Callable[[], Submission]) -> HttpResponse:
    """`work` says where to go next. A repeat waits for the first to commit, and gets the same answer."""

    digest = _digest(request)

    def attempt() -> Submission:
        try:
            with transaction.atomic():
                claimed = Submission.objects.create(digest=digest)
        except IntegrityError:
            return Submission.objects.get(digest=digest)
        # With no token in it, only an immediate repeat can be told from the same form opened again.
        Submission.objects.filter(has_token=False).delete()
        done = work()
        done.pk, done.digest, done.has_token = claimed.pk, digest, "csrfmiddlewaretoken" in request.POST
        done.save(force_update=True)
        return done

    return _answer(request, locks.retrying(attempt))


@contextmanager
def refusal_in(form: BaseForm) -> Iterator[None]:
    """Show a refusal in the form, each problem beside its field."""
    try:
        yield
    except InvalidInputError as error:
        for field, problem in error.problems.items():
            form.add_error(field if field in form.fields else None, problem)
    except MasteryError as error:
        form.add_error(None, str(error))


def earlier_answer(request: HttpRequest) -> HttpResponse | None:
    """For a view that would find the form stale or senseless once it has acted."""
    done = Submission.objects.filter(digest=_digest(request)).first() if request.method == "POST" else None
    return _answer(request, done) if done else None


def outcome(result: Job | Action | str | None, url: str) -> Submission:
    """A job leads to its own page, unless it is done already and there is a `url`."""
    if isinstance(result, Job):
        return Submission(url=url, job=result)
    if isinstance(result, str):
        return Submission(url=url, message=result)
    return Submission(url=url, message=background.applied(result), action=result)


def _answer(request: HttpRequest, done: Submission) -> HttpResponse:
    job = Job.objects.filter(pk=done.job_id).first() if done.job_id else None
    if job and not (job.status == Job.Status.DONE and done.url):
        return redirect("mastery_app:job", job=job.pk)
    if message := job.message if job else done.message:
        messages.success(request, message, fail_silently=True)
    return redirect(done.url)


def _digest(request: HttpRequest) -> str:
    """Django masks the CSRF token anew for each page, so a form that is opened again differs."""
    files = [(file.name, _contents(file)) for _name, same in request.FILES.lists() for file in same]
    sent = [str(request.user.pk), request.get_full_path(), sorted(request.POST.lists()), files]
    return hashlib.sha256(ascii(sent).encode()).hexdigest()


def _contents(file: "UploadedFile[Any]") -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
