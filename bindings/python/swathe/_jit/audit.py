"""Refuses what Numba would compile, but what is wrong in a rule or in its helpers."""

from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.errors import TypingError

from .._arrays import is_view
from .rows import RowType


def _has_view(value: object) -> bool:
    return any(map(_has_view, value)) if isinstance(value, tuple) else isinstance(value, np.ndarray) and is_view(value)


def _fault(statement: Any, kinds: dict[str, Any]) -> str | None:
    if isinstance(statement, ir.SetAttr):
        # Numba casts a value to the field's type before the store is lowered.
        row, given = kinds[statement.target.name], kinds[statement.value.name]
        if isinstance(row, RowType) and isinstance(given, types.Float):
            field = row.layout.fields[statement.attr]
            return None if field.dtype.kind == "f" else f"{field} holds {field.kind}, and was given a float"
    if isinstance(statement, ir.Assign):
        value, kind = statement.value, kinds.get(statement.target.name)
        if isinstance(value, ir.Global | ir.FreeVar) and _has_view(value.value):
            return f"{value.name} is a view of a world, which other threads write; use a Group or a copy"
        if isinstance(kind, types.NumpyFlatType | types.ArrayCTypes):
            return "a rule cannot use an array's `flat` or `ctypes`, which nothing checks; use `ravel()`"
        if isinstance(kind, types.ObjModeDispatcher):
            return "a rule runs without the GIL, so it cannot use objmode"
        if isinstance(kind, types.Dispatcher) and kind.dispatcher.targetoptions.get("parallel"):
            return "a turn has one thread, so a helper cannot have parallel=True"
    return None


def audit(function: Any, seen: set[object]) -> None:
    seen.add(function)
    for compiled in function.overloads.values():
        typed = compiled.type_annotation
        # What came from Numba's cache on disk has no typed code.
        for block in getattr(typed, "blocks", {}).values():
            for statement in block.body:
                if fault := _fault(statement, typed.typemap):
                    raise TypingError(fault, statement.loc)
        for kind in getattr(typed, "typemap", {}).values():
            if isinstance(kind, types.Dispatcher) and kind.dispatcher not in seen:
                audit(kind.dispatcher, seen)
