/* replay_hours FILE [HOURS [steady|build [MAX_SIZE]]]: feeds the stream writer what four busy cores
 * give at 997 Hz, as fast as it takes it, and prints one JSON object of what that cost.
 *
 * `steady` is a server or benchmark: four threads and a fixed call graph. `build` is a compiler
 * farm: a new process on each core every few seconds, with deep stacks that rarely repeat. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/procfs.h"
#include "base/units.h"
#include "stream/reader.h"
#include "stream/writer.h"

enum { CORES = 4, FREQUENCY = 997, PERIOD = SECOND / FREQUENCY, ADDRESSES_PER_LEAF = 16 };

struct workload {
    unsigned functions, depth;
    unsigned branch_odds;     /* one call in this many is not its caller's usual one */
    unsigned process_seconds; /* how long each lives */
};

static const struct workload steady = {2000, 12, 24, UINT32_MAX};
static const struct workload build = {20000, 30, 8, 3};

struct figures {
    uint64_t largest_file, rewrites, writer_cpu, longest_flush;
};

static uint64_t next_random(uint64_t *state)
{
    return hash_mix(*state += 0x9e3779b97f4a7c15U, 0x243f6a8885a308d3U) >> 8;
}

static location_id location_of(struct profile *profile, unsigned function, unsigned offset)
{
    location_id id = profile_location(profile, 0, (function + 1) * 0x400 + offset * 4, 0);
    if (!profile->locations.items[id].looked_up) {
        AUTO_FREE char *name = xasprintf("module::function_%" PRIx64, hash_mix(1, function));
        const struct function named = {.name = profile_string(profile, name)};
        const struct frame frame = {profile_function(profile, &named), offset + 1, 0};
        profile->locations.items[id].frame = profile_frame(profile, &frame);
        profile->locations.items[id].looked_up = true;
    }
    return id;
}

static stack_id random_stack(struct profile *profile, const struct workload *workload,
                             uint64_t *random)
{
    stack_id stack = 0;
    unsigned function = 0;
    for (unsigned level = 0; level < workload->depth; level++) {
        uint64_t bits = next_random(random);
        unsigned call = bits % workload->branch_odds ? 0 : 1 + (bits >> 32) % 3;
        stack = profile_stack(profile, stack, location_of(profile, function, call));
        function = hash_mix(function + 1, (uint64_t)call << 32) % workload->functions;
    }
    unsigned offset = next_random(random) % ADDRESSES_PER_LEAF;
    return profile_stack(profile, stack, location_of(profile, function, offset));
}

static void add_second(struct profile *profile, const struct workload *workload, uint64_t second,
                       uint64_t *random)
{
    for (unsigned i = 0; i < FREQUENCY * CORES; i++) {
        uint32_t pid = 1000 + (uint32_t)(second / workload->process_seconds) * CORES + i % CORES;
        const struct thread thread = {pid, pid, profile_string(profile, "worker")};
        const struct row row = {.thread = profile_thread(profile, &thread),
                                .stack = random_stack(profile, workload, random),
                                .count = 1,
                                .total = PERIOD};
        profile_add_at(profile, &row, second * SECOND + (uint64_t)i * PERIOD / CORES);
    }
}

static struct error *replay(const char *path, uint64_t seconds, const struct workload *workload,
                            struct stream_writer *writer, struct figures *figures)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    profile_metric(&profile, &(struct metric){profile_string(&profile, "cpu-clock"),
                                              profile_string(&profile, "nanoseconds"),
                                              .period = PERIOD, .count_is_known = true});
    uint64_t random = 1;
    for (uint64_t second = 0; second < seconds; second++) {
        add_second(&profile, workload, second, &random);
        uint32_t generation = profile.generation;
        uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
        TRY(second + 1 < seconds ? stream_writer_flush(writer, &profile)
                                 : stream_writer_finish(writer, &profile));
        uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
        figures->writer_cpu += cost;
        figures->longest_flush = MAX(figures->longest_flush, cost);
        figures->rewrites += profile.generation != generation;
        struct stat status;
        if (!stat(path, &status))
            figures->largest_file = MAX(figures->largest_file, (uint64_t)status.st_size);
    }
    return NULL;
}

static struct error *report(const char *path, uint64_t seconds, const struct figures *figures)
{
    /* Not ru_maxrss, which keeps the peak of the process that started us. */
    long peak_kibibytes = procfs_status_number(getpid(), "VmHWM");
    AUTO_BUFFER file = {0};
    AUTO_PROFILE profile;
    profile_init(&profile);
    TRY(file_read(path, SIZE_MAX, &file));
    TRY(stream_decode(file.data, file.size, path, &profile));
    printf("{\"samples\": %" PRIu64 ", \"samples_in_file\": %" PRIu64
           ", \"largest_file_bytes\": %" PRIu64 ", \"peak_resident_bytes\": %ld"
           ", \"rewrites\": %" PRIu64 ", \"writer_cpu_share\": %.5f"
           ", \"longest_flush_seconds\": %.3f, \"time_step_seconds\": %.4f}\n",
           seconds * FREQUENCY * CORES, profile.metrics.items[0].count, figures->largest_file,
           peak_kibibytes * 1024, figures->rewrites,
           (double)figures->writer_cpu / (double)(seconds * SECOND),
           (double)figures->longest_flush / SECOND, (double)profile.time_step / SECOND);
    return NULL;
}

int main(int argc, char **argv)
{
    uint64_t seconds = (uint64_t)((argc > 2 ? strtod(argv[2], NULL) : 6) * 3600);
    const struct workload *workload = argc > 3 && !strcmp(argv[3], "build") ? &build : &steady;
    uint64_t max_size = STREAM_DEFAULT_BOUND;
    if (argc < 2 || !seconds)
        return log_error(error_new("usage: replay_hours FILE [HOURS [steady|build [MAX_SIZE]]]"));
    if (argc > 4 && log_error(parse_bytes(argv[4], &max_size)))
        return 1;

    struct stream_writer *writer = stream_writer_create(argv[1], max_size);
    struct figures figures = {0};
    struct error *error = replay(argv[1], seconds, workload, writer, &figures);
    stream_writer_destroy(writer);
    return log_error(error ?: report(argv[1], seconds, &figures));
}
