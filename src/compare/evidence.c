#include "compare/evidence.h"

#include "base/error.h"

/* Nanoseconds or bytes: over a year, or 32 PiB. */
#define LARGEST_COST 0x1p55

const char *pairing_name(enum pairing pairing)
{
    static const char *const names[] = {"none", "together", "turns"};
    return names[pairing];
}

bool evidence_has_samples(const struct evidence *evidence)
{
    for (enum side side = BASE; side < SIDES; side++) {
        const struct profile *first = evidence->profiles[side].items;
        if (!first->metrics.count && first->facts[FACT_RESULTS].known)
            return false;
    }
    return true;
}

void timings_deinit(struct timings *timings)
{
    free(timings->together.items);
    free(timings->turns.items);
    *timings = (struct timings){0};
}

static json_t *cost_to_json(const struct run_cost *cost)
{
    return json_pack("{s:f, s:f, s:f, s:f}", "cpu", cost->cpu, "wall", cost->wall, "blocked",
                     cost->blocked, "peak_memory", cost->peak_memory);
}

static json_t *pairs_to_json(const timed_pairs *pairs)
{
    json_t *list = json_array();
    array_for_each (pair, pairs)
        json_array_append_new(list, json_pack("[o, o]", cost_to_json(&pair->sides[BASE]),
                                              cost_to_json(&pair->sides[HEAD])));
    return list;
}

json_t *timings_to_json(const struct timings *timings)
{
    return json_pack("{s:o, s:o, s:s}", "together", pairs_to_json(&timings->together), "turns",
                     pairs_to_json(&timings->turns), "sampled", pairing_name(timings->sampled));
}

static bool is_cost(double value)
{
    return value == 0 || (value >= 1 && value <= LARGEST_COST);
}

static bool cost_from_json(json_t *json, struct run_cost *cost)
{
    return !json_unpack(json, "{s:F, s:F, s:F, s:F}", "cpu", &cost->cpu, "wall", &cost->wall,
                        "blocked", &cost->blocked, "peak_memory", &cost->peak_memory) &&
           is_cost(cost->cpu) && is_cost(cost->wall) && is_cost(cost->blocked) &&
           is_cost(cost->peak_memory);
}

static bool pairs_from_json(const json_t *list, timed_pairs *pairs)
{
    if (!json_is_array(list) || json_array_size(list) > MOST_TIMED_PAIRS)
        return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct timed_pair pair;
        for (enum side side = BASE; side < SIDES; side++)
            if (!cost_from_json(json_array_get(json_array_get(list, i), side), &pair.sides[side]))
                return false;
        array_push(pairs, pair);
    }
    return true;
}

struct error *timings_from_json(const json_t *json, struct timings *timings)
{
    const char *sampled = json_string_value(json_object_get(json, "sampled")) ?: "";
    if (pairs_from_json(json_object_get(json, "together"), &timings->together) &&
        pairs_from_json(json_object_get(json, "turns"), &timings->turns))
        for (timings->sampled = PAIRING_NONE; timings->sampled <= PAIRING_TURNS; timings->sampled++)
            if (!strcmp(sampled, pairing_name(timings->sampled)))
                return NULL;
    timings_deinit(timings);
    return error_new("the times of the paired runs are damaged; run the comparison again");
}
