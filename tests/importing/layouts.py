"""One quiz's results, written in every layout. `results` has each learner's points, or None, by question."""

import csv
import io

WORTH = [1, 2, 4]
NUMBERS = range(1, len(WORTH) + 1)
WHEN = "2024-03-14 09:10:00"


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def _sheet(results, before, asked, who, answered, after=(), last=lambda points: ()):
    header = [*before.split(","), *(name for n in NUMBERS for name in asked(n, WORTH[n - 1])), *after]
    rows = [
        [
            *who(learner),
            *(c for n, p in enumerate(points, 1) for c in answered(n, p, WORTH[n - 1])),
            *last(points),
        ]
        for learner, points in results.items()
    ]
    return as_csv(header, *rows)


def _drawn(points):
    return sum(worth for worth, earned in zip(WORTH, points, strict=True) if earned is not None)


def own(results):
    cells = ((who, n, p, WORTH[n]) for who, points in results.items() for n, p in enumerate(points))
    return as_csv(["learner", "item", "score", "max_score"], *cells)


def matrix(results):
    return _sheet(
        results, "Student", lambda n, worth: [f"Q{n} ({worth} pts)"], lambda who: [who], lambda n, p, _: [p]
    )


def gradebook(results):
    rows = ([who, *points, 9] for who, points in results.items())
    return as_csv(
        ["Name", "Sums", "Halves", "Essay", "Total"],
        ["Points Possible", *WORTH, 7],
        *rows,
        ["Average", 1, 1, 1, 3],
    )


def moodle(results):
    return _sheet(
        results,
        "Last name,First name,Email address,Status,Started,Completed,Duration,Grade/7.00",
        lambda n, worth: [f"Q. {n} /{worth}.00"],
        lambda who: [
            "Lee",
            "Ann",
            who,
            "Finished",
            "14 March 2024  9:00 AM",
            "14 March 2024  9:10 AM",
            "10 mins",
            1,
        ],
        lambda n, p, _: ["Requires grading" if p is None else f"{p:.2f}" if p else "'-"],
    )


def moodle_in_portuguese(results):
    return _sheet(
        results,
        "Sobrenome,Nome,Instituição,Endereço de email,Estado,Iniciado em,Completo,Tempo utilizado,Avaliar/7",
        lambda n, worth: [f"Q. {n} /{worth},00"],
        lambda who: [
            "Lee",
            "Ann",
            "UF",
            who,
            "Finalizada",
            "14 março 2024  09:00 ",
            "14 março 2024  09:10 ",
            "",
            1,
        ],
        lambda n, p, _: ["Ainda não avaliado" if p is None else f"{p:.2f}".replace(".", ",")],
    )


def canvas(results):
    return _sheet(
        results,
        "name,id,section,section_id,submitted",
        lambda n, worth: [f"10{n}: What is\n{n} + 1?", f"{worth}.0"],
        lambda who: ["Ann Lee", who, "A", 7, f"{WHEN} UTC"],
        lambda n, p, _: ["" if p is None else "secret", p],
        ["n correct", "n incorrect", "score"],
        lambda points: [1, 1, 1],
    )


def canvas_new(results):
    return _sheet(
        results,
        "Name,ID,SectionIDs,SectionNames,Submitted,ElapsedTime,Attempt",
        lambda n, worth: ["ItemID", "ItemType", f"What is {n} + 1?", "EarnedPoints", "Status"],
        lambda who: ["Ann Lee", who, 7, "A", f"{WHEN} UTC", "0:01:00", 1],
        lambda n, p, _: (
            [""] * 5 if p is None else [f"10{n}", "essay" if n > 1 else "choice", "secret", p, "Graded"]
        ),
        ["PointsPossible", "OverallScore"],
        lambda points: [_drawn(points), 1],
    )


def gradescope(results):
    return _sheet(
        results,
        "Name,SID,Email",
        lambda n, _: [
            f"T{n}",
            *(f"T{n} - {part}" for part in ("Max Points", "Submission Time", "Lateness (H:M:S)")),
        ],
        lambda who: ["Ann Lee", "", who],
        lambda n, p, worth: [p, worth, f"{WHEN} -0800", "00:00:00"],
    )


def gradescope_assignment(results):
    return _sheet(
        results,
        "Name,SID,Email,Total Score,Max Points,Status,Submission ID,Submission Time,View Count",
        lambda n, worth: [f"1.{n}: Part {n} ({worth}.0 pts)"],
        lambda who: ["Ann Lee", "", who, 1, 7, "Graded", 5, f"{WHEN} -0800", 0],
        lambda n, p, _: [p],
    )


def _mark(points, worth):
    return "" if points is None else "C" if points == worth else "P" if points else "X"


def zipgrade(results):
    return _sheet(
        results,
        "QuizName,FirstName,LastName,StudentID,Possible Points,QuizCreated,Key Version",
        lambda n, _: [f"Stu{n}", f"PriKey{n}", f"Points{n}", f"Mark{n}"],
        lambda who: ["T1", "Ann", "Lee", who, 7, WHEN, "A"],
        lambda n, p, worth: ["B", "B", p, _mark(p, worth)],
    )


def zipgrade_new(results):
    return _sheet(
        results,
        "Quiz Name,Student First Name,Student Last Name,Student ID,Paper Timestamp",
        lambda n, _: [
            f"#{n} {part}" for part in ("Student Response", "Grade Mark", "Points Earned", "Points Possible")
        ],
        lambda who: ["T1", "Ann", "Lee", who, WHEN],
        lambda n, p, worth: ["B", _mark(p, worth), p, worth],
    )


def google_forms(results):
    return _sheet(
        results,
        "Timestamp,Username,Total score,Your class,Your class [Score],Your class [Feedback]",
        lambda n, _: [f"What is {n} + 1?{part}" for part in ("", " [Score]", " [Feedback]")],
        lambda who: ["2024/03/14 9:10:00 AM GMT+1", who, "1.00 / 7", "secret", "-- / 0", ""],
        lambda n, p, worth: [1, f"-- / {worth}" if p is None else f"{p:.2f} / {worth}", ""],
    )


def microsoft_forms(results):
    """It does not say what a question is worth."""
    return _sheet(
        results,
        "ID,Start time,Completion time,Email,Name,Total points,Quiz feedback",
        lambda n, _: [f"{part}What is {n} + 1?" for part in ("", "Points - ", "Feedback - ")],
        lambda who: [1, "3/14/24 9:00:00", "3/14/24 9:10:00", who, "Ann Lee", 1, ""],
        lambda n, p, _: [1, p, ""],
    )


MICROSOFT_POINTS = [f"--points=Points - What is {n} + 1?={WORTH[n - 1]}" for n in NUMBERS]
ALL = [
    own,
    matrix,
    gradebook,
    moodle,
    moodle_in_portuguese,
    canvas,
    canvas_new,
    gradescope,
    gradescope_assignment,
]
ALL += [zipgrade, zipgrade_new, google_forms, microsoft_forms]
