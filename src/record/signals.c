#include "record/signals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"

#define HOLD_TIME (50 * MILLISECOND)

enum {
    MOST_ANCESTORS = 1000,
    MOST_READ_AT_ONCE = 100, /* a flood of signals must not keep us from our deadlines */
    PROBE_TIMEOUT_SECONDS = 1,
    STAT_ARGUMENTS_START = 48, /* fields of /proc/<pid>/stat, as proc(5) counts them */
    STAT_ARGUMENTS_END = 49,
};

bool signal_suspends(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static sigset_t all_signals(bool with_suspensions)
{
    sigset_t signals;
    sigfillset(&signals);
    for (int number = 1; number < NSIG; number++)
        if (!with_suspensions && signal_suspends(number))
            sigdelset(&signals, number);
    return signals;
}

const struct inherited_signals *signals_block(void)
{
    static struct inherited_signals inherited;
    static bool are_blocked;
    if (!are_blocked) {
        const sigset_t signals = all_signals(false);
        sigprocmask(SIG_BLOCK, &signals, &inherited.mask);
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.child_action);
        are_blocked = true;
    }
    return &inherited;
}

bool signal_asks_to_stop(struct received_signal received)
{
    int number = received.number;
    if (number != SIGINT && number != SIGHUP && number != SIGQUIT)
        return number == SIGTERM;
    /* A script starts its background jobs with SIGINT ignored, and may still use it to end us. */
    struct sigaction action;
    sigaction(number, NULL, &action);
    return action.sa_handler != SIG_IGN || (number != SIGHUP && !received.was_sent_to_group);
}

/* When a terminal hangs up, only the leader of its session gets SIGHUP. */
static bool is_from_terminal(const siginfo_t *info)
{
    return info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

static bool take_pending(const sigset_t *signals, siginfo_t *info)
{
    return sigtimedwait(signals, info, &(struct timespec){0}) > 0;
}

static bool take_one_pending(int number, siginfo_t *info)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    return take_pending(&signals, info);
}

int signals_take_stop_request(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    siginfo_t info;
    for (size_t i = 0; i < LENGTH_OF(numbers); i++)
        if (take_one_pending(numbers[i], &info) &&
            signal_asks_to_stop((struct received_signal){numbers[i], is_from_terminal(&info)}))
            return numbers[i];
    return 0;
}

/* Whoever signals flame by name means us alone, so the probe must not match. */
static void rename_probe(void)
{
    static const char name[] = "signal-probe";
    prctl(PR_SET_NAME, name);
    AUTO_FREE char *stat = procfs_read("/proc/self/stat");
    int64_t size =
        procfs_stat_field(stat, STAT_ARGUMENTS_END) - procfs_stat_field(stat, STAT_ARGUMENTS_START);
    if (size >= (int64_t)sizeof name) {
        memset(program_invocation_name, 0, (size_t)size);
        memcpy(program_invocation_name, name, sizeof name);
    }
}

/* Answers each signal's number with whether it has had that signal since it was last asked. */
static _Noreturn void become_probe(int socket)
{
    const sigset_t signals = all_signals(true);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(socket, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    rename_probe();
    for (int number; read(STDIN_FILENO, &number, sizeof number) > 0;) {
        bool has_had_it = false;
        while (take_one_pending(number, NULL))
            has_had_it = true;
        send(STDIN_FILENO, &has_had_it, sizeof has_had_it, 0);
    }
    _exit(EXIT_SUCCESS);
}

void signal_reader_init(struct signal_reader *reader, bool reads_suspensions)
{
    signals_block();
    *reader = (struct signal_reader){all_signals(reads_suspensions), .probe_socket = -1};
    sigprocmask(SIG_BLOCK, &reader->signals, &reader->mask_before);
    if (!waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT))
        procfs_list_descendants(getpid(), &reader->earlier_descendants);
}

void signal_reader_start_probe(struct signal_reader *reader)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    const struct timeval timeout = {PROBE_TIMEOUT_SECONDS};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    pid_t probe = fork();
    if (!probe)
        become_probe(ends[1]);
    close(ends[1]);
    reader->probe_socket = ends[0];
    reader->probe = MAX(probe, 0);
}

static void end_probe(struct signal_reader *reader)
{
    /* If it was killed and reaped, its number may be another's by now. */
    if (reader->probe && !waitpid(reader->probe, NULL, WNOHANG)) {
        kill(reader->probe, SIGKILL);
        waitpid(reader->probe, NULL, 0);
    }
    reader->probe = 0;
    close_descriptor(&reader->probe_socket);
}

