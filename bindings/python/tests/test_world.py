"""Components, entities, resources and relationships."""

import importlib.metadata
import pickle

import numpy as np
import pytest

import swathe
from swathe import NULL, Entity, Vec2, Vec3f, Without, World


class Body(swathe.Component):
    alive: bool
    position: Vec2
    small: np.int8
    heading: Vec3f
    mass: np.float32 = 2.5
    count: int
    friend: Entity


class Age(swathe.Component):
    years: int


class Tag(swathe.Component): ...


class Weather(swathe.Resource):
    rain: float = 0.5
    wind: Vec2


def test_fields_keep_their_types_and_defaults():
    world = World()
    ids = world.spawn(Body(position=[[1, 2], [3, 1e300]], small=[-128, 127], heading=(0, 1, 0), count=2**62 + 1))
    bodies = world.query(Body)
    assert bodies.id.tolist() == ids.tolist()
    assert bodies.position.tolist() == [[1, 2], [3, 1e300]]
    assert (bodies.small.dtype, bodies.heading.dtype, bodies.mass.dtype) == (np.int8, np.float32, np.float32)
    assert bodies.heading.tolist() == [[0, 1, 0]] * 2
    assert bodies.mass.tolist() == [2.5, 2.5]
    assert bodies.friend.tolist() == [NULL, NULL]
    assert not bodies.alive.any()
    assert world.read(ids[1], Body.count) == 2**62 + 1


@pytest.mark.parametrize("seed", range(5))
def test_any_changes_match_a_dictionary(seed):
    rng, world, model, dead = np.random.default_rng(seed), World(), {}, []
    for _ in range(150):
        chosen = [entity for entity in model if rng.random() < 0.2]
        match rng.integers(6):
            case 0 | 1:
                years = rng.integers(100, size=rng.integers(200))
                ids = world.spawn(Age(years=years))
                model |= {entity: [year, False] for entity, year in zip(ids.tolist(), years, strict=True)}
            case 2:
                world.despawn(chosen)
                dead += [entity for entity in chosen if model.pop(entity)]
            case 3:
                young = world.query(Age, Without[Tag])
                young.insert(young.years < 30, Tag)
                model = {entity: [years, tagged or years < 30] for entity, (years, tagged) in model.items()}
            case 4:
                world.remove(chosen, Tag)
                model |= {entity: [model[entity][0], False] for entity in chosen}
            case 5:
                everyone = world.query(Age)
                everyone.years += 1
                everyone.despawn(everyone.years > 95)
                model = {entity: [years + 1, tagged] for entity, (years, tagged) in model.items() if years < 95}
        ages = world.query(Age)
        rows = zip(ages.id.tolist(), ages.years, world.has(ages.id, Tag), strict=True)
        assert {entity: [years, tagged] for entity, years, tagged in rows} == model
    assert len(world) == len(model)
    assert not world.has(dead).any()


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ({"position": np.zeros((3, 3))}, ValueError, r"Body.position takes the shape"),
        ({"position": [[1, 2], [3]]}, ValueError, r"Body.position"),
        ({"mass": [1, 2], "count": [1, 2, 3]}, ValueError, r"Body.count takes the shape \(2,\)"),
        ({"count": 1.5}, TypeError, "Body.count holds int64"),
        ({"mass": "heavy"}, TypeError, "Body.mass holds float32"),
        ({"alive": 2}, TypeError, "Body.alive holds bool"),
        ({"small": [1, 128]}, ValueError, "Body.small holds int8, and 128 in row 1 does not fit"),
        ({"friend": [0, 1]}, ValueError, "Body.friend takes ids"),
        ({"speed": 1}, TypeError, "Body has no field 'speed'"),
    ],
)
def test_wrong_values_name_the_field_and_change_nothing(values, error, message):
    world = World()
    with pytest.raises(error, match=message):
        world.spawn(Age, Body(**values))
    assert len(world) == 0


