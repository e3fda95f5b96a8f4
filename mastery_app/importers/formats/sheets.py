"""What the formats with a row for each attempt and a column for each question share."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import IO, TYPE_CHECKING, Any, ClassVar

import numpy as np
from django.utils.translation import gettext as _

from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.times import NO_TIME
from mastery_app.importers import quizzes
from mastery_app.importers.answers import AnswerImporter, in_quiz
from mastery_app.importers.base import Reading
from mastery_app.importers.reading import cells, headings, people, scores, tables
from mastery_app.importers.reading.source import BadFileError, Source, parsed
from mastery_app.importers.reading.spool import Vocabulary
from mastery_app.importers.reading.tables import Chunk, Table
from mastery_app.models import Import

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = ("learner", *people.NAME_COLUMNS, "time", "clock")  # those that can be mapped
Cells = dict[str, Any]  # "earned", and any of "most", "item" and "at": one value, or one for each row


@dataclass
class Question:
    position: int  # of its marks
    key: str
    name: str = ""
    maximum: float = math.nan
    others: dict[str, int] = field(default_factory=dict)  # more columns about it
    components: tuple[str, ...] = ()

    def column(self, name: str = "marks") -> str:
        """Its name in a `Chunk`."""
        return f"{name} {self.position}"

    @property
    def positions(self) -> dict[str, int]:
        return {self.column(name): n for name, n in {"marks": self.position, **self.others}.items()}


@dataclass
class Layout:
    table: Table
    columns: dict[str, int]  # any of `COLUMNS`, and the format's own
    questions: list[Question]


def chosen_questions(table: Table) -> list[int]:
    """The columns that the option "questions" names."""
    found: list[int] = []
    for name in table.source.options.questions:
        start, dots, end = name.partition("..")
        if dots and end.strip(". ") and name not in map(str.strip, table.header):
            first, last = sorted(table.position(part.strip()) for part in (start, end))
            found += range(first, last + 1)
        else:
            found.append(table.position(name))
    return sorted(set(found) - table.ignored)


class Sheet(AnswerImporter):
    """A subclass finds its `Layout` in a header, and may say what its rows and cells mean."""

    numbers_its_questions: ClassVar[bool] = False  # so that only the file's name tells two quizzes apart
    has_lasting_keys: ClassVar[bool] = False  # no two quizzes share one
    is_trusted: ClassVar[bool] = True  # a mark outside its range is a penalty or a bonus, and no slip

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        super().__init__(source, scratch)
        self.keys: Vocabulary[str] = Vocabulary()
        self._attempted_at: set[int] = set()
        self._quiz = self.options.quiz

    @classmethod
    def layout_of(cls, table: Table) -> Layout | None:
        raise NotImplementedError

    @classmethod
    def found(cls, source: Source) -> Layout | None:
        return next(filter(None, map(cls.layout_of, tables.candidates(source))), None)

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return source.options.columns.keys() <= set(COLUMNS) and cls.found(source) is not None

    @classmethod
    def located(cls, source: Source) -> Layout:
        """With what the options say of its columns."""
        if (layout := cls.found(source)) is None:
            raise BadFileError(_("The file does not have the columns of the format “%s”.") % cls.label)
        table, options = layout.table, source.options
        mapped = table.locate(dict.fromkeys(COLUMNS, ()))
        taken = {*mapped.values(), *table.ignored}
        kept = {name: n for name, n in layout.columns.items() if n not in taken or name not in COLUMNS}
        wanted = set(chosen_questions(table) or range(len(table.header))) - taken
        for place in (
            wanted - {question.position for question in layout.questions} if options.questions else ()
        ):
            problem = _("The format “%s” has no marks in this column. Choose the format “sheet”.") % cls.label
            raise BadFileError(problem, table.header_row, table.header[place])
        points = {table.position(name): most for name, most in options.points.items()}
        seen: Counter[str] = Counter()
        questions = []
        for question in layout.questions:
            seen[question.key] += 1
            key = f"{question.key} ({seen[question.key]})" if seen[question.key] > 1 else question.key
            if question.position in wanted:
                most = points.get(question.position, question.maximum)
                questions.append(replace(question, key=key, maximum=most))
        return Layout(table, kept | mapped, questions)

    @classmethod
    def reading(cls, source: Source) -> Reading:
        layout = cls.located(source)
        roles = {place: name for name, place in layout.columns.items() if name in COLUMNS}
        points = {q.position: q.maximum for q in layout.questions if not math.isnan(q.maximum)}
        return Reading(layout.table, roles | {q.position: "question" for q in layout.questions}, points)

    def read(self) -> None:
        layout = self.layout = self.located(self.source)
        table, positions = layout.table, dict(layout.columns)
        if not positions.keys() & {"learner", *people.NAME_COLUMNS}:
            raise table.missing("learner", ours="learner")
        if not layout.questions:
            raise BadFileError(
                _("No column holds a question's marks. Name them with the option “questions”.")
            )
        for question in layout.questions:
            positions |= question.positions
        table.note_unused(positions)
        if (chunk := table.whole(positions)) is None:
            return
        for question in layout.questions:
            table.numbers.learn(chunk.texts(question.column())[1])
        chunk, learner = self._learners_of(_without_totals(self.attempts(chunk)))
        answers = self._scored(chunk, self._long(chunk))
        row, at = answers["row"].to_numpy(), answers["at"].to_numpy()
        self._attempted_at = set(np.unique(at).tolist()) - {NO_TIME}
        self.add(
            chunk.rows[row],
            _used(learner[0][row], learner[1]),
            _used(answers["item"].to_numpy(), self.keys.values()),
            _used(answers["question"].to_numpy(), [question.components for question in layout.questions]),
            score=answers["score"].to_numpy(),
            at=at,
        )

    def attempts(self, chunk: Chunk) -> Chunk:
        """Without the rows that are no finished attempt."""
        return chunk

    def cells(self, chunk: Chunk, question: Question) -> Cells:
        earned, most = scores.marks(chunk, question.column())
        return {"earned": earned, "most": most}

    def maxima(self, chunk: Chunk, answers: "DataFrame") -> Any:
        """For each answer, what its question is worth where nothing has said so. NaN asks the user.

        By default a question is all or nothing if all who scored got the same.
        """
        scored = answers["earned"].where(answers["earned"] > 0).groupby(answers["item"])
        highest = scored.transform("max")
        if (answers["most"].isna() & highest.notna()).any():
            note = _(
                "The file does not say what each question is worth, so the highest mark given was taken for "
                "full marks. The option “points” corrects that."
            )
            self.summary.note(note)
        return highest.where(highest == scored.transform("min"))

    def item_codes(self, keys: Iterable[str], question: Question) -> np.ndarray:
        table = self.layout.table
        place = table.header_row, table.header[question.position]
        keys = [parsed(*place, cells.shortened, key) for key in keys]
        self.item_names |= dict.fromkeys(keys, parsed(*place, cells.display_name, question.name))
        return self.keys.codes(keys)

    def _learners_of(self, chunk: Chunk) -> tuple[Chunk, tuple[np.ndarray, list[str]]]:
        """Someone without an id is known by name."""
        keys = chunk.array("learner", self.learner_key)
        shown = people.names(chunk)
        keys = np.where(keys == "", shown, keys)
        if len(keys) and (keys == "").all():
            problem = _("%(text)r names nobody, and nor does any other row. Map another column to learner.")
            chunk.refuse(keys == "", "learner", problem)
        chunk, shown = chunk.without(keys == "", _("no learner is named")), shown[keys != ""]
        learner = tables.coded(keys[keys != ""].tolist())
        self.learner_names = people.by_key(learner, shown)
        self.summary.count(_("Rows that are a learner's further attempt"), len(chunk) - len(learner[1]))
        return chunk, learner

    def learner_key(self, text: str) -> str:
        return "" if cells.is_nobody(text) else cells.whole_id(text)

    def _long(self, chunk: Chunk) -> "DataFrame":
        """A row for each cell, in the order of the file."""
        import pandas as pd

        at, frames = people.times(chunk), []
        for question in self.layout.questions:
            found: Cells = {"most": math.nan, "at": at} | self.cells(chunk, question)
            if "item" not in found:
                [found["item"]] = self.item_codes([question.key], question)
            found["most"] = np.where(np.isnan(found["most"]), question.maximum, found["most"])
            frames.append(pd.DataFrame(found, pd.RangeIndex(len(chunk))))
        stacked = pd.concat(frames, keys=range(len(frames)), names=["question", "row"]).reset_index()
        return stacked.sort_values("row", kind="stable", ignore_index=True)

    def _scored(self, chunk: Chunk, answers: "DataFrame") -> "DataFrame":
        if answers["most"].isna().any():
            answers["most"] = answers["most"].fillna(self.options.max_score or self.maxima(chunk, answers))
        is_empty, is_free = answers["earned"].isna(), answers["most"] == 0
        self.summary.count(_("Cells without a mark, which are no answer"), (is_empty & ~is_free).sum())
        self.summary.count(
            _("Marks left out, as the question is worth no points"), (is_free & ~is_empty).sum()
        )
        answers = answers[~is_empty & ~is_free]
        earned, most = answers["earned"], answers["most"]
        remedy = _("Say what it is worth with the option “points”, or “max score” for all questions.")
        self._refuse(
            chunk,
            answers[most.isna() & (earned > 0)],
            _("The file does not give this question's maximum.") + f" {remedy}",
        )
        most = most.fillna(1)
        is_outside = (earned < 0) | (most < 0) | (earned > most + TOLERANCE)
        if not self.is_trusted:
            self._refuse(
                chunk,
                answers[is_outside],
                _("%(text)r does not lie between 0 and the question's maximum.") + f" {remedy}",
            )
        self.summary.count(
            _("Marks below 0 or above the maximum, read as wrong or fully right"), is_outside.sum()
        )
        return answers.assign(score=(earned / most).clip(0, 1))

    def _refuse(self, chunk: Chunk, answers: "DataFrame", problem: str) -> None:
        if len(answers):
            question = self.layout.questions[answers["question"].iloc[0]]
            chunk.refuse(np.arange(len(chunk)) == answers["row"].iloc[0], question.column(), problem)

    def settle(self, record: Import) -> None:
        if not self.has_lasting_keys:
            known_by = self.keys.values(), self._attempted_at
            self._quiz = quizzes.decide(
                record, self.source, *known_by, by_file_name=self.numbers_its_questions
            )
        if self._quiz:
            self.summary.note(_("The questions are those of the quiz “%s”.") % self._quiz)

    def item_key(self, read: str) -> str:
        return in_quiz(self._quiz, read)


def _without_totals(chunk: Chunk) -> Chunk:
    """Its word stands in place of a person, or first in a row that has neither a name nor a time."""
    is_total = chunk.array(tables.FIRST_CELL, headings.is_total, bool)
    for name in (*people.NAME_COLUMNS, "time"):
        is_total &= chunk.array(name, cells.is_nobody, bool)
    for name in ("learner", *people.NAME_COLUMNS):
        is_total |= chunk.array(name, headings.is_total, bool)
    return chunk.without(is_total, _("a row of totals"))


def _used(codes: np.ndarray, values: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """A learner or a question without any answer is not created."""
    is_used = np.bincount(codes, minlength=len(values)) > 0
    return (np.cumsum(is_used) - 1)[codes], [
        value for value, used in zip(values, is_used, strict=True) if used
    ]
