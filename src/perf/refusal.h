/* Why perf_event_open failed. The errno alone misleads: a container's filter and the kernel's own
 * setting can give the same one. */
#ifndef FLAME_PERF_REFUSAL_H
#define FLAME_PERF_REFUSAL_H

#include "perf/events.h"
#include "sample/refusal.h"

/* What was asked for. */
struct perf_attempt {
    const char *event_name;
    bool is_clock, with_kernel, with_switches, on_all_cpus, through_sudo;
};

/* Whether a seccomp filter, or a kernel without perf events, refuses the system call itself. */
bool perf_call_is_blocked(void);

/* `code` is the errno of opening the event, or ENOMEM if its ring could not be mapped. */
struct refusal perf_refusal_diagnose(int code, const struct perf_attempt *attempt);
/* `wanted` says what did not fit, as in "the smallest ring". */
struct refusal perf_refusal_of_locked_memory(const char *wanted);

/* The error of a recording. `sudo_failure` says why the helper did not run, and may be null. */
struct error *perf_refusal_explain(int code, const struct perf_plan *plan,
                                   const struct error *sudo_failure);

#endif
