/* The recorder's side of preload/shared.h: takes the records in the order of their pushing. */
#ifndef FLAME_HEAP_INBOX_H
#define FLAME_HEAP_INBOX_H

#include "base/array.h"
#include "preload/shared.h"

/* A checked copy of a record's head, which the program can no longer change. */
struct heap_message {
    struct heap_record record;
    uint32_t offset;
};

struct heap_inbox {
    struct heap_shared *shared;
    ARRAY(struct heap_message) messages;
    size_t next;
    bool was_damaged;
};

/* The next message if it is from before `time`, or null. It is valid until the next call. */
const struct heap_message *inbox_take(struct heap_inbox *inbox, uint64_t time);
/* Gives the record's units back to the writers. */
void inbox_release(const struct heap_inbox *inbox, uint32_t offset, uint32_t units);

static inline void *inbox_record(const struct heap_inbox *inbox, uint32_t offset)
{
    return (char *)inbox->shared + offset;
}

#endif
