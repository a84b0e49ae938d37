/* Both ends of the privileged helper, which opens perf events for a caller who may not, and ends as
 * soon as the caller hangs up. It is a trust boundary: see SECURITY.md. */
#ifndef FLAME_PERF_HELPER_H
#define FLAME_PERF_HELPER_H

#include "perf/request.h"
#include "sample/sudo.h"

#define PERF_HELPER_COMMAND "sudo-helper"

/* Where root may, the calling process gets a higher limit on locked memory. `kallsyms_fd` receives
 * what kallsyms_open() gives root, or -1. */
struct error *perf_helper_start(struct sudo_channel *channel, bool all_cpus, int *kallsyms_fd);

/* As perf_request_open(). With PERF_RING_OF_HELPER the helper holds the ring mapped until it ends,
 * so the caller can map it without locked memory of its own. */
int perf_helper_open(const struct sudo_channel *channel, const struct perf_request *request);

/* The helper itself. */
struct error *perf_helper_serve(const char *socket_name, bool all_cpus);

#endif
