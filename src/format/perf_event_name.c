#include "format/perf_event_name.h"

struct span perf_event_without_modifiers(struct span event)
{
    const char *colon = memrchr(event.start, ':', span_length(event));
    if (colon && span_consists_of((struct span){colon + 1, event.end}, "ukhIGHpPSDWeb"))
        event.end = colon;
    return event;
}

static bool names_kind_of_core(struct span event)
{
    static const char *const pmus[] = {"cpu_core", "cpu_atom", "cpu_lowpower",
                                       "armv8_",   "armv9_",   "apple_"};
    for (size_t i = 0; i < LENGTH_OF(pmus); i++)
        if (span_length(event) >= strlen(pmus[i]) &&
            !strncasecmp(event.start, pmus[i], strlen(pmus[i])))
            return true;
    return false;
}

char *perf_event_on_all_cores(struct span event, const char *wanted)
{
    const char *first = memchr(event.start, '/', span_length(event));
    const char *last = memrchr(event.start, '/', span_length(event));
    bool wants_one_kind = wanted && names_kind_of_core(span_of(wanted));
    /* "cpu_core/cycles/" asks for "cpu_core/cycles/P" too. */
    if (wants_one_kind && last && span_equals((struct span){event.start, last + 1}, wanted))
        return xstrdup(wanted);
    if (first == last || !names_kind_of_core(event) || wants_one_kind)
        return xstrndup(event.start, span_length(event));
    struct span modifiers = {last + 1, event.end};
    span_drop_prefix(&modifiers, ":");
    return xasprintf("%.*s%s%.*s", (int)(last - first - 1), first + 1,
                     span_is_empty(modifiers) ? "" : ":", (int)span_length(modifiers),
                     modifiers.start);
}
