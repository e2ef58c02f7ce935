"""Checks on settings, with messages that name the setting."""

from numbers import Integral, Real
from typing import Any

import numpy as np


def whole(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or value < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}.")


def number(name: str, value: Any, least: float = 0, below: float = np.inf) -> None:
    if not (isinstance(value, Real) and least <= float(value) < below):
        raise ValueError(f"{name} must be a number in [{least}, {below}), not {value!r}.")


def all_positive(array: np.ndarray) -> bool:
    return array.dtype.kind in "iuf" and bool(np.all(np.isfinite(array) & (array > 0)))
