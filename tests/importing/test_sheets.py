"""Sheets with a column for each question."""

import random
from collections import Counter

import pytest
from django.core.management import CommandError

from mastery_app import api
from mastery_app.importers.reading import tables
from mastery_app.models import Course, Item, Learner, Progress
from tests.importing import layouts
from tests.importing.layouts import WORTH
from tests.importing.stored import answers, attempts, everything, last_import, times
from tests.support.manual import examples

ANN, BOB = "ann@example.org", "bob@example.org"
RESULTS = {ANN: [1, 2, 4], BOB: [0, 1, None]}


def items():
    return list(Item.objects.order_by("pk").values_list("key", flat=True))


@pytest.mark.standalone
@pytest.mark.parametrize("seed", range(3))
def test_every_layout_gives_the_same_progress(load, seed):
    chance = random.Random(seed)
    results = {f"s{n}@example.org": [chance.choice([None, 0, w / 2, w, w]) for w in WORTH] for n in range(6)}
    results[ANN] = WORTH  # the only sign of the maxima in some layouts
    expected = {}
    for learner, points in results.items():
        for earned, worth in zip(points, WORTH, strict=True):
            if earned is not None:
                tries, estimate = expected.get(learner, (0, 0))
                expected[learner] = tries + 1, 0.7 * estimate + 0.3 * earned / worth
    for layout in layouts.ALL:
        options = layouts.MICROSOFT_POINTS if layout is layouts.microsoft_forms else []
        load(layout(results), "--component=k", *options, course=layout.__name__)
        rows = Progress.objects.filter(component__course__key=layout.__name__)
        found = {row[0]: row[1:] for row in rows.values_list("learner__outside_id", "attempts", "estimate")}
        assert found == {learner: pytest.approx(state) for learner, state in expected.items()}, layout
    assert "secret" not in str(everything())


def test_a_heading_with_points_is_a_question_beside_a_series_unless_it_is_a_sum(load):
    load("Student,Q1,Q2,Q3,Q4,Essay (5 pts),Score (9 pts),Days late\nAnn,1,0,1,1,4,7,0\nBob,0,0,1,1,5,7,1\n")
    assert items() == ["Q1", "Q2", "Q3", "Q4", "Essay"]


def test_the_manuals_sheet_is_read_whole(load):
    load(examples("docs/importing.md", "text")[0])
    tags = Item.objects.order_by("pk").values_list("key", "tags__component__key")
    assert list(tags) == [("Q1", "adding"), ("Q2", "adding"), ("Essay", "proofs")]


def test_a_sheet_imports_once_and_is_undone_without_a_trace(load, command):
    api.enrol(learner=ANN, course="alg")
    before = everything(but_history=True)
    load(layouts.moodle(RESULTS), "--component=k")
    assert Learner.objects.get(outside_id=ANN).name == "Ann Lee"
    assert "Nothing new" in load(layouts.moodle(RESULTS), "--component=k")
    command("--undo", last_import())
    assert everything(but_history=True) == before


def test_two_quizzes_have_different_items_and_a_later_export_of_one_adds_to_it(load):
    load(layouts.moodle(RESULTS), name="ALG-Sums-grades.csv")
    later = layouts.moodle(RESULTS).replace(b"14 March", b"21 March")
    load(later, name="ALG-Halves-grades.csv")
    assert items() == [f"ALG-{quiz}: Q. {n}" for quiz in ("Sums", "Halves") for n in (1, 2, 3)]
    printed = load(
        layouts.moodle(RESULTS | {BOB: [0, 1, 3]}).replace(b"'-", b"1.00"), name="ALG-Sums-grades (1).csv"
    )
    assert "New answers: 1\n" in printed
    assert "Answers regraded: 1\n" in printed


def test_a_file_name_that_may_mislead_is_asked_about(load):
    load(layouts.moodle(RESULTS), name="grades.csv")
    with pytest.raises(CommandError, match="already has a quiz “grades”, with other attempts"):
        load(layouts.moodle(RESULTS).replace(b"14 March", b"21 March"), name="grades.csv")
    again = layouts.moodle(RESULTS | {"cy@example.org": WORTH})
    with pytest.raises(CommandError, match="have the times of the quiz “grades”"):
        load(again, name="renamed.csv")
    assert "New answers: 3\n" in load(again, "--quiz=grades")


def test_plain_sheets_with_the_same_headings_are_asked_about(load):
    load("learner,Q1,Q2\nann,1,0\n", name="week 1.csv")
    with pytest.raises(CommandError, match=r"“week 1.csv” had questions with the same headings.*“quiz”"):
        load("learner,Q1,Q2\nann,0,1\n", name="week 2.csv")
    load("learner,Q1,Q2\nann,0,1\n", "--quiz=Week 2")
    assert items() == ["Q1", "Q2", "Week 2: Q1", "Week 2: Q2"]


