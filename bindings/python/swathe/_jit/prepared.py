"""A rule with its arguments, ready to run in any world."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .. import _native
from .._components import Due, Holder, Resource, sort_terms
from .._layouts import Layout
from .._rules import Argument, Rule
from .._spaces import Group, Shape
from . import compiler, values
from .compiler import Form
from .rows import Subject
from .survey import Survey
from .vectors import CELL, FLOATS

if TYPE_CHECKING:
    from .._world import World

Terms = tuple[list[str], list[str], list[str]]
_COPYING = {"clone", "insert", "spawn", "send", "connect"}


# These are as `src/rules` takes them.
@dataclass
class _Population:
    terms: Terms
    copied: bool


@dataclass
class _Search:
    members: _Population
    paths: tuple[str, ...]
    shape: Shape
    edges: _Population | None


@dataclass
class _Subject:
    name: str
    is_link: bool
    default: bytes | None


@dataclass
class _Definition:
    name: str
    entry: int
    shuffled: bool
    terms: Terms
    searches: list[_Search]
    subjects: list[_Subject]
    writes: list[tuple[str, str]]
    id_fields: list[tuple[str, str]]
    resources: list[tuple[str, int]]
    layers: list[tuple[str, str, int, int]]


def _names(layouts: list[Layout]) -> list[str]:
    return [layout.name for layout in layouts]


def _form(argument: Argument) -> Form:
    if argument.role in ("own", "event", "resource"):
        return Form(argument.role, argument.value._layout.name)
    if argument.role not in ("group", "target"):
        return Form(argument.role)
    group = argument.value
    point = None if group._field is None else CELL if group._shape.radius is None else FLOATS[group._field.shape[0]]
    edge = group._edges.name if group._edges else ""
    return Form(argument.role, group._wanted[0].name, point, edge, group._shape.capacity is not None)


class Prepared:
    def __init__(self, rule: Rule) -> None:
        self.name, self.function, self.shuffled = rule.__name__, rule._function, bool(rule._shuffled)
        arguments = [rule._argument(parameter) for parameter in rule._parameters]
        self.labels = [f"the parameter {each.name!r} of the rule {self.name}" for each in rule._parameters]
        own, events = ([each.value._layout for each in arguments if each.role == role] for role in ("own", "event"))
        if not own + events or len(set(_names(own))) < len(own) or len(events) > 1:
            raise TypeError(f"the rule {self.name} needs a component or one event among its parameters, and none twice")
        filters = [*rule._filters, *(each.value for each in arguments if each.role == "nothing")]
        wanted, unwanted = sort_terms(filters)
        self.terms = (_names(own), _names(wanted), _names(unwanted))
        if events:
            if filters and not own:
                raise TypeError(f"the rule {self.name} filters an event's target, so it needs one of that's components")
            # One entity can have several events, so they take turns.
            self.shuffled, self.terms = True, (_names(events), [Due._layout.name], [])
            arguments = [
                Argument("target", Group(each.value, *filters)) if each.role == "own" else each for each in arguments
            ]
        self.arguments, self.forms = arguments, [_form(each) for each in arguments]
        self.groups: list[Group] = [each.value for each in arguments if each.role in ("group", "target")]
        reached = own + events + [each.value._layout for each in arguments if each.role == "resource"]
        self.reached = reached + [each for group in self.groups for each in (group._wanted[0], group._edges) if each]
        self.filters = wanted + unwanted + [each for group in self.groups for each in group._wanted + group._unwanted]
        self.filters += [Due._layout] if events else []
        self._check_extents()
        self._survey()

    def _check_extents(self) -> None:
        placed = [group for group in self.groups if group._field]
        for group in (group for group in placed if group._shape.wrap):
            for other in (other for other in placed if repr(other._field) == repr(group._field)):
                if other._shape.size != group._shape.size:
                    raise ValueError(
                        f"the rule {self.name} has two spaces of {group._field} that would wrap it differently"
                    )

    def _survey(self) -> None:
        self.survey = Survey(self.function, self.reached)
        self.layouts = [*self.survey.layouts.values(), *self.reached, *self.filters]
        self.variants: dict[tuple[Form, ...], tuple[compiler.Compiled, _native.Rule]] = {}

    def _compile(self, forms: tuple[Form, ...]) -> tuple[compiler.Compiled, _native.Rule]:
        # Those that wrap come first, so that the others are told the place that is stored.
        spaces = sorted(enumerate(self.groups), key=lambda each: not each[1]._shape.wrap)
        layouts, fields = self.survey.layouts, [(group._field, number) for number, group in spaces]
        subjects = {}
        for number, (name, layout) in enumerate(layouts.items()):
            watchers = tuple((field.name, space) for field, space in fields if field and field.owner.name == name)
            key = (layout.key(), issubclass(layout.component, Resource))
            subjects[name] = Subject(layout, key, number, self.shuffled, watchers)
        compiled = compiler.build(self.survey, subjects, forms, self.shuffled)
        program = compiled.program
        written = [layouts[name].fields[field] for name, field in sorted(program.writes)]
        seen = program.writes if _COPYING & self.survey.attributes else program.writes & program.seen

        def population(wanted: list[Layout], unwanted: list[Layout]) -> _Population:
            copied = not self.shuffled and wanted[0].name in self.terms[0] and wanted[0].name in dict(seen)
            return _Population((_names(wanted[:1]), _names(wanted[1:]), _names(unwanted)), copied)

        def search(group: Group) -> _Search:
            edges = population([group._edges], []) if group._edges else None
            paths = group._field.paths if group._field else ()
            return _Search(population(group._wanted, group._unwanted), paths, group._shape, edges)

        each = list(zip(self.arguments, forms, compiled.starts, strict=True))
        definition = _Definition(
            self.name,
            compiled.address,
            self.shuffled,
            self.terms,
            [search(group) for group in self.groups],
            [
                _Subject(name, one.is_link, one.default() if one.is_plain and not one.is_split else None)
                for name, one in layouts.items()
            ],
            [(field.owner.name, path) for field in written for path in field.paths],
            [(field.owner.name, field.paths[0]) for field in written if field.kind == "entity" and program.has_new_ids],
            [(form.component, start) for _, form, start in each if form.role == "resource"],
            [
                (one.value, str(form.kind.dtype), form.kind.ndim, start)
                for one, form, start in each
                if form.role == "layer"
            ],
        )
        return compiled, _native.Rule(definition)

    def _prepare(self, world: "World", words: list[int], kept: list[object]) -> tuple[compiler.Compiled, _native.Rule]:
        """Adds the arguments as they are now, and returns the code for their types."""
        head = len(words)
        if not (self.survey.is_current() and self.survey.encode(words, kept)):
            del words[head:]
            self._survey()
            if not self.survey.encode(words, kept):
                raise RuntimeError(f"a value that the rule {self.name} reads changed its type as the rule was starting")
        world._know(self.layouts)
        forms = list(self.forms)
        for number, argument in enumerate(self.arguments):
            kind: Any
            if argument.role == "value":
                kind = values.encode(argument.value, self.labels[number], words, kept)
                if kind is None:
                    raise TypeError(
                        f"{self.labels[number]} takes a number, a member of an enum, an array, a tuple of these or a "
                        f"space, not {argument.value!r}"
                    )
                forms[number] = replace(forms[number], kind=kind)
            elif argument.role == "layer":
                stored, shape = world._core.describe_layer(argument.value)
                forms[number] = replace(
                    forms[number], kind=values.array_type(stored, len(shape), writable=self.shuffled)
                )
                words += [0] * (1 + len(shape))
            elif argument.role in ("group", "target"):
                words.append(values.bits(argument.value._shape.radius or argument.value._shape.capacity or math.inf))
            elif argument.role == "resource":
                world._know([Holder._layout])
                words.append(0)
        key = tuple(forms)
        if key not in self.variants:
            self.variants[key] = self._compile(key)
        return self.variants[key]

    def check(self, world: "World") -> None:
        """Finds the mistakes that can be found before anything runs. An earlier system may yet make a layer."""
        if all(each.value in world.layers for each in self.arguments if each.role == "layer"):
            self._prepare(world, [], [])

    def run(self, world: "World", name: str) -> None:
        core, kept = world._core, list[object]()
        _, tick, dt = core.clock()
        words = [world._key(name), tick, values.bits(dt)]
        compiled, native = self._prepare(world, words, kept)
        try:
            raised, deaths = core.run_rule(native, words)
            if deaths:
                world._bury(deaths)
            if not raised and any(form.is_limited for form in self.forms):
                core.check_spaces(native)
        except Exception as error:
            error.add_note(f"in the rule {self.name}")
            raise
        if raised:
            compiled.rethrow(*raised)
