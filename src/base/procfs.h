/* Reads running processes from /proc. A process may end at any moment, so a missing one is no
 * error: it gives null, false or nothing. Returned text is the caller's to free. */
#ifndef FLAME_BASE_PROCFS_H
#define FLAME_BASE_PROCFS_H

#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"

typedef ARRAY(pid_t) pid_list;

/* The file at the formatted path. */
char *procfs_read(const char *format, ...) PRINTF_LIKE(1);
/* The value of the first "name: value" line in `text`, which may be null. */
char *procfs_field(const char *text, const char *name);
/* A number in /proc/<tid>/status, or -1. */
long procfs_status_number(pid_t tid, const char *name);
/* A field of a `stat` file's text, which may be null, as proc(5) counts them; or -1. */
int64_t procfs_stat_field(const char *text, int field);

/* False after `unshare --pid`, where /proc still numbers processes as the outer namespace does. */
bool procfs_shows_our_namespace(void);

void procfs_list_processes(pid_list *pids);
void procfs_list_threads(pid_t pid, pid_list *tids);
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

#endif
