"""A table as a pandas DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mastery_app.core.json_data import plain
from mastery_app.models.fields import to_microseconds
from mastery_app.presenters.output.tables import Table

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# By what pandas finds among the cells that have a value. Each of these types can hold a gap.
_DTYPES = {
    "string": "string",
    "boolean": "boolean",
    "integer": "Int64",
    "floating": "float64",
    "mixed-integer-float": "float64",
}


def data_frame(table: Table) -> "DataFrame":
    import pandas as pd

    columns = list(zip(*table.rows, strict=True)) or [() for _name in table.columns]
    return pd.concat(list(map(_series, table.columns, columns)), axis="columns")


def _series(name: str, cells: Sequence[Any]) -> "Series[Any]":
    import pandas as pd

    # Times are told by the name, so that the type is the same before anyone has mastered anything.
    if name.endswith("_at"):
        moments = [to_microseconds(cell) if cell else None for cell in cells]
        times = pd.to_datetime(pd.Series(moments, name=name, dtype="Int64"), unit="us", utc=True)
        return times.dt.as_unit("us")
    column = pd.Series(plain(cells), name=name, dtype=object)
    if name == "day":
        return column.astype("datetime64[us]")
    if dtype := _DTYPES.get(pd.api.types.infer_dtype(column.dropna())):
        return column.astype(pd.api.types.pandas_dtype(dtype))
    return column
