#include "perf_data/chains.h"

enum {
    MOST_BRANCHES = 32,         /* Intel's last branch records, since Skylake */
    MOST_DEFERRED_FRAMES = 510, /* what fits in the page that the kernel has for them */
};

static bool has_branch_calls(const struct perf_event_attr *attributes)
{
    return attributes->sample_type & PERF_SAMPLE_BRANCH_STACK &&
           attributes->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* The bit defer_callchain, which older headers lack, of the flags after `read_format`. */
static bool defers_chains(const struct perf_event_attr *attributes)
{
    enum { DEFER_CALLCHAIN_BIT = 38 };
    uint64_t flags;
    memcpy(&flags,
           (const char *)attributes + offsetof(struct perf_event_attr, read_format) + sizeof flags,
           sizeof flags);
    return flags >> DEFER_CALLCHAIN_BIT & 1;
}

/* The chain's length if it has no user part. */
static size_t find_user_marker(const struct sample *sample)
{
    size_t index = 0;
    while (index < sample->chain_length && sample->chain[index] != (uint64_t)PERF_CONTEXT_USER)
        index++;
    return index;
}

void chain_from_branches(const struct perf_event_attr *attributes, struct perf_record *record,
                         chain_storage *storage)
{
    struct sample *sample = &record->event.sample;
    if (!has_branch_calls(attributes) || !record->branch_count)
        return;
    size_t marker = find_user_marker(sample);
    storage->count = 0;
    for (size_t i = 0; i < marker; i++)
        array_push(storage, sample->chain[i]);
    array_push(storage, (uint64_t)PERF_CONTEXT_USER);
    if (marker + 1 < sample->chain_length)
        array_push(storage, sample->chain[marker + 1]);
    else
        array_push(storage, sample->in_kernel ? record->branches[0].to : sample->address);
    /* A chain holds return addresses, which lie past the start of the call. */
    for (size_t i = 0; i < record->branch_count; i++)
        array_push(storage, record->branches[i].from + 1);
    sample->chain = storage->items;
    sample->chain_length = storage->count;
}

bool chain_from_off_cpu_data(struct perf_record *record, chain_storage *storage)
{
    struct cursor raw = record->raw;
    struct sample *sample = &record->event.sample;
    record->event.pid = cursor_u32(&raw);
    record->event.tid = cursor_u32(&raw);
    sample->period = cursor_u64(&raw);
    storage->count = 0;
    for (uint64_t left = cursor_u64(&raw); left && !raw.failed; left--)
        array_push(storage, cursor_u64(&raw));
    sample->chain = storage->items;
    sample->chain_length = storage->count;
    sample->address = storage->count > 1 ? storage->items[1] : 0;
    sample->in_kernel = false;
    sample->register_abi = REGISTERS_NONE;
    return !raw.failed;
}

size_t chain_full_length(const struct perf_event_attr *attributes, const struct sample *sample)
{
    size_t marker = find_user_marker(sample);
    if (has_branch_calls(attributes))
        return marker + 2 + MOST_BRANCHES;
    if (defers_chains(attributes))
        return marker + 1 + MOST_DEFERRED_FRAMES;
    if (!attributes->sample_max_stack)
        return 0;
    /* The limit is for the kernel's frames and the user's together, without their markers. */
    return attributes->sample_max_stack + 1 + (marker > 0);
}
