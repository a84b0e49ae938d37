#include "render/heaviest_module.h"

/* What a call has from a module other than the one that describes it. */
struct module_share {
    call_id call;
    module_id module;
    /* The key ends here. */
    frame_id frame;
    uint64_t weight;
};

/* One of the calls that a stack ends in, and the weight of all that run through the stack. */
struct stack_use {
    call_id call;
    uint64_t weight;
};

typedef TABLE(struct module_share) share_table;

static string_id function_name(const struct profile *profile, frame_id frame)
{
    return profile->functions.items[profile->frames.items[frame].function].name;
}

/* Follows a location's frames up the tree. Returns the call of its caller, or 0 where the view has
 * dropped frames and the two no longer run alike. */
static call_id follow(const struct call_tree *tree, const struct location *location,
                      struct stack_use use, share_table *shares)
{
    const struct profile *profile = tree->profile;
    frame_id frame = location->frame;
    do {
        const struct call *call = &tree->calls.items[use.call];
        if (function_name(profile, call->frame) != function_name(profile, frame))
            return 0;
        if (frame && call->module != location->module) {
            const struct module_share share = {use.call, location->module, frame};
            uint32_t id = table_intern(shares, &share, offsetof(struct module_share, frame));
            shares->items[id].weight += use.weight;
        }
        use.call = call->parent;
    } while (use.call && (frame = profile->frames.items[frame].inlined_into));
    return use.call;
}

static share_table find_shares(const struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    AUTO_FREE struct stack_use *uses = xcalloc(profile->stacks.count, sizeof *uses);
    for (row_id id = 0; id < profile->rows.count; id++) {
        const struct row *row = &profile->rows.items[id];
        if (tree->row_calls[id] == TABLE_ABSENT)
            continue;
        uses[row->stack].call = tree->row_calls[id];
        uses[row->stack].weight += weighing_apply(tree->weight, row->count, row->total);
    }
    share_table shares = {0};
    for (size_t id = profile->stacks.count - 1; id; id--) {
        if (!uses[id].call)
            continue;
        const struct stack *stack = &profile->stacks.items[id];
        call_id call = follow(tree, &profile->locations.items[stack->location], uses[id], &shares);
        uses[stack->caller].call = uses[stack->caller].call ?: call;
        uses[stack->caller].weight += uses[id].weight;
    }
    return shares;
}

void call_tree_prefer_heaviest_modules(struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    share_table shares = find_shares(tree);
    array_for_each (share, &shares) {
        struct call *call = &tree->calls.items[share->call];
        if (share->weight <= call->total / 2)
            continue;
        call->module = share->module;
        call->frame = share->frame;
        call->kind = call_kind_of_module(&profile->modules.items[share->module]) ?: call->kind;
    }
    table_deinit(&shares);
}
