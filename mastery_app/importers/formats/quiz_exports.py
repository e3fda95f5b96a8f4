"""The exports of Moodle, Canvas, Gradescope and ZipGrade."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.importers.formats.sheets import Cells, Layout, Question, Sheet
from mastery_app.importers.reading import cells, headings, scores, tables
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.importers.reading.tables import Chunk, Table, simplified

if TYPE_CHECKING:
    from pandas import DataFrame

_POINTS = r"(\d{1,9}(?:[.,]\d+)?(?:e[+-]?\d\d?)?)"
_PLAIN_SIGNS = str.maketrans("（）／：\N{NO-BREAK SPACE}", "()/: ")
_ROUNDING = 0.011  # of points, in an export's totals


def _points(text: str) -> float:
    return float(text.replace(",", "."))


def _matches(table: Table, pattern: str) -> list[tuple[int, re.Match[str]]]:
    compiled = re.compile(pattern, re.IGNORECASE | re.DOTALL)
    names = (name.strip().translate(_PLAIN_SIGNS) for name in table.header)
    return [(n, found) for n, name in enumerate(names) if (found := compiled.fullmatch(name))]


def _present(**columns: int | None) -> dict[str, int]:
    return {name: place for name, place in columns.items() if place is not None}


def _showing(table: Table, pattern: str, among: range) -> int | None:
    """The first of these columns with such a cell, whatever language its heading is in."""
    return next((n for n in among if any(re.search(pattern, text) for text in table.sampled(n))), None)


def _person(table: Table) -> dict[str, int]:
    return headings.person(table, set(), table.source.options.match, {})


def _is_blank(chunk: Chunk, name: str) -> np.ndarray:
    return chunk.array(name, lambda text: text.strip() in cells.MISSING, bool)


class MoodleQuiz(Sheet):
    name = "moodle-quiz"
    label = gettext_lazy("Moodle quiz grades")
    numbers_its_questions = True

    @classmethod
    def layout_of(cls, table: Table) -> Layout | None:
        slots = _matches(table, rf"(\D{{0,12}}\d{{1,4}}\w{{0,3}}) ?/ ?{_POINTS}")
        grades = _matches(table, rf"\D{{2,40}}/ ?{_POINTS}")
        if not slots:
            return None
        columns = _person(table)
        if table.has("Completed") and table.first(["State", "Status"]) is not None:
            columns |= _present(time=table.first(["Completed"]), state=table.first(["State", "Status"]))
        elif (
            grades and (grade := grades[0][0]) >= 6 and _showing(table, r"\d{4}", range(grade - 3, grade - 2))
        ):
            # In any language: the names, the ids, the state, two times, the duration and the grade.
            email = _showing(table, "@", range(2, grade - 4))
            if table.source.options.match in ("username", "pk") or email is None:
                email = 2 if grade > 6 else None
            columns = _present(learner=email, last_name=0, first_name=1, state=grade - 4, time=grade - 2)
        else:
            return None
        questions = [Question(n, " ".join(slot[1].split()), maximum=_points(slot[2])) for n, slot in slots]
        return Layout(table, columns | {"end": columns["time"]}, questions)

    @classmethod
    def recognises(cls, source: Source) -> bool:
        responses = tables.find(source, "Completed", "Response 1")
        if responses and not source.options.columns and not cls.found(source):
            problem = _(
                "Moodle's export of responses has no marks. Download the quiz's “Grades” report instead."
            )
            raise BadFileError(problem)
        return super().recognises(source)

    def attempts(self, chunk: Chunk) -> Chunk:
        chunk = chunk.without(_is_blank(chunk, "state"), _("a row of averages"))
        is_open = chunk.array("end", lambda text: not re.search(r"\d", text), bool)
        return chunk.without(is_open, _("an attempt that was not finished"))

    def cells(self, chunk: Chunk, question: Question) -> Cells:
        return {"earned": scores.marks(chunk, question.column(), _moodle_mark)[0]}


def _moodle_mark(text: str) -> str:
    """A dash is a question left unanswered, and words say that it waits for grading."""
    text = text.strip().removeprefix("'")  # which guards a spreadsheet against formulas
    return "0" if text in ("-", "–", "—") else text if re.search(r"\d", text) else ""


class CanvasQuiz(Sheet):
    name = "canvas-quiz"
    label = gettext_lazy("Canvas student analysis")
    has_lasting_keys = True

    @classmethod
    def layout_of(cls, table: Table) -> Layout | None:
        points = dict(_matches(table, _POINTS))
        asked = [(n, text) for n, text in _matches(table, r"(\d+):(.*)") if n + 1 in points]
        # A row of some other table may look like a question and its points.
        before, after = (table.header[: asked[0][0]], table.header[asked[-1][0] + 2 :]) if asked else ([], [])
        is_framed = len(before) > 4 and len(after) == 3 and not re.search(r"\d", "".join(before + after))
        if not (asked and (is_framed or table.has("n correct"))):
            return None
        halves = {*points, *(n for n, _text in _matches(table, r"\d+:.*"))}
        for odd in halves - {n + step for n, _text in asked for step in (0, 1)}:
            problem = _(
                "Expected a column such as “101: text” for each question, and then one headed by its points."
            )
            raise BadFileError(problem, table.header_row, table.header[odd])
        questions = [Question(n + 1, text[1], text[2], _points(points[n + 1][0])) for n, text in asked]
        return Layout(table, _canvas_columns(table, asked[0][0]), questions)


def _canvas_columns(table: Table, first_question: int) -> dict[str, int]:
    """In any language the name comes first, and then the id."""
    time, name, ids = table.first(["submitted"]), table.first(["name"]), ["id", "sis_id"]
    learner = table.first(ids[::-1] if table.source.options.match == "username" else ids)
    if name is None and learner is None:
        name, learner = (0, 1) if table.names[0] not in ("section", "sectionids") else (None, None)
    elif name is None and learner == 1:
        name = 0
    time = _showing(table, r"^\d{4}-\d\d-\d\d ", range(first_question)) if time is None else time
    return _present(learner=learner, name=name, time=time)


class CanvasNewQuiz(Sheet):
    name = "canvas-new-quiz"
    label = gettext_lazy("Canvas student analysis (New Quizzes)")
    has_lasting_keys = True
    _HEADINGS = ["itemid", "itemtype", "earnedpoints"]  # around a question's text
    _ALL_OR_NOTHING = frozenset({"choice", "multiplechoice", "truefalse", "numeric", "formula", "hotspot"})

    @classmethod
    def layout_of(cls, table: Table) -> Layout | None:
        names = [name.rstrip("0123456789") for name in table.names]  # pandas numbers headings that repeat
        starts = [n for n in range(len(names)) if names[n : n + 2] + names[n + 3 : n + 4] == cls._HEADINGS]
        questions = [
            Question(n + 3, "", table.header[n + 2], others={"id": n, "type": n + 1}) for n in starts
        ]
        for question in questions:
            if names[question.position + 1 : question.position + 2] == ["status"]:
                question.others["status"] = question.position + 1
        if not questions:
            return None
        possible = _present(possible=table.first(["PointsPossible"]))
        return Layout(table, _canvas_columns(table, starts[0]) | possible, questions)

    def cells(self, chunk: Chunk, question: Question) -> Cells:
        codes, ids = chunk.parse(question.column("id"), cells.whole_id)
        earned = chunk.numbers(question.column())
        is_drawn = np.array(ids, object)[codes] != ""
        chunk.refuse(~is_drawn & (earned > 0), question.column("id"), _("This cell must not be empty."))
        waits = re.compile("ungraded|notgraded|needs|requires|pending|waiting")
        is_waiting = chunk.array(question.column("status"), lambda text: waits.search(simplified(text)), bool)
        return {
            "earned": np.where(is_drawn & ~is_waiting, earned, np.nan),
            "item": self.item_codes(ids, question)[codes],
            "drawn": is_drawn,
            "simple": chunk.array(
                question.column("type"), lambda t: simplified(t) in self._ALL_OR_NOTHING, bool
            ),
        }

    def maxima(self, chunk: Chunk, answers: "DataFrame") -> Any:
        """An attempt's points possible show whether the highest marks given are the maxima."""
        guessed = super().maxima(chunk, answers)
        answers = answers[answers["drawn"]]
        item, row = answers["item"], answers["row"]
        highest = (
            answers["most"].fillna(answers["earned"].groupby(item).transform("max").clip(lower=0)).fillna(0)
        )
        short = chunk.numbers("possible")[row] - highest.groupby(row).transform("sum")
        is_sure = answers["most"].notna() | (answers["simple"] & (highest > 0))
        is_sure |= (short.abs() < _ROUNDING).groupby(item).transform("any")
        is_alone = ~is_sure & ((~is_sure).groupby(row).transform("sum") == 1) & (short > 0)
        known = highest.where(is_sure).fillna(
            (highest + short).where(is_alone).groupby(item).transform("max")
        )
        # A question on which nobody scored may be worth all that is missing.
        is_unexplained = (short > _ROUNDING) & ~(highest == 0).groupby(row).transform("any")
        return known.fillna(guessed.where(~is_unexplained.groupby(item).transform("any")))


