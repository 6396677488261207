// Boids as actors alone. The grid is of the kind that Swathe's is: cells as wide as the radius, a counting sort, and
// packed copies of the points, so that a search reads nine short runs and touches no other actor.
#pragma once

#include <algorithm>
#include <cstdint>

#include "engine.hpp"

// Swathe's defaults, in a cube that wraps.
struct Rules {
    float Size;
    static constexpr float Radius = 1, Spacing = 0.7f, Separation = 16, Alignment = 1.25f, Cohesion = 16, MinSpeed = 1.5f, MaxSpeed = 3;
};

class GridSubsystem final : public Subsystem {
public:
    struct Point {
        Vector Location, Velocity;
    };

    explicit GridSubsystem(Rules rules) : Flock(rules), Side(static_cast<int>(rules.Size / Rules::Radius)) {}

    void Tick(float) override {
        Starts.assign(static_cast<size_t>(Side) * Side * Side + 2, 0);
        Cells.resize(Members.size());
        Points.resize(Members.size());
        for (size_t at = 0; at < Members.size(); at++) {
            const Vector place = Members[at]->Location;
            Cells[at] = (Along(place.Z) * Side + Along(place.Y)) * Side + Along(place.X);
            Starts[Cells[at] + 2]++;
        }
        for (size_t cell = 1; cell < Starts.size(); cell++) Starts[cell] += Starts[cell - 1];
        // Each cell's count is used up in turn, which leaves its start one place lower.
        for (size_t at = 0; at < Members.size(); at++) {
            Cells[at] = Starts[Cells[at] + 1]++;
            Points[Cells[at]] = {Members[at]->Location, Members[at]->Forward};
        }
    }

    // Visits the offset, the squared distance and the velocity of each other member that is in range.
    template <class Visit> void Near(size_t member, Visit visit) const {
        const Point *self = &Points[Cells[member]];
        const int x = Along(self->Location.X), y = Along(self->Location.Y), z = Along(self->Location.Z);
        auto lap = [&](int cell) { return cell < 0 ? -1 : cell >= Side ? 1 : 0; };
        for (int k = z - 1; k <= z + 1; k++) {
            for (int j = y - 1; j <= y + 1; j++) {
                const int line = ((k - lap(k) * Side) * Side + j - lap(j) * Side) * Side;
                auto run = [&](int first, int last, int laps) {
                    const Vector from = self->Location - Vector{float(laps), float(lap(j)), float(lap(k))} * Flock.Size;
                    const Point *end = Points.data() + Starts[line + last + 1];
                    for (const Point *other = Points.data() + Starts[line + first]; other != end; other++) {
                        const Vector offset = other->Location - from;
                        const float squared = offset.SizeSquared();
                        if (squared <= Rules::Radius * Rules::Radius && other != self) visit(offset, squared, other->Velocity);
                    }
                };
                run(std::max(x - 1, 0), std::min(x + 1, Side - 1), 0);
                if (x == 0) run(Side - 1, Side - 1, -1);
                if (x == Side - 1) run(0, 0, 1);
            }
        }
    }

    const Rules Flock;
    std::vector<Actor *> Members;

private:
    int Along(float at) const { return std::clamp(static_cast<int>((at / Flock.Size + 0.5f) * Side), 0, Side - 1); }

    const int Side;
    std::vector<uint32_t> Starts, Cells;
    std::vector<Point> Points;
};

// Its forward vector is its velocity.
class LoneBoid final : public Actor {
public:
    explicit LoneBoid(GridSubsystem &grid) : Grid(grid) {}

    void BeginPlay() override {
        Member = Grid.Members.size();
        Grid.Members.push_back(this);
    }

    void Tick(float dt) override {
        constexpr float spacing = Rules::Spacing * Rules::Spacing;
        float count = 0;
        Vector offsets, velocities, push, wanted = Forward;
        Grid.Near(Member, [&](Vector offset, float squared, Vector velocity) {
            count++;
            offsets = offsets + offset;
            velocities = velocities + velocity;
            push = push + offset * std::max(spacing - squared, 0.0f);
        });
        if (count > 0) {
            const Vector along = (velocities * (1 / count) - Forward) * Rules::Alignment;
            wanted = wanted + (offsets * (Rules::Cohesion / count) + along - push * (Rules::Separation / spacing)) * dt;
        }
        const float speed = std::sqrt(wanted.SizeSquared()), size = Grid.Flock.Size;
        const Vector velocity = wanted * (speed > 1e-18f ? std::clamp(speed, Rules::MinSpeed, Rules::MaxSpeed) / speed : 1);
        const Vector moved = Location + velocity * dt;
        auto wrap = [&](float at) { return std::abs(at) > size / 2 ? at - std::copysign(size, at) : at; };
        SetTransform({wrap(moved.X), wrap(moved.Y), wrap(moved.Z)}, velocity);
    }

private:
    GridSubsystem &Grid;
    size_t Member = 0;
};
