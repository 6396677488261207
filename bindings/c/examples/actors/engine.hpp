// As much of an engine as the example needs, in the shape of Unreal's.
#pragma once

#include <cmath>
#include <cstdlib>
#include <memory>
#include <vector>

// Every Unreal module has these macros, so no header that is included after it can use their names.
#define check(condition) ((condition) ? void() : std::abort())
#define checkf(condition, ...) check(condition)
#define verify(condition) check(condition)
#define verifyf(condition, ...) check(condition)
#define ensure(condition) (condition)
#define TEXT(text) u##text
#define PI (3.1415926535897932f)
#define INDEX_NONE (-1)
#define IN
#define OUT

struct Vector {
    float X = 0, Y = 0, Z = 0;

    Vector operator+(Vector other) const { return {X + other.X, Y + other.Y, Z + other.Z}; }
    Vector operator-(Vector other) const { return {X - other.X, Y - other.Y, Z - other.Z}; }
    Vector operator*(float factor) const { return {X * factor, Y * factor, Z * factor}; }
    float SizeSquared() const { return X * X + Y * Y + Z * Z; }
};

class Actor {
public:
    virtual ~Actor() = default;
    virtual void BeginPlay() {}
    virtual void Tick(float) {}

    void SetTransform(Vector location, Vector forward) {
        Location = location;
        Forward = forward;
    }

    Vector Location, Forward;
    bool CanEverTick = true;
};

// Something that there is one of, and that ticks before the actors.
class Subsystem {
public:
    virtual ~Subsystem() = default;
    virtual void Tick(float dt) = 0;
};

class Level {
public:
    explicit Level(Subsystem &subsystem) : Before(subsystem) {}

    void Spawn(std::unique_ptr<Actor> actor) {
        actor->BeginPlay();
        if (actor->CanEverTick) Ticking.push_back(actor.get());
        Actors.push_back(std::move(actor));
    }

    void Tick(float dt) {
        Before.Tick(dt);
        for (Actor *actor : Ticking) actor->Tick(dt);
    }

    std::vector<std::unique_ptr<Actor>> Actors;

private:
    Subsystem &Before;
    std::vector<Actor *> Ticking;
};
