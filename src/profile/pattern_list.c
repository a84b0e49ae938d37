#include "profile/pattern_list.h"

#include "base/file.h"
#include "profile/pattern.h"

struct cached_match {
    bool is_known;
    pattern_set matching;
};

struct error *pattern_list_init(struct pattern_list *list, const char *const *texts,
                                const struct profile *profile)
{
    list->profile = profile;
    for (size_t i = 0; i < MOST_PATTERNS && texts[i]; i++)
        TRY(pattern_create(texts[i], &list->items[list->count++]));
    list->cache = xcalloc(profile->strings.count, sizeof *list->cache);
    return NULL;
}

void pattern_list_deinit(struct pattern_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        pattern_destroy(list->items[i]);
    free(list->cache);
}

static pattern_set match_text(struct pattern_list *list, const char *text)
{
    pattern_set matching = 0;
    for (size_t i = 0; i < list->count; i++)
        if (pattern_matches(list->items[i], text))
            matching |= (pattern_set)(1U << i);
    return matching;
}

pattern_set pattern_list_match(struct pattern_list *list, string_id string)
{
    if (!list->count || !string)
        return 0;
    struct cached_match *cached = &list->cache[string];
    if (!cached->is_known)
        *cached =
            (struct cached_match){true, match_text(list, profile_text(list->profile, string))};
    return cached->matching;
}

pattern_set pattern_list_match_unnamed(struct pattern_list *list, const struct module *module)
{
    if (!list->count)
        return 0;
    const char *name = path_base_name(profile_text(list->profile, module->path));
    AUTO_FREE char *shown = xasprintf("[%s]", *name ? name : "unknown");
    return match_text(list, shown);
}

struct error *pattern_list_failure(const struct pattern_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        TRY(pattern_failure(list->items[i]));
    return NULL;
}
