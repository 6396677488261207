/* The C API, from C. */

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <swathe.h>

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #holds, swathe_message()), exit(1)))
#define OK(call) CHECK((call) == SWATHE_OK)
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(swathe_message(), text))
#define COUNT 30000

/* Programs that are already built rely on these. */
#if SIZE_MAX == UINT64_MAX
_Static_assert(sizeof(SwatheValues) == 24 && sizeof(SwatheField) == 16 && sizeof(SwatheTerm) == 16, "what a caller fills in keeps its size");
_Static_assert(sizeof(SwatheLayout) == 32 && sizeof(SwatheSlice) == 16 && sizeof(SwatheBytes) == 16, "what Swathe fills in keeps its size");
_Static_assert(sizeof(SwatheColumn) == 16 && offsetof(SwatheChunk, reserved) == 48, "a chunk grows only at its end");
#endif
_Static_assert(SWATHE_BLOCK_ROWS == 256 && SWATHE_ENTITY == 12 && SWATHE_SPARSE == 2 && SWATHE_WITHOUT == 5 && SWATHE_PANIC == 8, "constants stay");

typedef struct { bool angry; double fuel; int16_t laps; SwatheEntity foe; } Car;

static SwatheWorld *new_world(SwatheStorage storage) {
    const SwatheField fields[] = {{"angry", SWATHE_BOOL}, {"fuel", SWATHE_F64}, {"laps", SWATHE_I16}, {"foe", SWATHE_ENTITY}};
    SwatheWorld *world;
    OK(swathe_world_new(4, &world));
    OK(swathe_define(world, "Car", storage, fields, 4));
    OK(swathe_define(world, "Parked", SWATHE_SPARSE, NULL, 0));
    return world;
}

static void fill(SwatheWorld *world, SwatheEntity *ids) {
    Car *cars = calloc(COUNT, sizeof *cars);
    for (int at = 0; at < COUNT; at++) cars[at].fuel = at % 7;
    OK(swathe_spawn(world, &(SwatheValues){"Car", cars, sizeof *cars}, 1, COUNT, ids));
    free(cars);
}

#define AT(type, slice, row) (*(type *)((char *)(slice).data + (row) * (slice).stride))

/* A car that runs dry is replaced, and one that has gone far is parked. */
static int32_t drive(const SwatheChunk *chunk, void *user) {
    SwatheSlice fuel, laps, foe;
    (void)user;
    if (swathe_chunk_field(chunk, 1, "fuel", &fuel) || swathe_chunk_field(chunk, 1, "laps", &laps) || swathe_chunk_field(chunk, 1, "foe", &foe)) return 1;
    for (size_t row = 0; row < chunk->count; row++) {
        AT(SwatheEntity, foe, row) = 0;
        if ((AT(double, fuel, row) -= 4 * chunk->dt) < 0) {
            const Car fresh = {true, 3 + (double)chunk->tick, 0, chunk->entities[row]};
            OK(swathe_commands_spawn(chunk->commands, &(SwatheValues){"Car", &fresh, sizeof fresh}, 1, 1));
            OK(swathe_commands_despawn(chunk->commands, &chunk->entities[row], 1));
        }
        if (++AT(int16_t, laps, row) == 5) OK(swathe_commands_insert(chunk->commands, &chunk->entities[row], 1, &(SwatheValues){"Parked", NULL, 0}));
    }
    return 0;
}

typedef struct { SwatheJob job; void *context; size_t index; pthread_t thread; } Task;

static void *work(void *task) {
    ((Task *)task)->job(((Task *)task)->context, ((Task *)task)->index);
    return NULL;
}

static void parallel_for(void *calls, size_t count, SwatheJob job, void *context) {
    Task tasks[3];
    CHECK(count <= 3);
    __atomic_add_fetch((int *)calls, 1, __ATOMIC_RELAXED);
    for (size_t at = 0; at < count; at++) {
        tasks[at].job = job, tasks[at].context = context, tasks[at].index = at;
        CHECK(pthread_create(&tasks[at].thread, NULL, work, &tasks[at]) == 0);
    }
    for (size_t at = 0; at < count; at++) pthread_join(tasks[at].thread, NULL);
}

