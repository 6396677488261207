"""A rule's function and its helpers, compiled together."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numba
from numba.core import compiler, config, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from . import messages, values
from .entities import constant_class
from .inlining import Inline
from .lowering import CheckedLowering
from .rewrites import Adopt, Supply
from .rows import Subject, allow_method
from .survey import Path, Read, Survey, helper_of, is_component, signatures_of

# The arguments start with the random key, the tick and its length. What the survey reads comes next.
HEAD = 3
_BIRTHS, _IDS = {"clone", "connect", "send", "spawn"}, {"id", "source", "target"}


class _Pipeline(compiler.CompilerBase):
    program: "Program"

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        instead = {
            untyped_passes.InlineClosureLikes: [Inline, Supply],
            untyped_passes.MakeFunctionToJitFunction: [untyped_passes.MakeFunctionToJitFunction, Adopt],
            typed_passes.NativeLowering: [CheckedLowering],
        }
        manager.passes = [(each, words) for old, words in manager.passes for each in instead.get(old, [old])]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        """Notes the innermost failure, which is the one that says what is wrong."""
        program, code = self.program, function.__code__
        program.failure = program.place = None
        try:
            result = super().compile_extra(function)
        except Exception as error:
            place = getattr(error, "loc", None) or program.place
            line = place.line if place and place.filename == code.co_filename else code.co_firstlineno
            program.failure = program.failure or (code.co_filename, line, messages.reason(error))
            raise
        program.failure = None
        return result


@contextmanager
def _checking_bounds() -> Iterator[None]:
    """The option of a function does not reach Numba's own functions that are compiled with it."""
    with global_compiler_lock:
        before, config.BOUNDSCHECK = config.BOUNDSCHECK, 1
        try:
            yield
        finally:
            config.BOUNDSCHECK = before


class Program:
    def __init__(self, survey: Survey, subjects: dict[str, Subject]) -> None:
        self.survey = survey
        self.has_new_ids = bool(_IDS & survey.attributes and _BIRTHS & survey.attributes)
        self.writes: set[tuple[str, str]] = set()
        self.seen: set[tuple[str, str]] = set()
        """Like `writes`, each a component and a field: what is read of other entities."""
        self.failure: tuple[str, int, str] | None = None
        self.place: Any = None
        self.reads: dict[object, dict[Path | None, Read]] = {function: {} for function in survey.functions}
        for read in survey.reads:
            self.reads[read.function][read.path] = read
        starts = list(itertools.accumulate((values.size(read.kind) for read in survey.changing), initial=HEAD))
        self.end, self._starts = starts[-1], dict(zip(map(id, survey.changing), starts, strict=False))
        self._pipeline = type("Pipeline", (_Pipeline,), {"program": self})
        self._helpers: dict[object, Any] = {}
        self.subjects = {name: self._with_members(name, subject) for name, subject in subjects.items()}

    def _with_members(self, component: str, subject: Subject) -> Subject:
        own = [(name, member) for (owner, name), member in self.survey.members.items() if owner == component]
        methods = tuple((name, self.helper(member)) for name, member in own if not isinstance(member, property))
        properties = tuple((name, self.helper(member.fget)) for name, member in own if isinstance(member, property))
        for name, _ in methods:
            allow_method(name)
        return replace(subject, methods=methods, properties=properties)

    def helper(self, given: Any) -> Any:
        """Our own version of a function, also if the user has given it to Numba already."""
        if given not in self._helpers:
            theirs = given.targetoptions if isinstance(given, Dispatcher) else {}
            options: dict[str, Any] = {name: theirs[name] for name in ("fastmath", "error_model") if name in theirs}
            options |= {"locals": given.locals} if theirs else {}
            jit = numba.njit(
                pipeline_class=self._pipeline,
                boundscheck=True,
                forceinline=given is self.survey.functions[0],
                no_cpython_wrapper=True,
                no_cfunc_wrapper=True,
                **options,
            )
            helper = self._helpers[given] = jit(getattr(given, "py_func", given))
            for signature in signatures_of(given):
                helper.compile(signature)
            if signatures_of(given):
                helper.disable_compile()
        return self._helpers[given]

    def getter(self, read: Read) -> Any:
        """A function for compiled code that gives the value, unless that is a constant."""
        if read.kind is not None:
            return values.reader(read.kind, self._starts[id(read)])
        return constant_class(self.subjects[read.value._layout.name]) if is_component(read.value) else None

    def constant(self, read: Read) -> Any:
        return read.value if helper_of(read.value) is None else self.helper(read.value)

    def compile(self, kinds: list[Any]) -> Any:
        function = self.survey.functions[0]
        body = self.helper(function)
        try:
            with _checking_bounds():
                body.compile(tuple(kinds))
        except Exception as error:
            place = (function.__code__.co_filename, function.__code__.co_firstlineno, messages.reason(error))
            raise messages.mistake(self.survey.name, *self.failure or place) from None
        return body
