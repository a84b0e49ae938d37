#include "profile/hide.h"

struct hider {
    struct profile *profile;
    struct pattern_list hide, show;
    struct filter_matches matches;
    ARRAY(frame_id) kept; /* innermost first */
};

static void hider_deinit(struct hider *hider)
{
    pattern_list_deinit(&hider->hide);
    pattern_list_deinit(&hider->show);
    free(hider->kept.items);
}

static pattern_set match_frame(struct pattern_list *list, const struct module *module,
                               frame_id frame)
{
    const struct profile *profile = list->profile;
    const struct function *function =
        &profile->functions.items[profile->frames.items[frame].function];
    return pattern_list_match(list, module->path) | pattern_list_match(list, function->file) |
           (function->name ? pattern_list_match(list, function->name)
                           : pattern_list_match_unnamed(list, module));
}

/* A marker says that the stack is not whole, which stays true of the frames that are shown. */
static bool keeps_frame(struct hider *hider, const struct module *module, frame_id frame)
{
    pattern_set hidden = match_frame(&hider->hide, module, frame);
    pattern_set shown = match_frame(&hider->show, module, frame);
    hider->matches.hide |= hidden;
    hider->matches.show |= shown;
    return !hidden && (shown || !hider->show.count || module->kind == MODULE_MARKER);
}

/* Returns TABLE_ABSENT where nothing is left. */
static location_id hide_in_location(struct hider *hider, location_id id)
{
    struct profile *profile = hider->profile;
    const struct location location = profile->locations.items[id];
    const struct module *module = &profile->modules.items[location.module];
    bool keeps_all = true;
    bool keeps_outermost;
    hider->kept.count = 0;
    frame_id frame = location.frame;
    do {
        keeps_outermost = keeps_frame(hider, module, frame);
        keeps_all &= keeps_outermost;
        if (keeps_outermost)
            array_push(&hider->kept, frame);
        frame = profile->frames.items[frame].inlined_into;
    } while (frame);
    if (keeps_all || !hider->kept.count)
        return keeps_all ? id : TABLE_ABSENT;

    while (hider->kept.count) {
        struct frame inner = profile->frames.items[hider->kept.items[--hider->kept.count]];
        inner.inlined_into = frame;
        frame = profile_frame(profile, &inner);
    }
    location_id left = profile_location(profile, location.module, location.address, frame);
    if (keeps_outermost)
        profile->locations.items[left].symbol = location.symbol;
    return left;
}

struct error *hide_frames(struct profile *profile, const struct filter_options *options,
                          stack_id **stacks)
{
    AUTO(hider_deinit) struct hider hider = {profile};
    TRY(pattern_list_init(&hider.hide, options->hide, profile));
    TRY(pattern_list_init(&hider.show, options->show, profile));
    size_t location_count = profile->locations.count;
    AUTO_FREE location_id *locations = xcalloc(location_count, sizeof *locations);
    for (location_id id = 1; id < location_count; id++)
        locations[id] = hide_in_location(&hider, id);
    locations[0] = hider.show.count ? TABLE_ABSENT : 0;
    TRY(pattern_list_failure(&hider.hide) ?: pattern_list_failure(&hider.show));
    if (options->matches) {
        options->matches->hide |= hider.matches.hide;
        options->matches->show |= hider.matches.show;
    }

    size_t stack_count = profile->stacks.count;
    stack_id *left = *stacks = xcalloc(stack_count, sizeof *left);
    for (stack_id id = 1; id < stack_count; id++) {
        const struct stack stack = profile->stacks.items[id];
        left[id] = locations[stack.location] == TABLE_ABSENT
                       ? left[stack.caller]
                       : profile_stack(profile, left[stack.caller], locations[stack.location]);
    }
    array_for_each (row, &profile->rows)
        if (row->stack && !left[row->stack])
            left[row->stack] = profile_stack(profile, 0, profile_marker(profile, MARKER_HIDDEN));
    return NULL;
}