static void the_hash_is_the_same_for_any_threads_and_layout_and_after_a_rollback_or_a_save(void) {
    const SwatheTerm terms[] = {{"Parked", SWATHE_WITHOUT}, {"Car", SWATHE_WRITE}};
    uint64_t hashes[4];
    int calls = 0;
    for (int way = 0; way < 4; way++) {
        SwatheWorld *world = new_world(way % 2 ? SWATHE_SPLIT : SWATHE_WHOLE);
        SwatheSchedule *schedule;
        SwatheSnapshot *snapshot = NULL;
        OK(way == 1 ? swathe_set_pool(world, 3, parallel_for, &calls) : swathe_set_threads(world, 1 + way));
        OK(swathe_schedule_new(&schedule));
        OK(swathe_schedule_add(schedule, "drive", way == 0 ? SWATHE_THIS_THREAD : SWATHE_ANY_THREAD, terms, 2, drive, NULL));
        fill(world, NULL);
        for (int tick = 0; tick < 8; tick++) {
            if (way == 2) {
                OK(snapshot ? swathe_snapshot_into(world, snapshot) : swathe_snapshot(world, &snapshot));
                OK(swathe_schedule_run(schedule, world));
                OK(swathe_restore(world, snapshot));
            } else if (way == 3 && tick == 6) {
                SwatheBytes bytes;
                OK(swathe_save(world, &bytes));
                OK(swathe_world_free(world));
                world = new_world(SWATHE_WHOLE);
                FAILS(swathe_load(world, bytes.data, bytes.size - 1), SWATHE_BAD_FILE, "cut short");
                OK(swathe_load(world, bytes.data, bytes.size));
                swathe_bytes_free(bytes);
            }
            OK(swathe_schedule_run(schedule, world));
        }
        size_t count;
        OK(swathe_len(world, &count));
        OK(swathe_hash(world, &hashes[way]));
        CHECK(count == COUNT && hashes[way] == hashes[0]);
        OK(swathe_snapshot_free(snapshot) || swathe_schedule_free(schedule) || swathe_world_free(world));
    }
    CHECK(calls > 0);
}

static int32_t meddle(const SwatheChunk *chunk, void *world) {
    SwatheSlice slice;
    FAILS(swathe_despawn(world, chunk->entities, 1), SWATHE_BUSY, "commands");
    FAILS(swathe_world_free(world), SWATHE_BUSY, "in use");
    FAILS(swathe_chunk_field(chunk, 0, "fule", &slice), SWATHE_NOT_FOUND, "it has angry, fuel");
    FAILS(swathe_chunk_field(chunk, 2, "fuel", &slice), SWATHE_BAD_ARGUMENT, "no term 2");
    CHECK(chunk->columns[0].data && !chunk->columns[1].data);
    return 7;
}

static int32_t misspell(const SwatheChunk *chunk, void *user) {
    (void)user;
    return (int32_t)swathe_commands_remove(chunk->commands, chunk->entities, chunk->count, "Cra");
}

