/* Runs two commands in pairs, for `flame compare` and the action. First head and base each run
 * alone, which gives the outputs and shows how they can be paired. Then compare/plan.h asks for one
 * pair after another, until it has enough or the budget is spent. */
#ifndef FLAME_PAIRING_PAIRING_H
#define FLAME_PAIRING_PAIRING_H

#include "compare/plan.h"
#include "profile/split.h"
#include "record/record.h"

#define PAIRING_CHOICES "auto|together|turns" /* PAIRING_NONE stands for auto */

struct paired_command {
    char *const *command;     /* null for a base that cannot run: head then only runs alone */
    const char *directory;    /* null for our own */
    char *const *environment; /* null for our own */
};

struct pairing_options {
    struct paired_command sides[SIDES];
    /* For head's run alone, the one whose outputs count; null for that of `sides[HEAD]`. */
    char *const *shown_environment;
    int shown_stdout_fd;          /* where the standard output of the runs alone goes */
    struct record_options record; /* its command, directory, environment and path are not read */
    struct compare_options compare;
    struct gate gate;
    enum pairing pairing;
    uint64_t repeat;    /* 0 for as many as the verdict needs */
    uint64_t budget;    /* nanoseconds; 0 for the default */
    const char *folder; /* private, and exists; the recordings are written here */
    /* Null, or the file or folder in which each run leaves a harness's results. A relative path is
     * from the side's directory. They are stored in the run's recording. */
    const char *results;
    /* Reads a recording as it is to be compared, into a zeroed profile. */
    struct error *(*load)(void *context, const char *path, struct profile *profile);
    /* Called once head's run alone has ended, before any pair. May be null, and so is `path` where
     * nothing was recorded. */
    void (*on_shown_run)(void *context, const char *path, const struct record_result *result);
    void *context;
};

/* Owns all that it holds. */
struct pairing_result {
    struct record_result head; /* of head's run alone, which gives the graph and the status */
    char *shown_path;          /* its recording */
    bool lacks_results;        /* the error is that head left none */
    int signal;                /* that asked us to stop, or 0 */
    char *not_compared;        /* a sentence that says why nothing was compared, or null */
    char *choice; /* sentences: which pairing was taken and why, and what cut it short */
    struct timings timings;
    ARRAY(char *) paths[SIDES]; /* the recordings that go with `timings` in a `struct evidence` */
};

/* An error is flame's own failure; `result` is zeroed beforehand, and filled in either way. Signals
 * stay blocked afterwards, as with record_run(). The caller has one thread, and should hold little
 * memory: the kernel counts it in the peak of a command that is forked from it. */
struct error *pairing_run(const struct pairing_options *options, struct pairing_result *result);
void pairing_result_deinit(struct pairing_result *result);

/* Where head's run alone is recorded, for a caller that may be killed meanwhile. It owns the text.
 */
char *pairing_shown_path(const char *folder);

/* Reads the result's recordings into `profiles`. `evidence` borrows from those and the result. */
struct error *pairing_load_evidence(const struct pairing_options *options,
                                    const struct pairing_result *result, profile_parts *profiles,
                                    struct evidence *evidence);

#endif
