/* Who owns signals, the process group and the terminal: the command does.
 *
 * All our processes stay in the caller's group and session, and so does the command. Whatever the
 * terminal or anyone else sends to that group reaches the command without us. We block every
 * signal, so none ends us, and act only on what the command would otherwise miss:
 *
 *   sent by the command or a descendant  nothing
 *   sent to the group                    nothing, unless the command has left the group. After
 *                                        SIGTERM the profile is finished in time, even if the
 *                                        command goes on.
 *   sent to us alone                     passed on. One that asks us to stop is followed
 *                                        by SIGKILL.
 *
 * The kernel does not say whether a signal was sent to a process or to its group. So an idle child,
 * the probe, stays in the group: a signal that it has too was not meant for us alone.
 *
 * Stopping and continuing are in `record/job_control.h`. */
#ifndef FLAME_RECORD_SIGNALS_H
#define FLAME_RECORD_SIGNALS_H

#include <signal.h>

#include "base/procfs.h"

/* What the command must find as our caller left it. */
struct inherited_signals {
    sigset_t mask;
    struct sigaction child_action;
};

/* Blocks all signals for good, except those that suspend a job. Returns how the caller had them
 * before the first call. */
const struct inherited_signals *signals_block(void);

struct received_signal {
    int number;
    bool was_sent_to_group;
    pid_t sender; /* 0 if it is unknown, or there were several */
};

bool signal_suspends(int number);
/* SIGINT, SIGTERM, SIGHUP or SIGQUIT, unless our caller is deaf to it, as under nohup. */
bool signal_asks_to_stop(struct received_signal received);
/* Takes such a signal if one is pending, while no command runs; else returns 0. */
int signals_take_stop_request(void);

struct signal_reader {
    sigset_t signals, mask_before;
    pid_t probe; /* 0 if there is none */
    int probe_socket;
    /* What our own descendants send is ignored. So is what these send; 0 for none. */
    pid_t ignored_sender, ancestor_of_ignored;
    pid_list earlier_descendants; /* from before the command, and so outside it */
    struct held_signal {
        uint64_t due; /* when to ask the probe; 0 if the signal has not come */
        unsigned from_outside;
        pid_t sender;
        bool from_terminal;
    } held[NSIG];
    uint64_t group_time[NSIG]; /* when our process group last got each, from whatever sender */
};

/* With `reads_suspensions`, SIGTSTP, SIGTTIN and SIGTTOU are read instead of stopping us. */
void signal_reader_init(struct signal_reader *reader, bool reads_suspensions);
/* Until then, or if it cannot start, only the terminal's signals count as sent to the group. */
void signal_reader_start_probe(struct signal_reader *reader);
void signal_reader_deinit(struct signal_reader *reader);

/* Whether the process was ours already at the start, as the daemon of an earlier command is. */
bool signal_reader_predates_command(const struct signal_reader *reader, pid_t pid);

/* Sleeps until a signal comes, SIGCHLD included, or a held one is due, or `deadline` passes. */
void signal_reader_wait(struct signal_reader *reader, uint64_t deadline);
/* Gives the next signal from outside, or false if none is due. A signal is held for 50 ms unless
 * `at_once`, because timeout(1) and systemd signal first us and then the others. */
bool signal_reader_next(struct signal_reader *reader, bool at_once,
                        struct received_signal *received);

#endif
