/* How often the verdicts on benchmarks are wrong, by seeded simulation of whole comparisons with
 * their stopping rule. TRIALS=1000 in the environment gives the figures of docs/performance.md.
 * With NOISE and PAIRS as well, it only reports the rates for those, as `make bench` measured them.
 */
#include "simulated_run.h"

#include <stdio.h>

#include "compare/plan.h"
#include "profile/split.h"
#include "results/stored.h"

/* A pair of five benchmarks that take 0.7 s each is 7 s, and the first only warms up. */
enum { PAIRS_IN_A_MINUTE = 7, SAMPLES_IN_A_MINUTE = 14700, DEFAULT_TRIALS = 50 };

struct experiment {
    int benchmarks;
    double noise;  /* of one benchmark's ratio in one pair */
    double change; /* of the first benchmark, all of it in `quote` */
    double share;  /* that `quote` has of it; with 0 there are no samples */
};

static int trials(void)
{
    return (int)strtol(getenv("TRIALS") ?: "0", NULL, 10) ?: DEFAULT_TRIALS;
}

static size_t most_pairs(void)
{
    return strtoul(getenv("PAIRS") ?: "0", NULL, 10) ?: PAIRS_IN_A_MINUTE;
}

static void add_samples(struct simulation *run, int benchmark, const char *function, double count)
{
    AUTO_FREE char *frames =
        xasprintf("main;benchmark::RunSpecifiedBenchmarks;BM_%d;%s", benchmark, function);
    uint64_t samples = (uint64_t)fmax(round(count + sqrt(count) * random_normal(run->seed)), 0);
    profile_add(run->profile, &(struct row){.stack = stack_on(run, 0, frames),
                                            .count = samples,
                                            .total = samples * MILLISECOND});
}

static void nothing(struct simulation *run, double growth)
{
}

/* Half of the variance is the whole run's, and half each function's own. One figure in twenty is
 * disturbed, and then takes longer by about three times the noise. */
static void run_harness(const struct experiment *experiment, enum side side, uint64_t *seed,
                        struct profile *profile)
{
    if (experiment->share)
        simulate(profile, nothing, 1, (struct machine){0}, seed);
    else
        profile_init(profile);
    struct simulation run = {profile, .seed = seed};
    double deviation = experiment->noise / 2;
    double slowness = exp(deviation * random_normal(seed));
    AUTO_RESULTS results = {0};
    for (int i = 0; i < experiment->benchmarks; i++) {
        double quote = experiment->share + (side == HEAD && !i ? experiment->change : 0);
        quote *= exp(deviation * random_normal(seed));
        double rest = (1 - experiment->share) * exp(deviation * random_normal(seed));
        double disturbance = random_below(seed, 20) ? 0 : 3 * fabs(random_normal(seed));
        double time = 5e4 * (quote + rest) * slowness * (1 + experiment->noise * disturbance);
        AUTO_FREE char *name = xasprintf("BM_%d", i);
        assert_ok(results_add(&results, (struct repeat){name, TIME_UNIT, time}));
        if (!experiment->share)
            continue;
        double samples = SAMPLES_IN_A_MINUTE / (double)most_pairs() *
                         exp(0.1 * random_normal(seed)) / (quote + rest);
        add_samples(&run, i, "quote", samples * quote);
        add_samples(&run, i, "join", samples * rest * 0.6);
        add_samples(&run, i, "sort", samples * rest * 0.4);
    }
    results_store(&results, profile);
}

struct outcome {
    int alarms, blamed;
};

static void count(const struct comparison *comparison, struct outcome *outcome)
{
    const struct benchmark_change *first = comparison->benchmarks.items;
    size_t blamed = 0;
    array_for_each (function, &comparison->functions)
        blamed += function->blamed;
    outcome->alarms += verdict_is_change(comparison->verdict);
    outcome->blamed += comparison->verdict == VERDICT_MORE && !strcmp(first->name, "BM_0") &&
                       blamed == 1 && !strcmp(first->cause ?: "", "quote");
}

static void run_trial(const struct experiment *experiment, uint64_t *seed, struct outcome *outcome)
{
    AUTO_PROFILE_PARTS base = {0};
    AUTO_PROFILE_PARTS head = {0};
    const struct timings timings = {.sampled = PAIRING_TURNS};
    for (size_t pairs = 1;; pairs++) {
        array_push(&base, {0});
        array_push(&head, {0});
        run_harness(experiment, BASE, seed, &base.items[pairs - 1]);
        run_harness(experiment, HEAD, seed, &head.items[pairs - 1]);
        if (pairs < 4)
            continue;
        const struct evidence evidence = {{{base.items, pairs}, {head.items, pairs}}, &timings};
        AUTO_COMPARISON comparison = {0};
        assert_ok(compare_evidence(&evidence, &(struct compare_options){0}, &comparison));
        const struct plan_options plan = {PAIRING_TURNS, 0, pairs >= most_pairs(),
                                          &(struct gate){0}};
        if (!plan_next_step(&evidence, &comparison, &plan).kind) {
            count(&comparison, outcome);
            return;
        }
    }
}

static struct outcome try(struct experiment experiment)
{
    uint64_t seed = 1;
    struct outcome outcome = {0};
    for (int trial = 0; trial < trials(); trial++)
        run_trial(&experiment, &seed, &outcome);
    print_message("%d benchmarks, noise %g, change %g in a share of %g: of %d, %d alarms and %d "
                  "blamed\n",
                  experiment.benchmarks, experiment.noise, experiment.change, experiment.share,
                  trials(), outcome.alarms, outcome.blamed);
    return outcome;
}

static void fifty_unchanged_benchmarks_raise_an_alarm_in_at_most_one_comparison_of_50(void **state)
{
    assert_in_range(try((struct experiment){50, 0.02}).alarms, 0, trials() / 50);
    assert_in_range(try((struct experiment){50, 0.2}).alarms, 0, trials() / 50);
}

static void five_percent_in_one_function_is_found_and_blamed_19_times_in_20(void **state)
{
    const double shares[] = {0.1, 0.3, 0.6, 0.95};
    for (size_t i = 0; i < LENGTH_OF(shares); i++)
        assert_in_range(try((struct experiment){5, 0.006, 0.05, shares[i]}).blamed,
                        trials() * 19 / 20, trials());
    assert_in_range(try((struct experiment){5, 0.01, 0.05, 0.3}).blamed, trials() * 17 / 20,
                    trials());
}

int main(void)
{
    if (getenv("NOISE")) {
        double noise = strtod(getenv("NOISE") ?: "", NULL);
        try((struct experiment){50, noise});
        try((struct experiment){5, noise, 0.05, 0.3});
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fifty_unchanged_benchmarks_raise_an_alarm_in_at_most_one_comparison_of_50),
        cmocka_unit_test(five_percent_in_one_function_is_found_and_blamed_19_times_in_20),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
