/* The C API of Swathe. cbindgen writes this file from bindings/c/src; docs/c.md is the guide.
 *
 * Every function that can fail returns a SwatheStatus, and swathe_message() then says why. A null pointer is an error
 * unless a comment allows it, and so is text that is not UTF-8. An array of no items may be null. Any other pointer has to
 * be valid for the call. No callback may throw, or leave by longjmp. No thread may free a handle that another is about
 * to use.
 *
 * A program that was built with one version runs with every later one. No constant changes but SWATHE_VERSION, and no
 * struct but SwatheChunk, which only Swathe allocates. Each set of constants may gain members, so expect others. */

#ifndef SWATHE_H
#define SWATHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An id that no entity has. */
#define SWATHE_NULL UINT64_MAX

#define SWATHE_BLOCK_ROWS 256

// The version of this header: a million times the major number, plus a thousand times the minor, plus the patch.
#define SWATHE_VERSION 1000

// The changes that a callback has asked for. They are made in the order of the entities, whatever threads ran those.
typedef struct SwatheCommands SwatheCommands;

// A list of systems. Its result is that of running them in order, though it uses every thread of its world.
typedef struct SwatheSchedule SwatheSchedule;

// A copy of a world's state.
typedef struct SwatheSnapshot SwatheSnapshot;

// Entities, their components, and resources. One call uses it at a time, from any thread.
typedef struct SwatheWorld SwatheWorld;

// What came of a call. Later versions may add codes.
typedef uint32_t SwatheStatus;

// One component of some entities, in the host's memory.
typedef struct SwatheValues {
    const char *component;
    // An array with a whole value for each entity, even if the component is split. Null gives each the default, which for a
    // component that was defined is zero.
    const void *data;
    // The `sizeof` of one, which is checked. It is ignored if `data` is null.
    size_t size;
} SwatheValues;

// The id of an entity. It is never 0, and one that has died stays dead.
typedef uint64_t SwatheEntity;

// How a component is stored.
typedef uint32_t SwatheStorage;

// The type of a field.
typedef uint32_t SwatheFieldKind;

// A field of a component.
typedef struct SwatheField {
    // Its name. Dots nest it, as in `position.x`.
    const char *path;
    SwatheFieldKind kind;
} SwatheField;

// Where a field lies.
typedef struct SwatheLayout {
    SwatheFieldKind kind;
    // Its component's.
    SwatheStorage storage;
    // Its offset in a whole value, and its size.
    size_t offset;
    size_t size;
    // The size of a whole value.
    size_t component_size;
} SwatheLayout;

// What a query asks of a component.
typedef uint32_t SwatheAccess;

// One part of a query.
typedef struct SwatheTerm {
    const char *component;
    SwatheAccess access;
} SwatheTerm;

// One component of the entities of a chunk. Write to it only if its term says so, and then only to the scalars that
// `swathe_layout` reports: a ready component such as `Route` also holds memory of its own, and must not be copied whole.
typedef struct SwatheColumn {
    // Null for a filter, and for a component that they lack. Unless it is split, this is an array of whole values. If it
    // is, this is a block, in which the field at `offset` has its array at `offset * SWATHE_BLOCK_ROWS`.
    void *data;
    // The place of the first entity in each array of a split block.
    size_t lane;
} SwatheColumn;

// Neighbouring entities that a query matches. It lasts until the callback returns. Where chunks are cut depends on the
// threads, so no result may. Later versions may add members at the end.
typedef struct SwatheChunk {
    // At least 1.
    size_t count;
    const SwatheEntity *entities;
    // One for each term.
    const struct SwatheColumn *columns;
    struct SwatheCommands *commands;
    // The number of this tick, and its length in seconds.
    uint64_t tick;
    float dt;
    // Swathe's own, for `swathe_chunk_field`.
    const void *reserved;
} SwatheChunk;

// Works on a chunk. It returns 0, or anything else to fail. It cannot call the world, which is busy.
typedef int32_t (*SwatheCallback)(const struct SwatheChunk *chunk, void *user);

