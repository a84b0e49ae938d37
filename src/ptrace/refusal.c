#include "ptrace/refusal.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/procfs.h"
#include "sample/host.h"

enum yama_scope { YAMA_OFF, YAMA_DESCENDANTS, YAMA_ADMINISTRATOR, YAMA_NEVER };

bool ptrace_call_is_blocked(void)
{
    /* The kernel looks for the process before it checks any permission. */
    return ptrace(PTRACE_SEIZE, -1, 0L, 0L) && errno != ESRCH;
}

static bool is_child(pid_t tid)
{
    return procfs_status_number(tid, "PPid") == getpid();
}

static struct refusal diagnose_blocked_call(int code)
{
    if (refusal_has_seccomp_filter())
        return refusal_with_remedy(refusal_new(REFUSAL_PTRACE_FILTERED, code,
                                               "a seccomp filter refuses ptrace (%s)",
                                               strerror(code)),
                                   "start the container with --cap-add SYS_PTRACE");
    return refusal_with_remedy(refusal_new(REFUSAL_PTRACE_MISSING, code,
                                           "this sandbox or emulator has no ptrace (%s)",
                                           strerror(code)),
                               "run the job outside it");
}

static struct refusal diagnose_denial(int code, pid_t tid)
{
    long scope = host_kernel_setting("yama/ptrace_scope", YAMA_OFF);
    if (scope == YAMA_NEVER)
        return refusal_with_remedy(
            refusal_new(REFUSAL_YAMA, code,
                        "Yama forbids ptrace until the next boot (kernel.yama.ptrace_scope is 3)"),
            "lower it in /etc/sysctl.d and reboot");
    long allowing_scope = is_child(tid) ? YAMA_DESCENDANTS : YAMA_OFF;
    if (scope > allowing_scope)
        return refusal_with_remedy(
            refusal_new(
                REFUSAL_YAMA, code, "Yama forbids tracing %s (kernel.yama.ptrace_scope is %ld)",
                is_child(tid) ? "the command" : "a process that flame did not start", scope),
            "add --root, or run 'sudo sysctl kernel.yama.ptrace_scope=%ld'", allowing_scope);
    return refusal_with_remedy(
        refusal_new(REFUSAL_PTRACE_DENIED, code,
                    "cannot trace process %d (%s): it is protected, or a security module refuses",
                    tid, strerror(code)),
        "try --root, or --cap-add SYS_PTRACE for a container");
}

struct refusal ptrace_refusal_diagnose(int code, pid_t tid)
{
    if (ptrace_call_is_blocked())
        return diagnose_blocked_call(code);
    long tracer = procfs_status_number(tid, "TracerPid");
    if (tracer > 0)
        return refusal_with_remedy(refusal_new(REFUSAL_ALREADY_TRACED, code,
                                               "process %d is traced already, by %ld", tid, tracer),
                                   "end that debugger, strace or flame");
    if (procfs_status_number(tid, "Uid") != (long)getuid())
        return refusal_with_remedy(
            refusal_new(REFUSAL_PTRACE_DENIED, code, "process %d belongs to another user", tid),
            "run flame as that user, or as root with --cap-add SYS_PTRACE in a container");
    return diagnose_denial(code, tid);
}
