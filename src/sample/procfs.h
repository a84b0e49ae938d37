/* Reads running processes from /proc. A process may end at any moment, so a missing one is no
 * error: it gives null, false or nothing. Returned text is the caller's to free. */
#ifndef FLAME_SAMPLE_PROCFS_H
#define FLAME_SAMPLE_PROCFS_H

#include "base/buffer.h"
#include "sample/sampler.h"

enum { MOST_ATTACH_ROUNDS = 20 };

/* The file at the formatted path. */
char *procfs_read(const char *format, ...) PRINTF_LIKE(1);
/* The value of the first "name: value" line in `text`, which may be null. */
char *procfs_field(const char *text, const char *name);
/* A number in /proc/<tid>/status, or -1. */
long procfs_status_number(pid_t tid, const char *name);
/* A field of a `stat` file's text, which may be null, as proc(5) counts them; or -1. */
int64_t procfs_stat_field(const char *text, int field);

void procfs_list_processes(pid_list *pids);
/* The threads that the options attach to. One that begins before its parent is attached is missed,
 * so a sampler lists them again until there is no new one, at most MOST_ATTACH_ROUNDS times. */
void procfs_list_targets(const struct sampler_options *options, pid_list *tids);
/* Our own, and the one that the listing used. */
void procfs_list_descriptors(pid_list *fds);
/* Parents come before their children. */
void procfs_list_descendants(pid_t ancestor, pid_list *pids);

/* Whether the thread exists and has not begun to exit. */
bool procfs_is_alive(pid_t tid);

/* Appends "cmdline" or "environ", in which each word ends in NUL. False if it holds none. */
bool procfs_append_words(pid_t pid, const char *name, struct buffer *words);
/* The arguments, joined by spaces. */
char *procfs_command_line(pid_t pid);

/* Delivers a running process as the events that would have led to it: a name for each thread, and
 * its executable mappings, the program's first. */
void procfs_describe_process(pid_t pid, uint64_t time, const struct event_sink *sink);

/* The mappings alone, as this thread sees them: a leader that has exited shows none. */
void procfs_describe_mappings(pid_t pid, pid_t tid, uint64_t time, const struct event_sink *sink);

/* Fails, with a remedy, unless every process and thread that the options name exists. */
struct error *procfs_check_targets(const struct sampler_options *options);
/* The error for when they have all ended since. */
struct error *procfs_targets_ended(void);

#endif
