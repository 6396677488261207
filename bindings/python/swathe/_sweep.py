"""One model, run for many seeds and parameters."""

import concurrent.futures
import itertools
import os
import queue
import signal
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from ._checks import index_of, library, whole
from ._fingerprint import fingerprint
from ._journal import Journal
from ._recorder import Recorder
from ._running import QUIET_SECONDS, progress_bar
from ._shipping import Parcel
from ._tables import Table, is_frame
from ._world import World

Row = dict[str, Any]


def _records(table: Any) -> list[Row]:
    if isinstance(table, Table):
        columns = table._with(lambda array, field: np.array(field.categories)[array].tolist(), np.ndarray.tolist)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if library(table) == "polars":
        return list(table.to_dicts())
    return list((table.reset_index() if any(table.index.names) else table).to_dict("records"))


def _one(case: Row, model: Callable[..., Any]) -> list[Row]:
    try:
        result = model(**case)
    except Exception as error:
        error.add_note(f"in the run with {case}")
        raise
    if isinstance(result, Recorder):
        if result._values and result._wanted:
            raise TypeError("this Recorder has two tables; return its `model` or its `agents`")
        result = result.agents if result._wanted else result.model
    if isinstance(result, Table) or is_frame(result):
        return _records(result) or [{}]
    result = result.to_dict() if index_of(result) is not None else result
    return [result if isinstance(result, dict) else {"result": result}]


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise TypeError(f"the values of {name!r} have to be in a list or a range, and are {values!r}")
    return list(values)


def _cases(parameters: Any, seeds: Iterable[int]) -> list[Row]:
    if isinstance(parameters, Mapping):
        axes = [_listed(name, values) for name, values in parameters.items()]
        table = [dict(zip(parameters, values, strict=True)) for values in itertools.product(*axes)]
    else:
        table = _records(parameters) if is_frame(parameters) else _listed("parameters", parameters)
    for number, row in enumerate(table):
        if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
            raise TypeError("parameters are a dict of lists, a list of dicts, or a frame whose columns have names")
        if "seed" in row:
            raise ValueError("`seed` cannot be among the parameters; give it in `seeds`")
        for name in (name for name, value in row.items() if is_frame(parameters) and (value is None or value != value)):
            raise ValueError(f"row {number} of the column {name!r} of the parameters is blank")
    return [{**row, "seed": seed} for row, seed in itertools.product(table, _listed("seeds", seeds))]


def _start_worker() -> None:
    World._default_threads = 1
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _here(cases: dict[int, Row], model: Callable[..., Any]) -> Iterator[tuple[int, Any]]:
    for number, case in cases.items():
        try:
            yield number, _one(case, model)
        except Exception as error:
            yield number, error


def _elsewhere(cases: dict[int, Row], submit: Callable[[Row], Any]) -> Iterator[tuple[int, Any]]:
    """Callbacks are all that Dask's futures share with Python's."""
    futures, finished = dict[int, Any](), queue.SimpleQueue[int]()

    def outcome(number: int) -> tuple[int, Any]:
        try:
            return number, futures[number].result()
        except Exception as error:
            return number, error

    try:
        for number, case in cases.items():
            futures[number] = submit(case)
            futures[number].add_done_callback(lambda _, number=number: finished.put(number))
        for _ in cases:
            yield outcome(finished.get())
    except KeyboardInterrupt:
        yield from (outcome(number) for number, future in futures.items() if future.done())
        raise
    finally:
        for future in futures.values():
            if not future.done():
                future.cancel()


def _outcomes(
    stack: ExitStack, cases: dict[int, Row], model: Callable[..., Any], client: Any, executor: Any, workers: int | None
) -> Iterator[tuple[int, Any]]:
    import loky

    count = min(len(cases), loky.cpu_count() if workers is None else whole("workers", workers, 1, 1024))
    if client is None and executor is None and count < 2:
        return _here(cases, model)
    if not isinstance(executor, concurrent.futures.ThreadPoolExecutor):
        model = stack.enter_context(closing(Parcel(model)))
    if client is not None:
        return _elsewhere(cases, lambda case: client.submit(_one, case, model, pure=False))
    if executor is None:
        # They are new for each sweep, so that none has an old copy of a module.
        executor = loky.ProcessPoolExecutor(count, initializer=_start_worker)
        stack.callback(executor.shutdown, kill_workers=True)
    return _elsewhere(cases, lambda case: executor.submit(_one, case, model))


