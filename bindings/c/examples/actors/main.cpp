// Runs the same boids as actors alone and on Swathe, checks that they agree, and prints the time of a tick.
//   actors [COUNT]   the size of the larger flock, which is 100,000 by default

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "alone.hpp"
#include "linked.hpp"

namespace {

constexpr int Ticks = 11;

template <class Boid, class Owner> void Populate(Level &level, Owner &owner, int count, float size) {
    std::mt19937 engine(1);
    auto random = [&] { return static_cast<float>(engine() >> 8) / 8388608.0f - 1; };
    for (int made = 0; made < count; made++) {
        auto boid = std::make_unique<Boid>(owner);
        boid->SetTransform(Vector{random(), random(), random()} * (size / 2), Vector{random(), random(), random()} * 2);
        level.Spawn(std::move(boid));
    }
}

// The median milliseconds for a tick.
double Play(Level &level) {
    std::vector<double> times;
    for (int tick = 0; tick < Ticks; tick++) {
        const auto start = std::chrono::steady_clock::now();
        level.Tick(1.0f / 60);
        times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[Ticks / 2];
}

}  // namespace

int main(int argc, char **argv) {
    const long larger = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 100000;
    if (argc > 2 || larger < 1000 || larger > 10000000) {
        std::fprintf(stderr, "usage: actors [COUNT], from 1000 to 10000000\n");
        return 2;
    }
    std::printf("%8s %10s %10s %10s %7s %7s\n", "boids", "threads", "alone, ms", "Swathe, ms", "ratio", "agree");
    for (const int count : {1000, static_cast<int>(larger)}) {
        // Each has 16 neighbours.
        const float size = std::cbrt(static_cast<float>(count) * 4.18879f / 16);
        for (const bool single : {true, false}) {
            GridSubsystem grid({size});
            SwatheSubsystem swathe(size);
            if (single) swathe.World.set_threads(1);
            Level alone(grid), linked(swathe);
            Populate<LoneBoid>(alone, grid, count, size);
            Populate<LinkedBoid>(linked, swathe, count, size);
            const double slow = Play(alone), fast = Play(linked);

            // The two add in different orders. Now and then that decides whether a boid is in range, and the difference spreads.
            int agree = 0;
            for (int at = 0; at < count; at++) agree += (alone.Actors[at]->Location - linked.Actors[at]->Location).SizeSquared() < 1e-6f;
            std::printf("%8d %10s %10.3f %10.3f %7.1f %6.2f%%\n", count, single ? "one" : "all", slow, fast, slow / fast, 100.0 * agree / count);
            if (agree < 0.99 * count) {
                std::fprintf(stderr, "error: the two flocks have parted\n");
                return 1;
            }
        }
    }
}
