/* Which of perf's events count as one. */
#ifndef FLAME_FORMAT_PERF_EVENT_NAME_H
#define FLAME_FORMAT_PERF_EVENT_NAME_H

#include "format/span.h"

/* "cycles:ppp" gives "cycles", and "sched:sched_switch" stays whole. */
struct span perf_event_without_modifiers(struct span event);

/* On a processor with several kinds of cores, perf opens an event once for each kind. This gives
 * them one name: "cpu_atom/cycles/P" and "cpu_core/cycles/P" become "cycles:P". Other names stay,
 * and so do these if `wanted`, which may be null, names a kind of core. The caller frees it. */
char *perf_event_on_all_cores(struct span event, const char *wanted);

#endif
