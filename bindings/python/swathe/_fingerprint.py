"""A digest of a model: of the user's own functions, classes and variables that it reaches.

Comments, line numbers and code that it never names play no part. An installed package counts by its name alone.
"""

import copyreg
import dis
import hashlib
import importlib
import importlib.util
import pickle
import random
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ._shipping import is_installed

# Each process seeds these anew, and `from random import choice` or one of SciPy's distributions refers to them.
_SHARED_GENERATORS = [getattr(each, "__self__", None) for each in (random.random, np.random.random)]


def _is_users(module: str | None) -> bool:
    name = module or "__main__"
    if name == "__main__" or name not in sys.modules:
        return True
    file = getattr(sys.modules[name], "__file__", None)
    return name.partition(".")[0] != "swathe" and file is not None and not is_installed(file)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _named_by(function: FunctionType) -> Iterator[object]:
    """What it captures, the globals that it reads, and the user's modules that it imports."""
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents
    for instruction in _instructions(function.__code__):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield function.__globals__.get(name)
        elif instruction.opname == "IMPORT_NAME":
            with suppress(ImportError, ValueError):
                spec = importlib.util.find_spec(name.partition(".")[0])
                if spec and spec.has_location and spec.origin and not is_installed(spec.origin):
                    yield importlib.import_module(name)


def _contents(part: FunctionType | type | ModuleType) -> object:
    if isinstance(part, FunctionType):
        return part.__code__, part.__defaults__, part.__kwdefaults__, part.__annotations__, list(_named_by(part))
    own = {name: each for name, each in vars(part).items() if not name.startswith("__") or callable(each)}
    return own, getattr(part, "__bases__", ())


class _Digester(pickle.Pickler):
    """Its pickle is only ever hashed."""

    def __init__(self, met: dict[object, str]) -> None:
        self.met, self.hash = met, hashlib.blake2b(digest_size=16)
        super().__init__(SimpleNamespace(write=self.hash.update), protocol=4)

    def persistent_id(self, part: object) -> str | None:
        if isinstance(part, set | frozenset):
            return repr(sorted(_digest(each, self.met) for each in part))
        if isinstance(part, CodeType):
            return _digest((part.co_code, part.co_consts, part.co_names, part.co_varnames), self.met)
        if not isinstance(part, FunctionType | type | ModuleType):
            return None
        if part not in self.met:
            # The name stands for it where it refers to itself.
            self.met[part] = part.__name__
            if _is_users(part.__name__ if isinstance(part, ModuleType) else part.__module__):
                self.met[part] += _digest(_contents(part), self.met)
        return self.met[part]

    def reducer_override(self, part: Any) -> Any:
        if any(part is each for each in _SHARED_GENERATORS):
            return str, ("a shared generator",)
        if isinstance(part, property):
            return tuple, ((part.fget, part.fset),)
        if isinstance(part, MappingProxyType):
            return dict, (dict(part),)
        try:
            if isinstance(part, classmethod | staticmethod) or (callable(part) and hasattr(part, "__wrapped__")):
                return tuple, ((part.__wrapped__, getattr(part, "__self__", None)),)
            reducer = copyreg.dispatch_table.get(type(part))
            reduced = reducer(part) if reducer else part.__reduce_ex__(4)
        except Exception:
            # A lock or an open file has no value to compare.
            reduced = type(part).__name__
        return (str, (reduced,)) if isinstance(reduced, str) else reduced


def _digest(value: object, met: dict[object, str]) -> str:
    digester = _Digester(met)
    digester.dump(value)
    return digester.hash.hexdigest()


def fingerprint(model: object) -> str:
    """One that cannot be read to its end gets a digest that equals no other."""
    try:
        return _digest(model, {})
    except Exception:
        return uuid.uuid4().hex
