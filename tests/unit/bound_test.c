#include "random_profile.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "stream/reader.h"
#include "stream/writer.h"

enum { SAMPLES_PER_FLUSH = 1000 };

struct recording {
    struct profile profile;
    struct stream_writer *writer;
    char *path;
    uint64_t bound, clock, samples, rewrites;
};

#define AUTO_RECORDING AUTO(recording_deinit) struct recording

static void recording_init(struct recording *recording, uint64_t bound)
{
    char *path = xasprintf("%s/bound-test-%d.flame", file_temporary_directory(), getpid());
    *recording = (struct recording){
        .writer = stream_writer_create(path, bound), .path = path, .bound = bound};
    struct profile *profile = &recording->profile;
    profile_init(profile);
    profile_metric(profile, &(struct metric){profile_string(profile, "cpu-clock"),
                                             profile_string(profile, "nanoseconds"),
                                             .period = MILLISECOND, .count_is_known = true});
}

static void recording_deinit(struct recording *recording)
{
    unlink(recording->path);
    free(recording->path);
    stream_writer_destroy(recording->writer);
    profile_deinit(&recording->profile);
}

static void flush(struct recording *recording)
{
    uint32_t generation = recording->profile.generation;
    assert_ok(stream_writer_flush(recording->writer, &recording->profile));
    recording->rewrites += generation != recording->profile.generation;
    struct stat status;
    assert_int_equal(stat(recording->path, &status), 0);
    assert_in_range(status.st_size, 1, recording->bound);
}

/* Afterwards the recording's profile is the one in its file. */
static void finish(struct recording *recording)
{
    assert_ok(stream_writer_finish(recording->writer, &recording->profile));
    uint64_t checksum = checksum_of_rows(&recording->profile);
    AUTO_BUFFER file = {0};
    assert_ok(file_read(recording->path, recording->bound, &file));
    profile_deinit(&recording->profile);
    profile_init(&recording->profile);
    assert_ok(stream_decode(file.data, file.size, recording->path, &recording->profile));
    assert_int_equal(checksum_of_rows(&recording->profile), checksum);
    assert_timeline_is_sound(&recording->profile);
}

static void sample(struct recording *recording, thread_id thread, stack_id stack)
{
    profile_add_at(&recording->profile, &(struct row){0, thread, stack, 0, 1, MILLISECOND},
                   recording->clock += MILLISECOND);
    if (++recording->samples % SAMPLES_PER_FLUSH == 0)
        flush(recording);
}

static frame_id frame_of(struct profile *profile, const char *name, frame_id inlined_into)
{
    const struct function function = {.name = profile_string(profile, name)};
    return profile_frame(profile,
                         &(struct frame){profile_function(profile, &function), 1, inlined_into});
}

static stack_id call(struct profile *profile, stack_id caller, const char *name, uint64_t address)
{
    return profile_stack(profile, caller,
                         profile_location(profile, 0, address, frame_of(profile, name, 0)));
}

static bool location_has(const struct profile *profile, location_id location, const char *name)
{
    for (frame_id id = profile->locations.items[location].frame; id;
         id = profile->frames.items[id].inlined_into) {
        function_id function = profile->frames.items[id].function;
        if (!strcmp(profile_text(profile, profile->functions.items[function].name), name))
            return true;
    }
    return false;
}

/* The samples that run through a function, and their mean depth. */
static uint64_t samples_through(const struct profile *profile, const char *name, double *depth)
{
    uint64_t samples = 0;
    uint64_t frames = 0;
    array_for_each (row, &profile->rows) {
        bool found = false;
        uint64_t length = 0;
        for (stack_id id = row->stack; id; id = profile->stacks.items[id].caller, length++)
            found |= location_has(profile, profile->stacks.items[id].location, name);
        samples += found * row->count;
        frames += found * row->count * length;
    }
    if (depth)
        *depth = (double)frames / (double)samples;
    return samples;
}

