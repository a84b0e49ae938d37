#include "compare/alignment.h"

#include <math.h>

#include "compare/blame.h"
#include "compare/names.h"

enum { CACHE_LINE = 64 };

/* Shifts of 16 to 48 bytes have cost small programs up to 18%. */
#define LARGEST_CHANGE 0.3
/* The moved functions hold this part of the change, and the others changed at most this part as
 * fast. */
#define LEAST_PART_OF_CHANGE 0.66
#define MOST_SPREAD 0.5

/* A function as the linker placed it. Where a name has several symbols, such as a cold part, the
 * largest stands for them. */
struct placed_function {
    struct symbol symbols[SIDES];
    side_weights self; /* as parts of the side's samples */
    enum compiler compiler;
};

struct placements {
    struct string_table names;
    ARRAY(struct placed_function) functions; /* by name; 0 has all code without a symbol */
};

static void placements_deinit(struct placements *placements)
{
    string_table_deinit(&placements->names);
    free(placements->functions.items);
}

static string_id place(struct placements *placements, const struct profile *profile, enum side side,
                       const struct location *location)
{
    const struct frame *frame = &profile->frames.items[location->frame];
    while (frame->inlined_into)
        frame = &profile->frames.items[frame->inlined_into];
    AUTO_BUFFER name = {0};
    name_across_builds(profile_text(profile, profile->functions.items[frame->function].name),
                       &name);
    string_id id = string_table_intern(&placements->names, name.data, name.size);
    while (placements->functions.count <= id)
        array_push(&placements->functions, {0});
    struct placed_function *function = &placements->functions.items[id];
    const struct symbol *symbol = &profile->symbols.items[location->symbol];
    if (symbol->size > function->symbols[side].size)
        function->symbols[side] = *symbol;
    function->compiler = profile->modules.items[symbol->module].compiler;
    return id;
}

static void add_run(struct placements *placements, const struct profile *profile, enum side side,
                    size_t runs)
{
    AUTO_FREE string_id *of_symbol = xcalloc(profile->symbols.count, sizeof *of_symbol);
    array_for_each (location, &profile->locations)
        if (location->symbol && !of_symbol[location->symbol])
            of_symbol[location->symbol] = place(placements, profile, side, location);
    array_for_each (row, &profile->rows) {
        const struct metric *metric = &profile->metrics.items[row->metric];
        location_id leaf = profile->stacks.items[row->stack].location;
        string_id name = of_symbol[profile->locations.items[leaf].symbol];
        if (row->metric == profile->default_metric && row->total)
            placements->functions.items[name].self[side] +=
                (double)row->total / (double)metric->total / (double)runs;
    }
}

static bool has_same_code(const struct placed_function *function)
{
    const struct symbol *symbols = function->symbols;
    return symbols[BASE].code_hash && symbols[BASE].code_hash == symbols[HEAD].code_hash;
}

static bool has_only_moved(const struct placed_function *function)
{
    const struct symbol *symbols = function->symbols;
    return has_same_code(function) &&
           symbols[BASE].start % CACHE_LINE != symbols[HEAD].start % CACHE_LINE;
}

/* Null for a function that is inlined, or has no symbol. */
static const struct placed_function *find(struct placements *placements, const char *name)
{
    string_id id = string_table_intern(&placements->names, name, strlen(name));
    return id < placements->functions.count ? &placements->functions.items[id] : NULL;
}

static bool blames_edited_code(const struct comparison *comparison, struct placements *placements)
{
    array_for_each (blamed, &comparison->functions) {
        if (!blamed->blamed || blamed->through ||
            blamed->finding.verdict != comparison->measures[MEASURE_CPU].verdict)
            continue;
        const struct placed_function *function = find(placements, blamed->name);
        if (function && !has_same_code(function))
            return true;
    }
    return false;
}

static const char *alignment_flag(enum compiler compiler)
{
    return compiler == COMPILER_RUSTC ? "-C llvm-args=-align-all-functions=6"
           : compiler == COMPILER_GO  ? "-ldflags=-funcalign=64"
                                      : "-falign-functions=64";
}

const char *attribute_to_alignment(struct comparison *comparison, const struct evidence *evidence)
{
    double change = comparison->measures[MEASURE_CPU].change;
    if (!verdict_is_change(comparison->measures[MEASURE_CPU].verdict) ||
        fabs(change) > LARGEST_CHANGE)
        return NULL;
    AUTO(placements_deinit) struct placements placements = {0};
    string_table_init(&placements.names);
    array_push(&placements.functions, {0});
    const struct runs sides[SIDES] = {evidence_current_base(evidence), evidence->profiles[HEAD]};
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            add_run(&placements, &sides[side].items[i], side, sides[side].count);

    /* As parts of base's run, and of the change. */
    double weight = 0;
    double held = 0;
    double most = 0;
    string_id largest = 0;
    for (string_id name = 1; name < placements.functions.count; name++) {
        const struct placed_function *function = &placements.functions.items[name];
        if (!has_only_moved(function))
            continue;
        double part = (function->self[HEAD] * (1 + change) - function->self[BASE]) / change;
        weight += function->self[BASE];
        held += part;
        largest = part > most ? name : largest;
        most = fmax(most, part);
    }
    if (held < LEAST_PART_OF_CHANGE || (1 - held) * weight > MOST_SPREAD * held * (1 - weight) ||
        blames_edited_code(comparison, &placements))
        return NULL;
    array_for_each (blamed, &comparison->functions) {
        const struct placed_function *function =
            blamed->blamed ? find(&placements, blamed->name) : NULL;
        if (function && has_only_moved(function))
            blame_withdraw_from(comparison, blamed);
    }
    return comparison_keep_text(
        comparison,
        "CPU time changed by %+.1f%%, but in code that only moved: %s has the same instructions at "
        "another place in its cache line, which can cost that much. To settle it, build both "
        "sides with %s.",
        100 * change, string_table_text(&placements.names, largest),
        alignment_flag(placements.functions.items[largest].compiler));
}
