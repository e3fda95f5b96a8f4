"""What people head their columns with. Within each list, the surest comes first."""

import re
from collections.abc import Mapping

from mastery_app.importers.reading.cells import is_nobody
from mastery_app.importers.reading.tables import Table, simplified


def _names(text: str) -> list[str]:
    return [simplified(name) for name in text.split(",")]


EMAIL = _names("email address, email, mail, student email")
USERNAME = _names("username, login, sis login id")
FULL_NAME = _names("name, full name, student name, learner name, your name, display name")
FIRST_NAME = _names("first name, given name, forename, student first name")
LAST_NAME = _names("last name, surname, family name, student last name")
LEARNER_ID = _names(
    "learner, learner id, student id, user id, student number, sid, id number, zipgrade id, external id"
)
PERSON = _names("student, students, pupil, user, participant, candidate, respondent")
LEARNER = [*LEARNER_ID[:2], *EMAIL, *USERNAME, *LEARNER_ID[2:], *PERSON, *FULL_NAME]
ITEM = _names(
    "item, item id, question id, problem id, question, question number, question no, problem, exercise, "
    "exercise id, task, items, questions, item name, question name, problem name"
)
COMPONENT = _names(
    "component, components, topic, topics, skill name, skill, skills, skill id, kc, knowledge component, "
    "concept, standard, objective, competency, subject id, topic id, tags, tag"
)
SCORE = _names("score, correct, is correct, points earned, earned points, points, mark, marks, grade, result")
MAXIMUM = _names(
    "max score, max points, maximum, out of, points possible, possible points, max marks, max mark, "
    "maximum points, maximum score, marks available"
)
TIME = _names(
    "timestamp, completion time, submission time, submitted, submitted at, completed, answered at, "
    "date answered, date time, date and time, date, time, created at, start time"
)
# Of a row or of a column. Max and Min may be people.
TOTALS = _names(
    "total, totals, grand total, average, averages, overall average, class average, group average, median, "
    "sum, mean, avg, standard deviation, std dev, stdev, percent correct, "
    "class mean, gesamt, summe, mittelwert, durchschnitt, moyenne, promedio, totaal, celkem, průměr"
)
SUMMARY_COLUMNS = TOTALS + _names(
    "total score, total points, total marks, overall, percent, percentage, "
    "pct, num correct, number correct, num questions, rank, final score, final grade, passed"
)
ROW_LABELS = [*TOTALS, *MAXIMUM, *COMPONENT]  # where a sheet would name a learner
ABOUT_A_ROW = _names(
    "id, no, number, row, class, group, section, cohort, period, year, form, teacher, school, age, gender, "
    "sex, attempt, version, key version, quiz, quiz name, status, duration, time taken, notes, note, "
    "comment, comments, sis user id"
)

_TOTALS = frozenset(TOTALS)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)? ?([AP]M)?", re.IGNORECASE)
_DATED = re.compile(r"\d{4}|\d[./-]\d\d?[./-]\d")


def is_total(text: str) -> bool:
    return text.strip(" :").casefold().replace(" ", "") in _TOTALS


def usual(table: Table, names: list[str], besides: set[int]) -> int | None:
    """The first of these columns whose first rows mostly have a value."""
    places = (table.first([name], besides) for name in names if name in table.names)
    for place in places:
        if place is not None and 2 * sum(map(is_nobody, (row[place] for row in table.sample))) <= len(
            table.sample
        ):
            return place
    return None


def times(table: Table, besides: set[int]) -> dict[str, int]:
    """The column of dates, if there is one, and that of the time of day if it stands apart."""
    places = [n for name in TIME if name in table.names and (n := table.first([name], besides)) is not None]
    found: dict[str, int] = {}
    for place in places:
        texts = table.sampled(place)
        if texts and _CLOCK.fullmatch(texts[0]):
            found.setdefault("clock", place)
        elif texts and _DATED.search(texts[0]):
            found.setdefault("time", place)
    if "time" not in found:
        return {}
    has_clock = any(":" in text.removesuffix(" 00:00:00") for text in table.sampled(found["time"]))
    return {"time": found["time"]} if has_clock or table.names[found["time"]] != "date" else found


def person(table: Table, besides: set[int], match: str, known: Mapping[str, int]) -> dict[str, int]:
    """The columns that say who a row is about, but for the `known`. `match` prefers what accounts have."""
    preferred = {"username": USERNAME, "pk": LEARNER_ID, "email": EMAIL}.get(match, [])
    wanted = {"learner": preferred + LEARNER, "first_name": FIRST_NAME, "last_name": LAST_NAME}
    if table.first(SCORE) is None:  # beside a score, it would be the answer's
        wanted["learner"] = [*wanted["learner"], "id"]
    if table.first(FIRST_NAME) is not None and table.first(LAST_NAME) is None:  # its "Name" is then the last
        wanted |= {"learner": [name for name in wanted["learner"] if name != "name"], "last_name": ["name"]}
    found: dict[str, int] = {}
    for ours, names in (wanted | {"name": FULL_NAME + PERSON}).items():
        if ours not in known and (place := usual(table, names, besides | set(found.values()))) is not None:
            found[ours] = place
    return found
