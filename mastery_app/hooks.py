"""How answers reach us from a host: its own signals and models, or the signal that we offer."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from inspect import isasyncgenfunction, iscoroutinefunction, signature
from itertools import chain
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import connections
from django.db.models import Model, signals
from django.dispatch import Signal

from mastery_app import adapters
from mastery_app.adapters import Adapter, History, Translate
from mastery_app.answers import hook_calls
from mastery_app.inputs import Change
from mastery_app.signals import answer_graded

_IS_RAW = "_mastery_is_raw"


def connect(
    source: type[Model] | Signal,
    adapter: Translate,
    *,
    sender: Any = None,
    name: str | None = None,
    history: History | None = None,
    keep_deleted: bool = False,
) -> None:
    """Record the answers that a model's rows or a signal stand for. Call it in `AppConfig.ready()`.

    Args:
        source: A model class, or a signal.
        adapter: A plain function that gets each saved row, or the signal's keyword arguments. It returns
            None, a dict of `record_answer`'s arguments, or several such dicts. If it raises, your own code
            goes on, and the call is kept for another try.
        sender: For a signal, the only sender to listen to.
        name: Names the adapter, and is part of its answers' default keys. By default it is the model's label,
            or for a signal the function's dotted path.
        history: A function that returns the rows for `mastery_backfill`, by default all of them. For a signal
            it returns a dict of arguments for each past event.
        keep_deleted: Whether an answer still counts once its row is deleted or no longer gives it.

    Raises:
        ImproperlyConfigured: An argument is of the wrong kind, the adapter is async, or its name is taken or
            too long.
    """
    model = source if isinstance(source, type) and issubclass(source, Model) else None
    if not (model or isinstance(source, Signal)) or not callable(adapter):
        raise ImproperlyConfigured("connect() takes a model class or a signal, and then a function.")
    if iscoroutinefunction(adapter) or isasyncgenfunction(adapter):
        raise ImproperlyConfigured("An adapter is a plain function, even where async code sends its signal.")
    if not (history is None or callable(history)):
        raise ImproperlyConfigured("`history` is a function, such as lambda: Attempt.objects.all().")
    name = name or (model._meta.label_lower if model else _path(adapter))
    declared = _declare(Adapter(name, adapter, model, history, keep_deleted))
    if isinstance(source, Signal):
        _listen(source, _SignalHook(declared).sent, sender, name)
    else:
        _watch(source, _RowHook(declared))


def _path(function: Translate) -> str:
    return f"{function.__module__}.{getattr(function, '__name__', type(function).__name__)}"


def _declare(adapter: Adapter) -> Adapter:
    if len(adapter.name) > adapters.MAX_NAME_LENGTH:
        raise ImproperlyConfigured(
            f"Give {adapter.name} a name= of at most {adapters.MAX_NAME_LENGTH} letters."
        )
    # Django may run ready() twice, so the same function may come again.
    first = adapters.connected.setdefault(adapter.name, adapter)
    if getattr(first.translate, "__code__", first) != getattr(adapter.translate, "__code__", adapter):
        raise ImproperlyConfigured(f"Another adapter is called {adapter.name!r}. Give this one a name=.")
    return first


def _listen(signal: Signal, receiver: Any, sender: Any, name: str) -> None:
    signal.connect(receiver, sender=sender, weak=False, dispatch_uid=f"{__name__}:{name}")


def _family(model: type[Model]) -> Iterator[type[Model]]:
    """Django names a proxy or a subclass as the sender, and not the model that it extends."""
    yield model
    for child in model.__subclasses__():
        yield from _family(child)


def _watch(model: type[Model], hook: "_RowHook") -> None:
    name = hook.adapter.name
    for sender in _family(model._meta.concrete_model or model):
        _listen(signals.post_save, hook.saved, sender, name)
        _listen(signals.pre_save, hook.saving, sender, name)
        if not hook.adapter.keep_deleted:
            _listen(signals.pre_delete, hook.deleting, sender, name)
            _listen(signals.post_delete, hook.deleted, sender, name)
    for field in model._meta.many_to_many:
        _listen(signals.m2m_changed, hook.linked, field.remote_field.through, name)


class _SignalHook:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        parameters = signature(adapter.translate).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self.wanted = None if takes_all else set(parameters)

    def sent(self, signal: Signal, **arguments: Any) -> None:
        if not arguments.get("raw"):
            if self.wanted is not None:
                arguments = {name: value for name, value in arguments.items() if name in self.wanted}
            _outside_event_loop(lambda: hook_calls.handle(self.adapter, arguments))


def _outside_event_loop(work: Callable[[], None]) -> None:
    """Django refuses queries in async code. We wait for a thread, as the loop may end before a task."""
    if not _refuses_queries():
        work()
        return

    def in_thread() -> None:
        try:
            work()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1, "mastery-hook") as thread:
        thread.submit(copy_context().run, in_thread).result()


def _refuses_queries() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return not os.environ.get("DJANGO_ALLOW_ASYNC_UNSAFE")


class _RowHook:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self._note = f"_mastery_before:{adapter.name}"  # what rows gave, kept between two of Django's signals

    def saving(self, instance: Model, raw: bool, using: str, **_: Any) -> None:
        if instance.pk is not None and not raw:
            self._remember(instance, using, pk=instance.pk)

    def saved(self, instance: Model, created: bool, raw: bool, using: str, **_: Any) -> None:
        if raw:
            setattr(instance, _IS_RAW, True)  # loaddata sets its many-to-many fields next
            return
        before = self._recall(instance).get(instance.pk, [])
        if created:
            hook_calls.handle(self.adapter, instance, before or None, using)
        else:
            # The instance may hold F() expressions, or stale values that `update_fields` left unsaved.
            hook_calls.handle_stored(self.adapter, instance.pk, before, using)

    def deleting(self, instance: Model, using: str, origin: Any, **_: Any) -> None:
        """Django announces all the rows of a deletion before it deletes one, so they can go together."""
        if origin is None or origin is instance:
            self._remember(instance, using, pk=instance.pk)
        else:
            given = hook_calls.given_by(self.adapter, instance, using)
            vars(origin).setdefault(self._note, {})[instance.pk] = given

    def deleted(self, instance: Model, using: str, origin: Any, **_: Any) -> None:
        if before := self._recall(instance if origin is None else origin):
            hook_calls.handle_deletion(self.adapter, chain.from_iterable(before.values()), using)

    def linked(self, instance: Model, action: str, using: str, **change: Any) -> None:
        """A many-to-many field, such as a group's members, is set after its row is saved."""
        if getattr(instance, _IS_RAW, False):
            return
        if action.startswith("pre_"):
            self._remember(instance, using, **self._linked_rows(instance, **change))
        else:
            for pk, before in self._recall(instance).items():
                hook_calls.handle_stored(self.adapter, pk, before, using)

    def _linked_rows(
        self, instance: Model, sender: type[Model], reverse: bool, pk_set: Iterable[Any] | None, **change: Any
    ) -> dict[str, Any]:
        if not reverse:
            return {"pk": instance.pk}
        if pk_set is not None:
            return {"pk__in": pk_set}
        fields = change["model"]._meta.many_to_many
        return {field.name: instance for field in fields if field.remote_field.through is sender}

    def _remember(self, instance: Model, using: str, **rows: Any) -> None:
        before = hook_calls.given_so_far(self.adapter, rows, using)
        vars(instance).setdefault(self._note, {}).update(before)

    def _recall(self, holder: object) -> dict[Any, list[Change]]:
        return vars(holder).pop(self._note, {})


def _as_given(sender: Any = None, **answer: Any) -> dict[str, Any]:
    return answer


connect(answer_graded, _as_given, name="answer_graded")
