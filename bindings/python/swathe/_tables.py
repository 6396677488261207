"""Columns of values, from fields to data frames and back."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._checks import FIRST_ID, Array, as_array, library
from ._layouts import Field, Layout


def labels(layouts: Sequence[Layout]) -> dict[Field, list[str]]:
    """The columns of each field. A vector gives `position_x` and so on, and a shared name `Bird.age`."""
    fields = [field for layout in layouts for field in layout.fields.values()]
    names, found = [field.name for field in fields], {}
    for field in fields:
        name = field.name if names.count(field.name) == 1 else repr(field)
        axes = [f"{field}.{axis}" if f"{name}_{axis}" in names else f"{name}_{axis}" for axis in "xyz"]
        found[field] = axes[: len(field.paths)] if field.shape else [name]
    return found


@dataclass
class Table:
    """Columns of one length. An enum's has the positions of its members, and its field is in `_enums`."""

    _columns: dict[str, Array]
    _enums: dict[str, Field]

    @classmethod
    def _of(cls, first: dict[str, Array], fields: dict[Field, list[str]], arrays: Sequence[Array]) -> "Table":
        table = cls(dict(first), {})
        for (field, names), array in zip(fields.items(), arrays, strict=True):
            for axis, name in enumerate(names):
                name = repr(field) if name in first else name
                table._columns[name] = array[:, axis].copy() if field.shape else array
                table._enums |= {name: field} if field.members else {}
        return table

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __repr__(self) -> str:
        return f"<a table of {len(self):,} rows: {', '.join(self._columns)}>"

    def _with(self, category: Any, other: Any = lambda array: array) -> dict[str, Any]:
        each = self._columns.items()
        return {
            name: category(array, self._enums[name]) if name in self._enums else other(array) for name, array in each
        }

    def to_dict(self) -> dict[str, Array]:
        """An array for each column."""
        return self._with(lambda array, field: field.decode(array))

    def to_pandas(self) -> Any:
        """A pandas DataFrame, in which an enum is a category."""
        import pandas

        return pandas.DataFrame(
            self._with(lambda array, field: pandas.Categorical.from_codes(array, field.categories)), copy=False
        )

    def to_polars(self) -> Any:
        """A Polars DataFrame, in which an enum is an Enum."""
        import polars

        def category(array: Array, field: Field) -> Any:
            return polars.Series(field.categories, dtype=polars.Enum(field.categories)).gather(array)

        return polars.DataFrame(self._with(category, _listed))

    def to_parquet(self, path: str | os.PathLike[str], /) -> None:
        """Writes a file with PyArrow. An old one is replaced only once the new one is whole."""
        import pyarrow
        import pyarrow.parquet

        def category(array: Array, field: Field) -> Any:
            return pyarrow.DictionaryArray.from_arrays(array.astype(np.int32), field.categories)

        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            pyarrow.parquet.write_table(pyarrow.table(self._with(category, _listed)), Path(folder, "table"))
            Path(folder, "table").replace(path)


def _listed(array: Array) -> Any:
    return [np.asarray(each).tolist() for each in array] if array.dtype == object else array


def is_frame(value: object) -> bool:
    return bool(library(value)) and hasattr(value, "columns")


class Frame:
    """The values that a data frame has for some components.

    If it has a column `id`, then a field that holds one of those ids is to hold the id of that row's entity.
    """

    def __init__(self, frame: Any, layouts: Sequence[Layout], given: set[Field]) -> None:
        if library(frame) == "pandas":
            wanted = {"id", *(name for names in labels(layouts).values() for name in names)} - set(frame.columns)
            frame = frame.reset_index([name for name in frame.index.names if name in wanted])
        names = list(frame.columns)
        for name in (name for name in names if names.count(name) > 1):
            raise ValueError(f"the frame has two columns called {name!r}")
        self.count, self.values, self.rows = len(frame), dict[Field, Array](), dict[Field, Array]()
        ids = np.asarray(frame["id"]) if "id" in names else np.empty(0, int)
        is_ours = ids.dtype.kind == "i" and len(ids) > 0 and ids.min() >= FIRST_ID
        unused, lacking = [name for name in names if name != "id"], []
        for field, short in labels(layouts).items():
            full = [f"{field}{mark}{axis}" for mark in "_." for axis in "xyz"[: len(short)]] if field.shape else []
            ways = [short, full[: len(short)], full[len(short) :]] if full else [short, [repr(field)]]
            columns = next((way for way in ways if set(way) <= set(names)), None)
            if columns is None and set(short) & set(names):
                raise ValueError(f"{field} takes the columns {short}, and the frame has only some of them")
            unused = [name for name in unused if name not in (columns or ())]
            if field in given and columns:
                raise ValueError(f"{field} is given twice, by name and by the frame")
            if field in given:
                continue
            if columns is None:
                lacking.append(field)
                continue
            takes_nan = field.dtype.kind == "f" and (is_ours or field.default != field.default)
            parts = [as_array(frame[name], field, takes_nan=takes_nan) for name in columns]
            self.values[field] = np.stack(parts, axis=1) if field.shape else parts[0]
            if field.kind == "entity" and len(ids) and not field.is_fixed:
                self._refer(field, ids)
        if unused and lacking:
            raise ValueError(
                f"no field takes the columns {unused}, and no column is for {lacking}; rename them, or leave them out"
            )

    def _refer(self, field: Field, ids: Array) -> None:
        order, values = np.argsort(ids), self.values[field]
        rows = order[np.searchsorted(ids, values, sorter=order) % len(ids)]
        inside = ids[rows] == values
        if inside.any() and len(np.unique(ids)) < len(ids):
            raise ValueError(f"{field} refers to the column 'id', which has an id twice")
        self.rows[field], self.values[field] = np.where(inside, rows, -1), np.where(inside, -1, values)
