/* `flame doctor`: puts the probes' findings into words. */
#include "record/doctor.h"

#include "record/probe.h"

/* A remedy that stands alone holds anywhere. */
struct remedies {
    const char *runner, *container, *laptop;
};

#define KEEP_SUDO "leave the action's 'sudo' input on, or pass --sudo"
#define ADD_PERFMON \
    "run as root with --cap-add PERFMON (SYS_ADMIN where perf_event_paranoid is above 2)"
#define USE_CLOCK "keep to the default event, cpu-clock, which needs no counter"

static const struct remedies remedies[REFUSAL_KIND_COUNT] = {
    [REFUSAL_PERF_FILTERED] = {"add 'options: --cap-add SYS_ADMIN' under the job's 'container:'",
                               ADD_PERFMON,
                               "run flame outside the sandbox, or the service's SystemCallFilter"},
    [REFUSAL_PERF_MISSING] = {"choose a runner that is a virtual machine, such as ubuntu-latest",
                              "use the runc runtime and the machine's own architecture",
                              "boot a kernel with CONFIG_PERF_EVENTS"},
    [REFUSAL_PARANOID] = {KEEP_SUDO, ADD_PERFMON,
                          "pass --sudo, or run 'sudo sysctl kernel.perf_event_paranoid=1'"},
    [REFUSAL_PARANOID_FOR_MACHINE] = {KEEP_SUDO, ADD_PERFMON ", and --pid host",
                                      "pass --sudo, or run 'sudo sysctl "
                                      "kernel.perf_event_paranoid=0'"},
    [REFUSAL_PERF_DENIED] = {"set the action's 'root' input, or pass --root",
                             "add --security-opt apparmor=unconfined, or label=disable",
                             "pass --root, or look for the refusal in 'journalctl -k'"},
    [REFUSAL_SILENT_CLOCK] = {"give the action 'args: --sampler ptrace'", "pass --sampler ptrace",
                              "pass --sampler ptrace"},
    [REFUSAL_NO_COUNTER] = {USE_CLOCK},
    [REFUSAL_SILENT_COUNTER] = {USE_CLOCK},
    [REFUSAL_LOCKED_MEMORY] = {KEEP_SUDO, "add --ulimit memlock=-1, or --cap-add IPC_LOCK",
                               "pass --sudo, or raise memlock in /etc/security/limits.conf"},
    [REFUSAL_DESCRIPTORS] = {"raise 'ulimit -n'"},
    [REFUSAL_HIDDEN_ADDRESSES] = {KEEP_SUDO, "run as root with --cap-add SYSLOG",
                                  "run 'sudo sysctl kernel.kptr_restrict=0 "
                                  "kernel.perf_event_paranoid=1'"},
    [REFUSAL_SUDO] = {"run flame before any step that takes sudo away",
                      "run as root, which needs no sudo",
                      "run 'sudo -v' first, since flame never asks for a password"},
    [REFUSAL_PTRACE_FILTERED] = {"add 'options: --cap-add SYS_PTRACE' under the job's "
                                 "'container:'",
                                 "add --cap-add SYS_PTRACE",
                                 "run flame outside the sandbox, or the service's "
                                 "SystemCallFilter"},
    [REFUSAL_PTRACE_MISSING] = {"choose a runner of the program's own architecture",
                                "use an image of the machine's own architecture",
                                "run flame outside the emulator"},
    [REFUSAL_ALREADY_TRACED] = {"run flame outside any debugger, strace or other flame"},
    [REFUSAL_YAMA] = {"set the action's 'root' input, or pass --root",
                      "run as root with --cap-add SYS_PTRACE",
                      "pass --root, or run 'sudo sysctl kernel.yama.ptrace_scope=0'; 3 lasts "
                      "until a reboot"},
    [REFUSAL_PTRACE_DENIED] = {"set the action's 'root' input, or pass --root",
                               "add --cap-add SYS_PTRACE --security-opt apparmor=unconfined",
                               "pass --root, or look for the refusal in 'journalctl -k'"},
};

struct checklist {
    struct buffer *report;
    bool has_shown_remedies[REFUSAL_KIND_COUNT];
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

/* Returns whether it passed. One cause often fails several probes, and its remedies show once. */
static bool report_probe(struct checklist *checklist, const char *name, const char *use,
                         struct refusal refusal)
{
    buffer_printf(checklist->report, "%s  %-18s %s\n", refusal.kind ? "no" : "ok", name,
                  refusal.kind ? refusal.cause : use);
    if (refusal.kind && !checklist->has_shown_remedies[refusal.kind])
        report_remedies(&remedies[refusal.kind], checklist->report);
    checklist->has_shown_remedies[refusal.kind] = true;
    return !refusal.kind;
}

/* Returns whether the kernel can be sampled. */
static bool examine_perf_extras(struct checklist *checklist)
{
    bool sees_kernel =
        report_probe(checklist, "kernel stacks", "time in the kernel is seen", probe_kernel());
    if (sees_kernel)
        report_probe(checklist, "kernel names", "/proc/kallsyms shows addresses",
                     probe_kernel_names());
    report_probe(checklist, "locked memory", "rings have their full size", probe_locked_memory());
    report_probe(checklist, "whole machine", "--all-cpus is allowed", probe_whole_machine());
    report_probe(checklist, "hardware counters", "-e cycles gives samples",
                 probe_hardware_counter());
    return sees_kernel;
}

bool doctor_examine(bool may_use_sudo, struct buffer *report)
{
    struct checklist checklist = {report};
    bool has_perf =
        report_probe(&checklist, "perf events", "cpu-clock gives samples", probe_user_space());
    bool sees_kernel = has_perf && examine_perf_extras(&checklist);
    bool has_sudo =
        may_use_sudo && geteuid() &&
        report_probe(&checklist, "sudo", "--sudo gets perf events, kernel included", probe_sudo());
    bool has_ptrace = report_probe(&checklist, "ptrace", "a command can be sampled without perf",
                                   probe_ptrace_command());
    if (has_ptrace)
        report_probe(&checklist, "ptrace attach", "so can a running process",
                     probe_ptrace_attach());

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
