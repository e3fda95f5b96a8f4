"""Step and transaction exports of DataShop, and the KDD Cup's files, which are step exports."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta, timezone, tzinfo
from functools import partial
from typing import Any, ClassVar
from unicodedata import normalize
from zoneinfo import ZoneInfo

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import inputs
from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.times import NO_TIME
from mastery_app.importers import content_keys
from mastery_app.importers.answers import NO_SKILL, AnswerImporter, Coded
from mastery_app.importers.formats import answer_tables
from mastery_app.importers.reading import cells, component_lists, tables
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.importers.reading.tables import Chunk, Table, simplified

_MODEL = re.compile(r"KC ?\((.*)\)", re.IGNORECASE)
_LEVEL = re.compile(r"Level ?\(.*\)", re.IGNORECASE)
_GENERATED = {"singlekc", "uniquestep"}  # DataShop adds these two models to every data set
_OUTCOMES = {"correct": 1.0, "ok": 1.0, "1": 1.0, "1.0": 1.0}
_OUTCOMES |= dict.fromkeys(("incorrect", "error", "bug", "0", "0.0"), 0.0)
_ABBREVIATIONS = {"UTC": 0, "EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7, "CEST": 2, "CST": -6, "PST": -8}
_SHARED = {"learner": ["Anon Student Id"], "problem": ["Problem Name"], "step": ["Step Name"]}
_SHARED |= {"sample": ["Sample", "Sample Name"]}


class DataShopExport(AnswerImporter):
    """An item is a step of a problem, and an answer is the first attempt at it. A hint counts as wrong."""

    one_time_is_none = True
    columns: ClassVar[Mapping[str, Sequence[str]]]
    required: ClassVar[tuple[str, ...]] = ("learner", "problem", "step", "score")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return any(tables.find(source, "Anon Student Id", name) for name in cls.columns["score"])

    def read(self) -> None:
        table = tables.closest(self.source, *(names[0] for names in self.columns.values()))
        table.quoted = table.separator != "\t"  # DataShop itself never quotes
        positions = table.locate(self.columns, self.required)
        skills = {f"skill {n}": n for n in self._model_columns(table)}
        # By name, so that moving a column changes no item's key.
        levels = {
            f"level {n}": n
            for n, name in sorted(enumerate(table.header), key=lambda column: simplified(column[1]))
            if _LEVEL.fullmatch(normalize("NFKC", name).strip())
        }
        table.note_unused(positions | skills | levels)
        for whole in table.chunks(positions | skills | levels, self.required):
            chunk = self.first_attempts(whole)
            chunk = chunk.without(np.isnan(chunk.array("score", _score, float)), _("neither right nor wrong"))
            codes, samples = chunk.texts("sample")
            self.add(
                chunk.rows,
                chunk.parse("learner", cells.learner),
                _items(chunk, ["hierarchy", *levels, "problem", "step"]),
                _skills(chunk, list(skills)),
                score=(score := chunk.array("score", _score, float)),
                at=self.times(chunk),
                response_time=answer_tables.durations(chunk, partial(_seconds, table)),
                hints=self.hints(chunk, score),
                listing=content_keys.of_texts(samples).view(np.int64)[codes],
            )

    def first_attempts(self, chunk: Chunk) -> Chunk:
        return chunk

    def times(self, chunk: Chunk) -> Ints:
        raise NotImplementedError

    def hints(self, chunk: Chunk, score: Floats) -> Ints:
        """A hint after a right first attempt did not help with it."""
        return np.where(score == 1, 0, answer_tables.hint_counts(chunk))

    def _model_columns(self, table: Table) -> list[int]:
        models: dict[str, list[int]] = {}
        for position, name in enumerate(table.header):
            if found := _MODEL.fullmatch(normalize("NFKC", name).strip()):
                models.setdefault(found[1].strip(), []).append(position)
        if not models and not self.options.skill_model:
            return []
        chosen = self._choose(list(models))
        if chosen is None:
            problem = _("Set the option “skill model” to one of this file's models: %.2000s.")
            raise BadFileError(problem % ", ".join(models), table.header_row)
        self.summary.note(_("Skill model: %.200s.") % chosen)
        if others := [name for name in models if name != chosen]:
            self.summary.note(_("The option “skill model” chooses another: %.2000s.") % ", ".join(others))
        return models[chosen]

    def _choose(self, models: list[str]) -> str | None:
        if wanted := self.options.skill_model:
            alike = [name for name in models if simplified(name) == simplified(wanted)]
            return wanted if wanted in models else alike[0] if len(alike) == 1 else None
        own = [name for name in models if simplified(name) not in _GENERATED] or models
        default = [name for name in own if simplified(name) == "default"]
        return (default or own)[0]


class Steps(DataShopExport):
    name = "datashop-steps"
    label = gettext_lazy("DataShop or KDD Cup steps")
    columns = _SHARED | {
        "hierarchy": ["Problem Hierarchy"],
        "score": ["First Attempt", "Correct First Attempt"],
        "time": ["First Transaction Time"],
        "start": ["Step Start Time"],
        "response_time": ["Step Duration (sec)"],
        "hints": ["Hints"],
    }

    def times(self, chunk: Chunk) -> Ints:
        at = chunk.times("time")
        at[at == NO_TIME] = chunk.only(at == NO_TIME).times("start")
        return at


class Transactions(DataShopExport):
    name = "datashop-transactions"
    label = gettext_lazy("DataShop transactions")
    required = (*DataShopExport.required, "attempt")
    columns = _SHARED | {
        "score": ["Outcome"],
        "attempt": ["Attempt At Step"],
        "time": ["Time"],
        "zone": ["Time Zone"],
        "response_time": ["Duration (sec)"],
    }

    def first_attempts(self, chunk: Chunk) -> Chunk:
        chunk = chunk.without(np.isnan(chunk.numbers("attempt")), _("not an attempt at a step"))
        return chunk.without(chunk.numbers("attempt") != 1, _("not the first attempt at a step"))

    def times(self, chunk: Chunk) -> Ints:
        at = np.empty(len(chunk), np.int64)
        codes, zones = chunk.parse("zone", _zone)
        chunk.table.times.learn(chunk.texts("time")[1])
        for code, zone in enumerate(zones):
            at[codes == code] = chunk.only(codes == code).array(
                "time", partial(chunk.table.times, zone=zone), np.int64
            )
            if zone is None:
                self.summary.note(_("Times without a known zone are read in %s.") % self.options.zone)
        return at

    def hints(self, chunk: Chunk, score: Floats) -> Ints:
        return chunk.array("score", lambda text: "hint" in text.lower(), np.int64)


def _score(text: str) -> float:
    outcome = text.strip().lower()
    return 0.0 if "hint" in outcome else _OUTCOMES.get(outcome, np.nan)


def _seconds(table: Table, text: str) -> float:
    return np.nan if text.strip() == "<1" else table.numbers(text)


def _zone(text: str) -> tzinfo | None:
    if (hours := _ABBREVIATIONS.get(text.strip().upper())) is not None:
        return timezone(timedelta(hours=hours))
    try:
        return ZoneInfo(text.strip())
    except (KeyError, ValueError, OSError):
        return None


def _together(chunk: Chunk, names: list[str], parser: Callable[[str], Any]) -> Coded:
    """The distinct combinations of some columns."""
    return tables.coded(list(zip(*(chunk.array(name, parser).tolist() for name in names), strict=True)))


def _items(chunk: Chunk, names: list[str]) -> Coded:
    chunk.parse("problem", lambda text: cells.required_key(cells.shortened(text)))
    codes, parts = _together(chunk, names, lambda text: inputs.clean_text(cells.decoded(text)).strip())
    return codes, [cells.shortened(" / ".join(filter(None, path))) for path in parts]


def _skills(chunk: Chunk, names: list[str]) -> Coded:
    def listed(text: str) -> tuple[str, ...]:
        keys = map(cells.shortened, text.split(component_lists.SEPARATOR))
        return component_lists.distinct([key for key in keys if key != "."])

    if not names:
        return np.zeros(len(chunk), np.int64), [()]
    codes, lists = _together(chunk, names, listed)
    return codes, [
        tuple(sorted({key for keys in cells_of_row for key in keys})) or NO_SKILL for cells_of_row in lists
    ]
