/* Tries each way of sampling on this process or on children of its own, to find what stands in the
 * way. A successful open proves little, so a probe passes only when a sample has arrived. */
#ifndef FLAME_RECORD_PROBE_H
#define FLAME_RECORD_PROBE_H

#include "sample/refusal.h"

struct refusal probe_user_space(void);
struct refusal probe_kernel(void);
struct refusal probe_whole_machine(void);
struct refusal probe_hardware_counter(void);
struct refusal probe_locked_memory(void);
struct refusal probe_kernel_names(void);
struct refusal probe_sudo(void);
/* These two fork, so the caller has one thread. */
struct refusal probe_ptrace_command(void);
struct refusal probe_ptrace_attach(void);

#endif