def _gradescope_columns(table: Table) -> dict[str, int]:
    return _person(table) | _present(time=table.first(["Submission Time"]))


class GradescopeCourse(Sheet):
    name = "gradescope"
    label = gettext_lazy("Gradescope grades")
    has_lasting_keys = True

    @classmethod
    def layout_of(cls, table: Table) -> Layout | None:
        questions, taken = [], set[int]()
        for most, name in enumerate(table.names):
            if name.endswith("maxpoints") and (own := name.removesuffix("maxpoints")):
                if (place := table.first([own], taken)) is None:
                    continue
                time = table.first([f"{own}submissiontime"], taken)
                title = table.header[place].strip()
                questions.append(Question(place, title, title, others=_present(most=most, time=time)))
                taken |= {place, *questions[-1].others.values()}
        is_timed = any("time" in question.others for question in questions)
        return Layout(table, _gradescope_columns(table), questions) if is_timed else None

    def cells(self, chunk: Chunk, question: Question) -> Cells:
        most = chunk.numbers(question.column("most"))
        return {
            "earned": chunk.numbers(question.column()),
            "most": most,
            "at": chunk.times(question.column("time")),
        }


class GradescopeAssignment(Sheet):
    name = "gradescope-assignment"
    label = gettext_lazy("Gradescope scores of one assignment")
    numbers_its_questions = True

    @classmethod
    def layout_of(cls, table: Table) -> Layout | None:
        asked = _matches(table, rf"((\d[\d.]*):.*?) ?\({_POINTS} pts?\)")
        if not (asked and table.has("Max Points", "Status")):
            return None
        columns = _gradescope_columns(table) | _present(state=table.first(["Status"]))
        return Layout(table, columns, [Question(n, q[2], q[1], _points(q[3])) for n, q in asked])

    def attempts(self, chunk: Chunk) -> Chunk:
        return chunk.without(
            chunk.array("state", lambda t: simplified(t) == "missing", bool), _("not submitted")
        )


