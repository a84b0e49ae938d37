/* The running processes that a sampler attaches to. Any of them may end at any moment. */
#ifndef FLAME_SAMPLE_TARGETS_H
#define FLAME_SAMPLE_TARGETS_H

#include "sample/sampler.h"

/* A thread that begins before its parent is attached is missed, so a sampler lists the threads
 * again until there is no new one, at most this often. */
enum { MOST_ATTACH_ROUNDS = 20 };

/* Fails, with a remedy, unless every process and thread that the options name exists. */
struct error *targets_check(const struct sampler_options *options);
/* The error for when they have all ended since. */
struct error *targets_ended_error(void);

/* A process stands for its descendants too, unless `no_inherit`, but never for flame and its
 * command. What the options name comes first. */
void targets_list_threads(const struct sampler_options *options, pid_list *tids);
void targets_list_processes(const struct sampler_options *options, pid_list *pids);

/* Whether the options name the thread or its process. If they do not, it is a descendant's, and a
 * sampler that may not attach to it goes on without it and leaves this note. */
bool targets_name_thread(const struct sampler_options *options, pid_t tid);
char *targets_describe_refused(pid_t tid); /* the caller frees it */

/* Delivers a running process as the events that would have led to it: a name for each thread, and
 * its executable mappings, the program's first. */
void target_describe(pid_t pid, uint64_t time, const struct event_sink *sink);
/* The mappings alone, as this thread sees them: a leader that has exited shows none. */
void target_describe_mappings(pid_t pid, pid_t tid, uint64_t time, const struct event_sink *sink);

/* A line of /proc/PID/maps, into which the path will point. False unless it is executable. */
bool target_parse_mapping(char *line, struct map_event *map);

#endif