def _rows(cases: list[Row], done: dict[int, list[Row]]) -> list[Row]:
    return [
        cases[number] | {f"result_{name}" if name in cases[number] else name: value for name, value in row.items()}
        for number in sorted(done)
        for row in done[number]
    ]


def _rescue(cases: list[Row], done: dict[int, list[Row]], model: object, form: str) -> str:
    handle, path = tempfile.mkstemp(".sweep", "swathe-")
    os.close(handle)
    with closing(Journal(path, model, form)) as journal:
        for number, rows in done.items():
            journal.put(cases[number], rows)
    return path


def _finished(journal: Journal, cases: list[Row], mended: bool) -> dict[int, list[Row]]:
    if mended:
        journal.adopt(cases)
    done = {number: rows for number, case in enumerate(cases) if (rows := journal.get(case)) is not None}
    if stale := sum(number not in done and journal.has_any(case) for number, case in enumerate(cases)):
        warnings.warn(
            f"the model has changed since the journal got {stale:,} of these runs, so they run again; "
            "if the change cannot alter them, give mended=True to keep them",
            stacklevel=3,
        )
    return done


def sweep(
    model: Callable[..., object],
    /,
    *,
    seeds: Iterable[int],
    parameters: Any = None,
    journal: str | os.PathLike[str] | None = None,
    mended: bool = False,
    workers: int | None = None,
    executor: Any = None,
    client: Any = None,
    progress: bool | None = None,
) -> list[Row]:
    """Calls `model(seed=..., **values)` for each seed and set of parameters, and returns rows, always in one order.

    `parameters` is a dict of lists, for all their combinations, or a frame or a list of dicts with a set in each row.
    A row has the values, the seed, and the model's result: the items of a dict, or else `result`. An item whose name is
    taken gets `result_` before it. A frame or a `Recorder` gives a row for each of its own.

    Runs go to a process on each core, or to that many `workers`; with 1 they stay in this process. They can instead go
    to a `concurrent.futures` `executor` or a Dask `client`. Each run that ends is written to the file `journal`, and
    one that is there is not run again, unless the model's code or variables have changed since. `mended` says that the
    change cannot alter those runs.

    If a run fails, the others go on, and its exception is raised at the end. That, or a KeyboardInterrupt, has the
    finished rows as `rows`, and a note of the journal to go on from.
    """
    if sum(each is not None for each in (workers, executor, client)) > 1:
        raise TypeError("give one of `workers`, `executor` and `client`")
    cases, done, failed = _cases({} if parameters is None else parameters, seeds), dict[int, list[Row]](), {}
    # Before any run, since one in this process may write to the model's variables.
    form = fingerprint(model)
    try:
        with ExitStack() as stack:
            kept = None if journal is None else stack.enter_context(closing(Journal(journal, model, form)))
            if kept:
                done = _finished(kept, cases, mended)
            left = {number: case for number, case in enumerate(cases) if number not in done}
            delay = 0 if progress else QUIET_SECONDS
            bar = stack.enter_context(progress_bar(len(cases), len(done), "run", progress, delay=delay))
            outcomes: Any = _outcomes(stack, left, model, client, executor, workers)
            for number, outcome in stack.enter_context(closing(outcomes)):
                if isinstance(outcome, Exception):
                    failed[number] = outcome
                elif number not in done:
                    done[number] = outcome
                    if kept:
                        kept.put(cases[number], outcome)
                    bar.update()
        if failed:
            raise failed[min(failed)]
    except BaseException as error:
        vars(error)["rows"] = _rows(cases, done)
        if done:
            path = _rescue(cases, done, model, form) if journal is None else os.fspath(journal)
            error.add_note(
                f"{len(done):,} of {len(cases):,} runs have finished, and {len(failed):,} failed. This exception has "
                f"their `rows`; to go on, sweep again with journal={path!r}, and with mended=True if you edit the model"
            )
        raise
    return _rows(cases, done)
