/* Starts the command as the recorder's child, and holds it before its exec until sampling is ready.
 */
#ifndef FLAME_RECORD_LAUNCH_H
#define FLAME_RECORD_LAUNCH_H

#include <sys/resource.h>

#include "base/clock.h"
#include "heap/files.h"
#include "record/control.h"

/* Sets `control->command`. The command runs when `*release_fd` closes, so also if the recorder
 * dies. `heap` is null without --memory. */
struct error *launch_hold(const struct record_options *options, const struct heap_files *heap,
                          struct control *control, int *release_fd);
/* Makes it exit instead. */
void launch_cancel(int release_fd);

/* Whether the command has ended, without reaping it. `usage` covers the descendants it waited for.
 */
bool launch_has_ended(pid_t command, int *status, struct rusage *usage);

static inline uint64_t rusage_cpu(const struct rusage *usage)
{
    return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * SECOND +
           (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * MICROSECOND;
}

static inline uint64_t rusage_peak_memory(const struct rusage *usage)
{
    return (uint64_t)usage->ru_maxrss << 10;
}

/* A status as a shell gives it. */
int launch_status(const siginfo_t *ending);

/* The command's first word as it may be shown. One that names no file may be shell text with a
 * secret in it, so it is cut: "deploy --token X" gives "deploy...". The caller frees it. */
char *launch_public_name(const char *program);

/* Why the command could not be run, or null if it could. */
struct error *launch_failure(const struct record_options *options, const struct control *control);

#endif
