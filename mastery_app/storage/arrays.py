"""Rows straight into numpy arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import DTypeLike, NDArray

from mastery_app.storage.bulk import raw_rows


def read_columns(rows: QuerySet[Any], columns: Mapping[str, DTypeLike]) -> dict[str, NDArray[Any]]:
    """One array per field or annotation. A null is NaN in a float column, and fails in an integer one."""
    table = np.fromiter(raw_rows(rows.values_list(*columns)), dtype=list(columns.items()))
    return {name: np.ascontiguousarray(table[name]) for name in columns}
