"""Which quiz a sheet is of. Many have a "Q. 1", and one may be exported many times."""

import re
from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from mastery_app.importers import overlap
from mastery_app.importers.answers import in_quiz
from mastery_app.importers.reading import cells
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.models import Answer, Import
from mastery_app.storage import bulk

_QUESTIONS_COMPARED = 100
# What browsers and the platforms add to a quiz's name.
_ENDINGS = re.compile(
    r"([-_](grades|scores))?( ?\(\d+(-\d+)?\))*(\.(csv|tsv|txt|xlsx))?(\.gz)?$", re.IGNORECASE
)


def named_by(file_name: str) -> str:
    return cells.display_name(_ENDINGS.sub("", file_name, count=1))[:150]


def decide(
    record: Import, source: Source, questions: Sequence[str], times: Collection[int], *, by_file_name: bool
) -> str:
    """The name to put before the questions, which may be empty. The record keeps it for later files."""
    earlier = [noted for noted in overlap.earlier_files(record) if "quiz" in noted]
    itself = (noted["quiz"] for noted in earlier if noted["digest"] == source.digest)
    if (quiz := source.options.quiz or next(itself, None)) is None:
        quiz = named_by(record.file_name) if by_file_name else ""
        for other in dict.fromkeys(noted["quiz"] for noted in earlier):
            files = [noted for noted in earlier if noted["quiz"] == other]
            _refuse_doubt(record, source, quiz, files, questions[:_QUESTIONS_COMPARED], times)
    record.changes["file"]["quiz"] = quiz
    return quiz


def _refuse_doubt(
    record: Import,
    source: Source,
    quiz: str,
    files: list[dict[str, str]],
    questions: Sequence[str],
    times: Collection[int],
) -> None:
    """`files` are those of one earlier quiz. It is this one again if most of the attempts' times agree."""
    other = files[0]["quiz"]
    items = record.course.items.filter(key__in=[in_quiz(other, question) for question in questions])
    answers = Answer.objects.filter(item__in=items, origin__in=[noted["origin"] for noted in files])
    if not (stored := {at for (at,) in bulk.raw_rows(answers.values_list("at").distinct())}):
        return
    stored.discard(None)
    is_again = 2 * len(stored.intersection(times)) >= max(min(len(stored), len(times)), 1)
    facts = {"quiz": other, "file": files[0]["name"]}
    if other != quiz:
        if is_again and other:
            problem = _(
                "These attempts have the times of the quiz “%(quiz)s”. If this is that quiz again, set the "
                "option “quiz” to that name. If not, set it to a name of its own."
            )
            raise BadFileError(problem % facts)
    elif is_again or source.options.overlap:
        return
    elif quiz:
        problem = _(
            "The course already has a quiz “%(quiz)s”, with other attempts. If this file is of the same "
            "quiz, set the option “quiz” to that name. If not, set it to a name of its own."
        )
        raise BadFileError(problem % facts)
    elif times or named_by(record.file_name) not in (named_by(noted["name"]) for noted in files):
        problem = _(
            "The file “%(file)s” had questions with the same headings. If this is another quiz, give it a "
            "name with the option “quiz”. If they are the same questions, set the option “overlap”: these "
            "are the same answers again (--overlap same), or new ones (--overlap new)."
        )
        raise BadFileError(problem % facts)
