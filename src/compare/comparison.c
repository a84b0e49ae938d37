/* What belongs to a `struct comparison` itself, however it is filled. */
#include "compare/compare.h"

const char *comparison_keep_text(struct comparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return string_table_text(&comparison->texts,
                             string_table_intern(&comparison->texts, text, strlen(text)));
}

void comparison_add_note(struct comparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = xvasprintf(format, arguments);
    va_end(arguments);
    array_push(&comparison->notes, comparison_keep_text(comparison, "%s", note));
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "slower", "faster"};
    return names[verdict];
}

enum verdict comparison_memory_verdict(const struct comparison *comparison)
{
    enum verdict verdict = comparison->measures[MEASURE_PEAK_MEMORY].verdict;
    for (enum measure measure = MEASURE_ALLOCATIONS; measure < MEASURE_COUNT; measure++)
        if (verdict != VERDICT_MORE && verdict_is_change(comparison->measures[measure].verdict))
            verdict = comparison->measures[measure].verdict;
    return verdict;
}

void comparison_deinit(struct comparison *comparison)
{
    free(comparison->functions.items);
    free(comparison->memory_causes.items);
    free(comparison->benchmarks.items);
    free(comparison->notes.items);
    string_table_deinit(&comparison->texts);
}
