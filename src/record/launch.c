#include "record/launch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "record/jit_environment.h"
#include "record/pid_namespace.h"

static _Noreturn void become_command(const struct record_options *options,
                                     const struct heap_files *heap, struct control *control,
                                     int release_fd)
{
    char byte;
    if (TEMP_FAILURE_RETRY(read(release_fd, &byte, 1)) != 0)
        _exit(STATUS_FLAME_FAILED);
    control_start(control, options);
    pid_namespace_restore();
    if (options->directory && chdir(options->directory)) {
        control->directory_error = errno;
        _exit(STATUS_FLAME_FAILED);
    }
    /* Not execvpe(), which would search our PATH instead of the command's. */
    if (options->environment)
        environ = (char **)options->environment;
    if (options->jit)
        environ = jit_environment(environ, options->python);
    if (heap)
        environ = heap_files_environment(heap, options->command[0], environ);
    /* One that came before this process existed. It waits, blocked, for the next lines. */
    if (control->stop_signal)
        raise(control->stop_signal);
    struct rusage ours;
    getrusage(RUSAGE_SELF, &ours);
    control->launch_memory = rusage_peak_memory(&ours);
    control->launch_cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);
    sigaction(SIGCHLD, &control->signals.child_action, NULL);
    sigprocmask(SIG_SETMASK, &control->signals.mask, NULL);
    execvp(options->command[0], options->command);
    control->exec_error = errno;
    _exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

struct error *launch_hold(const struct record_options *options, const struct heap_files *heap,
                          struct control *control, int *release_fd)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return error_remedy(error_system(errno, "cannot start the command"), "raise 'ulimit -n'");
    AUTO_CLOSE int read_end = ends[0];
    AUTO_CLOSE int write_end = ends[1];
    malloc_trim(0); /* what the child starts with counts towards its peak */
    pid_t pid = fork();
    if (pid < 0)
        return error_remedy(error_system(errno, "cannot start the command"),
                            "raise the limit on processes or memory");
    if (!pid) {
        close(write_end);
        become_command(options, heap, control, read_end);
    }
    control->command = pid;
    if (options->pinned_cpus && sched_setaffinity(pid, sizeof(cpu_set_t), options->pinned_cpus)) {
        struct error *error = error_system(errno, "cannot pin the command to a CPU");
        launch_cancel(write_end);
        return error_remedy(error, "use --pairing turns");
    }
    *release_fd = take_descriptor(&write_end);
    return NULL;
}

void launch_cancel(int release_fd)
{
    /* It fails only if the child was killed, which serves as well. */
    if (release_fd >= 0)
        (void)!write(release_fd, "", 1);
}

int launch_status(const siginfo_t *ending)
{
    return ending->si_status + (ending->si_code == CLD_EXITED ? 0 : STATUS_SIGNAL_BASE);
}

bool launch_has_ended(pid_t command, int *status, struct rusage *usage)
{
    /* Only the system call gives the usage. A tracer is told of stops too, whatever it asks for. */
    siginfo_t ending = {0};
    if (syscall(SYS_waitid, P_PID, command, &ending, WEXITED | WNOHANG | WNOWAIT, usage) ||
        !ending.si_pid || ending.si_code == CLD_TRAPPED || ending.si_code == CLD_STOPPED)
        return false;
    *status = launch_status(&ending);
    return true;
}

char *launch_public_name(const char *program)
{
    size_t length = 0;
    for (unsigned char c; (c = (unsigned char)program[length]); length++)
        if (isascii(c) && !isalnum(c) && !strchr("/._+-~@", c))
            break;
    if (!program[length] || !access(program, F_OK))
        return xstrdup(program);
    return xasprintf("%.*s...", (int)length, program);
}

struct error *launch_failure(const struct record_options *options, const struct control *control)
{
    if (control->directory_error)
        return error_remedy(
            error_system(control->directory_error, "cannot enter %s", options->directory),
            "name a folder that exists");
    if (!control->exec_error)
        return NULL;
    const char *program = options->command[0];
    AUTO_FREE char *name = launch_public_name(program);
    if (strcmp(name, program) != 0)
        return error_new(
            "cannot run %s: %s; for shell text, use: flame record -- sh -c 'TEXT'", name,
            control->exec_error == ENOENT ? "not found" : strerror(control->exec_error));
    if (control->exec_error != ENOENT)
        return error_remedy(error_system(control->exec_error, "cannot run %s", program),
                            "name a program, and make it executable with 'chmod +x'");
    if (strchr(program, '/') && !access(program, F_OK))
        return error_new("cannot run %s: its interpreter is not found; check its #! line, which "
                         "must not end in a carriage return",
                         program);
    return error_new("cannot run %s: not found; check the spelling and PATH, or give its path",
                     program);
}
