"""Which rows of a file are answers that an earlier file brought, perhaps with a corrected score."""

from collections import Counter, defaultdict
from datetime import time
from itertools import repeat
from typing import Any

import numpy as np
from django.db.models import Count
from django.utils.translation import gettext as _

from mastery_app.core.arrays import Bools, Ints
from mastery_app.core.times import EPOCH, MICROSECOND, NO_TIME
from mastery_app.importers import content_keys
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.importers.reading.spool import Rows
from mastery_app.models import Answer, Import
from mastery_app.progress import log
from mastery_app.storage import bulk
from mastery_app.storage.arrays import read_columns

_STORED: dict[str, Any] = dict.fromkeys(("id", "learner", "item", "moment"), np.int64)
_STORED |= {"score": np.float64, "retracted": bool} | dict.fromkeys(("key", "origin", "named"), object)


def stored_answers(learners: Ints) -> Rows:
    """All that these learners have, each learner's in the order of arrival."""
    answers = Answer.objects.annotate(moment=bulk.microseconds("at"))
    batches = bulk.batched(np.unique(learners).tolist(), bulk.IDS_PER_QUERY)
    parts = [read_columns(answers.filter(log.of_learners(batch)), _STORED) for batch in batches]
    order = np.argsort(np.concatenate([part["id"] for part in parts]))
    found = {name: np.concatenate([part[name] for part in parts])[order] for name in _STORED}
    return {"at": found.pop("moment"), **found}


def earlier_files(record: Import) -> list[dict[str, str]]:
    """What each of the course's imports in force has noted of its file, the newest first."""
    done = Import.objects.filter(course=record.course, status=Import.Status.DONE).order_by("-pk")
    rows = done.values_list("pk", "changes__file")
    return [noted | {"origin": Import(pk=pk).origin} for pk, noted in rows if noted]


class Overlap:
    """Gives rows the keys of the stored answers that they are, and refuses where only the user can know."""

    def __init__(self, source: Source, record: Import) -> None:
        self._source, self._course = source, record.course
        noted = {"digest": source.digest, "name": record.file_name, "overlap": source.options.overlap}
        if not source.options.overlap:  # the same file again means what it meant before
            before = next((f for f in earlier_files(record) if f["digest"] == source.digest), noted)
            noted = {name: before[name] for name in noted}
        record.changes["file"] = noted
        self._said, self._salt = noted["overlap"], noted["digest"] + noted["name"]
        # Of the stored answers without a time, by their origin: how many the file has, and with their score.
        self._met: Counter[str] = Counter()
        self._equal: Counter[str] = Counter()
        self._has_news = False

    def settle(self, rows: Rows, stored: Rows, keyless: Bools) -> Bools:
        """`rows` have our ids, and their "key" is rewritten. Returns those that are not stored yet."""
        if self._said == "new":
            salted = content_keys.of_texts(self._salt + key for key in rows["key"].tolist())
            rows["key"][:] = content_keys.as_keys(salted)
        place = _places(rows, stored)
        if len(stored["id"]) and self._said != "new":
            _refuse_reused_keys(rows, stored, place, keyless)
            is_ours = np.array([*map(_is_from_content, stored["key"], stored["origin"])], bool)
            if self._pair_by_time(rows, stored, place, keyless, is_ours):
                place = _places(rows, stored)
            undated = is_ours & (stored["at"] == NO_TIME)
            if self._said == "same":
                _pair_in_order(rows, stored, place, keyless, undated)
                place = _places(rows, stored)
            else:
                met = keyless & (place >= 0) & undated[place]
                equal = met & (rows["score"] == stored["score"][place])
                self._met.update(stored["origin"][np.unique(place[met])])
                self._equal.update(stored["origin"][np.unique(place[equal])])
        self._has_news |= bool((keyless & (place < 0)).any())
        return place < 0

    def _pair_by_time(self, rows: Rows, stored: Rows, place: Ints, keyless: Bools, is_ours: Bools) -> bool:
        """Nobody answers a question twice at one moment, so another score there is a corrected one."""
        free = is_ours & (stored["at"] != NO_TIME) & np.isin(stored["at"], rows["at"])
        free[place[place >= 0]] = False
        waiting = _grouped(stored, free, "learner", "item", "at")
        looking = keyless & (place < 0) & np.isin(rows["at"], stored["at"][free])
        renamed: dict[tuple[int, str], str] = {}  # several rows may be one answer
        for identity, own in _grouped(rows, looking, "learner", "item", "at").items():
            for row in own:
                if (name := (identity[0], rows["key"][row])) not in renamed and waiting.get(identity):
                    earlier = waiting[identity].pop(0)
                    if rows["score"][row] != stored["score"][earlier]:
                        self._refuse_a_bare_date(identity[2], int(rows["row"][row]))
                    renamed[name] = stored["key"][earlier]
                rows["key"][row] = renamed.get(name, name[1])
        return bool(renamed)

    def _refuse_a_bare_date(self, at: int, row: int) -> None:
        moment = (EPOCH + at * MICROSECOND).astimezone(self._source.options.zone)
        if moment.time() == time() and not self._said:
            problem = _("An earlier file has another score for this learner, question and day.")
            raise BadFileError(f"{problem} {_question()}", row)

    def finish(self) -> None:
        """A file that repeats an earlier one in full is cumulative. One that repeats a part may be either."""
        if not (repeated := self._equal if self._has_news else self._met):
            return
        undated = Answer.objects.filter(learner__course=self._course, at=None, key__startswith="~")
        sizes = undated.filter(origin__in=repeated).values_list("origin").annotate(answers=Count("*"))
        if any(repeated[origin] < size for origin, size in sizes):
            problem = _("Rows without a time equal some, but not all, of an earlier file's (%d of them).")
            raise BadFileError(f"{problem % repeated.total()} {_question()}")
        self._source.summary.note(
            _(
                "Rows without a time that equal an earlier file's were taken for the same answers. If they "
                "are new ones, set the option “overlap” (--overlap new)."
            )
        )


