"""Raw memory and calls, for compiled code. `src/rules/sink.rs` is the other side, and has the same numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr, models, register_model

from .. import _native

# The words of a sink.
ASK, ARGUMENTS, DEAD, CURRENT, WORDS, USED, RANDOM, TURN, CROWDED, POINT = range(10)
# What it can be asked.
AT, AROUND, NEAR, COUNT, NEIGHBOURS, EMPTY_CELL, ALL, GET, PICK, LEN, WRAP, JOINED, EDGES, DEGREE, BETWEEN = range(15)
MOVE, DESPAWN, CLONE, DRAFT, SPAWN, PART, ENTER, INSERT, REMOVE, OVERFULL, SETTLE = range(15, 26)
# What a child's id has in place of a generation, until the rule ends.
PROVISIONAL = 0x7FFF_FFFF << 32
FULL = -2
# A shuffled rule has this many blank turns after its last.
AHEAD = 8

# Strictly, Numba wants an implementation to repeat its typing function's annotations, which a lambda cannot.
overload = partial(extending.overload, strict=False)
overload_method = partial(extending.overload_method, strict=False)
overload_attribute = partial(extending.overload_attribute, strict=False)

T = TypeVar("T")
WORD = ir.IntType(64)
Lowering = tuple[Any, Callable[[Any, Any, Any, Any], Any]]


def refusal(reason: str) -> Exception:
    """Numba buries an error's text among its own, so this marks where it starts and ends."""
    error: Exception = TypingError(f"«{reason}»")
    return error


class Packed(types.Type):
    """A value that is a few scalars, as `_data`. It holds no references, so it costs nothing to pass."""

    sink: int | None = None
    """Which scalar is the sink, if one is."""

    def __init__(self, name: str, element: Any, count: int, *identity: object) -> None:
        self.data, self.identity = types.UniTuple(element, count), identity
        super().__init__(name)

    @property
    def key(self) -> tuple[object, ...]:
        return (self.name, *self.identity)

    @property
    def mangling_args(self) -> tuple[str, tuple[int]]:
        return type(self).__name__, (self._code,)


def packed(kind: T) -> T:
    register_model(kind)(lambda manager, found: models.StructModel(manager, found, [("data", found.data)]))
    infer_getattr(type("Data", (AttributeTemplate,), {"key": kind, "resolve__data": lambda _, found: found.data}))

    @lower_getattr(kind, "_data")
    def data(context: Any, builder: Any, found: Packed, value: Any) -> Any:
        return cgutils.pack_array(builder, scalars_of(context, builder, found, value))

    return kind


def assemble(context: Any, builder: Any, kind: Packed, scalars: list[Any]) -> Any:
    value = cgutils.create_struct_proxy(kind)(context, builder)
    value.data = cgutils.pack_array(builder, scalars)
    return value._getvalue()


def refuse(context: Any, builder: Any, wrong: Any, error: type[Exception], message: str) -> None:
    with builder.if_then(wrong, likely=False):
        context.call_conv.return_user_exc(builder, error, (message,))


def scalars_of(context: Any, builder: Any, kind: Packed, value: Any) -> list[Any]:
    scalars = list(cgutils.unpack_tuple(builder, builder.extract_value(value, 0)))
    if kind.sink is not None:
        # Numba fills a variable with zeros until it is assigned.
        unset = cgutils.is_null(builder, scalars[kind.sink])
        refuse(context, builder, unset, UnboundLocalError, f"a variable for a {kind} was used before it was assigned")
    return scalars


def pointer(builder: Any, address: Any, offset: int, kind: Any) -> Any:
    return builder.inttoptr(builder.add(address, WORD(offset)), kind.as_pointer())


def load(builder: Any, address: Any, number: int, kind: Any = WORD) -> Any:
    return builder.load(pointer(builder, address, 8 * number, kind))


def find_sink(builder: Any) -> Any:
    """The sink of the running rule, for code that was not given it."""
    with builder.goto_entry_block():
        finder = builder.inttoptr(WORD(_native.sink_finder()), ir.FunctionType(WORD, []).as_pointer())
        return builder.call(finder, [], attrs=("readnone", "nounwind"))


@intrinsic
def pack(typing: Any, reference: Any, scalars: Any) -> Lowering:
    kind = reference.instance_type

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        each = zip(cgutils.unpack_tuple(builder, values[1]), scalars, strict=True)
        return assemble(context, builder, kind, [context.cast(builder, *one, kind.data.dtype) for one in each])

    return kind(reference, scalars), lower


@intrinsic
def word(typing: Any, address: Any, number: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.gep(pointer(builder, values[0], 0, WORD), [values[1]]))

    return types.int64(types.int64, types.int64), lower


@intrinsic
def byte(typing: Any, address: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(pointer(builder, values[0], 0, ir.IntType(8)))

    return types.uint8(types.int64), lower


@intrinsic
def prefetch(typing: Any, address: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, small = pointer(builder, values[0], 0, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, small, small, small])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [place, small(0), small(3), small(1)])
        return context.get_dummy_value()

    return types.none(types.int64), lower


@intrinsic
def set_word(typing: Any, address: Any, number: Any, value: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], builder.gep(pointer(builder, values[0], 0, WORD), [values[1]]))
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, types.int64), lower


@intrinsic
def as_float(typing: Any, bits: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], ir.DoubleType())

    return types.float64(types.int64), lower


def call_sink(context: Any, builder: Any, sink: Any, what: Any, number: Any, key: Any, *floats: Any) -> Any:
    words = [WORD(each) if isinstance(each, int) else each for each in (sink, what, number, key)]
    values = [*words, *floats, *[ir.DoubleType()(0)] * (4 - len(floats))]
    kind = ir.FunctionType(WORD, [value.type for value in values])
    answer = builder.call(builder.load(pointer(builder, values[0], 8 * ASK, kind.as_pointer())), values)
    message = "the searches of one turn have found more than 256 MiB; search once, outside the inner loop"
    refuse(context, builder, builder.icmp_signed("==", answer, WORD(FULL)), MemoryError, message)
    return answer


@intrinsic
def ask(typing: Any, sink: Any, what: Any, number: Any, key: Any, x: Any, y: Any, z: Any, radius: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call_sink(context, builder, *values)

    return types.int64(*[types.int64] * 4, *[types.float64] * 4), lower
