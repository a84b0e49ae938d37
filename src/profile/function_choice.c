#include "profile/function_choice.h"

#include "base/short_name.h"
#include "profile/pattern.h"

static bool is_printed_as(const char *name, const char *text)
{
    for (size_t depth = 0; strstr(text, "…") && depth <= DEEPEST_SHORT_NAME; depth++) {
        AUTO_BUFFER shorter = {0};
        if (name_drop_template_arguments(name, depth, &shorter) &&
            !strcmp(buffer_text(&shorter), text))
            return true;
    }
    return !strcmp(name, text);
}

struct error *function_options_choose(function_options *options, const char *text)
{
    size_t kept = 0;
    if (strpbrk(text, "([") || strstr(text, "…"))
        array_for_each (option, options)
            if (is_printed_as(option->shown, text) || is_printed_as(option->plain, text))
                options->items[kept++] = *option;
    if (kept) {
        options->count = kept;
        return NULL;
    }
    struct pattern *pattern;
    struct error *error = pattern_create(text, &pattern);
    array_for_each (option, options)
        if (!error && (pattern_matches(pattern, option->shown) ||
                       (strcmp(option->plain, option->shown) != 0 && *option->plain &&
                        pattern_matches(pattern, option->plain))))
            options->items[kept++] = *option;
    options->count = kept;
    error = error ?: pattern_failure(pattern);
    pattern_destroy(pattern);
    return error;
}

struct error *function_choice_failure(const char *text)
{
    return error_new("no function with samples matches '%s'; 'flame top' lists the names", text);
}