def _question() -> str:
    return _(
        "Set the option “overlap”: does this file hold the same answers again, perhaps corrected "
        "(--overlap same), or only new ones (--overlap new)? If it is of another quiz with the same "
        "headings, set the option “quiz” instead."
    )


def _is_from_content(key: str | None, origin: str) -> bool:
    return key is not None and key.startswith("~") and origin.startswith(Import.ORIGIN)


def _places(rows: Rows, stored: Rows) -> Ints:
    """For each row, the stored answer with its learner and key, or -1."""
    if not len(stored["id"]):
        return np.full(len(rows["key"]), -1)
    known, wanted = (zip(r["learner"].tolist(), r["key"].tolist(), strict=True) for r in (stored, rows))
    places = {identity: place for place, identity in enumerate(known)}
    return np.fromiter(map(places.get, wanted, repeat(-1)), np.int64, len(rows["key"]))


def _grouped(rows: Rows, which: Bools, *names: str) -> dict[tuple[Any, ...], list[int]]:
    groups = defaultdict(list)
    for row, *identity in zip(np.flatnonzero(which), *(rows[n][which].tolist() for n in names), strict=True):
        groups[tuple(identity)].append(row)
    return dict(groups)


def _refuse_reused_keys(rows: Rows, stored: Rows, place: Ints, keyless: Bools) -> None:
    if (clash := ~keyless & (place >= 0) & (rows["item"] != stored["item"][place])).any():
        problem = _(
            "This learner already has an answer with this key, to another question. If the file numbers its "
            "rows afresh, set the option “overlap” to say that all are new answers (--overlap new)."
        )
        raise BadFileError(problem, int(rows["row"][clash].min()), "key")


def _pair_in_order(rows: Rows, stored: Rows, place: Ints, keyless: Bools, undated: Bools) -> None:
    """Where they differ, a learner's first row for a question is their first answer to it, and so on."""
    open_to_it = keyless & ((place < 0) | undated[place])
    differs = (place < 0) | (rows["score"] != stored["score"][place])
    earlier = _grouped(stored, undated, "learner", "item", "named")
    for identity, own in _grouped(rows, open_to_it, "learner", "item", "named").items():
        if differs[own].any():
            taken = stored["key"][earlier.get(identity, [])].tolist()
            for number, row in enumerate(own):
                if number < len(taken):
                    rows["key"][row] = taken[number]
                elif rows["key"][row] in taken:
                    rows["key"][row] += f"+{number}"
