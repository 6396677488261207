"""Where the agents of a world are drawn, and in which colours."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._checks import Array
from ._components import layout_of
from ._layouts import Field
from ._networks import Network
from ._query import Query
from ._spaces import Cells, Group

if TYPE_CHECKING:
    from ._world import World

MOST_EDGES = 20_000
MOST_CATEGORIES = 10
MOST_SIDE = 1024
BLANK = 255


def _spread_out(network: Network, world: "World") -> tuple[Array, Array]:
    """Ids in order, and points for them: near the first two eigenvectors of a random walk, but evenly spaced."""
    ids, sources, targets, _ = network._links(world)
    starts, ends = np.concatenate([sources, targets]), np.concatenate([targets, sources])
    rng, degrees = np.random.default_rng(0), np.bincount(starts, minlength=len(ids)) + 1.0
    axes, count = rng.normal(size=(2, len(ids))), max(len(ids), 1)
    for _ in range(int(np.clip(2e7 / (len(starts) + count), 10, 1000)) if len(ids) > 2 else 0):
        axes = np.stack([(axis + np.bincount(starts, axis[ends], len(ids))) / degrees for axis in axes])
        axes = np.linalg.qr((axes - axes.mean(axis=1, keepdims=True)).T)[0].T
    ranks = (axes.argsort(axis=1).argsort(axis=1) + 0.5) / count
    return np.sort(ids), (0.05 + 0.9 * ranks + rng.normal(0, 0.012, ranks.shape)).T[ids.argsort()]


class _Scale:
    """From numbers to the bytes of a gradient. Its range only grows, so that a colour keeps its meaning."""

    def __init__(self) -> None:
        self.low, self.high = math.inf, -math.inf

    def bytes(self, values: Array) -> Array:
        finite = np.isfinite(values)
        if finite.any():
            self.low, self.high = (
                min(self.low, float(values[finite].min())),
                max(self.high, float(values[finite].max())),
            )
        share = (np.where(finite, values, self.low) - self.low) / (self.high - self.low or 1) if finite.any() else 0
        return np.where(finite, share * 254.0, BLANK).astype(np.uint8)

    def legend(self, name: str) -> dict[str, Any]:
        return {"name": name, "range": [f"{self.low:.3g}", f"{self.high:.3g}"]}


class Picture:
    def __init__(self, space: Group | Field | None, color: Any, layer: str | None, edges: Network | None) -> None:
        self.space, self.color, self.layer, self.network = space, color, layer, edges
        self.field = space if isinstance(space, Field) or space is None else space._field
        if self.field is not None and not self.field.shape:
            raise TypeError(f"{self.field} is no vector or Cell, so it cannot place an agent")
        self.subject = self.field.owner if self.field else edges._wanted[0] if edges else None
        if color is None and self.subject:
            self.color = next((field for field in self.subject.fields.values() if field.members), None)
        if isinstance(self.color, Field) and self.color.shape:
            raise TypeError(f"{self.color} is a vector, so it cannot be a colour")
        self.shape = space._shape if isinstance(space, Group) and self.field else None
        self.colors, self.shades = _Scale(), _Scale()
        self.bounds = np.array([[np.inf] * 2, [-np.inf] * 2])
        self.places: tuple[Array, Array] | None = None

    def _points(self, world: "World", query: Query, ids: Array) -> Array:
        """From 0 to 1 on both axes."""
        if self.field is None:
            assert self.network
            known, points = self.places = self.places or _spread_out(self.network, world)
            rows = np.searchsorted(known, ids)
            is_known = np.append(known, -1)[rows] == ids
            others = (ids[:, None] & 0xFFFFFFFF) * np.array([0.7548776662, 0.5698402910]) % 1
            return np.where(is_known[:, None], np.append(points, [[0, 0]], axis=0)[rows], others)
        points = query._stored(self.field)[:, :2].astype(float, order="F")
        if self.shape:
            size, is_hexagonal = np.array(self.shape.size[:2], float), self.shape.sides == 6
            points = points - np.floor(points / size) * size if self.shape.wrap else points
            if is_hexagonal:
                points[:, 0] += 0.5 * (points[:, 1] % 2)
            points += 0.5 * isinstance(self.space, Cells)
            return np.asarray(points / (size + [0.5 * is_hexagonal, 0]))
        for axis, values in enumerate(points.T):
            seen = values[np.isfinite(values)]
            self.bounds[:, axis] = seen.min(initial=self.bounds[0, axis]), seen.max(initial=self.bounds[1, axis])
        if np.isfinite(self.bounds).all():
            points = 0.02 + (points - self.bounds[0]) * (0.96 / (np.ptp(self.bounds, axis=0).max() or 1))
        return points

    def _colors(self, world: "World", query: Query, ids: Array) -> tuple[Array, dict[str, Any]]:
        codes = np.full(len(ids), BLANK, np.uint8)
        if isinstance(self.color, Sequence):
            for number, component in enumerate(self.color[:MOST_CATEGORIES]):
                codes[world.has(ids, component)] = number
            return codes, {"name": "", "names": [layout_of(each).label for each in self.color[:MOST_CATEGORIES]]}
        if self.color is None:
            return np.zeros_like(codes), {"name": "", "names": []}
        field, is_own = self.color, self.color.owner is self.subject
        has = slice(None) if is_own else world.has(ids, field.owner.component)
        values = query._stored(field) if is_own else world._stored(ids[has], field)
        names = ["False", "True"] if field.kind == "bool" else field.names
        is_category = 0 < len(names) <= MOST_CATEGORIES
        codes[has] = values if is_category else self.colors.bytes(values.astype(float))
        return codes, {"name": field.name, "names": names} if is_category else self.colors.legend(field.name)

    def draw(self, world: "World") -> dict[str, Any]:
        """What `_widget.js` takes: a point is two uint16, a colour one byte, and an edge two uint32."""
        size = self.shape.size[:2] if self.shape else (1, 1)
        is_hexagonal = bool(self.shape and self.shape.sides == 6)
        picture: dict[str, Any] = {
            "columns": size[0] if isinstance(self.space, Cells) else 0,
            "hexagonal": is_hexagonal,
        }
        if self.layer is not None:
            values = np.asarray(world.layers[self.layer], float)
            if values.ndim != 2 or not values.size:
                raise ValueError(f"the layer {self.layer!r} has the shape {values.shape}, and a picture has two axes")
            size, step = size if self.shape else values.shape, -(-max(values.shape) // MOST_SIDE)
            shades = self.shades.bytes(values[::step, ::step])
            picture["layer"] = {"shades": shades.T.tobytes(), "size": shades.shape, **self.shades.legend(self.layer)}
        picture["aspect"] = size[1] / size[0] * (0.75**0.5 if is_hexagonal else 1)
        if self.subject:
            query = Query._of(world, [self.subject], [])
            ids = query.id
            points = np.nan_to_num(self._points(world, query, ids)).clip(0, 1)
            codes, legend = self._colors(world, query, ids)
            picture |= {"points": (points * 65535).astype("<u2").tobytes(), "colors": codes.tobytes(), "legend": legend}
            if self.network and len(Query._of(world, [self.network._edges], [])) <= MOST_EDGES:
                _, sources, targets, _ = Network(self.subject.component, self.network._edges.component)._links(world)
                picture["edges"] = np.stack([sources, targets], axis=1).astype("<u4").tobytes()
        return picture