static void mistakes_are_codes_with_messages_and_change_nothing(void) {
    static SwatheEntity ids[COUNT];
    SwatheWorld *world = new_world(SWATHE_SPLIT);
    SwatheSchedule *schedule;
    Car cars[2];
    uint64_t before, after;
    bool has;
    char dead[64];
    fill(world, ids);
    snprintf(dead, sizeof dead, "the id %" PRIu64 " is not alive", ids[4]);
    OK(swathe_despawn(world, &ids[4], 1));
    OK(swathe_contains(world, ids[4], &has) || has);
    OK(swathe_contains(world, ids[5], &has) || !has);
    OK(swathe_has(world, ids[5], "Car", &has) || !has);
    OK(swathe_read(world, &ids[5], 2, "Car", cars, sizeof *cars));
    CHECK(cars[0].fuel == 5 && cars[1].fuel == 6 && cars[0].foe == SWATHE_NULL);
    OK(swathe_hash(world, &before));

    FAILS(swathe_hash(NULL, &after), SWATHE_BAD_ARGUMENT, "`world` is null");
    FAILS(swathe_hash(world, NULL), SWATHE_BAD_ARGUMENT, "`out` is null");
    FAILS(swathe_despawn(world, NULL, 1), SWATHE_BAD_ARGUMENT, "`entities` is null");
    FAILS(swathe_despawn(world, &ids[3], 2), SWATHE_DEAD_ENTITY, dead);
    FAILS(swathe_despawn(world, &(SwatheEntity){0}, 1), SWATHE_DEAD_ENTITY, "0 is not");
    FAILS(swathe_remove(world, &ids[3], 2, "Car"), SWATHE_DEAD_ENTITY, dead);
    FAILS(swathe_insert(world, &ids[3], 2, &(SwatheValues){"Car", cars, sizeof *cars}), SWATHE_DEAD_ENTITY, dead);
    FAILS(swathe_insert(world, ids, 1, &(SwatheValues){"Car", cars, 8}), SWATHE_BAD_ARGUMENT, "has 32 bytes");
    FAILS(swathe_spawn(world, &(SwatheValues){"Cat", NULL, 0}, 1, 1, NULL), SWATHE_NOT_FOUND, "Car");
    FAILS(swathe_spawn(world, &(SwatheValues){"Car", NULL, 0}, 1, SIZE_MAX, NULL), SWATHE_BAD_ARGUMENT, "the most for one call");
    FAILS(swathe_spawn(world, &(SwatheValues){"\xff", NULL, 0}, 1, 1, NULL), SWATHE_BAD_ARGUMENT, "UTF-8");
    FAILS(swathe_read(world, ids, 1, "Position", cars, 12), SWATHE_NOT_FOUND, "has no `Position`");
    FAILS(swathe_define(world, "Car", SWATHE_SPLIT, NULL, 0), SWATHE_REFUSED, "`Car` with other fields");
    FAILS(swathe_define(world, "Bus", SWATHE_WHOLE, &(SwatheField){"a", 99}, 1), SWATHE_BAD_ARGUMENT, "99");
    FAILS(swathe_set_number(world, ids[0], "Car", "laps", 1e6), SWATHE_BAD_ARGUMENT, "laps");
    FAILS(swathe_set_number(world, SWATHE_NULL, "Car", "laps", 1), SWATHE_DEAD_ENTITY, "the null id");
    FAILS(swathe_has(world, ids[0], NULL, &has), SWATHE_BAD_ARGUMENT, "`component` is null");
    FAILS(swathe_snapshot_into(world, NULL), SWATHE_BAD_ARGUMENT, "`snapshot` is null");
    FAILS(swathe_spawn_scene(world, "\n[[entities]]\nCra = {}"), SWATHE_BAD_FILE, "3");
    FAILS(swathe_load_file(world, "no such file"), SWATHE_BAD_FILE, "no such file");
    FAILS(swathe_restore(world, NULL), SWATHE_BAD_ARGUMENT, "`snapshot` is null");

    const SwatheTerm terms[] = {{"Car", SWATHE_READ}, {"Position", SWATHE_WRITE_OPTIONAL}, {"Car", SWATHE_WRITE}};
    FAILS(swathe_for_each_chunk(world, terms, 2, meddle, world), SWATHE_SYSTEM_FAILED, "returned 7");
    FAILS(swathe_for_each_chunk(world, terms, 3, meddle, world), SWATHE_BAD_ARGUMENT, "writes `Car` and names it again");
    FAILS(swathe_for_each_chunk(world, terms, 1, NULL, NULL), SWATHE_BAD_ARGUMENT, "`callback` is null");
    FAILS(swathe_for_each_chunk(world, terms, 1, misspell, NULL), SWATHE_NOT_FOUND, "a command failed");
    OK(swathe_schedule_new(&schedule));
    FAILS(swathe_schedule_add_ready(schedule, "birds"), SWATHE_NOT_FOUND, "has to be boids");
    OK(swathe_schedule_add(schedule, "meddle", SWATHE_ANY_THREAD, terms, 2, meddle, world));
    FAILS(swathe_schedule_run(schedule, world), SWATHE_SYSTEM_FAILED, "`meddle` failed: its callback returned 7");
    OK(swathe_hash(world, &after));
    CHECK(before == after);
    OK(swathe_schedule_free(schedule) || swathe_world_free(world) || swathe_world_free(NULL));
}

