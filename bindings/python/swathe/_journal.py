"""The file in which a sweep keeps the rows of its finished runs."""

import functools
import hashlib
import inspect
import os
import pickle
import sqlite3
from typing import Any

import cloudpickle
import numpy as np

from ._running import name_of

_PLAIN = (int, float, bool, str)
VERSION = 2
APPLICATION = int.from_bytes(b"SWAT")


def _digest(values: dict[str, object]) -> str:
    """A value that pickles differently in another process only costs its run again."""

    def spelt(value: object) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        return value if type(value) in _PLAIN else cloudpickle.dumps(value)

    text = repr([(name, spelt(values[name])) for name in sorted(values)])
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def _describe(model: Any) -> tuple[str, dict[str, object]]:
    """Its name, and the values that it was given."""
    if isinstance(model, functools.partial):
        name, values = _describe(model.func)
        return name, values | {
            f"partial {at}": value for at, value in [*enumerate(model.args), *model.keywords.items()]
        }
    if not inspect.isfunction(model):
        return name_of(model), {"the model": model}
    captured = inspect.getclosurevars(model).nonlocals
    return model.__name__, {
        f"own {at}": value
        for at, value in [*enumerate(model.__defaults__ or ()), *captured.items()]
        if type(value) in _PLAIN
    }


class Journal:
    """An SQLite database with one table: a model's name and fingerprint, a run's key, and its rows as a pickle."""

    def __init__(self, path: str | os.PathLike[str], function: object, fingerprint: str) -> None:
        model, given = _describe(function)
        self.model, self.fingerprint, self.given = model, fingerprint, {"the model": _digest(given)}
        try:
            self.database = sqlite3.connect(path)
            head = [self._one(f"PRAGMA {name}") for name in ("application_id", "user_version", "page_count")]
        except sqlite3.Error as error:
            raise ValueError(f"{path} cannot be the journal of a sweep: {error}") from None
        if head[2] == 0:
            self.database.executescript(
                f"BEGIN; PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION};"
                "CREATE TABLE runs (model TEXT, fingerprint TEXT, key TEXT, rows BLOB, PRIMARY KEY (key, fingerprint));"
                "COMMIT;"
            )
        elif head[:2] != [APPLICATION, VERSION]:
            raise ValueError(f"{path} is not the journal of a sweep, or is that of another version")
        if (other := self._one("SELECT model FROM runs LIMIT 1")) not in (None, model):
            raise ValueError(f"{path} has the runs of the model {other}, and this is {model}")

    def _one(self, query: str, *values: object) -> Any:
        return (self.database.execute(query, values).fetchone() or [None])[0]

    def _key(self, case: dict[str, object]) -> str:
        return _digest({**case, **self.given})

    def get(self, case: dict[str, object]) -> Any:
        found = self._one("SELECT rows FROM runs WHERE key = ? AND fingerprint = ?", self._key(case), self.fingerprint)
        return None if found is None else pickle.loads(found)

    def has_any(self, case: dict[str, object]) -> bool:
        """Whether the model has made this run, in any of its forms."""
        return self._one("SELECT 1 FROM runs WHERE key = ?", self._key(case)) is not None

    def adopt(self, cases: list[dict[str, object]]) -> None:
        """Takes the latest rows of each run for those of the model as it is now, unless that has its own."""
        with self.database:
            self.database.executemany(
                "INSERT OR IGNORE INTO runs SELECT model, ?, key, rows FROM runs WHERE key = ? ORDER BY rowid DESC",
                [(self.fingerprint, self._key(case)) for case in cases],
            )

    def put(self, case: dict[str, object], rows: object) -> None:
        with self.database:
            values = self.model, self.fingerprint, self._key(case), cloudpickle.dumps(rows)
            self.database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", values)

    def close(self) -> None:
        self.database.close()
