#include "heap/inbox.h"

#include <string.h>

#include "base/clock.h"

enum { MOST_RECORDS = POOL_COUNT * HEAP_MOST_WORDS * HEAP_UNITS_PER_WORD };
/* No address space is larger, and sums of such sizes stay far from 64 bits. */
#define LARGEST_BLOCK (UINT64_C(1) << 48)

/* Null unless a unit starts there. */
static const struct heap_pool *find_unit(uint32_t offset, uint32_t *unit)
{
    for (const struct heap_pool *pool = heap_pools; pool < heap_pools + POOL_COUNT; pool++) {
        *unit = (offset - pool->offset) / pool->unit_size;
        if (*unit < pool->words * HEAP_UNITS_PER_WORD && offset % pool->unit_size == 0)
            return pool;
    }
    return NULL;
}

static bool read_message(const struct heap_inbox *inbox, struct heap_message *message)
{
    uint32_t unit;
    const struct heap_pool *pool = find_unit(message->offset, &unit);
    if (!pool)
        return false;
    const struct heap_record *record = &message->record;
    memcpy(&message->record, inbox_record(inbox, message->offset), sizeof *record);
    bool is_task = record->kind == HEAP_PROCESS || record->kind == HEAP_THREAD;
    return record->units && record->units <= HEAP_UNITS_PER_WORD - unit % HEAP_UNITS_PER_WORD &&
           sizeof *record + record->payload_size <= (size_t)record->units * pool->unit_size &&
           is_task == (pool == &heap_pools[POOL_TASKS]) &&
           (is_task || record->size < LARGEST_BLOCK);
}

static void fetch(struct heap_inbox *inbox)
{
    __auto_type messages = &inbox->messages;
    messages->count = inbox->next = 0;
    struct heap_message message = {.offset = atomic_exchange(&inbox->shared->newest, 0)};
    uint64_t now = clock_now();
    for (; message.offset; message.offset = message.record.next) {
        if (messages->count == MOST_RECORDS || !read_message(inbox, &message)) {
            inbox->was_damaged = true;
            break;
        }
        /* A process in another time namespace has another clock. */
        message.record.time = MIN(message.record.time, now);
        array_push(messages, message);
    }
}

const struct heap_message *inbox_take(struct heap_inbox *inbox, uint64_t time)
{
    if (inbox->next == inbox->messages.count && inbox->shared->newest)
        fetch(inbox);
    if (inbox->next == inbox->messages.count)
        return NULL;
    /* They were fetched newest first. */
    const struct heap_message *message =
        &inbox->messages.items[inbox->messages.count - 1 - inbox->next];
    if (message->record.time > time)
        return NULL;
    inbox->next++;
    return message;
}

void inbox_release(const struct heap_inbox *inbox, uint32_t offset, uint32_t units)
{
    uint32_t unit;
    const struct heap_pool *pool = find_unit(offset, &unit);
    inbox->shared->used[pool - heap_pools][unit / HEAP_UNITS_PER_WORD] &=
        ~(heap_unit_bits(units) << unit % HEAP_UNITS_PER_WORD);
}