// One field of the entities of a chunk.
typedef struct SwatheSlice {
    // That of the first entity. It is null where the column's `data` is.
    void *data;
    // The bytes from one to the next. In a split component it is the field's size, so `data` is a plain array.
    size_t stride;
} SwatheSlice;

// Where a system's callback runs.
typedef uint32_t SwatheThread;

// Bytes that Swathe has allocated.
typedef struct SwatheBytes {
    uint8_t *data;
    size_t size;
} SwatheBytes;

// One piece of Swathe's work.
typedef void (*SwatheJob)(void *context, size_t index);

// Calls `job(context, index)` for each index below `count`, in any order and on any threads, and returns when all are done.
// A job may call this again, so a thread that waits has to take jobs meanwhile.
typedef void (*SwatheParallelFor)(void *user, size_t count, SwatheJob job, void *context);

#define SWATHE_BOOL 1

#define SWATHE_I8 2

#define SWATHE_I16 3

#define SWATHE_I32 4

#define SWATHE_I64 5

#define SWATHE_U8 6

#define SWATHE_U16 7

#define SWATHE_U32 8

#define SWATHE_U64 9

#define SWATHE_F32 10

#define SWATHE_F64 11

// A `SwatheEntity`. Loading and scenes know that it refers to one, and 0 becomes `SWATHE_NULL`.
#define SWATHE_ENTITY 12

// As an array of structs.
#define SWATHE_WHOLE 0

// In blocks of `SWATHE_BLOCK_ROWS` entities, with an array for each field. Loops over it vectorise.
#define SWATHE_SPLIT 1

// Whole, beside the tables. It is cheap to add and remove, and comes one entity to a chunk.
#define SWATHE_SPARSE 2

#define SWATHE_READ 0

#define SWATHE_WRITE 1

// These two also match entities that lack it.
#define SWATHE_READ_OPTIONAL 2

#define SWATHE_WRITE_OPTIONAL 3

// These two only choose the entities.
#define SWATHE_WITH 4

#define SWATHE_WITHOUT 5

// On several threads at once, each with other entities, and beside other systems.
#define SWATHE_ANY_THREAD 0

// On the thread that runs the schedule, with no other system running. It is for touching the host's objects.
#define SWATHE_THIS_THREAD 1

// It was done.
#define SWATHE_OK 0

// A null pointer, or another argument that makes no sense.
#define SWATHE_BAD_ARGUMENT 1

// An entity is not alive.
#define SWATHE_DEAD_ENTITY 2

// There is no such component, field or resource, or an entity lacks it.
#define SWATHE_NOT_FOUND 3

// The world, schedule or snapshot is in use: by a query or a system that is under way, or by another thread.
#define SWATHE_BUSY 4

// A save or a scene cannot be read or written.
#define SWATHE_BAD_FILE 5

// A callback or a ready system failed.
#define SWATHE_SYSTEM_FAILED 6

// The world refused for another reason. Later versions may give such a reason a code of its own.
#define SWATHE_REFUSED 7

// A bug in Swathe. The world can still be used.
#define SWATHE_PANIC 8

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Asks for a `swathe_spawn`. The values are copied now.
SwatheStatus swathe_commands_spawn(struct SwatheCommands *commands,
                                   const struct SwatheValues *values,
                                   size_t value_count,
                                   size_t count);

// Asks for a `swathe_despawn`. This and the next two skip entities that have died by then.
SwatheStatus swathe_commands_despawn(struct SwatheCommands *commands, const SwatheEntity *entities, size_t count);

// Asks for a `swathe_insert`. The values are copied now.
SwatheStatus swathe_commands_insert(struct SwatheCommands *commands,
                                    const SwatheEntity *entities,
                                    size_t count,
                                    const struct SwatheValues *values);

// Asks for a `swathe_remove`.
SwatheStatus swathe_commands_remove(struct SwatheCommands *commands,
                                    const SwatheEntity *entities,
                                    size_t count,
                                    const char *component);

