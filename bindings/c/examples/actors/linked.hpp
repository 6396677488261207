// Boids whose actors only show what Swathe works out.
#pragma once

// The engine's macros come first, as they do in Unreal.
#include "engine.hpp"

#include <swathe.hpp>

class SwatheSubsystem final : public Subsystem {
public:
    explicit SwatheSubsystem(float size) {
        World.spawn_scene("[resources.Flock]");
        swathe::expect_ok(swathe_set_resource_number(World.handle(), "Flock", "size", size));
        auto sync = [this](const swathe::Owner &owner, const swathe::Position &at, const swathe::Velocity &ahead) {
            Actors[owner.handle]->SetTransform({at.x, at.y, at.z}, {ahead.x, ahead.y, ahead.z});
        };
        // An engine's objects belong to its own thread.
        Schedule.add_ready("boids").add("sync", sync, SWATHE_THIS_THREAD);
    }

    // The newcomers wait for the next tick, and then go in with one call.
    void Register(Actor &actor) {
        Owners.push_back({Actors.size()});
        Positions.push_back({actor.Location.X, actor.Location.Y, actor.Location.Z});
        Velocities.push_back({actor.Forward.X, actor.Forward.Y, actor.Forward.Z});
        Actors.push_back(&actor);
    }

    void Tick(float) override {
        if (!Owners.empty()) {
            const swathe::Boid *defaults = nullptr;
            World.spawn_batch(Owners.size(), Owners.data(), Positions.data(), Velocities.data(), defaults);
            Owners.clear();
            Positions.clear();
            Velocities.clear();
        }
        Schedule.run(World);
    }

    swathe::World World{60};

private:
    swathe::Schedule Schedule;
    std::vector<Actor *> Actors;
    std::vector<swathe::Owner> Owners;
    std::vector<swathe::Position> Positions;
    std::vector<swathe::Velocity> Velocities;
};

class LinkedBoid final : public Actor {
public:
    explicit LinkedBoid(SwatheSubsystem &swathe) : Swathe(swathe) { CanEverTick = false; }

    void BeginPlay() override { Swathe.Register(*this); }

private:
    SwatheSubsystem &Swathe;
};
