"""Any sheet of learners by questions: a teacher's own, a gradebook, or the results of a form."""

import math
import re
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.importers.formats.sheets import COLUMNS, Cells, Layout, Question, Sheet, chosen_questions
from mastery_app.importers.reading import component_lists, headings, people, scores, tables
from mastery_app.importers.reading.source import Source
from mastery_app.importers.reading.tables import Chunk, Table, simplified

if TYPE_CHECKING:
    from pandas import DataFrame

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_WORTH = re.compile(
    rf"(.+?)\s*(?:[(\[]\s*{_NUMBER} ?(?:pts?|points?|marks?)\.?[)\]]"
    rf"|[(\[](?:/|out of|max\.?:?) ?{_NUMBER}[)\]]| /{_NUMBER})",
    re.IGNORECASE | re.DOTALL,
)
_GOOGLE = re.compile(r"(.+) \[[^\[\]]+\]", re.DOTALL)  # "[Score]", in the form's language
_ABSENT = {"absent", "abs", "ex", "excused", "exempt"}
_NO_QUESTION = {*headings.SUMMARY_COLUMNS, *headings.ABOUT_A_ROW, *headings.LEARNER, *headings.TIME}
_NO_QUESTION |= {*headings.FIRST_NAME, *headings.LAST_NAME, *headings.SCORE, *headings.MAXIMUM, ""}
_ABOUT_QUESTIONS = {*headings.MAXIMUM, *headings.COMPONENT}  # as the label of a row
_OWN_COLUMNS = 4
_LONGEST_HEADING = 1000  # that is searched for a maximum


def _question(table: Table, place: int, heading: str = "") -> Question:
    heading = " ".join((heading or table.header[place]).split()) or f"#{place + 1}"
    if len(heading) < _LONGEST_HEADING and (worth := _WORTH.fullmatch(heading)):
        points = next(filter(None, worth.groups()[1:]))
        return Question(place, worth[1], worth[1], float(points.replace(",", ".")))
    return Question(place, heading, heading)


def _label(row: list[str]) -> str:
    return simplified(next(filter(None, row)))


def _holds_marks(table: Table, place: int) -> bool:
    """A slip among them is then refused, and does not make the whole column go unread."""
    texts = Counter(text for text in table.sampled(place) if text.lower() not in _ABSENT)
    marks = sum(count for text, count in texts.items() if scores.is_mark(text))
    return 2 * marks >= max(texts.total(), 1)


def _mostly(table: Table, place: int, pattern: str) -> bool:
    texts = table.sampled(place)
    return 2 * sum(bool(re.search(pattern, text)) for text in texts) > len(texts)


def _with_respondents(table: Table, columns: dict[str, int], free: list[int]) -> dict[str, int]:
    """A form's own columns come first, and are headed in its language. Its "ID" numbers the responses."""
    if "learner" in columns and table.names[columns["learner"]] == "id" and not table.source.options.columns:
        del columns["learner"]
    for name, pattern in {"learner": r"^\S+@\S+$", "time": r"\d[./-]\d+[./-]\d+ \d+:"}.items():
        if places := [n for n in free if n < _OWN_COLUMNS and _mostly(table, n, pattern)]:
            columns.setdefault(name, places[-1])
    return columns


def _of_google_forms(table: Table, free: list[int]) -> list[Question]:
    """Each question has its response, then its score as in "1.00 / 1", then its feedback."""
    return [
        _question(table, n, named[1])
        for n in free
        if (named := _GOOGLE.fullmatch(table.header[n].strip()))
        and _mostly(table, n, r"^(--|[\d.,]+) / [\d.,]+$")
    ]


def _of_microsoft_forms(table: Table, free: list[int]) -> list[Question]:
    """Beside each question is "Points - " and its text, and perhaps "Feedback - ", in the form's language."""
    texts = {heading.strip() for heading in table.header}
    found = []
    for n in free:
        word, _dash, text = table.header[n].strip().partition(" - ")
        if text and (text in texts or word.lower() == "points") and _holds_marks(table, n):
            found.append(_question(table, n, text))
    return found


def _of_a_matrix(table: Table, free: list[int]) -> list[Question]:
    """Where most headings are a series such as Q1, Q2, a column needs some sign of being a question."""
    maxima = next((row for row in table.sample if _label(row) in headings.MAXIMUM), None)
    places = [
        n
        for n in free
        if (table.names[n] not in _NO_QUESTION and not table.names[n].startswith(("total", "overall")))
        and (_holds_marks(table, n) or (maxima and scores.is_mark(maxima[n])))
        and not (maxima and maxima[n].startswith("("))  # Canvas's sums are "(read only)"
    ]
    questions = [_question(table, n) for n in places]
    if maxima or not (series := Counter(filter(None, map(_series, questions)))):
        return questions
    in_series = [question for question in questions if series[_series(question)] > 1]
    return list(filter(_is_evident, questions)) if 2 * len(in_series) > len(questions) else questions


