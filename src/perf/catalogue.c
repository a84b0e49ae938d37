#include "perf/catalogue.h"

#include <linux/perf_event.h>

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

struct error *perf_catalogue_find(const char *text, struct perf_event_choice *choice)
{
    text = text ?: catalogue[0].name;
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
            .name = entry->name,
            .type = entry->type,
            .config = entry->config,
            .is_clock = perf_catalogue_is_clock(entry->type, entry->config),
            .user_only = user_only,
            .kernel_only = kernel_only,
        };
        return NULL;
    }
    return unknown_event(text);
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
