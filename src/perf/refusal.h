/* Why perf_event_open failed. The errno alone misleads: a container's filter and the kernel's own
 * setting can give the same one. */
#ifndef FLAME_PERF_REFUSAL_H
#define FLAME_PERF_REFUSAL_H

#include "perf/events.h"

/* Whether a seccomp filter, or a kernel without perf events, refuses the system call itself. */
bool perf_call_is_blocked(void);

/* The cause and the remedy. `sudo_failure` says why the helper did not run, and may be null. */
struct error *perf_refusal_explain(int code, const struct perf_plan *plan,
                                   const struct error *sudo_failure);

#endif
