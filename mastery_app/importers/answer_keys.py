"""Which rows of a file are the same answer. Stored keys depend on what is hashed here."""

import numpy as np
from django.utils.translation import gettext as _

from mastery_app.answers import lookups
from mastery_app.core.arrays import Ints
from mastery_app.core.times import NO_TIME
from mastery_app.importers import content_keys
from mastery_app.importers.content_keys import Hashes, as_keys, mixed
from mastery_app.importers.reading.source import BadFileError
from mastery_app.importers.reading.spool import Rows, take


def refuse_shared(rows: Rows) -> None:
    """A key such as a quiz attempt's would turn all its answers into regrades of one."""
    keyed = take(rows, rows["key"] != "")
    first: dict[tuple[int, str], int] = {}
    identities = zip(keyed["learner"].tolist(), keyed["key"].tolist(), strict=True)
    earlier = np.fromiter(map(first.setdefault, identities, range(len(keyed["key"]))), np.int64)
    for clash in np.flatnonzero(keyed["item"] != keyed["item"][earlier])[:1]:
        problem = _("Row %d has the same learner and key, but another item. A key names one answer.")
        raise BadFileError(problem % keyed["row"][earlier[clash]], int(keyed["row"][clash]), "key")


def fill(rows: Rows, learner: Ints, item: Hashes, components: Hashes, *, is_undated: bool) -> None:
    """Know a row without a key by its content, and by how often that has come before.

    Timed rows that differ only in their components get one key: they are one answer.
    """
    keyless = rows["key"] == ""
    if not keyless.any():
        return
    numbers = (np.nan_to_num(rows[name], nan=-1) + 0.0 for name in ("response_time", "hints", "order"))
    details = mixed(components, *numbers)
    details[rows["at"] != NO_TIME] = 0
    content = mixed(item, rows["score"] + 0.0, rows["at"], details)[keyless]
    learner, components = learner[keyless], components[keyless]
    alike = mixed(content, learner, components, rows["listing"][keyless])
    hashes = mixed(content, content_keys.occurrences(alike))
    rows["key"][keyless] = as_keys(_kept_apart(hashes, learner, components, is_undated))


def _kept_apart(hashes: Hashes, learner: Ints, components: Hashes, is_undated: bool) -> Hashes:
    """A time that the whole file shares joins no rows, so other components' rows get keys of their own.

    A cumulative export may have one time this week and two the next, so the log has the last word.
    """
    _distinct, first, answer = np.unique(mixed(hashes, learner), return_index=True, return_inverse=True)
    joined = np.flatnonzero(np.isin(answer, answer[components != components[first][answer]]))
    own = mixed(hashes[joined], components[joined])
    keys = list(zip(learner[joined].tolist(), as_keys(hashes[joined]), as_keys(own), strict=True))
    possible = {(who, key) for who, *either in keys for key in either}
    is_dated = {identity: at is not None for identity, (at,) in lookups.stored(possible, "at")}
    holders: dict[tuple[int, str], int] = {}  # the components that keep the shared key
    for place, (who, shared, apart) in enumerate(keys):
        row = joined[place]
        if (who, apart) in is_dated or (
            is_undated
            and not is_dated.get((who, shared))
            and holders.setdefault((who, shared), components[row]) != components[row]
        ):
            hashes[row] = own[place]
    return hashes
