"""Which format reads a file, or why none does."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from mastery_app.importers.base import Importer, importers
from mastery_app.importers.reading import cells, tables
from mastery_app.importers.reading.source import MAX_LINE, BadFileError, Source, parsed, too_long
from mastery_app.models import Import


class UnrecognisedError(BadFileError):
    """The file can be read, but somebody has to say what its columns hold."""


def recognise(source: Source, kinds: Collection[str]) -> type[Importer]:
    known = importers(kinds)
    if not (source.is_workbook or source.head.strip()):
        raise BadFileError(_("The file is empty."))
    if source.head.count("\0", 0, 200) > 3:
        raise BadFileError(_("This is neither text nor an xlsx workbook. Save it as xlsx or as “CSV UTF-8”."))
    for importer in known:
        if importer.name == source.options.format if source.options.format else importer.recognises(source):
            return importer
    if source.options.format:
        names = ", ".join(importer.name for importer in known)
        raise BadFileError(_("There is no such format. The formats are: %s.") % names)
    if len(source.head.partition("\n")[0]) > MAX_LINE:
        raise too_long(1)
    for other in importers(set(Import.Kind.values) - set(kinds)):
        if other.recognises(source):
            facts = {"format": other.label, "kind": Import.Kind(other.kind).label}
            raise BadFileError(_("This file is “%(format)s”. Import it as “%(kind)s”.") % facts)
    header = (
        ", ".join(tables.closest(source).header) if tables.candidates(source) else source.head.strip()[:80]
    )
    parsed(1, header, cells.decoded, header)
    problem = (
        _("The format is not recognised from “%.300s”. Map its columns, as in learner=Student.") % header
    )
    if Import.Kind.ANSWERS in kinds:
        problem += " " + _(
            "A table with one answer a row needs learner, score, and item or component. For a sheet with a "
            "column of marks for each question, map learner and name those columns (--questions Q1..Q9). "
            "For a matrix of questions by topics, map item."
        )
    raise UnrecognisedError(" ".join([problem, *source.summary.notes]))
