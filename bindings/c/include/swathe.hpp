// Swathe for C++17: handles that free themselves, and typed loops over lambdas. docs/c.md is the guide.
//
// A failure throws swathe::Error. Where exceptions are off, it prints the message and aborts; swathe.h returns codes.
// What is in swathe::detail may change in any version.

#ifndef SWATHE_HPP
#define SWATHE_HPP

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "swathe.h"

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define SWATHE_DETAIL_EXCEPTIONS
#endif

namespace swathe {

class Error : public std::runtime_error {
public:
    Error(SwatheStatus code, const char *message) : std::runtime_error(message), status_(code) {}
    SwatheStatus status() const { return status_; }

private:
    SwatheStatus status_;
};

namespace detail {

[[noreturn]] inline void fail(SwatheStatus status, const char *message) {
#ifdef SWATHE_DETAIL_EXCEPTIONS
    throw Error(status, message);
#else
    std::fprintf(stderr, "swathe: %s (status %u)\n", message, static_cast<unsigned>(status));
    std::abort();
#endif
}

}  // namespace detail

// For calls to the C API: fails as the classes here do.
inline void expect_ok(SwatheStatus status) {
    if (status != SWATHE_OK) detail::fail(status, swathe_message());
}

enum class Entity : SwatheEntity { null = SWATHE_NULL };

// As a lambda's parameter, these choose its entities.
template <class T> struct With {};
template <class T> struct Without {};

// As a lambda's parameter, this is the tick's number and its length in seconds. It may gain members.
struct Time {
    uint64_t tick;
    float dt;
};

namespace detail {

struct Field {
    const char *path;
    SwatheFieldKind kind;
    size_t offset, size;
};

// What SWATHE_COMPONENT says of a type.
template <class T> struct Component;

template <class P> struct Param;

template <class F> constexpr SwatheFieldKind kind() {
    if constexpr (std::is_same_v<F, Entity>) {
        return SWATHE_ENTITY;
    } else if constexpr (std::is_enum_v<F>) {
        return kind<std::underlying_type_t<F>>();
    } else {
        static_assert(std::is_arithmetic_v<F> && sizeof(F) <= 8, "a field is a number, a bool, an enum or an Entity; name each part of a struct");
        if (std::is_same_v<F, bool>) return SWATHE_BOOL;
        if (std::is_floating_point_v<F>) return sizeof(F) == 4 ? SWATHE_F32 : SWATHE_F64;
        return (std::is_signed_v<F> ? SWATHE_I8 : SWATHE_U8) + (sizeof(F) > 1) + (sizeof(F) > 2) + (sizeof(F) > 4);
    }
}

template <class... F> constexpr std::array<Field, sizeof...(F)> fields(F... each) { return {each...}; }

// Whether a struct can be made from this many scalars. That finds a member left off the list even where padding hides it.
struct AnyScalar {
    template <class S, std::enable_if_t<std::is_scalar_v<S>, int> = 0> operator S() const;
};
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif
template <class T, size_t... I> constexpr auto holds(std::index_sequence<I...>, int) -> decltype(T{(void(I), AnyScalar{})...}, true) {
    return std::is_aggregate_v<T>;
}
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
template <class T, class Count> constexpr bool holds(Count, long) { return false; }

template <class T> SwatheValues values(const T *data) {
    return {Component<T>::name, std::is_empty_v<T> ? nullptr : data, sizeof(T)};
}

inline const SwatheEntity *ids(const Entity *entities) { return reinterpret_cast<const SwatheEntity *>(entities); }

}  // namespace detail
}  // namespace swathe

// Describes a struct, outside any namespace: its stable name, its storage, and each of its scalars in order.
#define SWATHE_COMPONENT(Type, Name, Storage, ...)                                                \
    template <> struct swathe::detail::Component<Type> {                                          \
        using Self = Type;                                                                        \
        static_assert(std::is_trivially_copyable_v<Type>, "a component is copied by its bytes");  \
        static constexpr const char *name = Name;                                                 \
        static constexpr SwatheStorage storage = Storage;                                         \
        static constexpr auto fields = ::swathe::detail::fields(__VA_ARGS__);                     \
        static_assert(!::swathe::detail::holds<Type>(std::make_index_sequence<fields.size() + 1>(), 0), \
                      "a scalar of the struct is not listed");                                    \
    }
