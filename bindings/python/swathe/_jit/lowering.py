"""The checks that go into the code of a rule and of its helpers, where Numba would give a wrong number in silence."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir, ir_utils, lowering
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering
from numba.np.numpy_support import as_dtype

from . import machine as m
from .rows import RowType, check_fit
from .values import MemberType

# Numba lets these write to a read-only array, or make it writable.
_UNGUARDED = (np.ascontiguousarray, np.asfortranarray, np.fill_diagonal, np.nditer)


def _label(array: Any) -> str:
    name = str(array.unversioned_name)
    return f"the array {name}" if name.isidentifier() else "the array"


def _is_narrow(kind: Any) -> bool:
    return isinstance(kind, types.Boolean) or (isinstance(kind, types.Integer) and kind != types.int64)


class _Lower(lowering.Lower):
    def _kind(self, variable: Any) -> Any:
        kind = types.unliteral(self.typeof(variable.name))
        return kind.type if isinstance(kind, types.Optional) else kind

    def _value(self, variable: Any) -> Any:
        return self.context.cast(
            self.builder, self.loadvar(variable.name), self.typeof(variable.name), self._kind(variable)
        )

    def _source(self, variable: Any) -> Any:
        return ir_utils.guard(ir_utils.get_definition, self.func_ir, variable)

    def _refuse(self, wrong: Any, error: type[Exception], message: str) -> None:
        m.refuse(self.context, self.builder, wrong, error, message)

    def _check_store(self, variable: Any, stored: Any, what: str) -> None:
        given = self._kind(variable)
        if isinstance(given, types.Array | types.Sequence | types.UniTuple):
            is_safe = isinstance(given.dtype, types.Number | types.Boolean) and np.can_cast(
                as_dtype(given.dtype), as_dtype(stored)
            )
            if not is_safe and not isinstance(stored, types.Float):
                raise m.refusal(f"{what} holds {stored}, and was given many {given.dtype}; store one at a time")
        elif isinstance(given, types.Number):
            check_fit(self.context, self.builder, self._value(variable), given, stored, what)
        if given == types.int64 and self.metadata["swathe"].has_new_ids:
            high = self.builder.ashr(self._value(variable), m.WORD(32))
            is_new = self.builder.icmp_signed("==", high, m.WORD(m.PROVISIONAL >> 32))
            self._refuse(is_new, ValueError, f"{what} cannot keep a child's id, which only a swathe.Entity field can")

    def _check_field(self, statement: Any, row: RowType) -> None:
        field, given = row.layout.fields.get(statement.attr), self._kind(statement.value)
        if field is None:
            return
        if isinstance(given, types.Float) and field.dtype.kind != "f":
            raise m.refusal(f"{field} holds {field.kind}, and was given a float")
        if not field.shape and not field.members and field.kind != "entity":
            self._check_store(statement.value, getattr(types, field.kind.replace("bool", "boolean")), repr(field))

    def _check_index(self, variable: Any) -> None:
        """An index that is written as a negative number counts from the end. One that comes out negative is a slip."""
        kind, source = self._kind(variable), self._source(variable)
        is_tuple = isinstance(kind, types.BaseTuple)
        values = cgutils.unpack_tuple(self.builder, self._value(variable)) if is_tuple else [self._value(variable)]
        items = source.items if getattr(source, "op", None) == "build_tuple" else [variable] * len(values)
        for part, value, item in zip(kind if is_tuple else [kind], values, items, strict=True):
            if isinstance(part, types.Integer) and part.signed and not isinstance(self._source(item), ir.Const):
                below = self.builder.icmp_signed("<", value, value.type(0))
                self._refuse(below, IndexError, "an index is below 0, and would count from the array's far end")

    def _check_expression(self, value: Any) -> None:
        if value.op == "getitem" and isinstance(self._kind(value.value), types.Array):
            self._check_index(value.index)
        elif value.op == "call" and getattr(self.typeof(value.func.name), "typing_key", None) in _UNGUARDED:
            arrays = [
                self._kind(each) for each in [*value.args, *dict(value.kws).values(), *filter(None, [value.vararg])]
            ]
            if not all(
                getattr(each, "mutable", not isinstance(each, types.BaseTuple))
                for each in arrays
                if isinstance(each, types.Array | types.BaseTuple)
            ):
                raise m.refusal("this function could write to an array that is read-only here; give it a copy")
        elif value.op == "inplace_binop" and isinstance(array := self._kind(value.lhs), types.Array):
            other = self._kind(value.rhs)
            is_fraction = isinstance(getattr(other, "dtype", other), types.Float) and not isinstance(
                array.dtype, types.Float
            )
            if is_fraction or (
                _is_narrow(array.dtype) and value.immutable_fn in (operator.add, operator.sub, operator.mul)
            ):
                raise m.refusal(
                    f"this could wrap round or lose fractions in an array of {array.dtype}; store one at a time"
                )
        if value.op in ("binop", "inplace_binop") and value.fn in (operator.sub, operator.isub):
            sides = [self._kind(value.lhs), self._kind(value.rhs)]
            if all(isinstance(side, types.Integer) and not side.signed and side.bitwidth < 64 for side in sides):
                left, right = (self.builder.zext(self._value(side), m.WORD) for side in (value.lhs, value.rhs))
                below = self.builder.icmp_unsigned("<", left, right)
                self._refuse(below, OverflowError, "a difference of unsigned numbers is below 0; use np.int64() on one")

    def lower_inst(self, statement: Any) -> Any:
        self.builder.swathe_program = self.metadata["swathe"]
        if isinstance(statement, ir.SetAttr) and isinstance(row := self._kind(statement.target), RowType):
            self._check_field(statement, row)
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            if isinstance(array := self._kind(statement.target), types.Array):
                self._check_store(statement.value, array.dtype, _label(statement.target))
                if isinstance(statement, ir.SetItem):
                    self._check_index(statement.index)
        elif isinstance(statement, ir.Assign):
            kind = self._kind(statement.target)
            if isinstance(kind, types.NumpyFlatType | types.ArrayCTypes):
                raise m.refusal("a rule cannot use an array's `flat` or `ctypes`, which nothing checks; use `ravel()`")
            if isinstance(kind, types.ObjModeDispatcher):
                raise m.refusal("a rule runs without the GIL, so it cannot use objmode")
            if isinstance(statement.value, ir.Expr):
                self._check_expression(statement.value)
        return super().lower_inst(statement)

    def lower_binop(self, kind: Any, value: Any, operation: Any) -> Any:
        """Members of an enum are the same if they are equal."""
        if operation in (operator.is_, operator.is_not) and isinstance(self.typeof(value.lhs.name), MemberType):
            if self.typeof(value.lhs.name) == self.typeof(value.rhs.name):
                left, right = (self.builder.extract_value(self._value(side), [0, 0]) for side in (value.lhs, value.rhs))
                return self.builder.icmp_signed("==" if operation is operator.is_ else "!=", left, right)
        return super().lower_binop(kind, value, operation)


@register_pass(mutates_CFG=True, analysis_only=False)
class CheckedLowering(NativeLowering):
    _name = "swathe_lowering"

    @property
    def lowering_class(self) -> Any:
        return _Lower
