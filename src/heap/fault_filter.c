#include "heap/fault_filter.h"

/* Samples of a new program's page faults, which may be from before the library is loaded. */
enum { LOADER_FAULT_SAMPLES = 1 };

struct program {
    unsigned fault_samples;
    bool has_library;
};

void fault_filter_deinit(struct fault_filter *filter)
{
    for (size_t i = 0; i < filter->programs.capacity; i++)
        free(filter->programs.slots[i].value);
    id_map_deinit(&filter->programs);
}

static void follow_programs(struct id_map *programs, const struct event *event)
{
    const struct program *parent = event->kind == EVENT_FORK && event->pid != event->parent.pid
                                       ? id_map_get(programs, event->parent.pid)
                                       : NULL;
    if (event->kind == EVENT_EXEC || parent) {
        struct program *program = xmalloc(sizeof *program);
        *program = parent ? *parent : (struct program){0};
        free(id_map_put(programs, event->pid, program));
    } else if (event->kind == EVENT_MAP && event->map.is_ours) {
        struct program *program = id_map_get(programs, event->pid);
        if (program)
            program->has_library = true;
    } else if (event->kind == EVENT_EXIT && event->pid == event->tid) {
        free(id_map_remove(programs, event->pid));
    }
}

static bool has_uncounted_memory(struct program *program, const struct heap_account *account)
{
    if (program && !program->has_library)
        return ++program->fault_samples > LOADER_FAULT_SAMPLES;
    return account ? account->shared->hides_memory : !program;
}

bool fault_filter_keeps(struct fault_filter *filter, const struct heap_accounts *accounts,
                        const struct event *event)
{
    follow_programs(&filter->programs, event);
    if (!filter->samples_faults || event->kind != EVENT_SAMPLE ||
        event->sample.metric != filter->metric)
        return true;
    bool is_kept = has_uncounted_memory(id_map_get(&filter->programs, event->pid),
                                        id_map_get(&accounts->by_pid, event->pid));
    filter->kept_samples += is_kept;
    return is_kept;
}