// The same for an empty struct.
#define SWATHE_TAG(Type, Name) SWATHE_COMPONENT(Type, Name, SWATHE_WHOLE, )
// One scalar, such as `position.x`. With another path, such as "items.0" for `items[0]`, use SWATHE_FIELD_AS.
#define SWATHE_FIELD(member) SWATHE_FIELD_AS(member, #member)
#define SWATHE_FIELD_AS(member, path)                                                                         \
    ::swathe::detail::Field {                                                                                 \
        path, ::swathe::detail::kind<std::decay_t<decltype(std::declval<Self>().member)>>(), offsetof(Self, member), \
            sizeof(std::declval<Self>().member)                                                               \
    }

// The components of the ready systems that a host needs most. Every world has them.
namespace swathe {
struct Position { float x, y, z; };
struct Velocity { float x, y, z; };
struct Boid { float x, y, z; };  // Its steering.
struct Owner { uint64_t handle; };
}  // namespace swathe

SWATHE_COMPONENT(swathe::Position, "swathe::Position", SWATHE_SPLIT, SWATHE_FIELD_AS(x, "0.x"), SWATHE_FIELD_AS(y, "0.y"), SWATHE_FIELD_AS(z, "0.z"));
SWATHE_COMPONENT(swathe::Velocity, "swathe::Velocity", SWATHE_SPLIT, SWATHE_FIELD_AS(x, "0.x"), SWATHE_FIELD_AS(y, "0.y"), SWATHE_FIELD_AS(z, "0.z"));
SWATHE_COMPONENT(swathe::Boid, "swathe::Boid", SWATHE_SPLIT, SWATHE_FIELD_AS(x, "steering.x"), SWATHE_FIELD_AS(y, "steering.y"), SWATHE_FIELD_AS(z, "steering.z"));
SWATHE_COMPONENT(swathe::Owner, "swathe::Owner", SWATHE_WHOLE, SWATHE_FIELD(handle));

namespace swathe {

// As a lambda's parameter, this asks for changes that are made after its loop. Of their components, only the
// names and the sizes are checked against the world's.
class Commands {
public:
    // For the rest of the C API.
    SwatheCommands *handle() const { return list_; }

    template <class... T> void spawn(const T &...components) {
        const SwatheValues values[] = {detail::values(&components)...};
        expect_ok(swathe_commands_spawn(list_, values, sizeof...(T), 1));
    }
    void despawn(Entity entity) { expect_ok(swathe_commands_despawn(list_, detail::ids(&entity), 1)); }
    template <class T> void insert(Entity entity, const T &component) {
        const SwatheValues values = detail::values(&component);
        expect_ok(swathe_commands_insert(list_, detail::ids(&entity), 1, &values));
    }
    template <class T> void remove(Entity entity) { expect_ok(swathe_commands_remove(list_, detail::ids(&entity), 1, detail::Component<T>::name)); }

private:
    friend struct detail::Param<Commands>;
    explicit Commands(SwatheCommands *list) : list_(list) {}

