"""What a step of the nightly job is. List a subclass in `registry.steps`."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Self

import numpy as np
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from mastery_app import registry
from mastery_app.host import get_host
from mastery_app.models import Course, Report, StepResult
from mastery_app.nightly.reports import Sections
from mastery_app.storage.arrays import read_columns


@dataclass
class Output:
    """`sections` holds figures by name, then by key ("" for the whole course). Arrays and NaN are fine.

    `store` writes rows of the step's own tables, such as figures per learner. It runs exactly once, in
    the transaction that stores the sections. Give such rows a key to the `StepResult`, and they are
    published, shared between nights and pruned with it.
    """

    sections: dict[str, dict[Any, Any]] = field(default_factory=dict)
    store: Callable[[StepResult], None] | None = None
    is_reusable: bool = True  # False where a plug-in failed, which may be mended by the next run


class Step:
    """Every method but `on_publish` runs without a lock, perhaps twice, and writes nothing."""

    name = ""  # under which its results are stored; without one of its own, its path in the registry

    def __init__(self, course: Course) -> None:
        self.course = course
        # What the steps of one run leave for each other in this process. Another worker has none of it.
        self.memory: dict[str, Any] = {}

    @classmethod
    def sharing(cls, course: Course, memory: dict[str, Any]) -> Self:
        step = cls(course)
        step.memory = memory
        return step

    def inputs(self) -> Any:
        """Plain data that changes whenever the step's results would. While it does not, they are reused."""
        if __name__ not in self.memory:
            learners = get_host().enrolled(self.course).order_by("pk")
            self.memory[__name__] = read_columns(learners, {"id": np.int64, "version": np.int64})
        return [self.course.version, *self.memory[__name__].values(), site_settings()]

    def parts(self) -> Sequence[Any]:
        """An argument (JSON) for each share of the work. Different workers may compute them at once."""
        return [None]

    def compute(self, part: Any) -> Output:
        return Output()

    def combine(self, sections: Sections) -> Output:
        """Runs once after all parts, and sees this step's sections."""
        return Output()

    def refresh(self, sections: Sections) -> Output:
        """Runs every night, for figures that depend on the date. It sees every step's sections."""
        return Output()

    def on_publish(self, report: Report) -> None:
        """Runs exactly once, in the transaction that publishes the report. Keep it short.

        Keep no figure of a report that is `outdated` already.
        """


def site_settings() -> Any:
    return getattr(settings, "MASTERY", {})


@cache
def _code_version() -> str:
    try:
        return version("django-mastery")
    except PackageNotFoundError:
        return ""


def fingerprint_of(inputs: Any) -> str:
    """Of plain data and arrays. It also changes with each release."""

    def as_json(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return hashlib.sha256(json.dumps([_code_version(), inputs], default=as_json).encode()).hexdigest()


def registered_steps() -> dict[str, type[Step]]:
    """By name, in the registry's order."""
    found: dict[str, type[Step]] = {}
    for path in registry.steps:
        step = import_string(path)
        name = vars(step).get("name") or path
        if found.setdefault(name, step) is not step:
            raise ImproperlyConfigured(f"Two nightly steps are named {name!r}. Rename {path}.")
    return found
