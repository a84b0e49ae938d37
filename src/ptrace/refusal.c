#include "ptrace/refusal.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/procfs.h"
#include "sample/host.h"
#include "sample/targets.h"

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

long ptrace_forbidding_scope(pid_t tid)
{
    long scope = host_kernel_setting("yama/ptrace_scope", YAMA_OFF);
    return scope == YAMA_DESCENDANTS && is_child(tid) ? YAMA_OFF : scope;
}

static struct error *explain_blocked_call(int code)
{
    if (procfs_status_number(getpid(), "Seccomp") > 0)
        return error_new("a seccomp filter refuses ptrace (%s); start the container with "
                         "--cap-add SYS_PTRACE",
                         strerror(code));
    return error_new("this sandbox or emulator has no ptrace (%s); run the job outside it",
                     strerror(code));
}

struct error *ptrace_refusal_explain(int code, pid_t tid)
{
    if (ptrace_call_is_blocked())
        return explain_blocked_call(code);
    if (code == ESRCH)
        return targets_ended_error();
    long tracer = procfs_status_number(tid, "TracerPid");
    if (tracer > 0)
        return error_new("process %d is traced already, by %ld; end that debugger, strace or flame",
                         tid, tracer);
    if (procfs_status_number(tid, "Uid") != (long)getuid())
        return error_new("process %d belongs to another user; run flame as that user, or as root "
                         "with --cap-add SYS_PTRACE in a container",
                         tid);
    long scope = ptrace_forbidding_scope(tid);
    if (scope == YAMA_NEVER)
        return error_new("Yama forbids ptrace until the next boot (kernel.yama.ptrace_scope is 3); "
                         "lower it in /etc/sysctl.d and reboot");
    if (scope)
        return error_new("Yama forbids tracing %s (kernel.yama.ptrace_scope is %ld); add --root, "
                         "or run 'sudo sysctl kernel.yama.ptrace_scope=%d'",
                         is_child(tid) ? "the command" : "a process that flame did not start",
                         scope, is_child(tid) ? YAMA_DESCENDANTS : YAMA_OFF);
    return error_remedy(error_system(code, "cannot trace process %d", tid),
                        "it is protected, or a security module refuses: try --root, or --cap-add "
                        "SYS_PTRACE for a container");
}
