#include "perf/catalogue.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "base/buffer.h"

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

static const struct entry {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
} catalogue[] = {
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK)},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS)},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", NULL, HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", NULL, HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES)},
};

static struct error *unknown_event(const char *text)
{
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < LENGTH_OF(catalogue); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", catalogue[i].name);
    return error_usage("'%s' is not a known event; use one of %s, if need be with :u or :k", text,
                       buffer_text(&names));
}

static struct error *find_event(const char *text, struct perf_event_choice *choice)
{
    size_t length = strcspn(text, ":");
    AUTO_FREE char *name = xstrndup(text, length);
    bool user_only = !strcasecmp(text + length, ":u");
    bool kernel_only = !strcasecmp(text + length, ":k");
    if (text[length] && !user_only && !kernel_only)
        return unknown_event(text);
    for (const struct entry *entry = catalogue; entry < catalogue + LENGTH_OF(catalogue); entry++) {
        if (strcasecmp(name, entry->name) != 0 &&
            strcasecmp(name, entry->alias ?: entry->name) != 0)
            continue;
        *choice = (struct perf_event_choice){
            .type = entry->type,
            .config = entry->config,
            .is_clock = perf_catalogue_is_clock(entry->type, entry->config),
            .user_only = user_only,
            .kernel_only = kernel_only,
        };
        snprintf(choice->name, sizeof choice->name, "%s", entry->name);
        return NULL;
    }
    return unknown_event(text);
}

static bool is_same_counter(const struct perf_event_choice *a, const struct perf_event_choice *b)
{
    return a->type == b->type && a->config == b->config;
}

static struct error *add_event(struct perf_event_list *events, struct perf_event_choice event)
{
    array_for_each (known, events)
        if (is_same_counter(known, &event) && known->user_only == event.user_only &&
            known->kernel_only == event.kernel_only)
            return NULL;
    if (events->count == PERF_MOST_EVENTS)
        return error_usage(
            "one recording takes at most %d events; record the others in a second run",
            PERF_MOST_EVENTS);
    events->items[events->count++] = event;
    return NULL;
}

static void tell_names_apart(struct perf_event_list *events)
{
    array_for_each (event, events) {
        const char *modifier = event->user_only ? ":u" : event->kernel_only ? ":k" : "";
        array_for_each (other, events)
            if (other != event && is_same_counter(event, other))
                snprintf(event->name, sizeof event->name, "%s%s",
                         perf_catalogue_name(event->type, event->config), modifier);
    }
}

struct error *perf_catalogue_parse(const char *text, struct perf_event_list *events)
{
    static const char separators[] = ", \t\r\n";
    events->count = 0;
    const char *next = *text ? text + strspn(text, separators) : catalogue[0].name;
    do {
        size_t length = strcspn(next, separators);
        AUTO_FREE char *word = xstrndup(next, length);
        struct perf_event_choice event = {0};
        TRY(find_event(word, &event));
        TRY(add_event(events, event));
        next += length + strspn(next + length, separators);
    } while (*next);
    tell_names_apart(events);
    return NULL;
}

const struct perf_event_choice *perf_event_list_timer(const struct perf_event_list *events)
{
    array_for_each (event, events)
        if (event->is_clock)
            return event;
    return &events->items[0];
}

bool perf_catalogue_is_clock(uint32_t type, uint64_t config)
{
    return type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

const char *perf_catalogue_name(uint32_t type, uint64_t config)
{
    for (size_t i = 0; i < LENGTH_OF(catalogue); i++)
        if (catalogue[i].type == type && catalogue[i].config == config)
            return catalogue[i].name;
    return NULL;
}