def test_dead_ids_name_the_field_and_change_nothing():
    world = World()
    ids = world.spawn(Age(years=[1, 2, 3]))
    world.despawn(ids[2])
    world.spawn(Age)
    before = world.hash()
    for call, message in [
        (lambda: world.read(ids, Age.years), "Age.years: .* not alive"),
        (lambda: world.write(ids, Age.years, 9), "Age.years: .* not alive"),
        (lambda: world.read(ids[0], Body.mass), "Body.mass: .* has no `Body`"),
        (lambda: world.insert(ids, Tag), "Tag: .* not alive"),
        (lambda: world.remove(ids, Age), "Age: .* not alive"),
        (lambda: world.despawn(ids), f"{ids[2]} is not alive"),
        (lambda: world.despawn([0]), "not alive"),
    ]:
        with pytest.raises(KeyError, match=message):
            call()
        assert world.hash() == before


def test_bad_declarations_and_sizes_are_refused():
    with pytest.raises(TypeError, match="Named.name is a"):
        type("Named", (swathe.Component,), {"__annotations__": {"name": str}})
    with pytest.raises(TypeError, match="Bare.wealth needs an annotation"):
        type("Bare", (swathe.Component,), {"wealth": 1})
    with pytest.raises(TypeError, match="a query for Age would not find it"):
        type("Student", (Age,), {})
    world = World()
    world.spawn(Age)
    with pytest.raises(TypeError, match="Weather is a resource"):
        world.spawn(Weather)
    with pytest.raises(ValueError, match="another component called Age"):
        world.spawn(type("Age", (swathe.Component,), {"__annotations__": {"years": float}}))
    with pytest.raises(ValueError, match="count has to be from"):
        world.spawn(Age, count=10**12)
    with pytest.raises(TypeError, match="a mask goes to"):
        world.despawn([True])


def test_resources_are_state():
    world = World()
    with pytest.raises(KeyError, match="no resource Weather"):
        world.resource(Weather)
    world.insert_resource(Weather(wind=(1, 2)))
    weather, start = world.resource(Weather), world.snapshot()

    def rain(weather: Weather):
        weather.rain += 1

    world.run(rain, 3)
    assert (weather.rain, weather.wind.tolist(), len(world)) == (3.5, [1, 2], 0)
    world.restore(start)
    assert weather.rain == 0.5


@pytest.mark.parametrize("policy", ["unlink", "cascade", "restrict"])
def test_relationships_follow_their_policy(policy):
    class Follows(swathe.Relationship, on_despawn=policy, acyclic=True):
        trust: float

    world = World()
    first, second, *rest = world.spawn(Age, count=5).tolist()
    world.insert(rest, Follows(target=first, trust=[1, 2, 3]))
    world.query(Follows).target[0] = second
    assert sorted(world.sources(Follows, first)) == rest[1:]
    assert world.read(rest, Follows.trust).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match=f"`Follows` from .* id {first} to .* id {rest[1]} is refused"):
        world.insert(first, Follows(target=rest[1]))
    if policy == "restrict":
        with pytest.raises(ValueError, match=f"id {first} has to stay while .* id ({rest[1]}|{rest[2]}) has"):
            world.despawn(first)
    else:
        world.despawn(first)
    assert (len(world), len(world.query(Follows))) == {"unlink": (4, 1), "cascade": (2, 1), "restrict": (5, 3)}[policy]


def test_the_public_names_are_those_that_are_listed():
    assert {name for name in dir(swathe) if not name.startswith("_")} == set(swathe.__all__)
    assert swathe.__version__ == importlib.metadata.version("swathe")
    assert b"swathe._" not in pickle.dumps(World())
    with pytest.raises(TypeError, match="world.query"):
        swathe.Query(World(), Age)
    for name in (name for name in dir(swathe.Query) if not name.startswith("_")):
        with pytest.raises(TypeError, match="no field starts with"):
            type("Clash", (swathe.Component,), {"__annotations__": {name: int}})


def test_reprs_say_what_is_there():
    world = World(seed=7)
    world.spawn(Age, count=1200)
    world.insert_resource(Weather)
    assert repr(world).split() == "World of 1,200 entities at tick 0, seed 7 1,200 Age resource Weather".split()
    assert repr(world.query(Age, Without[Tag])) == "<Query[Age, Without[Tag]] of 1,200 entities>"
