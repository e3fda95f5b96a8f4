"""An adapter: a host's function from a saved row, or from a signal's arguments, to answers."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from django.db.models import Model
from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.inputs import Change, GradedAnswer
from mastery_app.storage import primary

MAX_NAME_LENGTH = 90

Translate = Callable[..., Mapping[str, Any] | Iterable[Mapping[str, Any]] | None]
History = Callable[[], Iterable[Any]]

connected: dict[str, "Adapter"] = {}


class Adapter(NamedTuple):
    """An event is a row of `model` or, without one, a dict of a signal's arguments."""

    name: str
    translate: Translate
    model: type[Model] | None = None
    history: History | None = None
    keep_deleted: bool = False

    @property
    def origin(self) -> str:
        return f"adapter:{self.name}"

    @primary.reading()
    def changes(self, event: Any, heard: list[Any] | None = None) -> list[Change]:
        """What the event means to us, all of it checked. `heard` gains what was given, right or wrong."""
        result = self.translate(event) if self.model else self.translate(**event)
        if result is None:
            return []
        heard = [] if heard is None else heard
        for given in result if isinstance(result, Iterable) and not isinstance(result, Mapping) else [result]:
            heard.append(dict(given) if isinstance(given, Mapping) else given)  # a generator may reuse it
        changes = [self._change(given, event) for given in heard]
        _refuse_shared_keys(changes)
        return changes

    def _change(self, given: object, event: Any) -> Change:
        if not isinstance(given, Mapping):
            raise MasteryError(_("An adapter returns None, a dict or several dicts, not %.80r.") % (given,))
        arguments = dict(given)
        if self.model and arguments.get("key") is None:
            arguments["key"] = f"{self.name}:{event.pk}"
        if arguments.pop("retract", False):
            which = {name: arguments.get(name) for name in ("course", "key", "user", "learner")}
            return inputs.retraction(restore=False, **which)
        return inputs.graded_answer(origin=self.origin, **arguments)


def identity(change: Change) -> tuple[Any, ...]:
    return change.course, change.user, change.learner, change.key


def _refuse_shared_keys(changes: list[Change]) -> None:
    """The second answer would be taken for a regrade of the first, and so be lost."""
    items: dict[tuple[Any, ...], str] = {}
    for change in changes:
        is_keyed_answer = isinstance(change, GradedAnswer) and change.key
        if is_keyed_answer and items.setdefault(identity(change), change.item) != change.item:  # type: ignore[union-attr]
            raise InvalidInputError({"key": _("A learner's answers to different items need different keys.")})


def named(name: str) -> Adapter:
    if name not in connected:
        raise MasteryError(
            _("No adapter is called %(name).100r. These are connected: %(names)s.")
            % {"name": name, "names": ", ".join(connected)}
        )
    return connected[name]
