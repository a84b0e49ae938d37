#include "sample/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/procfs.h"

#define SHORT_SLICE (300 * MICROSECOND)

enum { RESET_ON_FORK = 1, MOST_CPUS = 8192 };

struct cpu_mask {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
};

/* A command may widen the affinity that it inherits, as far as its cpuset allows. The kernel tells
 * how far that is to a thread that asks for every CPU. */
static struct cpu_mask reachable_cpus(void)
{
    struct cpu_mask own = {0};
    struct cpu_mask widest;
    memset(&widest, 0xff, sizeof widest);
    if (sched_getaffinity(0, sizeof own, own.sets) ||
        sched_setaffinity(0, sizeof widest, widest.sets))
        return own;
    sched_getaffinity(0, sizeof widest, widest.sets);
    sched_setaffinity(0, sizeof own, own.sets);
    return widest;
}

void host_online_cpus(cpu_list *cpus)
{
    /* In a container, lxcfs numbers the CPUs from 0 in /sys, whichever they are. */
    const struct cpu_mask reachable = reachable_cpus();
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof reachable, reachable.sets))
            array_push(cpus, (int)cpu);

    /* "0-3,8-11". A chroot may have no /sys. */
    AUTO_FREE char *ranges = procfs_read("/sys/devices/system/cpu/online")
                                 ?: xasprintf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    char *next = ranges;
    do {
        size_t first = strtoul(next, &next, 10);
        size_t last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            if (!CPU_ISSET_S(cpu, sizeof reachable, reachable.sets))
                array_push(cpus, (int)cpu);
    } while (*next++ == ',');
}

int64_t host_monotonic_offset(void)
{
    /* "monotonic -100 0". It describes our children's namespace, which since our fork is ours. */
    AUTO_FREE char *text = procfs_read("/proc/self/timens_offsets");
    char *next = text ? strstr(text, "monotonic") : NULL;
    if (!next)
        return 0;
    int64_t seconds = strtoll(next + strlen("monotonic"), &next, 10);
    return seconds * (int64_t)SECOND + strtoll(next, NULL, 10);
}

char *host_cpu_model(void)
{
    AUTO_FREE char *text = procfs_read("/proc/cpuinfo");
    char *model = procfs_field(text, "model name");
    if (model)
        return model;
    AUTO_FREE char *implementer = procfs_field(text, "CPU implementer");
    AUTO_FREE char *part = procfs_field(text, "CPU part");
    return implementer && part ? xasprintf("implementer %s, part %s", implementer, part) : NULL;
}

struct host_times host_read_times(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, COLUMNS };
    uint64_t ticks[COLUMNS] = {0};
    AUTO_FREE char *text = procfs_read("/proc/stat");
    char *next = text ? strchr(text, ' ') : NULL;
    for (int column = 0; next && column < COLUMNS; column++)
        ticks[column] = strtoull(next, &next, 10);
    return (struct host_times){
        ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFT_IRQ], ticks[STEAL]};
}

uint64_t host_boot_identity(void)
{
    AUTO_FREE char *id = procfs_read("/proc/sys/kernel/random/boot_id");
    return id ? (uint64_t)strtoul(id, NULL, 16) : 0;
}

bool host_kernel_is_at_least(const char *version)
{
    struct utsname system;
    return !uname(&system) && strverscmp(system.release, version) >= 0;
}

long host_kernel_setting(const char *name, long fallback)
{
    AUTO_FREE char *text = procfs_read("/proc/sys/kernel/%s", name);
    return text ? strtol(text, NULL, 10) : fallback;
}

static bool ask_for_short_slices(pid_t tid, int most_niceness)
{
    const struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } attributes = {sizeof attributes, SCHED_OTHER, RESET_ON_FORK,
                    MIN(getpriority(PRIO_PROCESS, (id_t)tid), most_niceness), .slice = SHORT_SLICE};
    return sched_getscheduler(tid) == SCHED_OTHER &&
           !syscall(SYS_sched_setattr, tid, &attributes, 0);
}

bool host_raise_priority(pid_t tid)
{
    return ask_for_short_slices(tid, PRIO_MIN);
}

void host_shorten_time_slice(void)
{
    ask_for_short_slices(gettid(), PRIO_MAX);
}
