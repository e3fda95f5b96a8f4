"""Figures as JSON can hold them."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

_AS_THEY_ARE = (str, int, type(None))


def plain(data: Any) -> Any:
    """Make arrays, numpy numbers and dataclasses fit for JSON, in which an undefined number is null."""
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else None
    if isinstance(data, _AS_THEY_ARE):
        return data
    if isinstance(data, (list, tuple)):
        return [plain(value) for value in data]
    if isinstance(data, (dict, Mapping)):  # a dict is told much sooner
        return {str(key): plain(value) for key, value in data.items()}
    if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
        return (np.where(np.isfinite(data), data, None) if data.dtype.kind == "f" else data).tolist()  # type: ignore[call-overload]
    if hasattr(data, "tolist"):
        return plain(data.tolist())
    if is_dataclass(data):
        return {field.name: plain(getattr(data, field.name)) for field in fields(data)}
    return data
