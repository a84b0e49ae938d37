#include "perf/refusal.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/procfs.h"
#include "sample/host.h"
#include "sample/targets.h"

bool perf_call_is_blocked(void)
{
    /* The kernel rejects unknown flags before it checks any permission. */
    return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
}

static struct error *explain_blocked_call(int code)
{
    /* Debian's and Ubuntu's levels above 2 do not accept the narrower capability. */
    bool is_locked_down = host_kernel_setting("perf_event_paranoid", 0) > 2;
    if (procfs_status_number(getpid(), "Seccomp") > 0)
        return error_new("a seccomp filter refuses perf_event_open (%s), as in a container; start "
                         "the container with --cap-add %s",
                         strerror(code),
                         is_locked_down ? "SYS_ADMIN"
                                        : "PERFMON or --security-opt seccomp=unconfined");
    return error_new("this kernel or sandbox has no perf_event_open (%s); use a kernel with "
                     "CONFIG_PERF_EVENTS",
                     strerror(code));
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

static struct error *explain_permission(int code, const struct perf_plan *plan,
                                        const struct error *sudo_failure)
{
    pid_t foreign = foreign_target(plan->options);
    if (foreign)
        return error_new(
            "process %d belongs to another user; add --root, or run flame as that user", foreign);
    long level = host_kernel_setting("perf_event_paranoid", 0);
    long needed = 2;
    const char *task = "sampling";
    if (plan->options->all_cpus) {
        needed = 0;
        task = "sampling the whole machine";
    } else if (plan->with_kernel) {
        needed = 1;
        task = plan->options->off_cpu ? "seeing context switches" : "sampling the kernel";
    }
    if (level <= needed || plan->helper)
        return error_remedy(error_system(code, "perf_event_open is refused"),
                            "a security module or a missing capability is the likely cause: try "
                            "--root, or --cap-add PERFMON for a container");
    struct error *error =
        error_new("kernel.perf_event_paranoid is %ld, which forbids %s", level, task);
    if (sudo_failure)
        error_remedy(error, "%s", sudo_failure->message);
    return error_remedy(error, "%srun 'sudo sysctl kernel.perf_event_paranoid=%ld'",
                        sudo_failure ? "" : "add --sudo, or ", MIN(needed, 1));
}

struct error *perf_refusal_explain(int code, const struct perf_plan *plan,
                                   const struct error *sudo_failure)
{
    if (perf_call_is_blocked())
        return explain_blocked_call(code);
    switch (code) {
    case EACCES:
    case EPERM:
        return explain_permission(code, plan, sudo_failure);
    case ESRCH:
        return targets_ended_error();
    case ENOMEM:
        return error_new("there is no locked memory left for even the smallest ring; add --sudo, "
                         "raise 'ulimit -l', or end the other recordings");
    case EMFILE:
    case ENFILE:
        return error_remedy(error_system(code, "cannot open a perf event for each CPU and thread"),
                            "raise 'ulimit -n'");
    default:
        return error_remedy(error_system(code, "this machine cannot sample %s", plan->event.name),
                            plan->event.is_clock
                                ? "try --sampler ptrace"
                                : "virtual machines seldom have hardware counters, so drop -e");
    }
}