class ZipGrade(Sheet):
    """The full format, old and new, and the standard one."""

    name = "zipgrade"
    label = gettext_lazy("ZipGrade")
    has_lasting_keys = True

    @classmethod
    def layout_of(cls, table: Table) -> Layout | None:
        if table.has("PriKey1", "Points1") or table.has("#1 Points Earned"):
            asked = _matches(table, r"(?:Points ?|#)(\d+)(?: Points Earned)?")
        else:
            asked = _matches(table, r"Q ?(\d+)") if table.has("ZipGrade ID") else []
        if not asked:
            return None
        questions = []
        for place, found in asked:
            number = found[1]
            mark, most = (
                table.first([f"Mark{number}", f"#{number} Grade Mark"]),
                table.first([f"#{number} Points Possible"]),
            )
            questions.append(Question(place, f"Q{number}", others=_present(mark=mark, most=most)))
        columns = _person(table) | _present(
            time=table.first(["Paper Timestamp", "Quiz Created"]),
            quiz=table.first(["Quiz Name"]),
            version=table.first(["Key Version"]),
        )
        return Layout(table, columns, questions)

    def learner_key(self, text: str) -> str:
        return key if (key := super().learner_key(text)).strip("0") else ""  # an id that was not filled in

    def cells(self, chunk: Chunk, question: Question) -> Cells:
        earned, most = chunk.numbers(question.column()), chunk.numbers(question.column("most"))
        is_right = chunk.array(question.column("mark"), lambda text: text.strip().upper() == "C", bool)
        most = np.where(np.isnan(most) & is_right, earned, most)
        codes, quizzes = chunk.joined("quiz", "version", self._paper).texts("quiz")
        keys = (f"{quiz}: {question.key}" if quiz else question.key for quiz in quizzes)
        is_partial = chunk.array(question.column("mark"), lambda text: bool(text.strip()), bool) & ~is_right
        return {
            "earned": earned,
            "most": most,
            "item": self.item_codes(keys, question)[codes],
            "partial": is_partial,
        }

    def _paper(self, quiz: str, version: str) -> str:
        """Another version of the key asks other questions under the same numbers."""
        quiz = "" if self.options.quiz else quiz.strip()
        return quiz if version.strip() in ("", "A") else f"{quiz} ({version.strip()})".strip()

    def maxima(self, chunk: Chunk, answers: "DataFrame") -> Any:
        """A paper that was marked correct shows what a question is worth."""
        shown = answers["most"].groupby(answers["item"]).transform("max")
        unmarked = answers.assign(earned=answers["earned"].where(~answers["partial"]), most=shown)
        return shown.fillna(super().maxima(chunk, unmarked))