// Defines a component, laid out as a C struct of these fields. With none, it is a tag. Defining the same one again does
// nothing.
SwatheStatus swathe_define(struct SwatheWorld *world,
                           const char *name,
                           SwatheStorage storage,
                           const struct SwatheField *fields,
                           size_t field_count);

// Finds a field of any component. The layout of a ready one may change between versions, so ask for it.
SwatheStatus swathe_layout(struct SwatheWorld *world,
                           const char *component,
                           const char *path,
                           struct SwatheLayout *out);

// Makes `count` entities, each with `value_count` components. `out` gets their ids, and may be null. One call makes up
// to 16,777,216.
SwatheStatus swathe_spawn(struct SwatheWorld *world,
                          const struct SwatheValues *values,
                          size_t value_count,
                          size_t count,
                          SwatheEntity *out);

// Ends entities. If one is dead already, none is ended.
SwatheStatus swathe_despawn(struct SwatheWorld *world, const SwatheEntity *entities, size_t count);

// Gives each entity a component, or replaces the one that it has. If one is dead, none is changed.
SwatheStatus swathe_insert(struct SwatheWorld *world,
                           const SwatheEntity *entities,
                           size_t count,
                           const struct SwatheValues *values);

// Takes a component from each entity that has it. If one is dead, none is changed.
SwatheStatus swathe_remove(struct SwatheWorld *world,
                           const SwatheEntity *entities,
                           size_t count,
                           const char *component);

// Copies a component of each entity to an array of whole values, whose `sizeof` is `size`.
SwatheStatus swathe_read(struct SwatheWorld *world,
                         const SwatheEntity *entities,
                         size_t count,
                         const char *component,
                         void *out,
                         size_t size);

// Says whether an entity is alive.
SwatheStatus swathe_contains(struct SwatheWorld *world, SwatheEntity id, bool *out);

// Says whether an entity is alive and has a component.
SwatheStatus swathe_has(struct SwatheWorld *world, SwatheEntity id, const char *component, bool *out);

// The number of entities.
SwatheStatus swathe_len(struct SwatheWorld *world, size_t *out);

// Reads a number or a flag at any path, such as `goal.x`, in a component of an entity.
SwatheStatus swathe_get_number(struct SwatheWorld *world,
                               SwatheEntity id,
                               const char *component,
                               const char *path,
                               double *out);

// Writes what `swathe_get_number` reads. A number that does not fit is refused.
SwatheStatus swathe_set_number(struct SwatheWorld *world,
                               SwatheEntity id,
                               const char *component,
                               const char *path,
                               double number);

// Like `swathe_get_number`, in a resource.
SwatheStatus swathe_get_resource_number(struct SwatheWorld *world, const char *resource, const char *path, double *out);

// Like `swathe_set_number`, in a resource.
SwatheStatus swathe_set_resource_number(struct SwatheWorld *world,
                                        const char *resource,
                                        const char *path,
                                        double number);

// Calls `callback` on this thread for each chunk that the terms match, until it fails, and then applies its commands. `user`
// may be null.
SwatheStatus swathe_for_each_chunk(struct SwatheWorld *world,
                                   const struct SwatheTerm *terms,
                                   size_t term_count,
                                   SwatheCallback callback,
                                   void *user);

// Finds a field in the column of a term, however that is stored.
SwatheStatus swathe_chunk_field(const struct SwatheChunk *chunk,
                                size_t term,
                                const char *path,
                                struct SwatheSlice *out);

// Makes an empty schedule.
SwatheStatus swathe_schedule_new(struct SwatheSchedule **out);

// Frees a schedule, which may be null.
SwatheStatus swathe_schedule_free(struct SwatheSchedule *schedule);

// Adds a system that calls `callback` for each chunk that the terms match. The terms are copied. `user` may be null, and has
// to outlive the schedule's runs.
SwatheStatus swathe_schedule_add(struct SwatheSchedule *schedule,
                                 const char *name,
                                 SwatheThread thread,
                                 const struct SwatheTerm *terms,
                                 size_t term_count,
                                 SwatheCallback callback,
                                 void *user);

