#include "sample/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/procfs.h"

#define SHORT_SLICE (300 * MICROSECOND)

enum { RESET_ON_FORK = 1 };

void host_online_cpus(cpu_list *cpus)
{
    /* "0-3,8-11". A chroot may have no /sys; CPUs that turn out to be offline are skipped later. */
    AUTO_FREE char *ranges = procfs_read("/sys/devices/system/cpu/online")
                                 ?: xasprintf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    char *next = ranges;
    do {
        long first = strtol(next, &next, 10);
        long last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (long cpu = first; cpu <= last; cpu++)
            array_push(cpus, (int)cpu);
    } while (*next++ == ',');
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

bool host_hasten_thread(pid_t tid)
{
    return ask_for_short_slices(tid, PRIO_MIN);
}

void host_shorten_time_slice(void)
{
    ask_for_short_slices(gettid(), PRIO_MAX);
}
