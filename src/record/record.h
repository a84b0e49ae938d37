/* One recording, from a command line to a `.flame` file.
 *
 *   supervisor (the caller) ─▶ recorder ─▶ command
 *
 * The supervisor handles signals and the time limit, and adopts the command if the recorder dies,
 * so the command's status survives anything that happens to the recording. */
#ifndef FLAME_RECORD_RECORD_H
#define FLAME_RECORD_RECORD_H

#include <limits.h>
#include <sched.h>

#include "record/usage.h"
#include "sample/sampler.h"
#include "stacks/stacks.h"

enum { STATUS_TIMED_OUT = 124, STATUS_FLAME_FAILED, STATUS_NOT_EXECUTABLE, STATUS_NOT_FOUND };
enum { STATUS_SIGNAL_BASE = 128 }; /* plus the number of the signal */

enum unwind_time { UNWIND_LIVE, UNWIND_AFTERWARDS, UNWIND_WHEN_READ };

struct record_result;

struct record_options {
    char *const *command;         /* null-terminated; null when only attaching */
    char *const *environment;     /* the command's; null for our own */
    const char *directory;        /* the command's; null for our own */
    const cpu_set_t *pinned_cpus; /* the command's, not ours; null for no pinning */
    const char *profile_path;
    const char *name; /* null for the program's */
    const char *symbol_directory;

    struct sampler_options sampler;
    enum call_graph call_graph;
    enum unwind_time unwind_time;
    bool no_joiner;
    uint64_t joiner_min_matching_nodes;
    bool no_dump_symbols, no_dump_kernel_symbols;
    bool jit;
    bool python;
    bool memory; /* record the heap too; it has no effect with `only_measure` */
    bool keep_command_lines;

    uint64_t max_size;
    uint64_t timeout, duration; /* nanoseconds; 0 for none */
    int start_fd;               /* gets "STARTED" and is closed; -1 for none */
    bool exit_with_parent;
    bool as_root;
    bool run_unsampled; /* where no sampler starts, run the command all the same */
    bool only_measure;  /* start no sampler and write no profile; the result has the usage */

    /* The caller has no more use for the descriptors that it inherited, but for writing to
     * `later_outputs`, which is null-terminated or null. */
    bool is_only_run;
    char *const *later_outputs;
    pid_t job_process; /* that a shell watches, to be stopped with the command; 0 for the caller */
    /* If not null, called when the profile is finished while the command outlives a SIGTERM. The
     * outputs are due then. record_run() goes on to wait for the command's status. */
    void (*on_early_finish)(void *context, const struct record_result *result);
    void *context;
};

struct record_result {
    bool command_ran; /* it was started, or the attach succeeded */
    int status;       /* the command's, as a shell would give it, or STATUS_TIMED_OUT */
    bool timed_out;
    int signal;                  /* that asked us to stop, or 0 */
    bool profile_written;        /* there is a profile to read, though it may be cut */
    char rescued_path[PATH_MAX]; /* where it is instead of `profile_path`, or empty */
    struct usage usage;
};

struct record_options record_default_options(void);

/* Runs the recording to its end, and may be called again. An error is flame's own failure, or a
 * command that could not be run; `result` is filled in either way. Signals
 * stay blocked afterwards, so that the caller can finish its outputs. The caller has one thread. */
struct error *record_run(const struct record_options *options, struct record_result *result);

/* Promise 1: the command's status, unless it succeeded and flame did not. */
static inline int record_exit_status(const struct record_result *result, bool flame_failed)
{
    return result->status || !flame_failed ? result->status : STATUS_FLAME_FAILED;
}

#endif
