#include "compare/parts.h"

#include "base/markdown.h"
#include "compare/part_verdict.h"

bool part_is_negligible(const struct profile *part, const struct profile *whole)
{
    enum { LEAST_PART_IN = 200, FEWEST_SAMPLES = 10, SMALL_PART_IN = 10 };
    array_for_each (all, &whole->metrics) {
        const struct metric *own = &part->metrics.items[all - whole->metrics.items];
        bool has_few = own->count_is_known && own->count < FEWEST_SAMPLES;
        if (own->total > all->total / (has_few ? SMALL_PART_IN : LEAST_PART_IN))
            return false;
    }
    return true;
}

const char *part_short_name(const char *name)
{
    if (*name == '/' && strchr(name, ' '))
        return (char *)memrchr(name, '/', strcspn(name, " ")) + 1;
    return name;
}

static void list_parts(const struct part_matching *matching, enum side side, const char *what,
                       struct buffer *out)
{
    enum { MOST_NAMED = 3, LONGEST_NAME = 40 };
    size_t count = matching->only_in[side].count;
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++) {
        buffer_printf(out, "%s'", i ? ", " : what);
        markdown_verbatim(out, part_short_name(matching->only_in[side].items[i]), LONGEST_NAME);
        buffer_append_byte(out, '\'');
    }
    if (count > MOST_NAMED)
        buffer_printf(out, " and %zu more", count - MOST_NAMED);
    buffer_append_text(out, count ? "." : "");
}

static char *describe_unshared(const struct part_matching *matching, bool keeps_whole)
{
    AUTO_BUFFER note = {0};
    buffer_append_text(&note, keeps_whole ? "The whole includes parts that only one side has."
                                          : "Only the parts that both sides have are compared.");
    list_parts(matching, HEAD, " New: ", &note);
    list_parts(matching, BASE, " Gone: ", &note);
    return buffer_take_text(&note);
}

/* `copies` have one profile for each that was matched. */
static struct evidence evidence_of(const struct split_evidence *split,
                                   const profile_parts copies[SIDES])
{
    struct evidence evidence = {.timings = split->of_parts,
                                .older_baselines = copies[BASE].count - split->current_base};
    for (enum side side = BASE; side < SIDES; side++)
        evidence.profiles[side] = (struct runs){copies[side].items, copies[side].count,
                                                split->matching.runs[side].batch_sizes};
    return evidence;
}

void split_evidence_init(struct split_evidence *split, const struct evidence *evidence,
                         const char *const checkouts[SIDES], bool keeps_whole)
{
    *split =
        (struct split_evidence){*evidence, .current_base = evidence_current_base(evidence).count};
    if (evidence->timings) {
        /* What was timed is the whole command. Each side's run alone makes one pair in turns. */
        split->untimed.sampled = evidence->timings->sampled ?: PAIRING_TURNS;
        split->of_parts = &split->untimed;
    }
    struct part_matching *matching = &split->matching;
    part_matching_init(matching, evidence, checkouts);
    split->whole.profiles[BASE] = matching->runs[BASE];
    split->whole.older_baselines = matching->runs[BASE].count - split->current_base;
    if (!matching->only_in[BASE].count && !matching->only_in[HEAD].count)
        return;
    split->note = describe_unshared(matching, keeps_whole);
    if (keeps_whole)
        return;
    parts_select_shared(matching, split->shared);
    split->whole = evidence_of(split, split->shared);
}

void split_evidence_deinit(struct split_evidence *split)
{
    free(split->note);
    part_matching_deinit(&split->matching);
    profile_parts_deinit(&split->shared[BASE]);
    profile_parts_deinit(&split->shared[HEAD]);
}

/* Finds nothing where the runs were paired, since the machine's speed is known then. */
static struct error *compare_among_parts(const struct split_evidence *split,
                                         const struct compare_options *options,
                                         const struct comparison *whole,
                                         struct comparison *comparison)
{
    if (whole->pairing || whole->timed || !split->matching.has_shared_part)
        return NULL;
    AUTO(part_runs_deinit) struct part_runs flat = {0};
    parts_as_functions(&split->matching, flat.runs);
    struct evidence evidence = evidence_of(split, flat.runs);
    evidence.timings = NULL;
    return compare_evidence(&evidence, options, comparison);
}

struct error *parts_compare(struct split_evidence *split, const struct compare_options *options,
                            const struct comparison *whole, const string_list *names,
                            part_visitor *visit, void *context)
{
    AUTO_COMPARISON among_parts = {0};
    TRY(compare_among_parts(split, options, whole, &among_parts));
    for (size_t i = 0; i < names->count; i++) {
        AUTO(part_runs_deinit)
        struct part_runs part = parts_select(&split->matching, names->items, names->count, i);
        if (!part.runs[BASE].count) {
            TRY(visit(context, &(struct compared_part){i, part.is_new}));
            continue;
        }
        const struct evidence evidence = evidence_of(split, part.runs);
        AUTO_COMPARISON comparison = {0};
        TRY(compare_evidence(&evidence, options, &comparison));
        /* The whole has told them. */
        comparison.notes.count = 0;
        part_verdict_widen(&comparison, part.runs[HEAD].items, names->count, options->in_action);
        array_for_each (function, &among_parts.functions)
            if (!strcmp(function->name, part.function.text))
                part_verdict_from_others(&comparison, function);
        TRY(visit(context, &(struct compared_part){
                               i,
                               part.is_new,
                               &comparison,
                               {evidence_current_base(&evidence), evidence.profiles[HEAD]}}));
    }
    return NULL;
}
