#include "compare/blame.h"

#include <math.h>

#include "compare/statistics.h"

enum { MOST_FINDINGS = 32 };

/* The least change that matters: of the function, and as a part of the run. */
#define LEAST_CHANGE 0.03
#define LEAST_COST 0.01

#define LEAST_REFERENCE 0.04 /* of the scope, on each side */
#define MOST_SET_ASIDE 0.3   /* of the scope, as too noisy */
/* Past this many samples, other noise than sampling's decides between two suspects. */
#define MOST_SAMPLES 2e4
/* Suspects that share this much of their samples are one finding under several names. */
#define SAME_SAMPLES 0.95

/* Explanations are ranked by costs, which are negative logarithms of their likelihood. */
#define FINDING_COST 5.5
#define SIMPLICITY 1.0 /* in a near tie, fewer findings win */
#define NEAR_TIE 3.0
#define CHANGED_SHARE_COST 5.0
#define USUAL_SPEED_DIFFERENCE 0.05
#define RARE_SPEED_DIFFERENCE 0.3

struct search {
    struct noise *noise;
    enum speed_prior prior;
    bool blames_who_moved; /* takes only suspects that changed more than the rest, as measured */
    double scope[SIDES];
    double set_aside, speed, cost;
    uint8_t *roles;
    struct blame blame;
};

void blame_deinit(struct blame *blame)
{
    free(blame->findings.items);
    free(blame->owners);
}

enum verdict measurement_verdict(const struct measurement *measurement)
{
    const struct estimate *estimate = &measurement->estimate;
    if (fabs(estimate->change) < LEAST_CHANGE || fabs(measurement->cost) < LEAST_COST)
        return VERDICT_INCONCLUSIVE;
    return estimate->low > 0    ? VERDICT_SLOWER
           : estimate->high < 0 ? VERDICT_FASTER
                                : VERDICT_INCONCLUSIVE;
}

void blame_assign_roles(const struct blame *blame, const struct paths *paths,
                        struct suspect suspect, uint8_t *roles)
{
    for (path_id id = 0; id < paths->tree.count; id++) {
        const struct path *path = &paths->tree.items[id];
        bool inherits = id && !suspect.self_only && roles[path->parent];
        roles[id] = path->name == suspect.name || inherits;
    }
    for (path_id id = 0; id < paths->tree.count; id++)
        roles[id] = blame->owners[id] == OUT_OF_SCOPE
                        ? 0
                        : IN_SCOPE | (roles[id] ? IN_SUBJECT : 0) |
                              (blame->owners[id] == UNCHANGED ? IN_REFERENCE : 0);
}

/* Runners differ by a few percent, and now and then by much more. */
static double speed_cost(enum speed_prior prior, double speed)
{
    static const double weights[] = {
        [SPEED_UNRELATED] = 0.3, [SPEED_SIMILAR] = 1, [SPEED_EQUAL] = 2};
    return weights[prior] * (2 * log1p(square(log(speed) / USUAL_SPEED_DIFFERENCE)) +
                             square(log(speed) / RARE_SPEED_DIFFERENCE));
}

/* The log-likelihood that is gained by letting `part` change otherwise than the rest of `whole`, if
 * samples were independent. */
static double evidence(const struct paths *paths, const double part[SIDES],
                       const double whole[SIDES])
{
    double samples[SIDES];
    double expected = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        samples[side] = fmin(whole[side] / paths->sample_weights[side], MOST_SAMPLES);
        expected += samples[side] * part[side] / whole[side];
    }
    expected /= both(samples);
    double gain = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        double share = part[side] / whole[side];
        gain += share ? samples[side] * share * log(share / expected) : 0;
        gain += samples[side] * (1 - share) * log((1 - share) / (1 - expected));
    }
    return gain;
}

struct candidate {
    struct suspect suspect;
    double weight[SIDES];
    double evidence, score;
};

