/* `flame doctor`: puts the trials' findings into words. */
#include "record/doctor.h"

#include "record/trial.h"

/* A remedy that stands alone holds anywhere. */
struct remedies {
    const char *runner, *container, *laptop;
};

#define KEEP_SUDO "leave the action's 'sudo' input on, or pass --sudo"
#define ADD_PERFMON \
    "run as root with --cap-add PERFMON (SYS_ADMIN where perf_event_paranoid is above 2)"
#define USE_CLOCK "keep to the default event, cpu-clock, which needs no counter"

static const struct remedies remedies[OBSTACLE_COUNT] = {
    [OBSTACLE_PERF_FILTERED] = {"add 'options: --cap-add SYS_ADMIN' under the job's 'container:'",
                                ADD_PERFMON,
                                "run flame outside the sandbox, or the service's SystemCallFilter"},
    [OBSTACLE_PERF_MISSING] = {"choose a runner that is a virtual machine, such as ubuntu-latest",
                               "use the runc runtime and the machine's own architecture",
                               "boot a kernel with CONFIG_PERF_EVENTS"},
    [OBSTACLE_PARANOID] = {KEEP_SUDO, ADD_PERFMON,
                           "pass --sudo, or run 'sudo sysctl kernel.perf_event_paranoid=1'"},
    [OBSTACLE_PARANOID_FOR_MACHINE] = {KEEP_SUDO, ADD_PERFMON ", and --pid host",
                                       "pass --sudo, or run 'sudo sysctl "
                                       "kernel.perf_event_paranoid=0'"},
    [OBSTACLE_PERF_DENIED] = {"set the action's 'root' input, or pass --root",
                              "add --security-opt apparmor=unconfined, or label=disable",
                              "pass --root, or look for the refusal in 'journalctl -k'"},
    [OBSTACLE_SILENT_CLOCK] = {"give the action 'args: --sampler ptrace'", "pass --sampler ptrace",
                               "pass --sampler ptrace"},
    [OBSTACLE_NO_COUNTER] = {USE_CLOCK},
    [OBSTACLE_SILENT_COUNTER] = {USE_CLOCK},
    [OBSTACLE_LOCKED_MEMORY] = {KEEP_SUDO, "add --ulimit memlock=-1, or --cap-add IPC_LOCK",
                                "pass --sudo, or raise memlock in /etc/security/limits.conf"},
    [OBSTACLE_HIDDEN_ADDRESSES] = {KEEP_SUDO, "run as root with --cap-add SYSLOG",
                                   "run 'sudo sysctl kernel.kptr_restrict=0 "
                                   "kernel.perf_event_paranoid=1'"},
    [OBSTACLE_SUDO] = {"run flame before any step that takes sudo away",
                       "run as root, which needs no sudo",
                       "run 'sudo -v' first, since flame never asks for a password"},
    [OBSTACLE_PTRACE_FILTERED] = {"add 'options: --cap-add SYS_PTRACE' under the job's "
                                  "'container:'",
                                  "add --cap-add SYS_PTRACE",
                                  "run flame outside the sandbox, or the service's "
                                  "SystemCallFilter"},
    [OBSTACLE_PTRACE_MISSING] = {"choose a runner of the program's own architecture",
                                 "use an image of the machine's own architecture",
                                 "run flame outside the emulator"},
    [OBSTACLE_YAMA] = {"set the action's 'root' input, or pass --root",
                       "run as root with --cap-add SYS_PTRACE",
                       "pass --root, or run 'sudo sysctl kernel.yama.ptrace_scope=0'; 3 lasts "
                       "until a reboot"},
    [OBSTACLE_PTRACE_DENIED] = {"set the action's 'root' input, or pass --root",
                                "add --cap-add SYS_PTRACE --security-opt apparmor=unconfined",
                                "run flame outside any debugger, or pass --root"},
};

struct examination {
    struct buffer *report;
    bool has_remedied[OBSTACLE_COUNT];
};

static void report_remedies(const struct remedies *remedy, struct buffer *report)
{
    static const char line[] = "      %-16s %s\n";
    buffer_printf(report, line, remedy->laptop ? "hosted runner:" : "anywhere:", remedy->runner);
    if (!remedy->laptop)
        return;
    buffer_printf(report, line, "container:", remedy->container);
    buffer_printf(report, line, "laptop:", remedy->laptop);
}

/* Returns whether it passed. One obstacle often fails several trials, and is remedied once. */
static bool report_trial(struct examination *examination, const char *subject, const char *use,
                         struct trial trial)
{
    buffer_printf(examination->report, "%s  %-18s %s\n", trial.obstacle ? "no" : "ok", subject,
                  trial.obstacle ? trial.cause : use);
    if (trial.obstacle && !examination->has_remedied[trial.obstacle])
        report_remedies(&remedies[trial.obstacle], examination->report);
    examination->has_remedied[trial.obstacle] = true;
    return !trial.obstacle;
}

/* Returns whether the kernel can be sampled. */
static bool examine_perf_extras(struct examination *examination)
{
    bool sees_kernel =
        report_trial(examination, "kernel stacks", "time in the kernel is seen", trial_kernel());
    if (sees_kernel)
        report_trial(examination, "kernel names", "/proc/kallsyms shows addresses",
                     trial_kernel_names());
    report_trial(examination, "locked memory", "rings have their full size", trial_locked_memory());
    report_trial(examination, "whole machine", "--all-cpus is allowed", trial_whole_machine());
    report_trial(examination, "hardware counters", "-e cycles gives samples",
                 trial_hardware_counter());
    return sees_kernel;
}

bool doctor_examine(bool may_use_sudo, struct buffer *report)
{
    struct examination examination = {report};
    bool has_perf =
        report_trial(&examination, "perf events", "cpu-clock gives samples", trial_user_space());
    bool sees_kernel = has_perf && examine_perf_extras(&examination);
    bool has_sudo = may_use_sudo && geteuid() &&
                    report_trial(&examination, "sudo", "--sudo gets perf events, kernel included",
                                 trial_sudo());
    bool has_ptrace = report_trial(&examination, "ptrace", "a command can be sampled without perf",
                                   trial_ptrace_command());
    if (has_ptrace)
        report_trial(&examination, "ptrace attach", "so can a running process",
                     trial_ptrace_attach());

    const char *outcome = "Nothing can be sampled here.";
    if (sees_kernel)
        outcome = "flame can sample with perf events, kernel included.";
    else if (has_sudo)
        outcome = "With --sudo, flame can sample with perf events, kernel included.";
    else if (has_perf)
        outcome = "flame can sample with perf events, in user space only.";
    else if (has_ptrace)
        outcome = "flame can sample with ptrace.";
    buffer_printf(report, "\n%s\n", outcome);
    return has_perf || has_sudo || has_ptrace;
}
