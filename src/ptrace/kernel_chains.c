#include "ptrace/kernel_chains.h"

#include <linux/perf_event.h>

#include "base/hash.h"
#include "sample/host.h"

enum { COMPARED_STACK_BYTES = 1024 };
/* AArch64 steps back over a call that it will restart before it stops the thread. */
enum { LARGEST_REWIND = HOST_MACHINE == EM_AARCH64 ? 4 : 0 };

void kernel_chains_deinit(struct kernel_chains *chains)
{
    for (size_t i = 0; i < MOST_KERNEL_CHAINS; i++)
        free(chains->items[i].addresses.items);
}

static bool find_user_state(const struct sample *sample, struct user_state *state)
{
    uint64_t sp_bit = HOST_SP_AND_PC_MASK & -HOST_SP_AND_PC_MASK; /* and the pc's is the next */
    if (sample->register_abi != REGISTERS_64 || sample->stack_size < COMPARED_STACK_BYTES ||
        (sample->register_mask & HOST_SP_AND_PC_MASK) != HOST_SP_AND_PC_MASK)
        return false;
    const uint64_t *sp =
        sample->registers + __builtin_popcountll(sample->register_mask & (sp_bit - 1));
    *state = (struct user_state){sp[1], sp[0], hash_bytes(sample->stack, COMPARED_STACK_BYTES)};
    return true;
}

static struct kernel_chain *unended_wait(struct kernel_chains *chains)
{
    struct kernel_chain *last = &chains->items[(chains->next - 1) % MOST_KERNEL_CHAINS];
    return last->kind == EVENT_WAIT && !last->length ? last : NULL;
}

void kernel_chains_remember(struct kernel_chains *chains, const struct event *event)
{
    if (event->kind == EVENT_RESUME) {
        struct kernel_chain *wait = unended_wait(chains);
        if (wait)
            wait->length = MAX(event->time - wait->time, 1);
        return;
    }
    const struct sample *sample = &event->sample;
    struct user_state user;
    if (!sample->in_kernel || !sample->chain_length || !find_user_state(sample, &user))
        return;
    struct kernel_chain *chain = &chains->items[chains->next++ % MOST_KERNEL_CHAINS];
    chain->user = user;
    chain->kind = event->kind;
    chain->is_unused = true;
    chain->time = event->time;
    chain->length = 0;
    chain->addresses.count = 0;
    for (size_t i = 0; i < sample->chain_length && sample->chain[i] != (uint64_t)PERF_CONTEXT_USER;
         i++)
        array_push(&chain->addresses, sample->chain[i]);
}

static bool fits(const struct kernel_chain *chain, enum event_kind kind,
                 const struct user_state *user)
{
    return chain->is_unused && chain->addresses.count && chain->kind == kind &&
           chain->user.sp == user->sp && chain->user.stack_hash == user->stack_hash &&
           chain->user.pc - user->pc <= LARGEST_REWIND;
}

static void deliver_part(const struct event *event, struct kernel_chain *chain, uint32_t count,
                         const struct event_sink *sink)
{
    struct event part = *event;
    part.sample.count = count;
    part.sample.period = event->sample.period / event->sample.count * count;
    if (chain) {
        chain->is_unused = false;
        part.sample.in_kernel = true;
        part.sample.chain = chain->addresses.items;
        part.sample.chain_length = chain->addresses.count;
    }
    sink->deliver(sink->context, &part);
}

/* Earlier stops are waits too, perhaps in the same place, but they are brief. */
static struct kernel_chain *longest_wait(struct kernel_chains *chains,
                                         const struct user_state *user)
{
    struct kernel_chain *longest = NULL;
    for (size_t i = 0; i < MOST_KERNEL_CHAINS; i++) {
        struct kernel_chain *chain = &chains->items[i];
        if (!fits(chain, EVENT_WAIT, user))
            continue;
        chain->is_unused = false;
        if (!longest || chain->length > longest->length)
            longest = chain;
    }
    return longest;
}

static void deliver_running(struct kernel_chains *chains, const struct event *event,
                            const struct user_state *user, const struct event_sink *sink)
{
    struct kernel_chain *matches[MOST_KERNEL_CHAINS];
    uint32_t count = 0;
    uint32_t left = event->sample.count;
    size_t known = chains->next;
    for (size_t age = 1; age <= MIN(known, MOST_KERNEL_CHAINS) && count < left; age++) {
        struct kernel_chain *chain = &chains->items[(known - age) % MOST_KERNEL_CHAINS];
        if (fits(chain, EVENT_SAMPLE, user))
            matches[count++] = chain;
    }
    /* A call that outlasted all the room here shares its weight among its last samples. */
    bool shares_all = count == MOST_KERNEL_CHAINS;
    for (; count; count--) {
        uint32_t share = shares_all ? left / count : 1;
        deliver_part(event, matches[count - 1], share, sink);
        left -= share;
    }
    if (left)
        deliver_part(event, NULL, left, sink);
}

void kernel_chains_deliver(struct kernel_chains *chains, const struct event *event,
                           const struct event_sink *sink)
{
    struct kernel_chain *this_stop = unended_wait(chains);
    if (this_stop)
        this_stop->is_unused = false;
    struct user_state user;
    if (!find_user_state(&event->sample, &user))
        sink->deliver(sink->context, event);
    else if (event->kind == EVENT_WAIT)
        deliver_part(event, longest_wait(chains, &user), event->sample.count, sink);
    else
        deliver_running(chains, event, &user, sink);
}