static void consider(const struct search *search, struct suspect suspect, const double part[SIDES],
                     const double whole[SIDES], struct candidate *best)
{
    double rest[SIDES] = {whole[BASE] - part[BASE], whole[HEAD] - part[HEAD]};
    if (rest[BASE] < LEAST_REFERENCE * fmin(search->scope[BASE], search->scope[HEAD]) ||
        rest[HEAD] < LEAST_REFERENCE * fmin(search->scope[BASE], search->scope[HEAD]))
        return;
    double speed = rest[HEAD] / rest[BASE];
    double growth = part[HEAD] / speed - part[BASE];
    if (fabs(growth) < LEAST_COST * search->scope[BASE])
        return;
    bool moved =
        search->prior == SPEED_UNKNOWABLE
            ? growth > 0
            : !part[BASE] || !part[HEAD] || fabs(log(part[HEAD] / part[BASE])) > fabs(log(speed));
    if (search->blames_who_moved && !moved)
        return;
    struct candidate candidate = {suspect, {part[BASE], part[HEAD]}};
    candidate.evidence = evidence(search->noise->paths, part, whole);
    double share = both(part) / both(whole);
    candidate.score = candidate.evidence + log(share * (1 - share));
    if (!best->suspect.name || candidate.score > best->score)
        *best = candidate;
}

/* Whose name a reader would rather see: their own code, and a function that is really called. */
static int appeal(const struct path *path)
{
    return 4 * (path->kind != CALL_KERNEL) + 2 * (path->kind != CALL_LIBRARY) + !path->inlined;
}

/* Of the functions with the candidate's samples, takes the innermost of the most appealing. */
static void choose_name(struct search *search, const struct function_sums *functions,
                        struct candidate *candidate)
{
    const struct paths *paths = search->noise->paths;
    blame_assign_roles(&search->blame, paths, candidate->suspect, search->roles);
    for (path_id id = 0; id < paths->tree.count; id++)
        if (!(search->roles[id] & IN_REFERENCE))
            search->roles[id] = 0;
    AUTO_FREE struct function_sums *shared = sum_functions(paths, search->roles, IN_SUBJECT);
    path_id best = 0;
    for (string_id name = 1; name < paths->names.count; name++) {
        bool is_same = true;
        for (enum side side = BASE; side < SIDES; side++)
            is_same &= shared[name].total[side] >=
                       SAME_SAMPLES * fmax(functions[name].total[side], candidate->weight[side]);
        if (!is_same)
            continue;
        path_id path = shared[name].heaviest;
        int gain = best ? appeal(&paths->tree.items[path]) - appeal(&paths->tree.items[best]) : 1;
        /* A new function is named, not what it calls; else the change is as deep as it shows. */
        bool is_one_sided = !candidate->weight[BASE] || !candidate->weight[HEAD];
        if (gain > 0 || (!gain && (is_one_sided ? path < best : path > best)))
            best = path;
    }
    if (best)
        candidate->suspect = (struct suspect){paths->tree.items[best].name};
}

static bool find_candidate(struct search *search, struct candidate *best)
{
    const struct paths *paths = search->noise->paths;
    blame_assign_roles(&search->blame, paths, (struct suspect){0}, search->roles);
    AUTO_FREE struct function_sums *functions = sum_functions(paths, search->roles, IN_REFERENCE);
    *best = (struct candidate){0};
    for (string_id name = 1; name < paths->names.count; name++) {
        consider(search, (struct suspect){name}, functions[name].total, functions->total, best);
        consider(search, (struct suspect){name, true}, functions[name].self, functions->total,
                 best);
    }
    if (best->suspect.name)
        choose_name(search, functions, best);
    return best->suspect.name;
}