static void ready_systems_take_an_agent_round_a_wall(const char *save) {
    const float start[3] = {0.5f, 0, 0.5f};
    const uint8_t costs[] = {1, 0, 1, 1, 0, 1, 1, 1, 1};
    const SwatheValues parts[] = {{"Position", start, sizeof start}, {"Agent", NULL, 0}, {"Route", NULL, 0}};
    SwatheWorld *world;
    SwatheSchedule *schedule;
    SwatheEntity agent;
    double x, arrived;
    OK(swathe_world_new(60, &world) || swathe_schedule_new(&schedule));
    OK(swathe_set_map(world, costs, 3, 3, 0, 0, 1));
    FAILS(swathe_spawn(world, parts + 1, 2, (uint32_t)-1, NULL), SWATHE_BAD_ARGUMENT, "the most");
    OK(swathe_spawn(world, parts, 3, 1, &agent));
    OK(swathe_set_number(world, agent, "Route", "goal.x", 2.5) || swathe_set_number(world, agent, "Route", "goal.z", 0.5));
    OK(swathe_schedule_add_ready(schedule, "paths") || swathe_schedule_stage(schedule, "rest"));
    OK(swathe_schedule_add_ready(schedule, "transforms") || swathe_schedule_add_ready(schedule, "collision") || swathe_schedule_add_ready(schedule, "particles"));
    for (int tick = 0; tick < 300; tick++) OK(swathe_schedule_run(schedule, world));
    OK(swathe_save_file(world, save) || swathe_despawn(world, &agent, 1) || swathe_load_file(world, save));
    OK(swathe_get_number(world, agent, "Position", "0.x", &x) || swathe_get_number(world, agent, "Agent", "arrived", &arrived));
    CHECK(x > 2 && arrived == 1);
    OK(swathe_schedule_free(schedule) || swathe_world_free(world));
}

static void a_missing_resource_is_explained_in_terms_of_c(void) {
    SwatheWorld *world;
    SwatheSchedule *schedule;
    double size;
    OK(swathe_world_new(60, &world) || swathe_schedule_new(&schedule) || swathe_schedule_add_ready(schedule, "boids"));
    FAILS(swathe_schedule_run(schedule, world), SWATHE_NOT_FOUND, "`swathe_spawn_scene` and the text `[resources.Flock]`");
    FAILS(swathe_get_resource_number(world, "Map", "width", &size), SWATHE_NOT_FOUND, "`swathe_set_map`");
    OK(swathe_spawn_scene(world, "[resources.Flock]") || swathe_schedule_run(schedule, world));
    OK(swathe_set_resource_number(world, "Flock", "size", 9) || swathe_get_resource_number(world, "Flock", "size", &size));
    CHECK(size == 9);
    double drawn[3];
    for (int run = 0; run < 3; run++) {
        OK(swathe_spawn_scene_seeded(world, "resources.Flock.size = { min = 1, max = 9 }", run / 2 + 1));
        OK(swathe_get_resource_number(world, "Flock", "size", &drawn[run]));
    }
    CHECK(drawn[0] == drawn[1] && drawn[1] != drawn[2]);
    OK(swathe_schedule_free(schedule) || swathe_world_free(world));
}

int main(int count, char **arguments) {
    CHECK(count == 2 && swathe_version() == SWATHE_VERSION);
    a_missing_resource_is_explained_in_terms_of_c();
    the_hash_is_the_same_for_any_threads_and_layout_and_after_a_rollback_or_a_save();
    mistakes_are_codes_with_messages_and_change_nothing();
    ready_systems_take_an_agent_round_a_wall(arguments[1]);
    return 0;
}