// Adds ready systems: `boids`, `motion`, `paths`, `combat`, `combat_with_paths`, `transforms`, `collision` or
// `particles`. Each of `paths` and the two kinds of combat includes motion.
SwatheStatus swathe_schedule_add_ready(struct SwatheSchedule *schedule, const char *name);

// Puts the systems that are added next in a stage, which goes last if it is new. A stage's commands are applied before the
// next one starts.
SwatheStatus swathe_schedule_stage(struct SwatheSchedule *schedule,
                                   const char *name);

// Runs one tick. If a system fails, the rest of its stage still runs, later stages do not, and the tick does not end. Which
// entities that system had visited depends on the threads, so restore a snapshot if it matters. If a
// command fails, the tick goes on, and that failure is returned.
SwatheStatus swathe_schedule_run(struct SwatheSchedule *schedule,
                                 struct SwatheWorld *world);

// Copies a world's state to a new snapshot.
SwatheStatus swathe_snapshot(struct SwatheWorld *world, struct SwatheSnapshot **out);

// Brings a snapshot up to date, which copies only what has changed.
SwatheStatus swathe_snapshot_into(struct SwatheWorld *world, struct SwatheSnapshot *snapshot);

// Puts a world back, ids and all. The same ticks then give the same bits.
SwatheStatus swathe_restore(struct SwatheWorld *world, const struct SwatheSnapshot *snapshot);

// Frees a snapshot, which may be null.
SwatheStatus swathe_snapshot_free(struct SwatheSnapshot *snapshot);

// A hash of the state, for finding desyncs.
SwatheStatus swathe_hash(struct SwatheWorld *world, uint64_t *out);

// Saves a world to memory. Free the bytes with `swathe_bytes_free`.
SwatheStatus swathe_save(struct SwatheWorld *world, struct SwatheBytes *out);

// Frees what `swathe_save` gave. Null data is ignored.
void swathe_bytes_free(struct SwatheBytes bytes);

// Replaces a world's state with a save. It defines the components that the world lacks. If it fails, the world is as it was.
SwatheStatus swathe_load(struct SwatheWorld *world,
                         const void *data,
                         size_t size);

// Saves a world to a file, which is replaced only once the new one is whole.
SwatheStatus swathe_save_file(struct SwatheWorld *world, const char *path);

// Like `swathe_load`, from a file.
SwatheStatus swathe_load_file(struct SwatheWorld *world, const char *path);

// Why the latest call that failed on this thread did. It is never null, and lasts until the next one fails.
const char *swathe_message(void);

// The `SWATHE_VERSION` of the library that is running. A program needs at least that of its header.
uint32_t swathe_version(void);

// Makes an empty world whose ticks are a `rate`th of a second. It knows the components of the ready systems, and uses
// every core.
SwatheStatus swathe_world_new(uint32_t rate, struct SwatheWorld **out);

// Frees a world, which may be null.
SwatheStatus swathe_world_free(struct SwatheWorld *world);

// Gives a world threads of its own, from 1 to 1,024. No result depends on them.
SwatheStatus swathe_set_threads(struct SwatheWorld *world, size_t threads);

// Has a world use the host's threads, of which `threads` can work at once. `user` may be null, and has to outlive that use.
SwatheStatus swathe_set_pool(struct SwatheWorld *world,
                             size_t threads,
                             SwatheParallelFor run,
                             void *user);

// Adds the entities of a scene in TOML, and replaces the resources that it has. This is how the ready systems are set up.
SwatheStatus swathe_spawn_scene(struct SwatheWorld *world,
                                const char *toml);

// Like `swathe_spawn_scene`. The scene's random numbers follow from `seed` as well as from its own, so that replicates differ.
SwatheStatus swathe_spawn_scene_seeded(struct SwatheWorld *world,
                                       const char *toml,
                                       uint64_t seed);

// Sets the map for paths: `height` rows of `width` costs, with 0 for a wall. Its first corner is at `x` and `z`.
SwatheStatus swathe_set_map(struct SwatheWorld *world,
                            const uint8_t *costs,
                            uint32_t width,
                            uint32_t height,
                            float x,
                            float z,
                            float cell_size);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SWATHE_H */