    SwatheCommands *list_;
};

namespace detail {

// Gives one parameter of a lambda for each row. A component's has a term, and `column` is then that term's.
template <class P> struct Param {
    using T = std::remove_cv_t<std::remove_pointer_t<std::remove_reference_t<P>>>;
    static constexpr bool optional = std::is_pointer_v<P>;
    static constexpr bool writes = (optional || std::is_reference_v<P>) && !std::is_const_v<std::remove_pointer_t<std::remove_reference_t<P>>>;
    static constexpr bool split = Component<T>::storage == SWATHE_SPLIT;
    static constexpr SwatheTerm term = {Component<T>::name, (writes ? SWATHE_WRITE : SWATHE_READ) + (optional ? SWATHE_READ_OPTIONAL : 0)};

    char *data;
    size_t lane;
    Param(const SwatheChunk &, const SwatheColumn *column) : data(static_cast<char *>(column->data)), lane(column->lane) {}

    // A split value is copied out and back. The compiler keeps it in registers, and drops what the lambda leaves alone.
    template <bool Load, size_t... I> void copy(T &value, size_t row, std::index_sequence<I...>) const {
        [[maybe_unused]] auto one = [&](size_t offset, size_t size) {
            char *whole = reinterpret_cast<char *>(&value) + offset, *place = data + offset * SWATHE_BLOCK_ROWS + (lane + row) * size;
            Load ? std::memcpy(whole, place, size) : std::memcpy(place, whole, size);
        };
        (one(std::integral_constant<size_t, Component<T>::fields[I].offset>(), std::integral_constant<size_t, Component<T>::fields[I].size>()), ...);
    }

    template <class Next> void give(size_t row, Next &&next) const {
        constexpr auto each = std::make_index_sequence<Component<T>::fields.size()>();
        const bool present = !optional || data;
        auto pass = [&](T *value) {
            if constexpr (optional) next(value); else next(*value);
        };
        if constexpr (split || std::is_empty_v<T>) {
            T value{};
            if (present) copy<true>(value, row, each);
            pass(present ? &value : nullptr);
            if (writes && present) copy<false>(value, row, each);
        } else {
            pass(present ? reinterpret_cast<T *>(data) + row : nullptr);
        }
    }

    // Fails unless the world has the component as the type describes it.
    static void match_layout(SwatheWorld *world) {
        size_t end = 0;
        for (const Field &field : Component<T>::fields) {
            SwatheLayout found;
            expect_ok(swathe_layout(world, Component<T>::name, field.path, &found));
            const bool same = found.kind == field.kind && found.offset == field.offset && found.component_size == sizeof(T);
            if (!same || found.storage != Component<T>::storage) {
                fail(SWATHE_BAD_ARGUMENT, (std::string("`") + Component<T>::name + "." + field.path +
                                           "` is laid out otherwise in the world: list every scalar in order, with no padding of your own").c_str());
            }
            end = field.offset + field.size;
        }
        if (end == 0 && !std::is_empty_v<T>) fail(SWATHE_BAD_ARGUMENT, (std::string("`") + Component<T>::name + "` lists no fields").c_str());
    }
};

struct NoTerm {
    static constexpr SwatheTerm term = {nullptr, 0};
    static void match_layout(SwatheWorld *) {}
};

template <> struct Param<Entity> : NoTerm {
    const SwatheEntity *entities;
    Param(const SwatheChunk &chunk, const SwatheColumn *) : entities(chunk.entities) {}
    template <class Next> void give(size_t row, Next &&next) const { next(static_cast<Entity>(entities[row])); }
};

template <> struct Param<Time> : NoTerm {
    Time time;
    Param(const SwatheChunk &chunk, const SwatheColumn *) : time{chunk.tick, chunk.dt} {}
    template <class Next> void give(size_t, Next &&next) const { next(time); }
};

template <> struct Param<Commands> : NoTerm {
    Commands commands;
    Param(const SwatheChunk &chunk, const SwatheColumn *) : commands(chunk.commands) {}
    template <class Next> void give(size_t, Next &&next) const { next(commands); }
};

template <class Filter, class T, SwatheAccess Access> struct FilterParam : NoTerm {
    static constexpr SwatheTerm term = {Component<T>::name, Access};
    FilterParam(const SwatheChunk &, const SwatheColumn *) {}
    template <class Next> void give(size_t, Next &&next) const { next(Filter{}); }
};
template <class T> struct Param<With<T>> : FilterParam<With<T>, T, SWATHE_WITH> { using Param::FilterParam::FilterParam; };
template <class T> struct Param<Without<T>> : FilterParam<Without<T>, T, SWATHE_WITHOUT> { using Param::FilterParam::FilterParam; };

// A lambda, and what its loop has thrown.
struct Loop {
    std::vector<SwatheTerm> terms;
    std::exception_ptr thrown;
    std::mutex lock;

    virtual ~Loop() = default;
    virtual void match_layout(SwatheWorld *world) const = 0;
    virtual void rows(const SwatheChunk &chunk) = 0;

