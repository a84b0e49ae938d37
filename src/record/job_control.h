/* Makes flame stop and continue with the command, since a shell watches only the process that it
 * started. Ctrl-Z reaches the command by itself, and stops us only if it stops the command. The
 * recorder never stops: it is the command's parent, so it is the one that learns of a change. */
#ifndef FLAME_RECORD_JOB_CONTROL_H
#define FLAME_RECORD_JOB_CONTROL_H

#include "record/control.h"

/* A stopped process cannot read its signals or its clock, so the recorder looks this often. */
enum { JOB_CONTROL_INTERVAL_MILLISECONDS = 200 };

/* The recorder's state. Zeroed at the start. */
struct job_control {
    bool is_stopped;
    long sleeps; /* of the command; if they change, it has run and stopped again */
    uint64_t next_look;
};

/* The recorder calls this after each SIGCHLD, and at that interval. */
void job_control_follow(struct job_control *job, struct control *control, bool has_news,
                        bool is_traced);

/* The supervisor calls this whenever it wakes. It returns when the job goes on. */
void job_control_stop_if_asked(struct control *control);

#endif
