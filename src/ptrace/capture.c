#include "ptrace/capture.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/cursor.h"
#include "sample/host.h"
#include "sample/targets.h"

enum {
    LARGEST_OWN_STACK = 64 << 20,
    FIRST_FRAME_ROOM = 512,
    /* For a stack of unknown extent, such as a goroutine's in the middle of the heap. */
    DEFAULT_STACK_COPY = 128 << 10,
};

struct map_comparison {
    const map_list *before;
    map_list now;
    const struct event_sink *sink;
};

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct map_event *)a)->start, ((const struct map_event *)b)->start);
}

static bool has_mapping(const map_list *maps, const struct map_event *map)
{
    const struct map_event *found =
        maps->count ? bsearch(map, maps->items, maps->count, sizeof *map, compare_starts) : NULL;
    return found && found->size == map->size && found->file_offset == map->file_offset &&
           found->inode == map->inode && found->device_major == map->device_major &&
           found->device_minor == map->device_minor;
}

static void deliver_if_new(void *context, const struct event *event)
{
    struct map_comparison *comparison = context;
    if (!has_mapping(comparison->before, &event->map))
        comparison->sink->deliver(comparison->sink->context, event);
    struct map_event map = event->map;
    map.path = NULL;
    array_push(&comparison->now, map);
}

void capture_mappings(struct known_memory *known, struct proc_task *task, const struct event *event,
                      const struct event_sink *sink)
{
    /* New code cannot run without a page fault, and counting those is cheaper than listing. */
    struct process_memory summary = proc_task_process_memory(task);
    if (summary.page_faults && summary.page_faults == known->summary.page_faults)
        return;
    struct map_comparison comparison = {&known->maps, .sink = sink};
    target_describe_mappings((pid_t)event->pid, task->tid, event->time,
                             &(struct event_sink){deliver_if_new, &comparison});
    array_sort(&comparison.now, compare_starts);
    free(known->maps.items);
    *known = (struct known_memory){summary, comparison.now};
}

static size_t wanted_stack(const struct sampler_options *options, uint64_t sp, uint64_t stack_top)
{
    if (options->stack_bytes)
        return options->stack_bytes;
    uint64_t depth = stack_top - sp;
    return depth < LARGEST_OWN_STACK ? MIN(depth + FIRST_FRAME_ROOM, LARGEST_STACK_COPY)
                                     : DEFAULT_STACK_COPY;
}

/* As the kernel does for perf: each frame holds its caller's, and then the return address. */
static size_t follow_frame_pointers(struct capture *capture, size_t stack_size,
                                    const struct ptrace_registers *registers)
{
    size_t word_size = registers->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);
    size_t length = 0;
    capture->chain[length++] = (uint64_t)PERF_CONTEXT_USER;
    capture->chain[length++] = registers->pc;
    struct cursor stack = cursor_over(capture->stack, stack_size);
    uint64_t offset = registers->frame_pointer - registers->sp;
    while (length < LENGTH_OF(capture->chain) && offset >= stack.offset) {
        cursor_seek(&stack, offset);
        offset = cursor_number(&stack, word_size) - registers->sp;
        uint64_t return_address = cursor_number(&stack, word_size);
        if (!return_address)
            break;
        capture->chain[length++] = return_address;
    }
    return length;
}

struct sample capture_sample(struct capture *capture, const struct sampler_options *options,
                             const struct proc_task *task, const struct ptrace_registers *registers,
                             uint64_t stack_top)
{
    struct sample sample = {.address = registers->pc};
    if (options->no_call_chain)
        return sample;
    size_t stack_size = proc_task_read(task, registers->sp, capture->stack,
                                       wanted_stack(options, registers->sp, stack_top));
    sample.chain = capture->chain;
    sample.chain_length = follow_frame_pointers(capture, stack_size, registers);
    if (registers->is_32_bit)
        return sample;
    ptrace_registers_for_perf(registers, capture->registers);
    sample.register_abi = REGISTERS_64;
    sample.register_mask = HOST_REGISTER_MASK;
    sample.registers = capture->registers;
    sample.stack = capture->stack;
    sample.stack_size = options->no_stack_copy ? 0 : stack_size;
    return sample;
}
