#include "perf/refusal.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/procfs.h"
#include "base/units.h"
#include "sample/host.h"
#include "sample/targets.h"

bool perf_call_is_blocked(void)
{
    /* The kernel rejects unknown flags before it checks any permission. */
    return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
}

static struct refusal diagnose_blocked_call(int code)
{
    if (!refusal_has_seccomp_filter())
        return refusal_with_remedy(refusal_new(REFUSAL_PERF_MISSING, code,
                                               "this kernel or sandbox has no perf_event_open (%s)",
                                               strerror(code)),
                                   "use a kernel with CONFIG_PERF_EVENTS");
    /* Debian's and Ubuntu's levels above 2 do not accept the narrower capability. */
    bool is_locked_down = host_kernel_setting("perf_event_paranoid", 0) > 2;
    return refusal_with_remedy(
        refusal_new(REFUSAL_PERF_FILTERED, code,
                    "a seccomp filter refuses perf_event_open (%s), as in a container",
                    strerror(code)),
        "start the container with --cap-add %s",
        is_locked_down ? "SYS_ADMIN" : "PERFMON or --security-opt seccomp=unconfined");
}

/* The highest kernel.perf_event_paranoid that allows it. */
static long needed_level(const struct perf_attempt *attempt)
{
    if (attempt->on_all_cpus)
        return 0;
    return attempt->with_kernel ? 1 : 2;
}

static const char *activity(const struct perf_attempt *attempt)
{
    if (attempt->on_all_cpus)
        return "sampling the whole machine";
    if (!attempt->with_kernel)
        return "sampling";
    return attempt->with_switches ? "seeing context switches" : "sampling the kernel";
}

static struct refusal diagnose_permission(int code, const struct perf_attempt *attempt)
{
    long level = host_kernel_setting("perf_event_paranoid", 0);
    long needed = needed_level(attempt);
    if (level <= needed || attempt->through_sudo)
        return refusal_with_remedy(refusal_new(REFUSAL_PERF_DENIED, code,
                                               "perf_event_open is refused (%s), probably by a "
                                               "security module or for a missing capability",
                                               strerror(code)),
                                   "try --root, or --cap-add PERFMON for a container");
    return refusal_with_remedy(refusal_new(needed ? REFUSAL_PARANOID : REFUSAL_PARANOID_FOR_MACHINE,
                                           code,
                                           "kernel.perf_event_paranoid is %ld, which forbids %s",
                                           level, activity(attempt)),
                               "run 'sudo sysctl kernel.perf_event_paranoid=%ld'", MIN(needed, 1));
}

struct refusal perf_refusal_of_locked_memory(const char *wanted)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return refusal_with_remedy(refusal_new(REFUSAL_LOCKED_MEMORY, ENOMEM,
                                           "there is too little locked memory for %s: 'ulimit -l' "
                                           "is %s, and kernel.perf_event_mlock_kb is %ld",
                                           wanted, format_bytes(limit.rlim_cur).text,
                                           host_kernel_setting("perf_event_mlock_kb", 0)),
                               "add --sudo, raise 'ulimit -l', or end the other recordings");
}

struct refusal perf_refusal_diagnose(int code, const struct perf_attempt *attempt)
{
    if (perf_call_is_blocked())
        return diagnose_blocked_call(code);
    switch (code) {
    case EACCES:
    case EPERM:
        return diagnose_permission(code, attempt);
    case ENOMEM:
        return perf_refusal_of_locked_memory("even the smallest ring");
    case EMFILE:
    case ENFILE:
        return refusal_with_remedy(
            refusal_new(REFUSAL_DESCRIPTORS, code,
                        "cannot open a perf event for each CPU and thread: %s", strerror(code)),
            "raise 'ulimit -n'");
    default:
        return refusal_with_remedy(
            refusal_new(attempt->is_clock ? REFUSAL_PERF_MISSING : REFUSAL_NO_COUNTER, code,
                        "this machine cannot sample %s: %s", attempt->event_name, strerror(code)),
            attempt->is_clock ? "try --sampler ptrace"
                              : "virtual machines seldom have hardware counters, so drop -e");
    }
}

static pid_t foreign_target(const struct sampler_options *options)
{
    const pid_list *lists[] = {&options->processes, &options->threads};
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        array_for_each (id, lists[i])
            if (geteuid() && procfs_status_number(*id, "Uid") != (long)geteuid())
                return *id;
    return 0;
}

struct error *perf_refusal_explain(int code, const struct perf_plan *plan,
                                   const struct error *sudo_failure)
{
    if (code == ESRCH)
        return targets_ended_error();
    const struct perf_attempt attempt = {
        .event_name = plan->event.name,
        .is_clock = plan->event.is_clock,
        .with_kernel = plan->with_kernel,
        .with_switches = plan->options->off_cpu,
        .on_all_cpus = plan->options->all_cpus,
        .through_sudo = plan->helper,
    };
    const struct refusal refusal = perf_refusal_diagnose(code, &attempt);
    bool is_paranoid =
        refusal.kind == REFUSAL_PARANOID || refusal.kind == REFUSAL_PARANOID_FOR_MACHINE;
    pid_t foreign = foreign_target(plan->options);
    if (foreign && (is_paranoid || refusal.kind == REFUSAL_PERF_DENIED))
        return error_new(
            "process %d belongs to another user; add --root, or run flame as that user", foreign);
    if (!is_paranoid)
        return refusal_error(refusal);
    if (sudo_failure)
        return error_new("%s; %s; %s", refusal.cause, sudo_failure->message, refusal.remedy);
    return error_new("%s; add --sudo, or %s", refusal.cause, refusal.remedy);
}
