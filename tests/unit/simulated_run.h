/* Simulated recordings: a program is a series of steps, a machine runs them at a speed that
 * wanders, and a timer samples them every millisecond. */
#ifndef FLAME_TESTS_SIMULATED_RUN_H
#define FLAME_TESTS_SIMULATED_RUN_H

#include "unit.h"

#include <math.h>

#include "base/clock.h"
#include "profile/profile.h"

struct machine {
    double slowness;  /* 1.25: all work takes a quarter longer */
    double run_noise; /* the standard deviation of that from run to run */
    double wander;    /* and within a run, on each thread, over about a second */
    bool folds;       /* the profile is folded text, without times */
};

struct simulation {
    struct profile *profile;
    struct machine machine;
    uint64_t *seed;
    thread_id thread;
    double time, next_sample; /* milliseconds */
    double drift;
};

static inline double random_uniform(uint64_t *seed)
{
    return ((double)random_below(seed, UINT32_MAX) + 0.5) / UINT32_MAX;
}

static inline double random_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(random_uniform(seed)));
    return radius * cos(2 * M_PI * random_uniform(seed));
}

static inline stack_id stack_on(struct simulation *run, stack_id caller, const char *frames)
{
    struct profile *profile = run->profile;
    while (*frames) {
        size_t length = strcspn(frames, ";");
        const struct function function = {string_table_intern(&profile->strings, frames, length)};
        frame_id frame =
            profile_frame(profile, &(struct frame){profile_function(profile, &function)});
        caller = profile_stack(profile, caller, profile_location(profile, 0, 0, frame));
        frames += length + (frames[length] == ';');
    }
    return caller;
}

static inline void start_thread(struct simulation *run, uint32_t tid)
{
    run->thread = profile_thread(run->profile, &(struct thread){1, tid});
    run->time = 0;
    run->next_sample = random_uniform(run->seed);
    run->drift = random_normal(run->seed);
}

static inline void work(struct simulation *run, stack_id stack, double milliseconds)
{
    const double memory = 0.99; /* of the drift, over one slice */
    const double slice = 10;
    double slowness = run->machine.slowness * exp(run->machine.wander * run->drift);
    for (double left = milliseconds; left > 0;) {
        double done = fmin(left, (run->next_sample - run->time) / slowness);
        run->time += done * slowness;
        left -= done;
        if (left <= 0)
            break;
        const struct row row = {0, run->thread, stack, 0, 1, MILLISECOND};
        if (run->machine.folds)
            profile_add(run->profile, &row);
        else
            profile_add_at(run->profile, &row, (uint64_t)(run->next_sample * MILLISECOND));
        run->time = run->next_sample++;
        if (fmod(run->time, slice) < 1) {
            run->drift = memory * run->drift + sqrt(1 - memory * memory) * random_normal(run->seed);
            slowness = run->machine.slowness * exp(run->machine.wander * run->drift);
        }
    }
}

/* `growth` is the change under test: what it applies to is up to the program. */
typedef void simulated_program(struct simulation *run, double growth);

static inline void simulate(struct profile *profile, simulated_program *program, double growth,
                            struct machine machine, uint64_t *seed)
{
    profile_init(profile);
    profile_metric(profile, &(struct metric){profile_string(profile, "cpu-clock"),
                                             profile_string(profile, "nanoseconds"),
                                             .period = MILLISECOND, .count_is_known = true});
    machine.slowness = (machine.slowness ?: 1) * exp(machine.run_noise * random_normal(seed));
    struct simulation run = {profile, machine, seed};
    start_thread(&run, 1);
    program(&run, growth);
}

#endif
