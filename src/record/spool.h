/* `--post-unwind`: a queue of events in a file that has no name, so nothing can leave it behind.
 * Once the file is at its bound or the disk is short, new events queue in memory behind it. */
#ifndef FLAME_RECORD_SPOOL_H
#define FLAME_RECORD_SPOOL_H

#include "base/buffer.h"
#include "sample/event.h"

struct spool {
    int fd;
    uint64_t limit, written, replayed;
    struct buffer tail; /* the newest events, not in the file */
    struct buffer slice;
    struct error *closed; /* why the file takes no more, or null while it does */
    bool unreadable;      /* the disk did not give the file back */
};

void spool_init(struct spool *spool);
void spool_deinit(struct spool *spool);

void spool_add(struct spool *spool, const struct event *event);

/* Delivers the oldest events, about a megabyte of them. True once the spool is empty. */
bool spool_replay(struct spool *spool, const struct event_sink *sink);

#endif