static void coarsening_conserves_weight_under_any_bound(void **state)
{
    for (uint64_t round = 0; round < 4; round++) {
        AUTO_RECORDING recording;
        recording_init(&recording, STREAM_SMALLEST_BOUND << round);
        struct profile *profile = &recording.profile;
        uint64_t seed = round;
        struct metric expected[2] = {0};
        for (int batch = 0; batch < 20; batch++) {
            size_t first = profile->timeline.count;
            add_random_samples(profile, &seed, random_below(&seed, 1000), &recording.clock);
            for (const struct moment *moment = profile->timeline.items + first;
                 moment < profile->timeline.items + profile->timeline.count; moment++) {
                expected[profile->rows.items[moment->row].metric].count += moment->count;
                expected[profile->rows.items[moment->row].metric].total += moment->total;
            }
            while (round % 2 && profile->raw_events.size < recording.bound / 2 * batch / 20)
                buffer_append_byte(&profile->raw_events, (char)random_below(&seed, 256));
            flush(&recording);
        }
        finish(&recording);
        assert_true(recording.rewrites > 0);
        for (size_t id = 0; id < LENGTH_OF(expected); id++) {
            assert_int_equal(profile->metrics.items[id].count, expected[id].count);
            assert_int_equal(profile->metrics.items[id].total, expected[id].total);
        }
    }
}

static void time_gets_coarser_before_any_stack_is_touched(void **state)
{
    AUTO_RECORDING recording;
    recording_init(&recording, STREAM_SMALLEST_BOUND);
    struct profile *profile = &recording.profile;
    uint64_t seed = 1;
    sample(&recording, 0, call(profile, 0, "seen_once", 1));
    for (int i = 0; i < 100000; i++)
        sample(&recording, 0, call(profile, 0, "busy", random_below(&seed, 40)));
    finish(&recording);
    assert_in_range(profile->time_step, 10 * MILLISECOND, 2 * SECOND);
    assert_int_equal(profile->rows.count, 41);
    assert_int_equal(profile->notes.count, 0);
    assert_in_range(recording.rewrites, 1, 15);
}

static void the_second_half_is_as_visible_as_the_first(void **state)
{
    enum { SAMPLES = 160000, LEVELS = 16 };
    AUTO_RECORDING recording;
    recording_init(&recording, 128 << 10);
    struct profile *profile = &recording.profile;
    uint64_t seed = 1;
    for (int i = 0; i < SAMPLES; i++) {
        stack_id stack = call(profile, 0, i < SAMPLES / 2 ? "first" : "second", 0);
        uint64_t path = random_below(&seed, 1 << LEVELS);
        for (int level = 0; level < LEVELS; level++)
            stack = call(profile, stack, path >> level & 1 ? "left" : "right", 0);
        sample(&recording, 0, stack);
    }
    finish(&recording);
    double first_depth;
    double second_depth;
    assert_int_equal(samples_through(profile, "first", &first_depth), SAMPLES / 2);
    assert_int_equal(samples_through(profile, "second", &second_depth), SAMPLES / 2);
    assert_true(first_depth > 10);
    assert_float_equal(first_depth, second_depth, 0.6);
    assert_in_range(recording.rewrites, 1, SAMPLES / SAMPLES_PER_FLUSH / 4);
}

static void a_hot_function_keeps_its_name_though_each_address_is_light(void **state)
{
    enum { SAMPLES = 20000 };
    AUTO_RECORDING recording;
    recording_init(&recording, STREAM_SMALLEST_BOUND);
    struct profile *profile = &recording.profile;
    uint64_t seed = 1;
    for (int i = 0; i < SAMPLES; i++) {
        char name[32];
        snprintf(name, sizeof name, "inlined_%" PRIx64, random_below(&seed, UINT64_MAX));
        frame_id frame = frame_of(profile, name, frame_of(profile, "hot", 0));
        stack_id caller = call(profile, 0, "main", 0x10);
        sample(&recording, 0,
               profile_stack(profile, caller, profile_location(profile, 0, seed, frame)));
    }
    finish(&recording);
    assert_int_equal(samples_through(profile, "hot", NULL), SAMPLES);
    assert_true(samples_through(profile, MARKER_OTHER, NULL) > SAMPLES / 2);
    assert_int_equal(profile->locations.items[profile->stacks.items[1].location].address, 0x10);
}

