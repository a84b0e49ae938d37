#include "pairing/pairs.h"

#include <sched.h>

#include "base/clock.h"
#include "base/units.h"
#include "results/stored.h"

enum { PYTHON_FREQUENCY = 997 }; /* at most, since each of its samples is a stop */

/* Side by side, a pair that takes this much longer than its runs alone is taken to hang. */
#define HANG_FACTOR 10
#define HANG_MARGIN (30 * SECOND)

void pair_runner_init(struct pair_runner *runner, const struct pairing_options *options)
{
    *runner = (struct pair_runner){.options = options};
    environments_equalise(options->sides, runner->environments);
}

void pair_runner_deinit(struct pair_runner *runner)
{
    for (enum side side = BASE; side < SIDES; side++)
        environment_list_deinit(&runner->environments[side]);
}

void side_run_deinit(struct side_run *run)
{
    free(run->path);
    error_destroy(run->results_error);
}

char *side_run_recording_path(const char *folder, enum side side, size_t number)
{
    return xasprintf("%s/paired-%s-%zu.flame", folder, side_name(side), number);
}

static void prepare(struct pair_runner *runner, enum side side, bool is_sampled,
                    struct side_run *run)
{
    const struct pairing_options *options = runner->options;
    *run = (struct side_run){{.options = options->record, .stdout_fd = options->shown_stdout_fd}};
    run->path = side_run_recording_path(options->folder, side, runner->recordings);
    runner->recordings += is_sampled;
    struct record_options *record = &run->job.options;
    record->command = options->sides[side].command;
    record->directory = options->sides[side].directory;
    record->environment = runner->environments[side].items;
    record->profile_path = run->path;
    record->only_measure = !is_sampled;
}

static void settle_path(struct side_run *run)
{
    const struct record_result *result = &run->job.result;
    if (!result->profile_written || *result->rescued_path) {
        free(run->path);
        run->path = result->profile_written ? xstrdup(result->rescued_path) : NULL;
    }
}

/* The other side may write the same file, so this reads it before anything else runs. */
static struct error *run_by_itself(struct pair_runner *runner, struct side_run *run)
{
    const char *results = runner->options->results;
    uint64_t start = results ? results_moment() : 0;
    struct error *error = jobs_run(&run->job, 1, &runner->signal);
    settle_path(run);
    const struct record_options *record = &run->job.options;
    if (error || !results || !run->path || run->job.result.status || runner->signal)
        return error;
    AUTO_FREE char *path = record->directory && *results != '/'
                               ? xasprintf("%s/%s", record->directory, results)
                               : xstrdup(results);
    run->results_error = results_add_to_recording(path, start, run->path, record->max_size);
    return NULL;
}

struct error *run_alone(struct pair_runner *runner, enum side side, struct side_run *run)
{
    const struct pairing_options *options = runner->options;
    prepare(runner, side, true, run);
    if (side == HEAD) {
        run->job.keeps_stdin = true;
        run->job.options.environment =
            options->shown_environment ?: options->sides[HEAD].environment;
    }
    struct error *error = run_by_itself(runner, run);
    runner->alone[side] = run->job.result.usage;
    return error;
}

/* Takes the CPU that we are running on: we may use it, and the scheduler has just chosen it. */
static void share_one_cpu(struct pair_runner *runner, struct job jobs[SIDES])
{
    int cpu = sched_getcpu();
    CPU_ZERO(&runner->shared_cpu);
    CPU_SET(MAX(cpu, 0), &runner->shared_cpu);
    uint64_t alone = 0;
    for (enum side side = BASE; side < SIDES; side++)
        alone += MAX(runner->alone[side].elapsed, runner->alone[side].cpu);
    for (size_t i = 0; i < SIDES; i++) {
        struct record_options *record = &jobs[i].options;
        record->pinned_cpus = &runner->shared_cpu;
        record->timeout = record->timeout ? 2 * record->timeout : HANG_FACTOR * alone + HANG_MARGIN;
    }
}

struct error *run_pair(struct pair_runner *runner, const struct step *step, size_t index,
                       struct side_run runs[SIDES])
{
    struct job jobs[SIDES]; /* in the order in which they start */
    for (enum side side = BASE; side < SIDES; side++) {
        prepare(runner, side, step->kind == STEP_SAMPLED_PAIR, &runs[side]);
        runs[side].job.is_repetition = true;
        struct sampler_options *sampler = &runs[side].job.options.sampler;
        sampler->off_cpu |= step->off_cpu;
        if (!sampler->frequency && !runner->is_traced)
            sampler->frequency =
                MIN(step->frequency, runs[side].job.options.python ? PYTHON_FREQUENCY : UINT64_MAX);
        jobs[(side + index) % SIDES] = runs[side].job;
    }
    if (step->pairing != PAIRING_TOGETHER) {
        struct side_run *first = &runs[index % SIDES];
        struct side_run *second = &runs[(index + 1) % SIDES];
        TRY(run_by_itself(runner, first));
        return first->job.result.status ? NULL : run_by_itself(runner, second);
    }
    share_one_cpu(runner, jobs);
    struct error *error = jobs_run(jobs, SIDES, &runner->signal);
    for (enum side side = BASE; side < SIDES; side++) {
        runs[side].job = jobs[(side + index) % SIDES];
        settle_path(&runs[side]);
    }
    return error;
}

char *side_run_failure(const struct side_run *run)
{
    const struct job *job = &run->job;
    if (job->result.timed_out)
        return xasprintf("was stopped after %s", format_duration(job->options.timeout).text);
    if (*job->failure && !(job->result.command_ran && job->result.status))
        return xasprintf("could not be %s (%s)", job->result.command_ran ? "measured" : "run",
                         job->failure);
    if (run->results_error)
        return xasprintf("left no results (%s)", run->results_error->message);
    return job->result.status ? xasprintf("failed with status %d", job->result.status) : NULL;
}

struct run_cost side_run_cost(const struct side_run *run)
{
    const struct usage *usage = &run->job.result.usage;
    bool shared_a_cpu = run->job.options.pinned_cpus;
    return (struct run_cost){
        .cpu = (double)usage->cpu,
        /* On a shared CPU the elapsed time includes the other side's work. If we do not know how
         * long this side waited for the CPU, its wall time is unknown. */
        .wall =
            usage->knows_waiting || !shared_a_cpu ? (double)(usage->elapsed - usage->cpu_wait) : 0,
        .blocked = (double)usage->blocked,
        .peak_memory = (double)usage->peak_memory,
    };
}