def test_new_quizzes_show_a_maximum_that_nobody_reached_by_their_total(load):
    load(layouts.canvas_new({ANN: [1, None, 3]}))
    assert answers("item__name", "score") == [("What is 1 + 1?", 1), ("What is 3 + 1?", 0.75)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (layouts.canvas_new({ANN: [1, 1, 3]}), "Row 2, column “EarnedPoints”: .*maximum.*“points”"),
        (layouts.zipgrade({ANN: [1, 1, 4]}), "Row 2, column “Points2”: .*maximum.*“points”"),
        (layouts.microsoft_forms(RESULTS), r"Row 2, column “Points - What is 2 \+ 1\?”: .*maximum"),
        ("learner,Q1,Q2\nann,1,3\n", "Row 2, column “Q2”: '3' does not lie between"),
        ("learner,Q1,Q2\nann,1,1\nbob,1,1\ncy,1,l\n", "Row 4, column “Q2”: Expected a number"),
        ("Email,State,Completed,Grade/1.00,Response 1\nann,Finished,x,1,B\n", "“Grades” report"),
        ("Timestamp,Email,Score,One?,Zero?\n14/3/2024,ann,1 / 2,1,1\n", "not recognised"),
        ("Student,Question,Points,Question,Points\nann,a,1,b,0\n", "Row 1, column “Question”: Two columns"),
        (layouts.canvas(RESULTS).replace(b"102: ", b""), "Row 1, column “2.0”: Expected a column"),
        ("Total score,One?,One? [Score]\n1 / 1,a,1 / 1\n", "The column “learner” is missing"),
        ("Pupil,Aufgabe,Versuch,Richtig\nann,a,1,0\n", "not recognised"),
        (layouts.canvas({ANN: WORTH}).replace(b"What", b"Qu\xe9"), "Row 1, .*--encoding"),
        (layouts.canvas({"-": WORTH}).replace(b"Ann Lee", b"-"), "Row 2, column “id”: '-' names nobody"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "file",
)
def test_what_a_sheet_leaves_open_is_refused(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content)
    assert not Course.objects.exists()


def test_a_choice_of_columns(load):
    sheet = "Wer,Alter,A,B,A,Summe\nann,12,1,4,0,5\nMax,13,absent,2,1,3\n,,1,6,1,8\n"
    printed = load(sheet, "--column=learner=Wer", "--questions=#3..#5", "--points=B=4")
    assert sorted(answers()) == [
        ("Max", "A (2)", 1),
        ("Max", "B", 0.5),
        ("ann", "A", 1),
        ("ann", "A (2)", 0),
        ("ann", "B", 1),
    ]
    assert "Columns not read: Alter, Summe." in printed
    assert "no learner is named: 1 (row 4)" in printed


def test_rows_of_statistics_are_no_learners(load):
    load(layouts.gradescope(RESULTS) + b"Total,,,1,2,,,3,4,,,4,8,,\n")
    load("Name,Q1,Q2\nMax,1,0\n", "--quiz=A")
    load("Name,Q1,Q2\nAl,1,0\nMean,1,0\nMin,1,0\nMax,1,0\n", "--quiz=B")
    assert Counter(answers("learner__outside_id")) == {(ANN,): 3, (BOB,): 2, ("Max",): 2, ("Al",): 2}


def test_a_zone_that_we_do_not_know_is_the_one_given(load):
    load(layouts.google_forms({ANN: WORTH}).replace(b"GMT+1", b"MEZ"), "--time-zone=Europe/Berlin")
    assert set(times()) == {"03-14 08:10"}


def test_a_form_in_another_language(load):
    load(
        """
        ID,Heure de début,Heure de fin,Adresse de messagerie,Total points,Un ?,Points - Un ?
        1,14/03/24 09:00:00,14/03/24 09:10:00,ann@example.org,2,oui,2
        """,
        "--time-zone=UTC",
    )
    assert (answers(), times()) == ([(ANN, "Un ?", 1)], ["03-14 09:10"])


def test_a_row_of_topics_tags_the_questions(load):
    load("First name,Surname,Q1,Q2,Q3,Bonus\nTopic,,add,add,halve,\nAnn,Lee,1,0,1,1\n")
    assert attempts() == {("Ann Lee", "add"): 2, ("Ann Lee", "halve"): 1}


def test_penalties_and_bonuses_stop_at_wrong_and_right(load):
    assert "read as wrong or fully right: 2" in load(layouts.moodle({ANN: [-0.25, 3, 1]}))
    assert answers("score") == [(0,), (1,), (0.25,)]


def test_zipgrade_keeps_versions_and_papers_without_an_id_apart(load):
    load(
        """
        Quiz Name,Class,ZipGrade Id,External Id,First Name,Last Name,Num Correct,Key Version,Q1
        T1,A,0,,Ann,Lee,1,A,2
        T1,A,0,,Bob,Roy,0,B,0
        """
    )
    assert answers() == [("Ann Lee", "T1: Q1", 1), ("Bob Roy", "T1 (B): Q1", 0)]


def test_a_sheet_over_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 8)
    with pytest.raises(CommandError, match="more than the limit of 8 cells"):
        load("learner,Q1,Q2\n" + "".join(f"s{n},1,1\n" for n in range(3)))


def test_the_class_is_matched_by_username_address_or_name(load, make_user):
    make_user("outsider")
    people = [make_user("ann"), make_user(email="Bob@example.org"), make_user("cy", email="cy@example.org")]
    for user in people:
        api.enrol(user=user, course="alg")
    sheet = "Student,Q1,Q2\nann,1,1\nbob@example.org,1,1\noutsider,1,1\n"
    with pytest.raises(CommandError, match="--match email"):
        load(sheet.replace("ann", "al"))
    load(sheet, "--match=class")
    assert set(answers("learner__user")) == {(people[0].pk,), (people[1].pk,), (None,)}
