// The C++ header.

#undef NDEBUG
#include <cassert>
#include <swathe.hpp>

using namespace swathe;

enum class Mood : uint8_t { calm, angry };
struct Point { float x, y; };
struct Guard { Point post; Mood mood; double pay; int32_t shifts[2]; };
struct Foe { Entity entity; };
struct Asleep {};
struct Muddled { float a; int32_t b; };

SWATHE_COMPONENT(Guard, "Guard", SWATHE_SPLIT, SWATHE_FIELD(post.x), SWATHE_FIELD(post.y), SWATHE_FIELD(mood), SWATHE_FIELD(pay),
                 SWATHE_FIELD_AS(shifts[0], "shifts.0"), SWATHE_FIELD_AS(shifts[1], "shifts.1"));
SWATHE_COMPONENT(Foe, "Foe", SWATHE_WHOLE, SWATHE_FIELD(entity));
SWATHE_COMPONENT(Muddled, "Muddled", SWATHE_WHOLE, SWATHE_FIELD(b), SWATHE_FIELD(a));
SWATHE_TAG(Asleep, "Asleep");

template <class F> SwatheStatus failure(F work) {
    try {
        work();
    } catch (const Error &error) {
        return error.status();
    }
    return SWATHE_OK;
}

int main() {
    World world(2);
    world.define<Guard, Foe, Asleep>();
    assert(failure([&] { world.define<Muddled>(); }) == SWATHE_BAD_ARGUMENT);
    std::vector<Guard> guards;
    for (int at = 0; at < 1000; at++) guards.push_back({{float(at), 0}, Mood::calm, 1.5, {at, -at}});
    const auto ids = world.spawn_batch(guards.size(), guards.data());
    world.insert(ids[1], Asleep{});
    world.insert(ids[2], Foe{ids[3]});

    Schedule schedule;
    schedule.add("patrol", [](Entity self, Guard &guard, const Foe *foe, Time time, Commands commands, Without<Asleep>) {
        guard.post.y += time.dt;
        guard.pay *= 2;
        if (foe) {
            guard.mood = Mood::angry;
            commands.despawn(foe->entity);
            commands.remove<Foe>(self);
            commands.insert(self, Asleep{});
            commands.spawn(Position{1, 2, 3}, Owner{9});
        }
    });
    Snapshot start;
    world.snapshot_into(start);
    schedule.run(world);
    const Guard last = world.read<Guard>(ids[999]);
    assert(last.post.x == 999 && last.post.y == 0.5f && last.pay == 3 && last.shifts[1] == -999 && last.mood == Mood::calm);
    assert(world.read<Guard>(ids[1]).pay == 1.5 && world.read<Guard>(ids[2]).mood == Mood::angry);
    assert(!world.contains(ids[3]) && !world.has<Foe>(ids[2]) && world.has<Asleep>(ids[2]) && world.size() == 1000);
    float sum = 0;
    world.for_each([&](const Position &at, Owner owner, Guard *absent) { sum += absent ? 100 : at.z * float(owner.handle); });
    world.for_each([&](With<Asleep>) { sum++; });
    assert(sum == 29);

    const auto hash = world.hash();
    const auto saved = world.save();
    Snapshot end = world.snapshot();
    world.restore(start);
    assert(world.hash() != hash);
    world.snapshot_into(end);
    world.restore(end);
    assert(world.hash() != hash);
    schedule.run(world);
    World other;
    other.define<Guard, Foe, Asleep>();
    other.load(saved);
    assert(world.hash() == hash && other.hash() == hash);

    assert(failure([&] { world.for_each([&](Entity entity, With<Guard>) { world.despawn(entity); }); }) == SWATHE_BUSY);
    assert(failure([&] { world.read<Guard>(ids[3]); }) == SWATHE_DEAD_ENTITY);
    schedule.add("throw", [](const Guard &) { throw Error(42, "thrown"); });
    assert(failure([&] { schedule.run(world); }) == 42 && world.size() == 1000);
}
