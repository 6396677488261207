"""Changes to a user's function, as Numba has it before it knows any type."""

import enum
import inspect
from typing import TYPE_CHECKING, Any

from numba.core import ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.dispatcher import Dispatcher

from . import machine as m
from .entities import constructor
from .inlining import tidy
from .survey import Path, is_component
from .vectors import as_tuple

if TYPE_CHECKING:
    from .program import Program


def _path(function: Any, value: Any) -> Path | None:
    value = ir_utils.guard(ir_utils.get_definition, function, value) if isinstance(value, ir.Var) else value
    if isinstance(value, ir.Global | ir.FreeVar):
        return (("global" if isinstance(value, ir.Global) else "free", value.name),)
    if isinstance(value, ir.Expr) and value.op in ("getattr", "getitem") and (first := _path(function, value.value)):
        if value.op == "getattr":
            return (*first, ("attribute", value.attr))
        index = ir_utils.guard(ir_utils.get_definition, function, value.index)
        return (*first, ("item", index.value)) if isinstance(index, ir.Const) else None
    return None


def _call(block: Any, target: Any, callee: Any, *arguments: Any) -> list[Any]:
    holder = block.scope.redefine("$swathe", target.loc)
    return [
        ir.Assign(ir.Global("swathe callee", callee, target.loc), holder, target.loc),
        ir.Assign(ir.Expr.call(holder, list(arguments), (), target.loc), target, target.loc),
    ]


def _construct(program: "Program", block: Any, statement: Any, component: Any) -> list[Any]:
    call, layout = statement.value, component._layout
    if call.args or call.vararg or call.varkwarg or any(name not in layout.fields for name, _ in call.kws):
        raise m.refusal(f"{layout.label} takes its fields by name: {', '.join(layout.fields) or 'it has none'}")
    value = block.scope.redefine("$swathe", call.loc)
    sets = [ir.SetAttr(value, name, given, call.loc) for name, given in call.kws]
    made = _call(block, value, constructor(program.subjects[layout.name]))
    return [*made, *sets, ir.Assign(value, statement.target, call.loc)]


def _by_position(program: "Program", function: Any, block: Any, call: Any) -> list[Any]:
    """Numba takes no keywords for the methods of components, so this puts them in order, with any defaults between."""
    name = getattr(ir_utils.guard(ir_utils.get_definition, function, call.func), "attr", None)
    signatures = [
        inspect.signature(each) for (_, own), each in program.survey.members.items() if own == name and callable(each)
    ]
    if (
        not signatures
        or any(each != signatures[0] for each in signatures)
        or not dict(call.kws).keys() <= signatures[0].parameters.keys()
    ):
        return []
    bound, defaults = signatures[0].bind(None, *call.args, **dict(call.kws)), []
    bound.apply_defaults()
    call.args, call.kws = list(bound.args[1:]), ()
    for at, given in enumerate(call.args):
        if not isinstance(given, ir.Var):
            call.args[at] = block.scope.redefine("$swathe", call.loc)
            defaults.append(ir.Assign(ir.Const(given, call.loc), call.args[at], call.loc))
    return defaults


@register_pass(mutates_CFG=False, analysis_only=False)
class Supply(FunctionPass):
    """Replaces what the survey found by what the program has for it, and calls of components' classes by new values."""

    _name = "swathe_supply"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function, program = state.func_ir, state.pipeline.program
        state.metadata["swathe"] = program
        reads, bodies, outside = program.reads[function.func_id.func], dict[int, list[Any]](), set[str]()
        for label, block in function.blocks.items():
            body = bodies[label] = []
            for statement in block.body:
                value = statement.value if isinstance(statement, ir.Assign) else None
                op, path = getattr(value, "op", None), None if isinstance(value, ir.Var) else _path(function, value)
                program.place = statement.loc
                callee = reads.get(_path(function, value.func)) if value is not None and op == "call" else None
                if value is not None and op == "call" and value.kws:
                    body += _by_position(program, function, block, value)
                if callee and is_component(callee.value):
                    body += _construct(program, block, statement, callee.value)
                elif callee and isinstance(callee.value, type) and issubclass(callee.value, enum.IntEnum):
                    body += _call(block, statement.target, int, *statement.value.args)
                elif path in reads and (getter := program.getter(reads[path])):
                    body += _call(block, statement.target, getter)
                elif (
                    path in reads
                    and path is not None
                    and (len(path) > 1 or program.constant(reads[path]) is not reads[path].value)
                ):
                    constant = ir.Global(str(path[-1][1]), program.constant(reads[path]), statement.loc)
                    body.append(ir.Assign(constant, statement.target, statement.loc))
                elif value is not None and op == "exhaust_iter":
                    parts = block.scope.redefine("$swathe", statement.loc)
                    body += [*_call(block, parts, as_tuple, value.value), statement]
                    value.value = parts
                else:
                    outside |= {statement.target.name} if path else set()
                    body.append(statement)
        for label, body in bodies.items():
            function.blocks[label].body = body
        _drop_unused(function, outside)
        state.typingctx.refresh()
        tidy(function)
        return True


def _drop_unused(function: Any, names: set[str]) -> None:
    """Drops the steps that led to a value, since Numba may have no type for them."""
    while True:
        statements = [statement for block in function.blocks.values() for statement in block.body]
        used = {
            var.name
            for each in statements
            for var in each.list_vars()
            if var is not getattr(each, "target", None) or not isinstance(each, ir.Assign)
        }
        unused = names - used
        if not unused:
            return
        names -= unused
        for block in function.blocks.values():
            block.body = [
                each for each in block.body if not (isinstance(each, ir.Assign) and each.target.name in unused)
            ]


@register_pass(mutates_CFG=False, analysis_only=False)
class Adopt(FunctionPass):
    """Makes helpers of the inner functions that Numba could not inline."""

    _name = "swathe_adopt"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function, program = state.func_ir, state.pipeline.program
        for block in function.blocks.values():
            for statement in block.find_insts(ir.Assign):
                inner = statement.value.value if isinstance(statement.value, ir.Global) else None
                if isinstance(inner, Dispatcher) and inner.py_func not in program.reads:
                    program.reads[inner.py_func] = program.reads[function.func_id.func]
                    statement.value.value = program.helper(inner.py_func)
        return True
