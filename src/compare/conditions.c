#include "compare/conditions.h"

#include <math.h>

#include "base/units.h"
#include "profile/quality.h"
#include "python/fold.h"

/* As parts of the samples. */
#define LEAST_UNNAMED_DIFFERENCE 0.04
#define LEAST_CUT_SHARE 0.005

static bool facts_differ(const struct profile *a, const struct profile *b, enum fact_id fact)
{
    if (!a->facts[fact].known || !b->facts[fact].known)
        return false;
    if (fact_definitions[fact].is_text)
        return strcmp(profile_text_fact(a, fact), profile_text_fact(b, fact)) != 0;
    return a->facts[fact].value != b->facts[fact].value;
}

/* Counts the runs of base in which the fact is not that of head's first, and finds one of them. */
static size_t count_differing(const struct runs sides[SIDES], enum fact_id fact,
                              const struct profile **example)
{
    size_t count = 0;
    for (size_t i = 0; i < sides[BASE].count; i++) {
        if (facts_differ(&sides[BASE].items[i], sides[HEAD].items, fact)) {
            *example = &sides[BASE].items[i];
            count++;
        }
    }
    return count;
}

bool machines_differ(const struct runs sides[SIDES])
{
    const struct profile *example;
    return count_differing(sides, FACT_CPU_MODEL, &example) == sides[BASE].count;
}

bool runs_are_interleaved(const struct runs sides[SIDES])
{
    const struct profile *example;
    if (sides[BASE].count < 2 || sides[HEAD].count < 2 ||
        count_differing(sides, FACT_CPU_MODEL, &example))
        return false;
    uint64_t first[SIDES] = {UINT64_MAX, UINT64_MAX};
    uint64_t last[SIDES] = {0};
    size_t known = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            const struct fact *start = &sides[side].items[i].facts[FACT_START_TIME];
            if (!start->known)
                continue;
            known++;
            first[side] = MIN(first[side], start->value);
            last[side] = MAX(last[side], start->value);
        }
    }
    /* Where only one side has times, the other was made some other way, and not in turns. */
    return !known || (first[BASE] <= last[HEAD] && first[HEAD] <= last[BASE]);
}

static void note_fact(struct comparison *comparison, const struct runs sides[SIDES],
                      enum fact_id fact, const char *title)
{
    const struct profile *base = NULL;
    const struct profile *head = sides[HEAD].items;
    size_t count = count_differing(sides, fact, &base);
    if (!count)
        return;
    bool is_text = fact_definitions[fact].is_text;
    comparison_add_note(
        comparison, "The %s differs: %s in %s, %s in head.", title,
        is_text ? profile_text_fact(base, fact) : format_count(base->facts[fact].value).text,
        count == sides[BASE].count ? "base" : "some runs of base",
        is_text ? profile_text_fact(head, fact) : format_count(head->facts[fact].value).text);
}

static const char *sampled_event(const struct profile *profile)
{
    if (!profile->facts[FACT_SAMPLER].known || !profile->metrics.count)
        return NULL;
    return profile_text(profile, profile->metrics.items[profile->default_metric].name);
}

static void note_event(struct comparison *comparison, const struct runs sides[SIDES])
{
    const char *base = sampled_event(sides[BASE].items);
    const char *head = sampled_event(sides[HEAD].items);
    if (base && head && strcmp(base, head) != 0)
        comparison_add_note(comparison, "The event differs: %s in base, %s in head.", base, head);
}

enum flaw { LOST, CUT, UNNAMED, COARSENED, FLAWS };

struct side_quality {
    double shares[FLAWS];
    bool unfinished, sees_no_kernel;
};

static struct side_quality side_quality(struct runs runs)
{
    struct side_quality result = {0};
    for (const struct profile *run = runs.items; run < runs.items + runs.count; run++) {
        struct quality quality = profile_quality(run);
        const struct fact counts[FLAWS] = {quality.lost, quality.truncated, quality.unsymbolized,
                                           quality.coarsened};
        double samples =
            (double)(quality.samples.value + quality.waits.value) + (double)quality.lost.value;
        for (enum flaw flaw = 0; samples && flaw < FLAWS; flaw++)
            result.shares[flaw] += (double)counts[flaw].value / samples / (double)runs.count;
        result.unfinished |= run->facts[FACT_FINISHED].known && !run->facts[FACT_FINISHED].value;
        result.sees_no_kernel |= run->facts[FACT_UNSEEN_KERNEL_TIME].known;
    }
    return result;
}

