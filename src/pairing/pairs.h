/* Runs the two sides: each alone, or as one pair. pairing.c decides which run comes next. */
#ifndef FLAME_PAIRING_PAIRS_H
#define FLAME_PAIRING_PAIRS_H

#include "pairing/environment.h"
#include "pairing/jobs.h"

struct pair_runner {
    const struct pairing_options *options;
    int signal; /* that asked us to stop, or 0 */
    environment_list environments[SIDES];
    struct usage alone[SIDES];
    bool is_traced; /* by the ptrace sampler, whose samples cost too much to take more */
    cpu_set_t shared_cpu;
    size_t recordings; /* that were given a name so far */
};

/* One run. It owns its recording's path, which is null where none was written. */
struct side_run {
    struct job job;
    char *path;
    struct error *results_error; /* why a run that succeeded left no results, or null */
};

void pair_runner_init(struct pair_runner *runner, const struct pairing_options *options);
void pair_runner_deinit(struct pair_runner *runner);
void side_run_deinit(struct side_run *run);

/* The first recording, head's run alone, has the number 0. The caller owns the text. */
char *side_run_recording_path(const char *folder, enum side side, size_t number);

/* Recorded, and with its output shown. */
struct error *run_alone(struct pair_runner *runner, enum side side, struct side_run *run);
/* Base starts the pairs with an even `index`, and head the others. */
struct error *run_pair(struct pair_runner *runner, const struct step *step, size_t index,
                       struct side_run runs[SIDES]);

/* Null, or what follows the side's name: "failed with status 2". The caller owns it. */
char *side_run_failure(const struct side_run *run);
struct run_cost side_run_cost(const struct side_run *run);

#endif