    static int32_t call(const SwatheChunk *chunk, void *user) noexcept {
        Loop &loop = *static_cast<Loop *>(user);
#ifdef SWATHE_DETAIL_EXCEPTIONS
        try {
            loop.rows(*chunk);
        } catch (...) {
            std::lock_guard<std::mutex> guard(loop.lock);
            if (!loop.thrown) loop.thrown = std::current_exception();
            return 1;
        }
#else
        loop.rows(*chunk);
#endif
        return 0;
    }
};

template <class F, class... P> struct TypedLoop final : Loop {
    F body;
    explicit TypedLoop(F lambda) : body(std::move(lambda)) {
        ((Param<P>::term.component ? terms.push_back(Param<P>::term) : void()), ...);
    }

    void match_layout([[maybe_unused]] SwatheWorld *world) const override { (Param<P>::match_layout(world), ...); }

    template <size_t I, class Params, class... Given> void row(const Params &params, size_t at, Given &&...given) {
        if constexpr (I == sizeof...(P)) {
            body(std::forward<Given>(given)...);
        } else {
            std::get<I>(params).give(at, [&](auto &&next) { row<I + 1>(params, at, std::forward<Given>(given)..., next); });
        }
    }

    // The place among the terms of a parameter's own, if it has one.
    static constexpr size_t column(size_t param) {
        constexpr bool has_term[] = {(Param<P>::term.component != nullptr)..., false};
        size_t before = 0;
        for (size_t at = 0; at < param; at++) before += has_term[at];
        return before;
    }

    void rows(const SwatheChunk &chunk) override { rows(chunk, std::index_sequence_for<P...>()); }

    template <size_t... I> void rows(const SwatheChunk &chunk, std::index_sequence<I...>) {
        const std::tuple<Param<P>...> params{Param<P>(chunk, chunk.columns + std::integral_constant<size_t, column(I)>())...};
        for (size_t at = 0, count = chunk.count; at < count; at++) row<0>(params, at);
    }
};

template <class F, class R, class C, class... P> TypedLoop<F, P...> *loop_type(R (C::*)(P...) const);
template <class F, class R, class C, class... P> TypedLoop<F, P...> *loop_type(R (C::*)(P...));
template <class F> using LoopOf = std::remove_pointer_t<decltype(loop_type<F>(&F::operator()))>;

template <class T, SwatheStatus (*Free)(T *)> struct Deleter {
    void operator()(T *handle) const { Free(handle); }
};

}  // namespace detail

// A copy of a world's state. A new one is empty, and can be filled by World::snapshot_into.
class Snapshot {
public:
    SwatheSnapshot *handle() const { return handle_.get(); }

private:
    friend class World;
    std::unique_ptr<SwatheSnapshot, detail::Deleter<SwatheSnapshot, swathe_snapshot_free>> handle_;
};

// A lambda here takes any of `T &`, `const T &`, `T *` for what may be absent, `Entity`, `Time`, `Commands`, `With<T>` and
// `Without<T>`. The last five are taken by value.
class World {
public:
    // The rate is the number of ticks in a second.
    explicit World(uint32_t rate = 60) {
        SwatheWorld *world = nullptr;
        expect_ok(swathe_world_new(rate, &world));
        handle_.reset(world);
    }

    // For the rest of the C API.
    SwatheWorld *handle() const { return handle_.get(); }

    // Defines components of your own.
    template <class... T> void define() { (define_one<T>(), ...); }

    // Makes `count` entities from an array of each component. A null one gives defaults.
    template <class... T> std::vector<Entity> spawn_batch(size_t count, const T *...arrays) {
        (detail::Param<T>::match_layout(handle()), ...);
        const SwatheValues values[] = {detail::values(arrays)...};
        std::vector<Entity> entities(count);
        expect_ok(swathe_spawn(handle(), values, sizeof...(T), count, reinterpret_cast<SwatheEntity *>(entities.data())));
        return entities;
    }
    template <class... T> Entity spawn(const T &...components) { return spawn_batch(1, &components...)[0]; }

    void despawn(const Entity *entities, size_t count) { expect_ok(swathe_despawn(handle(), detail::ids(entities), count)); }
    void despawn(Entity entity) { despawn(&entity, 1); }

    template <class T> void insert(Entity entity, const T &component) {
        detail::Param<T>::match_layout(handle());
        const SwatheValues values = detail::values(&component);
        expect_ok(swathe_insert(handle(), detail::ids(&entity), 1, &values));
    }
    template <class T> void remove(Entity entity) { expect_ok(swathe_remove(handle(), detail::ids(&entity), 1, detail::Component<T>::name)); }

    template <class T> T read(Entity entity) const {
        T value{};
        detail::Param<T>::match_layout(handle());
        expect_ok(swathe_read(handle(), detail::ids(&entity), 1, detail::Component<T>::name, &value, std::is_empty_v<T> ? 0 : sizeof(T)));
        return value;
    }
    template <class T> bool has(Entity entity) const {
        bool found = false;
        expect_ok(swathe_has(handle(), static_cast<SwatheEntity>(entity), detail::Component<T>::name, &found));
        return found;
    }
    bool contains(Entity entity) const {
        bool found = false;
        expect_ok(swathe_contains(handle(), static_cast<SwatheEntity>(entity), &found));
        return found;
    }

    size_t size() const {
        size_t count = 0;
        expect_ok(swathe_len(handle(), &count));
        return count;
    }

