"""One model, run for many seeds and parameters."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any


def _one(case: dict[str, object], model: Callable[..., object]) -> object:
    try:
        return model(**case)
    except Exception as error:
        error.add_note(f"in the run with {case}")
        raise


def sweep(
    model: Callable[..., object],
    /,
    *,
    seeds: Iterable[int],
    parameters: Mapping[str, Iterable[object]] | None = None,
    client: Any = None,
) -> list[dict[str, object]]:
    """Calls `model(seed=..., **values)` for each combination, and returns a row for each, always in one order.

    A row has the values, the seed, and the model's result: the items of a dict, or else `result`. An item
    whose name is taken gets `result_` before it. With a `dask.distributed.Client` the runs go to its workers, and those
    of a worker that dies are done again.
    """
    if "seed" in (parameters or {}):
        raise ValueError("`seed` cannot be among the parameters; give it in `seeds`")
    axes = {**(parameters or {}), "seed": seeds}
    for name, values in axes.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the values of {name!r} have to be in a list, and are {values!r}")
    cases = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    if client is None:
        results = [_one(case, model) for case in cases]
    else:
        results = client.gather([client.submit(_one, case, model, pure=False) for case in cases])
    rows = (result if isinstance(result, dict) else {"result": result} for result in results)
    return [
        case | {f"result_{name}" if name in case else name: value for name, value in row.items()}
        for case, row in zip(cases, rows, strict=True)
    ]