def _series(question: Question) -> str:
    """What stands before its number."""
    numbered = re.match(r"(\D{0,12})\d", question.key)
    return f"{simplified(numbered[1])}#" if numbered else ""


def _is_evident(question: Question) -> bool:
    """Its heading has a number, or says what it is worth and names no total."""
    return bool(_series(question)) or (question.maximum > 0 and simplified(question.key) not in _NO_QUESTION)


class PlainSheet(Sheet):
    name = "sheet"
    label = gettext_lazy("Sheet of learners by questions")
    is_trusted = False

    @classmethod
    def found(cls, source: Source) -> Layout | None:
        if not tables.candidates(source):
            return None
        table = tables.closest(source, *headings.LEARNER, *headings.LAST_NAME)
        chosen = chosen_questions(table)
        mapped = {name: table.position(theirs) for name, theirs in source.options.columns.items()}
        taken = {*chosen, *mapped.values(), *table.ignored}
        columns = headings.person(table, taken, source.options.match, mapped)
        columns |= ({} if "time" in mapped else headings.times(table, taken)) | mapped
        free = sorted(set(range(len(table.header))) - {*columns.values(), *table.ignored})
        of_forms = _of_google_forms(table, free) or _of_microsoft_forms(table, free)
        if of_forms:
            columns = _with_respondents(table, columns, free)
        if chosen:
            known = {question.position: question for question in of_forms}
            return Layout(table, columns, [known.get(n) or _question(table, n) for n in chosen])
        return Layout(table, columns, of_forms or _of_a_matrix(table, free))

    @classmethod
    def recognises(cls, source: Source) -> bool:
        """Unless told, only where nothing suggests one answer a row, or responses in place of marks."""
        if not source.options.columns.keys() <= set(COLUMNS) or not (layout := cls.found(source)):
            return False
        table, questions = layout.table, layout.questions
        if source.options.questions or (questions and _is_form(layout)):
            return True
        if not layout.columns.keys() & {"learner", *people.NAME_COLUMNS}:
            return False
        if (
            table.first([*headings.ITEM, *headings.COMPONENT], table.ignored) is not None
            or len(questions) < 2
        ):
            return False
        read = {*layout.columns.values(), *table.ignored, *(question.position for question in questions)}
        unknown = [n for n, name in enumerate(table.names) if n not in read and name not in _NO_QUESTION]
        total = table.first(["score"])
        has_responses = total is not None and any(map(scores.OUT_OF.fullmatch, table.sampled(total)))
        is_gradebook = any(_label(row) in headings.MAXIMUM for row in table.sample)
        is_plain = not any(map(table.sampled, unknown)) and _is_one_row_each(layout)
        return not has_responses and (is_gradebook or is_plain or all(map(_is_evident, questions)))

    def read(self) -> None:
        super().read()
        if not self.options.questions:
            places = (question.position for question in self.layout.questions)
            self.summary.note(_("Columns read as questions: %s.") % self.layout.table.listed(places))

    def attempts(self, chunk: Chunk) -> Chunk:
        """A row of maxima or of topics says that of each question."""
        first = chunk.array(tables.FIRST_CELL, simplified)
        lowest, highest = np.isin(first, ["min", "minimum"]), np.isin(first, ["max", "maximum"])
        if lowest.any() and highest.any():  # alone, each may be a person or the questions' worth
            chunk = chunk.without(lowest | highest, _("a row of totals"))
        label = np.full(len(chunk), "", object)
        for name in ("last_name", "first_name", "name", "learner", tables.FIRST_CELL):
            words = chunk.array(name, simplified)
            label = np.where(np.isin(words, [*_ABOUT_QUESTIONS]), words, label)
        maxima, topics = (
            chunk.only(np.isin(label, names)) for names in (headings.MAXIMUM, headings.COMPONENT)
        )
        given = set(map(chunk.table.position, self.options.points))
        for question in self.layout.questions:
            if len(maxima) and question.position not in given:
                most = maxima.numbers(question.column())[0]
                question.maximum = question.maximum if math.isnan(most) else most
            if len(topics):
                question.components = topics.array(
                    question.column(), partial(component_lists.listed, self.source)
                )[0]
        return chunk.only(label == "")

    def cells(self, chunk: Chunk, question: Question) -> Cells:
        earned, most = scores.marks(
            chunk, question.column(), lambda text: "" if text.strip().lower() in _ABSENT else text
        )
        return {"earned": earned, "most": most}

    def maxima(self, chunk: Chunk, answers: "DataFrame") -> Any:
        return super().maxima(chunk, answers) if _is_form(self.layout) else 1


def _is_form(layout: Layout) -> bool:
    table, places = layout.table, [question.position for question in layout.questions]
    return len(_of_google_forms(table, places) or _of_microsoft_forms(table, places)) == len(places)


def _is_one_row_each(layout: Layout) -> bool:
    learners = layout.table.sampled(layout.columns["learner"]) if "learner" in layout.columns else []
    return 2 * len(set(learners)) >= len(learners)