    // Calls a lambda for each entity that has what it takes, on this thread.
    template <class F> void for_each(F lambda) {
        detail::LoopOf<F> loop(std::move(lambda));
        loop.match_layout(handle());
        const SwatheStatus status = swathe_for_each_chunk(handle(), loop.terms.data(), loop.terms.size(), detail::Loop::call, static_cast<detail::Loop *>(&loop));
        if (loop.thrown) std::rethrow_exception(loop.thrown);
        expect_ok(status);
    }

    void spawn_scene(const char *toml, uint64_t seed = 0) { expect_ok(swathe_spawn_scene_seeded(handle(), toml, seed)); }
    void set_threads(size_t threads) { expect_ok(swathe_set_threads(handle(), threads)); }

    Snapshot snapshot() const {
        SwatheSnapshot *taken = nullptr;
        expect_ok(swathe_snapshot(handle(), &taken));
        Snapshot owned;
        owned.handle_.reset(taken);
        return owned;
    }
    // Copies only what has changed since that snapshot.
    void snapshot_into(Snapshot &into) const {
        if (into.handle()) expect_ok(swathe_snapshot_into(handle(), into.handle())); else into = snapshot();
    }
    void restore(const Snapshot &snapshot) { expect_ok(swathe_restore(handle(), snapshot.handle())); }

    uint64_t hash() const {
        uint64_t value = 0;
        expect_ok(swathe_hash(handle(), &value));
        return value;
    }

    std::vector<uint8_t> save() const {
        struct Saved : SwatheBytes {
            ~Saved() { swathe_bytes_free(*this); }
        } bytes{};
        expect_ok(swathe_save(handle(), &bytes));
        return {bytes.data, bytes.data + bytes.size};
    }
    void load(const std::vector<uint8_t> &bytes) { expect_ok(swathe_load(handle(), bytes.data(), bytes.size())); }
    void save_file(const char *path) const { expect_ok(swathe_save_file(handle(), path)); }
    void load_file(const char *path) { expect_ok(swathe_load_file(handle(), path)); }

private:
    template <class T> void define_one() {
        std::vector<SwatheField> fields;
        for (const detail::Field &field : detail::Component<T>::fields) fields.push_back({field.path, field.kind});
        expect_ok(swathe_define(handle(), detail::Component<T>::name, detail::Component<T>::storage, fields.data(), fields.size()));
        detail::Param<T>::match_layout(handle());
    }

    std::unique_ptr<SwatheWorld, detail::Deleter<SwatheWorld, swathe_world_free>> handle_;
};

// A list of systems, which owns its lambdas.
class Schedule {
public:
    Schedule() {
        SwatheSchedule *schedule = nullptr;
        expect_ok(swathe_schedule_new(&schedule));
        handle_.reset(schedule);
    }

    SwatheSchedule *handle() const { return handle_.get(); }

    // Adds a lambda as in World::for_each. Unless it is for SWATHE_THIS_THREAD, several threads call it at once.
    template <class F> Schedule &add(const char *name, F lambda, SwatheThread thread = SWATHE_ANY_THREAD) {
        loops_.reserve(loops_.size() + 1);
        std::unique_ptr<detail::Loop> loop = std::make_unique<detail::LoopOf<F>>(std::move(lambda));
        expect_ok(swathe_schedule_add(handle(), name, thread, loop->terms.data(), loop->terms.size(), detail::Loop::call, loop.get()));
        loops_.push_back(std::move(loop));
        return *this;
    }
    Schedule &add_ready(const char *name) { return expect_ok(swathe_schedule_add_ready(handle(), name)), *this; }
    Schedule &stage(const char *name) { return expect_ok(swathe_schedule_stage(handle(), name)), *this; }

    // Runs one tick. What a lambda has thrown is thrown again here.
    void run(World &world) {
        for (const auto &loop : loops_) loop->match_layout(world.handle());
        const SwatheStatus status = swathe_schedule_run(handle(), world.handle());
        if (status == SWATHE_BUSY) expect_ok(status);  // the loops may be those of another run
        std::exception_ptr first;
        for (const auto &loop : loops_) {
            if (auto thrown = std::exchange(loop->thrown, nullptr); !first) first = thrown;
        }
        if (first) std::rethrow_exception(first);
        expect_ok(status);
    }

private:
    std::vector<std::unique_ptr<detail::Loop>> loops_;
    std::unique_ptr<SwatheSchedule, detail::Deleter<SwatheSchedule, swathe_schedule_free>> handle_;
};

}  // namespace swathe

#endif
