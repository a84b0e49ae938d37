#include "render/findings.h"

#define LEAST_CARRIED_SHARE 0.1 /* of its caller's change */
#define LEAST_PART_TAKEN 0.5    /* of its function's relative change */

enum finding *findings_by_name(const struct call_tree *tree, const struct findings *findings)
{
    AUTO(string_table_deinit) struct string_table changed;
    string_table_init(&changed);
    size_t blamed_end = 0;
    for (size_t i = 0; i < findings->changed_count; i++) {
        const char *name = findings->changed_names[i];
        string_table_intern(&changed, name, strlen(name));
        blamed_end = i < findings->blamed_count ? changed.count : blamed_end;
    }
    size_t changed_end = changed.count;
    enum finding *by_name = xcalloc(tree->names.count, sizeof *by_name);
    for (size_t id = 1; id < tree->names.count; id++) {
        const struct interned_string *name = &tree->names.items[id];
        string_id place = string_table_intern(&changed, name->text, name->length);
        if (place < changed_end)
            by_name[id] = place < blamed_end ? FINDING_BLAMED : FINDING_CHANGED;
    }
    return by_name;
}

static double change_of(const struct call_tree *tree, const struct findings *findings, size_t call)
{
    return (double)tree->calls.items[call].total - findings_weight_before(tree, findings, call);
}

struct name_sums {
    double before, change;
};

static struct name_sums *sum_by_name(const struct call_tree *tree, const struct findings *findings)
{
    struct name_sums *sums = xcalloc(tree->names.count, sizeof *sums);
    for (size_t id = 0; id < tree->calls.count; id++) {
        struct name_sums *function = &sums[tree->calls.items[id].name];
        function->before += findings_weight_before(tree, findings, id);
        function->change += change_of(tree, findings, id);
    }
    return sums;
}

/* A function that is called from many places may have changed in only some. */
static bool takes_part(const struct call_tree *tree, const struct findings *findings, size_t call,
                       const struct name_sums *function)
{
    double former_share = findings_weight_before(tree, findings, call) / MAX(function->before, 1);
    return function->change != 0 &&
           change_of(tree, findings, call) / function->change > LEAST_PART_TAKEN * former_share;
}

bool *findings_mark_calls(const struct call_tree *tree, const struct findings *findings)
{
    const struct call *calls = tree->calls.items;
    AUTO_FREE enum finding *by_name = findings_by_name(tree, findings);
    AUTO_FREE struct name_sums *sums = sum_by_name(tree, findings);
    /* For a marked call, its own change if it is named, else that of its named caller. */
    AUTO_FREE double *named_changes = xcalloc(tree->calls.count, sizeof *named_changes);
    for (size_t id = 1; id < tree->calls.count; id++) {
        double change = change_of(tree, findings, id);
        double inherited = named_changes[calls[id].parent];
        if (by_name[calls[id].name] && takes_part(tree, findings, id, &sums[calls[id].name]))
            named_changes[id] = change;
        else if (inherited != 0 && change / inherited >= LEAST_CARRIED_SHARE)
            named_changes[id] = inherited;
    }
    bool *has_changed = xcalloc(tree->calls.count, sizeof *has_changed);
    for (size_t id = tree->calls.count - 1; id; id--) {
        has_changed[id] |= named_changes[id] != 0;
        has_changed[calls[id].parent] |= has_changed[id];
    }
    return has_changed;
}