static void note_quality(struct comparison *comparison, const struct runs sides[SIDES])
{
    static const char *const flaws[FLAWS] = {"lost", "cut", "unnamed", "folded into [other]"};
    struct side_quality base = side_quality(sides[BASE]);
    struct side_quality head = side_quality(sides[HEAD]);
    for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
        /* A few cut stacks, and unnamed code that both sides have alike, mislead nobody. */
        double most = fmax(base.shares[flaw], head.shares[flaw]);
        bool matters = flaw == UNNAMED
                           ? fabs(base.shares[flaw] - head.shares[flaw]) >= LEAST_UNNAMED_DIFFERENCE
                       : flaw == CUT ? most >= LEAST_CUT_SHARE
                                     : most > 0;
        if (matters)
            comparison_add_note(comparison,
                                "Of the samples, %.3g%% were %s in base and %.3g%% in head.",
                                100 * base.shares[flaw], flaws[flaw], 100 * head.shares[flaw]);
    }
    if (base.sees_no_kernel != head.sees_no_kernel)
        comparison_add_note(comparison, "The kernel could not be sampled in %s.",
                            base.sees_no_kernel ? "base" : "head");
    if (base.unfinished || head.unfinished)
        comparison_add_note(comparison, "A recording of %s did not finish.",
                            base.unfinished ? "base" : "head");
}

static void note_python(struct comparison *comparison, const struct runs sides[SIDES])
{
    bool has_frames[SIDES] = {0};
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            has_frames[side] |= python_has_frames(&sides[side].items[i]);
    comparison->frames_differ = has_frames[BASE] != has_frames[HEAD];
    if (comparison->frames_differ)
        comparison_add_note(comparison,
                            "Only %s has Python frames, so functions are not compared. Record both "
                            "sides with --python (in the action, the input 'python').",
                            has_frames[BASE] ? "base" : "head");
}

void note_conditions(struct comparison *comparison, const struct runs sides[SIDES])
{
    note_python(comparison, sides);
    note_fact(comparison, sides, FACT_CPU_MODEL, "CPU model");
    note_fact(comparison, sides, FACT_ARCHITECTURE, "architecture");
    note_fact(comparison, sides, FACT_SAMPLER, "sampler");
    note_event(comparison, sides);
    note_fact(comparison, sides, FACT_FREQUENCY, "sampling rate (frequency in Hz)");
    note_fact(comparison, sides, FACT_EXIT_STATUS, "command's exit status");
    note_quality(comparison, sides);
}

static bool has_module(const struct profile *profile, const char *path, const char *build_id)
{
    array_for_each (module, &profile->modules)
        if (!strcmp(profile_text(profile, module->path), path) &&
            !strcmp(profile_text(profile, module->build_id), build_id))
            return true;
    return false;
}

/* The path of one of the user's programs in `profile`, if `other` has them all too. */
static const char *shared_program(const struct profile *profile, const struct profile *other)
{
    const char *example = NULL;
    array_for_each (module, &profile->modules) {
        const char *path = profile_text(profile, module->path);
        if (module->kind != MODULE_PROGRAM)
            continue;
        if (!has_module(other, path, profile_text(profile, module->build_id)))
            return NULL;
        example = example ?: path;
    }
    return example;
}

void note_same_files(struct comparison *comparison, const struct runs sides[SIDES],
                     const char *const checkouts[SIDES])
{
    const char *program = shared_program(sides[HEAD].items, sides[BASE].items);
    if (!program || !shared_program(sides[BASE].items, sides[HEAD].items))
        return;
    bool built_apart =
        checkouts[BASE] && checkouts[HEAD] && strcmp(checkouts[BASE], checkouts[HEAD]) != 0;
    comparison_add_note(comparison, "Both sides ran the very same files, such as %s.%s", program,
                        built_apart ? " If that is what you build, no change in it can show: build "
                                      "it inside the checkout, and run it by a relative path."
                                    : "");
}