/* Takes the best suspect out of the unchanged code, unless chance explains it. */
static bool separate_one(struct search *search)
{
    const struct paths *paths = search->noise->paths;
    struct candidate candidate;
    if (!find_candidate(search, &candidate))
        return false;
    uint8_t *roles = search->roles;
    blame_assign_roles(&search->blame, paths, candidate.suspect, roles);
    for (path_id id = 0; id < paths->tree.count; id++)
        if (roles[id] & IN_SUBJECT)
            roles[id] &= roles[id] & IN_REFERENCE ? ~IN_REFERENCE : ~IN_SUBJECT;
    AUTO_FREE uint8_t *owners = xmalloc(paths->tree.count);
    for (path_id id = 0; id < paths->tree.count; id++)
        owners[id] = roles[id] & IN_SUBJECT ? (uint8_t)(search->blame.findings.count + 1)
                                            : search->blame.owners[id];
    search->noise->scatter = scatter_within(paths, owners);
    struct measurement measurement = noise_measure(search->noise, roles);

    search->cost += fmin(candidate.evidence, FINDING_COST);
    if (measurement_verdict(&measurement) == VERDICT_INCONCLUSIVE) {
        double critical = normal_critical_value(noise_allowance(search->noise, measurement.share));
        search->set_aside += measurement.share;
        if (candidate.evidence < square(critical) / 2 || search->set_aside > MOST_SET_ASIDE)
            return false;
    }
    search->cost += fmax(FINDING_COST - candidate.evidence, 0);
    if (search->prior != SPEED_UNKNOWABLE)
        search->cost += CHANGED_SHARE_COST * measurement.share;
    array_push(&search->blame.findings, {candidate.suspect});
    memcpy(search->blame.owners, owners, paths->tree.count);
    return true;
}

static void search_run(struct search *search, const uint8_t *scope)
{
    const struct paths *paths = search->noise->paths;
    struct blame *blame = &search->blame;
    blame->owners = xmalloc(paths->tree.count);
    for (path_id id = 0; id < paths->tree.count; id++) {
        blame->owners[id] = scope[id] & IN_SCOPE ? UNCHANGED : OUT_OF_SCOPE;
        for (enum side side = BASE; side < SIDES && scope[id] & IN_SCOPE; side++)
            search->scope[side] += paths->tree.items[id].self[side];
    }
    while (blame->findings.count < MOST_FINDINGS && separate_one(search)) {
    }

    /* Only now is the reference clean. */
    search->noise->scatter = scatter_within(paths, blame->owners);
    blame_assign_roles(blame, paths, (struct suspect){0}, search->roles);
    search->speed = noise_measure(search->noise, search->roles).speed;
    search->cost += speed_cost(search->prior, search->speed);
    for (size_t i = 0; i < blame->findings.count; i++) {
        for (path_id id = 0; id < paths->tree.count; id++)
            search->roles[id] =
                (search->roles[id] & ~IN_SUBJECT) | (blame->owners[id] == i + 1 ? IN_SUBJECT : 0);
        struct measurement *measurement = &blame->findings.items[i].measurement;
        *measurement = noise_measure(search->noise, search->roles);
        measurement->estimate.verdict = measurement_verdict(measurement);
    }
}

/* "This got slower" and "all else got faster, on a slower machine" fit the samples equally well, so
 * both readings are worked out, and the likelier one is kept. */
void blame_init(struct blame *blame, struct noise *noise, const uint8_t *scope,
                enum speed_prior prior)
{
    AUTO_FREE uint8_t *roles = xmalloc(noise->paths->tree.count);
    struct search fewest = {noise, prior, .roles = roles};
    struct search movers = {noise, prior, .blames_who_moved = true, .roles = roles};
    search_run(&fewest, scope);
    search_run(&movers, scope);
    bool keeps_movers = movers.blame.findings.count &&
                        movers.cost + (prior == SPEED_UNKNOWABLE ? 0 : SIMPLICITY) <= fewest.cost;
    *blame = keeps_movers ? movers.blame : fewest.blame;
    if (movers.blame.findings.count && fabs(movers.cost - fewest.cost) < NEAR_TIE &&
        fabs(log(movers.speed / fewest.speed)) > USUAL_SPEED_DIFFERENCE)
        blame->rival_speed = keeps_movers ? fewest.speed : movers.speed;
    blame_deinit(keeps_movers ? &fewest.blame : &movers.blame);
    noise->scatter = scatter_within(noise->paths, blame->owners);
}
