/* Why a way of sampling is not allowed here. perf/refusal.c and ptrace/refusal.c find the cause,
 * and both `flame record` and `flame doctor` report what they find. */
#ifndef FLAME_SAMPLE_REFUSAL_H
#define FLAME_SAMPLE_REFUSAL_H

#include "base/error.h"

enum refusal_kind {
    REFUSAL_NONE,
    REFUSAL_PERF_FILTERED,
    REFUSAL_PERF_MISSING,
    REFUSAL_PARANOID,
    REFUSAL_PARANOID_FOR_MACHINE,
    REFUSAL_PERF_DENIED,
    REFUSAL_SILENT_CLOCK,
    REFUSAL_NO_COUNTER,
    REFUSAL_SILENT_COUNTER,
    REFUSAL_LOCKED_MEMORY,
    REFUSAL_DESCRIPTORS,
    REFUSAL_HIDDEN_ADDRESSES,
    REFUSAL_SUDO,
    REFUSAL_PTRACE_FILTERED,
    REFUSAL_PTRACE_MISSING,
    REFUSAL_ALREADY_TRACED,
    REFUSAL_YAMA,
    REFUSAL_PTRACE_DENIED,
    REFUSAL_KIND_COUNT
};

/* Zeroed, nothing was refused. It holds no pointer, so it can cross between processes. */
struct refusal {
    enum refusal_kind kind;
    int system_code;  /* the errno behind it, or 0 */
    char cause[400];  /* in words, with the values that were found */
    char remedy[200]; /* the likeliest one; `flame doctor` lists more for each kind */
};

/* The format gives the cause. */
struct refusal refusal_new(enum refusal_kind kind, int code, const char *format, ...)
    PRINTF_LIKE(3);
struct refusal refusal_with_remedy(struct refusal refusal, const char *format, ...) PRINTF_LIKE(2);
struct error *refusal_error(struct refusal refusal);

/* Whether a system call that fails whatever its arguments may be blamed on seccomp. */
bool refusal_has_seccomp_filter(void);

#endif