static void samples_keep_their_symbols_when_addresses_go(void **state)
{
    enum { SAMPLES = 30000, PARTS = 3, SIZE = 1 << 24 };
    AUTO_RECORDING recording;
    recording_init(&recording, STREAM_SMALLEST_BOUND);
    struct profile *profile = &recording.profile;
    uint64_t seed = 1;
    for (uint64_t i = 0; i < SAMPLES; i++) {
        module_id module = profile_module(
            profile, &(struct module){.kind = MODULE_PROGRAM, .compiler = COMPILER_CLANG});
        const struct symbol part = {module, SIZE, (1 + i % PARTS) * SIZE, i % PARTS + 1};
        location_id location = profile_location(
            profile, module, part.start + random_below(&seed, SIZE), frame_of(profile, "split", 0));
        profile->locations.items[location].symbol = profile_symbol(profile, &part);
        sample(&recording, 0, profile_stack(profile, 0, location));
    }
    finish(&recording);
    assert_true(profile->locations.count < SAMPLES / 4);
    uint64_t samples[1 + PARTS] = {0};
    array_for_each (row, &profile->rows) {
        const struct location *location =
            &profile->locations.items[profile->stacks.items[row->stack].location];
        samples[profile->symbols.items[location->symbol].code_hash] += row->count;
        assert_int_equal(profile->modules.items[location->module].compiler, COMPILER_CLANG);
    }
    for (int part = 1; part <= PARTS; part++)
        assert_int_equal(samples[part], SAMPLES / PARTS);
}

static void short_lived_threads_merge_and_keep_their_stacks(void **state)
{
    enum { THREADS = 30000 };
    AUTO_RECORDING recording;
    recording_init(&recording, STREAM_SMALLEST_BOUND);
    struct profile *profile = &recording.profile;
    uint64_t seed = 1;
    for (int i = 0; i < THREADS; i++) {
        uint32_t pid = random_below(&seed, 1 << 22);
        const struct thread thread = {pid, pid, profile_string(profile, "cc1")};
        sample(&recording, profile_thread(profile, &thread), call(profile, 0, "compile", 1));
    }
    finish(&recording);
    assert_int_equal(samples_through(profile, "compile", NULL), THREADS);
    array_for_each (row, &profile->rows)
        assert_string_equal(profile_text(profile, profile->threads.items[row->thread].name), "cc1");
}

static void huge_names_notes_and_stacks_cannot_break_the_bound(void **state)
{
    AUTO_RECORDING recording;
    recording_init(&recording, STREAM_SMALLEST_BOUND);
    struct profile *profile = &recording.profile;
    uint64_t seed = 1;
    AUTO_BUFFER noise = {0};
    while (noise.size < 100000)
        buffer_append_byte(&noise, (char)(1 + random_below(&seed, 255)));
    for (size_t i = 0; i < 100; i++)
        profile_add_note(profile, buffer_text(&noise) + 900 * i);
    profile_set_text_fact(profile, FACT_NAME, noise.data);
    stack_id stack = call(profile, call(profile, 0, "main", 0), noise.data, 0);
    for (int depth = 0; depth < 20000; depth++)
        stack = call(profile, stack, "deep", random_below(&seed, UINT64_MAX));
    for (int i = 0; i < 100; i++)
        sample(&recording, 0, stack);
    finish(&recording);
    assert_int_equal(samples_through(profile, "main", NULL), 100);
}

static void a_file_that_was_removed_or_emptied_is_written_again(void **state)
{
    for (int removes = 0; removes < 2; removes++) {
        AUTO_RECORDING recording;
        recording_init(&recording, STREAM_DEFAULT_BOUND);
        for (int i = 0; i < 1500; i++)
            sample(&recording, 0, call(&recording.profile, 0, "main", 0));
        assert_int_equal(removes ? unlink(recording.path) : truncate(recording.path, 0), 0);
        finish(&recording);
        assert_int_equal(recording.profile.metrics.items[0].count, 1500);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coarsening_conserves_weight_under_any_bound),
        cmocka_unit_test(time_gets_coarser_before_any_stack_is_touched),
        cmocka_unit_test(the_second_half_is_as_visible_as_the_first),
        cmocka_unit_test(a_hot_function_keeps_its_name_though_each_address_is_light),
        cmocka_unit_test(samples_keep_their_symbols_when_addresses_go),
        cmocka_unit_test(short_lived_threads_merge_and_keep_their_stacks),
        cmocka_unit_test(huge_names_notes_and_stacks_cannot_break_the_bound),
        cmocka_unit_test(a_file_that_was_removed_or_emptied_is_written_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
