"""A model on its way to another process, with the settings that it has here.

A worker imports the user's modules anew. So it would lose what was assigned to them since, and a function that goes by
value would get copies of the objects that it shares with them. Their data therefore goes in the same pickle.
"""

import enum
import importlib
import io
import pickle
import site
import sys
import sysconfig
import threading
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from ._components import Component

_INSTALLED = [
    Path(each) for each in (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
]
_unpacked: dict[str, Callable[..., Any]] = {}
_lock = threading.Lock()


def is_installed(file: str) -> bool:
    return any(map(Path(file).is_relative_to, _INSTALLED))


def _users_module(value: object) -> str | None:
    """The user's own module that a value is, or is defined in."""
    kind: Any = value if isinstance(value, type | FunctionType) else type(value)
    name = value.__name__ if isinstance(value, ModuleType) else kind.__module__
    file = getattr(sys.modules.get(name), "__file__", None)
    if not file or name.partition(".")[0] in ("__main__", "swathe"):
        return None
    return None if is_installed(file) else str(name)


def _modules_of(value: object) -> set[str] | None:
    """Those that its pickle names, or None if it has no pickle."""
    found = set[str | None]()

    class Scout(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            found.add(_users_module(part))
            return super().reducer_override(part)

    try:
        Scout(io.BytesIO()).dump(value)
    except Exception:
        return None
    return {name for name in found if name}


def _variables(module: ModuleType) -> Iterator[tuple[Any, str, object]]:
    """Those of a module and of its classes, each with what has it."""
    for name, value in vars(module).items():
        yield module, name, value
        if (
            isinstance(value, type)
            and value.__module__ == module.__name__
            and not issubclass(value, Component | enum.Enum)
        ):
            yield from ((value, inner, each) for inner, each in vars(value).items() if not inner.startswith("_"))


class Parcel:
    def __init__(self, model: Callable[..., Any]) -> None:
        waiting, seen, data = _modules_of(model) or set(), set[str](), []
        while waiting := waiting - seen:
            seen.add(name := min(waiting))
            for owner, variable, value in _variables(sys.modules[name]):
                modules = None if variable.startswith("__") else _modules_of(value)
                waiting |= modules or set()
                is_code = callable(value) or isinstance(value, ModuleType) or hasattr(value, "__get__")
                if modules is not None and not is_code:
                    data.append((name if isinstance(owner, ModuleType) else owner, variable, value))
        self.token, self.bytes = uuid.uuid4().hex, cloudpickle.dumps((model, data))
        _unpacked[self.token] = model

    def __call__(self, **case: object) -> Any:
        with _lock:
            model = self._unpack()
        return model(**case)

    def _unpack(self) -> Callable[..., Any]:
        if self.token not in _unpacked:
            model, data = pickle.loads(self.bytes)
            for owner, variable, value in data:
                setattr(importlib.import_module(owner) if isinstance(owner, str) else owner, variable, value)
            _unpacked.clear()
            _unpacked[self.token] = model
        return _unpacked[self.token]

    def close(self) -> None:
        _unpacked.pop(self.token, None)
