/* The machine that we run on: facts about it, and its scheduler. */
#ifndef FLAME_SAMPLE_HOST_H
#define FLAME_SAMPLE_HOST_H

#include <elf.h>

#include "base/array.h"

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#define HOST_ARCHITECTURE "x86_64"
#define HOST_SP_AND_PC_MASK UINT64_C(0x180)   /* PERF_REG_X86_SP, _IP */
#define HOST_REGISTER_MASK UINT64_C(0xff01ff) /* PERF_REG_X86_AX to _IP, and _R8 to _R15 */
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#define HOST_ARCHITECTURE "aarch64"
#define HOST_SP_AND_PC_MASK UINT64_C(0x180000000) /* PERF_REG_ARM64_SP, _PC */
#define HOST_REGISTER_MASK UINT64_C(0x1ffffffff)  /* PERF_REG_ARM64_X0 to _PC */
#else
#error "flame records on x86-64 and AArch64"
#endif

typedef ARRAY(int) cpu_list;

/* Those that we can run on come first. The others are as /sys lists them, and may not exist. */
void host_online_cpus(cpu_list *cpus);

/* How far our time namespace puts CLOCK_MONOTONIC ahead of the kernel's own, in nanoseconds. */
int64_t host_monotonic_offset(void);

/* The caller frees it. Null where the kernel does not say. */
char *host_cpu_model(void);

/* Of all CPUs since the machine started, in clock ticks. A hypervisor gave `stolen` to others. */
struct host_times {
    uint64_t working, stolen;
};
struct host_times host_read_times(void);

/* Changes whenever the machine starts again. */
uint64_t host_boot_identity(void);

bool host_kernel_is_at_least(const char *version);

/* The number in /proc/sys/kernel/<name>, or `fallback`. */
long host_kernel_setting(const char *name, long fallback);

/* Gives a thread the highest ordinary priority, so that it does not queue behind the command's.
 * That takes privilege. Threads and processes that it starts do not inherit it. */
bool host_raise_priority(pid_t tid);
/* Takes none. Since Linux 6.12 the calling thread then gets its turns sooner, but shorter ones. */
void host_shorten_time_slice(void);

#endif
