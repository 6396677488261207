"""Writes as plain loops what Numba lacks: generators, `any`, `all`, and keys that use the variables around them."""

import inspect
import operator
from typing import Any

from numba.core import inline_closurecall, ir, ir_utils, postproc
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.inline_closurecall import InlineClosureCallPass, callee_ir_validator, inline_closure_call

from . import machine as m


def _greatest(items: Any, key: Any) -> Any:
    rest = iter(items)
    for best in rest:
        top = key(best)
        for item in rest:
            value = key(item)
            if value > top:
                best, top = item, value
        return best
    raise ValueError("max: there is nothing to choose from")


def _least(items: Any, key: Any) -> Any:
    rest = iter(items)
    for best in rest:
        top = key(best)
        for item in rest:
            value = key(item)
            if value < top:
                best, top = item, value
        return best
    raise ValueError("min: there is nothing to choose from")


def _or_default(pick: Any, items: Any, default: Any) -> Any:
    return pick(items) if len(items) else default


def _any(items: Any) -> bool:
    for item in items:
        if item:
            return True
    return False


def _all(items: Any) -> bool:
    for item in items:
        if not item:
            return False
    return True


_LOOPS = {("max", "key"): _greatest, ("min", "key"): _least, ("any",): _any, ("all",): _all}


def _collect(generator: Any, consumer: str) -> None:
    """Makes a generator return what `sum`, `any` or `all` would of it, or else a list."""
    first = generator.blocks[min(generator.blocks)]
    scope, place = first.scope, first.loc

    def assign(body: list[Any], value: Any, target: Any = None) -> Any:
        body.append(ir.Assign(value, target or scope.redefine("$swathe", place), place))
        return body[-1].target

    def end(body: list[Any], value: Any) -> None:
        body.append(ir.Return(assign(body, ir.Expr.cast(assign(body, value), place)), place))

    def add_block(body: list[Any]) -> int:
        label = max(generator.blocks) + 1
        generator.blocks[label] = ir.Block(scope, place)
        generator.blocks[label].body = body
        return int(label)

    start, result = {"sum": 0, "any": False, "all": True}.get(consumer), scope.redefine("result", place)
    for block in list(generator.blocks.values()):
        statements, block.body = block.body, []
        body = block.body
        if block is first:
            assign(body, ir.Expr.build_list([], place) if start is None else ir.Const(start, place), result)
        for statement in statements:
            if isinstance(statement, ir.Return):
                end(body, result)
            elif not isinstance(getattr(statement, "value", None), ir.Yield):
                body.append(statement)
            elif consumer == "sum":
                assign(body, ir.Expr.binop(operator.add, result, statement.value.value, place), result)
            elif start is None:
                append = assign(body, ir.Expr.getattr(result, "append", place))
                assign(body, ir.Expr.call(append, [statement.value.value], (), place))
            else:
                truth = ir.Expr.call(assign(body, ir.Global("bool", bool, place)), [statement.value.value], (), place)
                settled, rest = list[Any](), list[Any]()
                end(settled, ir.Const(not start, place))
                ways = [add_block(settled), add_block(rest)][:: -1 if start else 1]
                body.append(ir.Branch(assign(body, truth), *ways, place))
                body = rest


class _Inliner(InlineClosureCallPass):
    def _builtin(self, call: Any) -> str:
        name = ir_utils.guard(ir_utils.find_callname, self.func_ir, call)
        return str(name[0]) if name and name[1] == "builtins" else ""

    def _inline(self, work: Any, block: Any, at: int, callee: Any, validate: Any) -> bool:
        scope = self.func_ir.func_id.func.__globals__
        inline_closure_call(self.func_ir, scope, block, at, callee, work_list=work, callee_validator=validate)
        return True

    def _inline_reduction(self, work: Any, block: Any, at: int, call: Any, name: Any) -> Any:
        if self._builtin(call) in ("max", "min") and len(call.args) == 1 and [*dict(call.kws)] == ["default"]:
            call.args, call.kws = [call.func, call.args[0], call.kws[0][1]], ()
            return self._inline(work, block, at, _or_default, callee_ir_validator)
        loop = _LOOPS.get((self._builtin(call), *(each for each, _ in call.kws)))
        if loop is None or len(call.args) != 1:
            return super()._inline_reduction(work, block, at, call, name)
        call.args, call.kws = [call.args[0], *(each for _, each in call.kws)], ()
        return self._inline(work, block, at, loop, callee_ir_validator)

    def _inline_closure(self, work: Any, block: Any, at: int, function: Any) -> Any:
        if getattr(function, "op", None) != "make_function" or not function.code.co_flags & inspect.CO_GENERATOR:
            return super()._inline_closure(work, block, at, function)
        made = block.body[at].target
        calls = (each for each in block.body[at:] if getattr(getattr(each, "value", None), "op", None) == "call")
        user = next((each for each in calls if each.value.args == [made]), None)
        consumer = self._builtin(user.value) if user else ""
        if user is None or consumer not in ("sum", "any", "all", "max", "min", "list", "sorted"):
            raise m.refusal("only sum, any, all, max, min, list and sorted take a generator here; write a list")
        if consumer in ("sum", "any", "all") and not user.value.kws:
            user.value = made
            self.func_ir._definitions[user.target.name] = [made]
        else:
            consumer = "list"
        return self._inline(work, block, at, function, lambda generator: _collect(generator, consumer))


def tidy(function: Any) -> None:
    function._definitions = ir_utils.build_definitions(function.blocks)
    postproc.PostProcessor(function).run()


@register_pass(mutates_CFG=True, analysis_only=False)
class Inline(FunctionPass):
    _name = "swathe_inline"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        # Numba looks this class up again for each inner function. It compiles one thing at a time.
        vars(inline_closurecall)["InlineClosureCallPass"] = _Inliner
        try:
            _Inliner(state.func_ir, state.flags.auto_parallel, state.parfor_diagnostics.replaced_fns, True).run()
        finally:
            vars(inline_closurecall)["InlineClosureCallPass"] = InlineClosureCallPass
        tidy(state.func_ir)
        ir_utils.fixup_var_define_in_scope(state.func_ir.blocks)
        return True
