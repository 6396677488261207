"""What users give, as plain arrays. Whatever would lose its meaning on the way is refused."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FIRST_ID = 1 << 32


def library(value: object) -> str:
    """The package that the class of a value is from, or any that it derives from, if that has data frames."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars")), "")


def index_of(value: Any) -> Any:
    return value.index if library(value) == "pandas" and hasattr(value, "iloc") else None


def in_order(value: Any, what: object, ids: Array | None = None) -> Any:
    """A Series goes by its labels if they are ids. Otherwise it goes by position, unless it was reordered."""
    index = index_of(value)
    if index is None or not len(index):
        return value
    if ids is not None and index.dtype.kind in "iu" and index.min() >= FIRST_ID:
        rows = index.get_indexer(ids) if index.is_unique else np.full(len(ids), -1)
        for row in np.flatnonzero(rows < 0)[:1]:
            raise ValueError(f"{what}: the index does not have the id {ids[row]} exactly once")
        return value.iloc[rows]
    if not index.is_monotonic_increasing:
        raise ValueError(
            f"{what}: the index is out of order, and would be ignored; use `sort_index()`, make the ids its index, or "
            "use `to_numpy()` to go by position"
        )
    return value


def _blanks(value: Any, takes_nan: bool) -> Array | None:
    if isinstance(value, np.ma.MaskedArray):
        return np.ma.getmaskarray(value)
    if library(value) == "polars" and hasattr(value, "columns"):
        return np.stack([np.asarray(_blanks(column, takes_nan)) for column in value], axis=1)
    if library(value) == "polars" and not (takes_nan and value.dtype.is_float()):
        return np.asarray((value.fill_nan(None) if value.dtype.is_float() else value).is_null())
    if library(value) == "pandas" and not (takes_nan and np.asarray(value).dtype.kind == "f"):
        return np.asarray(value.isna())
    return None


def as_array(value: Any, what: object, *, takes_nan: bool = False) -> Array:
    if type(value) is np.ndarray and value.dtype != object:
        return value
    if hasattr(type(value), "unit") or hasattr(type(value), "units"):
        raise TypeError(f"{what} holds plain numbers, and was given some with a unit")
    blanks = _blanks(value, takes_nan)
    try:
        given = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{what}: {error}") from None
    if blanks is None and given.dtype == object:
        blanks = np.asarray(given == None)  # noqa: E711
    if blanks is not None and blanks.any():
        row, index = np.argwhere(np.atleast_1d(blanks))[0][0], index_of(value)
        column = f" of the column {value.name!r}" if library(value) and getattr(value, "name", None) else ""
        raise ValueError(f"{what}: row {row if index is None else index[row]}{column} is blank")
    # A column that once had blanks or text in it stays one of objects.
    return np.array(given.tolist()) if given.dtype == object and library(value) else given


def fit(given: Array, dtype: np.dtype[Any], what: object) -> Array:
    """Converts numbers, unless that changes one by more than the rounding of a float."""
    if given.dtype == bool:  # NumPy lets a bool be any byte.
        return np.asarray(given.view(np.uint8) != 0).astype(dtype, copy=False)
    if given.dtype == dtype or not given.size:
        return given.astype(dtype, copy=False)
    if given.dtype.kind == "U" and given.ndim:
        # One such text makes text of a whole column.
        each = ((row, text) for row, text in enumerate(given.tolist()) if not re.fullmatch(r"[-+]?[\d.]+", str(text)))
        row, text = next(each, (0, given.item(0)))
        raise TypeError(f"{what} holds {dtype}, and row {row} has the text {text!r}")
    if given.dtype.kind not in "fiu":
        raise TypeError(f"{what} holds {dtype}, and was given {given.dtype}")

    def refuse(error: type[Exception], wrong: Array, reason: str) -> None:
        if wrong.any():
            at = tuple(np.argwhere(wrong)[0])
            raise error(f"{what} holds {dtype}, and {given[at]}{f' in row {at[0]}' if at else ''} {reason}")

    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            converted = given.astype(dtype)
        if converted.itemsize < given.itemsize:
            refuse(ValueError, np.isinf(converted) & np.isfinite(given), "does not fit")
        return converted
    if given.dtype.kind == "f":
        refuse(ValueError, np.isnan(given), "is a blank")
        refuse(TypeError, given != np.trunc(given), "is not a whole number")
        refuse(ValueError, abs(given) > np.float64(2**53), "is past what a float holds exactly")
    if dtype.kind == "b":
        refuse(TypeError, (given != 0) & (given != 1), "is neither 0 nor 1")
    elif not np.can_cast(given.dtype, dtype):
        limits, whole = np.iinfo(dtype), given.astype(np.int64) if given.dtype.kind == "f" else given
        refuse(ValueError, (whole < limits.min) | (whole > limits.max), "does not fit")
    return given.astype(dtype)


def ids_of(ids: object) -> Array:
    given = as_array(ids, "ids")
    if given.size and given.dtype.kind not in "iuf":
        hint = "; a mask goes to the same method of a query" if given.dtype == bool else ""
        raise TypeError(f"ids are integers, and these are {given.dtype}{hint}")
    if given.ndim > 1:
        raise ValueError(f"ids come in one dimension, and these have the shape {given.shape}")
    return np.atleast_1d(fit(given, np.dtype(np.int64), "an id"))


def whole(name: str, value: Any, low: int, high: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} has to be an integer, and is {value!r}")
    if not low <= value <= high:
        raise ValueError(f"{name} has to be from {low} to {high:,}, and is {value}")
    return int(value.__index__())