void signal_reader_deinit(struct signal_reader *reader)
{
    end_probe(reader);
    free(reader->earlier_descendants.items);
    sigprocmask(SIG_SETMASK, &reader->mask_before, NULL);
}

static bool ask_probe(struct signal_reader *reader, int number)
{
    bool has_had_it = false;
    if (reader->probe && (send(reader->probe_socket, &number, sizeof number, MSG_NOSIGNAL) < 0 ||
                          TEMP_FAILURE_RETRY(read(reader->probe_socket, &has_had_it, 1)) != 1))
        end_probe(reader);
    return has_had_it;
}

bool signal_reader_predates_command(const struct signal_reader *reader, pid_t pid)
{
    array_for_each (earlier, &reader->earlier_descendants)
        if (*earlier == pid)
            return true;
    return false;
}

static pid_t sender_of(const siginfo_t *info)
{
    int code = info->si_code;
    return code == SI_USER || code == SI_QUEUE || code == SI_TKILL ? info->si_pid : 0;
}

/* We count as our own descendant: the kernel sends SIGPIPE and SIGXFSZ in our name. */
static bool is_from_outside(const struct signal_reader *reader, pid_t pid)
{
    if (pid && pid == reader->ignored_sender)
        return false;
    for (int i = 0; pid > 0 && pid != getpid() && i < MOST_ANCESTORS; i++) {
        if (signal_reader_predates_command(reader, pid))
            return true;
        pid = (pid_t)procfs_status_number(pid, "PPid");
        if (pid && pid == reader->ancestor_of_ignored)
            return false;
    }
    return pid != getpid();
}

/* The kernel lets SIGCONT cancel a pending suspension, and the other way round. It has done so in
 * the probe, which could then no longer tell us of the older signal. */
static void drop_cancelled(struct signal_reader *reader, int newer)
{
    for (int older = 1; older < NSIG; older++)
        if ((newer == SIGCONT && signal_suspends(older)) ||
            (older == SIGCONT && signal_suspends(newer)))
            memset(&reader->held[older], 0, sizeof reader->held[older]);
}

static void hold(struct signal_reader *reader, const siginfo_t *info)
{
    int number = info->si_signo;
    if (number == SIGCHLD)
        return;
    drop_cancelled(reader, number);
    struct held_signal *held = &reader->held[number];
    pid_t sender = sender_of(info);
    if (is_from_outside(reader, sender)) {
        held->sender = !held->from_outside || held->sender == sender ? sender : 0;
        held->from_outside++;
    }
    held->from_terminal |= is_from_terminal(info);
    held->due = held->due ?: clock_now() + HOLD_TIME;
}

void signal_reader_wait(struct signal_reader *reader, uint64_t deadline)
{
    for (int number = 1; number < NSIG; number++)
        deadline = MIN(deadline, reader->held[number].due ?: NEVER);
    const struct timespec timeout = clock_until(deadline);
    siginfo_t info;
    if (sigtimedwait(&reader->signals, &info, &timeout) > 0)
        hold(reader, &info);
    for (int i = 0; i < MOST_READ_AT_ONCE && take_pending(&reader->signals, &info); i++)
        hold(reader, &info);
}

/* The probe's answer may cover a copy that we have not read yet, which must not be judged again. */
static bool was_sent_to_group(struct signal_reader *reader, int number)
{
    if (!ask_probe(reader, number))
        return reader->held[number].from_terminal;
    siginfo_t info;
    for (int i = 0; i < MOST_READ_AT_ONCE && take_one_pending(number, &info); i++) {
        hold(reader, &info);
        ask_probe(reader, number);
    }
    return true;
}

bool signal_reader_next(struct signal_reader *reader, bool at_once,
                        struct received_signal *received)
{
    uint64_t now = at_once ? NEVER : clock_now();
    for (int number = 1; number < NSIG; number++) {
        struct held_signal *held = &reader->held[number];
        if (!held->due || held->due > now)
            continue;
        bool to_group = was_sent_to_group(reader, number);
        if (to_group)
            reader->group_time[number] = clock_now();
        *received = (struct received_signal){number, to_group, held->sender};
        unsigned copies = held->from_outside;
        if (copies > 1 && !to_group)
            held->from_outside--;
        else
            memset(held, 0, sizeof *held);
        if (copies)
            return true;
    }
    return false;
}
