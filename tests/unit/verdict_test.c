/* How often comparisons of profiles are right, by seeded simulation. pairs_test.c has the timed
 * pairs. */
#include "compare/describe.h"
#include "simulated_run.h"

#include <stdio.h>

#include "compare/compare.h"
#include "compare/statistics.h"

enum { MOST_RUNS = 10 };

static const struct machine quiet = {.run_noise = 0.01, .wander = 0.005};
static const struct machine noisy = {.run_noise = 0.05, .wander = 0.08};

static void split_rounds(struct simulation *run, int rounds, double heavy, double medium)
{
    stack_id stacks[] = {stack_on(run, 0, "main;heavy;burn"), stack_on(run, 0, "main;medium;burn"),
                         stack_on(run, 0, "main;light;qsort;compare_slowly;burn")};
    for (int round = 0; round < rounds; round++) {
        work(run, stacks[0], 60.1 * heavy);
        work(run, stacks[1], 30.2 * medium);
        work(run, stacks[2], 10.1);
    }
}

static void split(struct simulation *run, double growth)
{
    split_rounds(run, 50, 1, growth);
}

static void split_with_heavy_growing(struct simulation *run, double growth)
{
    split_rounds(run, 50, growth, 1);
}

/* Calls so short and irregular that each sample is a draw of its own. */
static void fine_grained(struct simulation *run, double growth)
{
    stack_id stacks[] = {stack_on(run, 0, "main;heavy"), stack_on(run, 0, "main;medium"),
                         stack_on(run, 0, "main;light")};
    double whole = 0.7 + 0.3 * growth;
    for (int i = 0; i < 5000 * whole; i++) {
        double draw = random_uniform(run->seed) * whole;
        work(run, stacks[draw < 0.6 ? 0 : draw < 0.7 ? 2 : 1], 1);
    }
}

/* Requests of three kinds, in random order, of 60 ms on average. */
static void bursty(struct simulation *run, double growth)
{
    const char *const kinds[] = {"main;read", "main;read", "main;medium", "main;write"};
    while (run->time < 5000)
        work(run, stack_on(run, 0, kinds[random_below(run->seed, LENGTH_OF(kinds))]),
             -60 * log(random_uniform(run->seed)));
}

/* Phases in a row, each with many functions of its own and some that all of them call. */
static void compiler(struct simulation *run, double growth)
{
    const char *const phases[] = {"main;parse", "main;medium", "main;optimise", "main;emit"};
    const double lengths[] = {700, 900 * growth, 1100, 300};
    for (size_t phase = 0; phase < LENGTH_OF(phases); phase++) {
        stack_id stacks[24];
        for (size_t i = 0; i < LENGTH_OF(stacks); i++) {
            char frames[64];
            snprintf(frames, sizeof frames, "%s;pass_%zu_%zu;helper_%zu", phases[phase], phase,
                     i / 4, i % 7);
            stacks[i] = stack_on(run, 0, frames);
        }
        for (int i = 0; i < lengths[phase]; i++)
            work(run, stacks[(size_t)(square(random_uniform(run->seed)) * 24)], 1);
    }
}

/* Neighbours slow only the code that misses the cache: here a tenth of the run, by up to 2.5 times.
 */
static void with_garbage_collector(struct simulation *run, double growth)
{
    double slowness = 1 + 1.5 * random_uniform(run->seed);
    for (int round = 0; round < 200; round++) {
        work(run, stack_on(run, 0, "main;execute"), 6.3);
        work(run, stack_on(run, 0, "main;medium"), 3.1 * growth);
        work(run, stack_on(run, 0, "main;execute;collect;sweep"), 0.6 * slowness);
    }
}

/* Two threads with the same work and two with their own, each on a core of its own speed. */
static void threaded(struct simulation *run, double growth)
{
    split_rounds(run, 12, 1, growth);
    start_thread(run, 2);
    split_rounds(run, 12, 1, growth);
    start_thread(run, 3);
    work(run, stack_on(run, 0, "start_thread;produce"), 1500);
    start_thread(run, 4);
    work(run, stack_on(run, 0, "start_thread;consume"), 1000);
}

/* Each benchmark runs for 3 s, however long an iteration takes. */
static void timed_benchmarks(struct simulation *run, double growth)
{
    stack_id harness = stack_on(run, 0, "testing.(*B).launch;testing.(*B).runN");
    while (run->time < 3000) {
        work(run, stack_on(run, harness, "BenchmarkParse;heavy"), 3.1);
        work(run, stack_on(run, harness, "BenchmarkParse;medium"), 1.3 * growth);
        work(run, stack_on(run, harness, "BenchmarkParse;light"), 0.9);
    }
    for (double end = run->time + 2000 + 1000 * random_uniform(run->seed); run->time < end;)
        work(run, stack_on(run, harness, "BenchmarkPrint;print"), 2.3);
}

struct experiment {
    simulated_program *program;
    struct machine machine;
    int trials;
    double growth, head_slowness; /* 0 stands for 1 */
    size_t base_runs, head_runs;  /* likewise */
    enum pairing pairing;         /* of the runs */
    bool has_older_baselines;     /* all of base but the first */
    const char *culprit;          /* "medium" if null */
};

struct outcome {
    int verdicts[VERDICT_LESS + 1];
    int alarms;  /* comparisons in which anything is slower or faster */
    int exact;   /* the culprit is slower, and nothing else is blamed */
    int blames;  /* comparisons that blame any function */
    int covered; /* its interval holds its true change */
};

static void tally(const struct comparison *comparison, const struct experiment *experiment,
                  struct outcome *outcome)
{
    bool alarm = comparison->verdict >= VERDICT_MORE;
    int blamed = 0;
    bool found = false;
    array_for_each (function, &comparison->functions) {
        const struct estimate *time = &function->inclusive;
        alarm |= time->verdict >= VERDICT_MORE || function->self.verdict >= VERDICT_MORE;
        blamed += function->blamed;
        if (strcmp(function->name, experiment->culprit ?: "medium") != 0)
            continue;
        found = function->blamed && time->verdict == VERDICT_MORE;
        outcome->covered +=
            time->low <= experiment->growth - 1 && experiment->growth - 1 <= time->high;
    }
    outcome->verdicts[comparison->verdict]++;
    outcome->alarms += alarm;
    outcome->blames += blamed > 0;
    outcome->exact += found && blamed == 1 && comparison->verdict == VERDICT_MORE;
}

static struct outcome try(struct experiment experiment)
{
    struct outcome outcome = {0};
    size_t base_runs = experiment.base_runs ?: 1;
    size_t runs = base_runs + (experiment.head_runs ?: 1);
    struct machine head = experiment.machine;
    head.slowness = experiment.head_slowness;
    uint64_t seed = 1;
    for (int trial = 0; trial < experiment.trials; trial++) {
        struct profile profiles[2 * MOST_RUNS];
        for (size_t i = 0; i < runs; i++)
            simulate(&profiles[i], experiment.program, i < base_runs ? 1 : experiment.growth ?: 1,
                     i < base_runs ? experiment.machine : head, &seed);
        AUTO_COMPARISON comparison = {0};
        const struct timings timings = {.sampled = experiment.pairing};
        const struct evidence evidence = {
            {{profiles, base_runs}, {profiles + base_runs, runs - base_runs}},
            experiment.pairing ? &timings : NULL,
            experiment.has_older_baselines ? base_runs - 1 : 0};
        assert_ok(compare_evidence(&evidence, &(struct compare_options){0}, &comparison));
        tally(&comparison, &experiment, &outcome);
        for (size_t i = 0; i < runs; i++)
            profile_deinit(&profiles[i]);
    }
    return outcome;
}

static struct machine folding(struct machine machine)
{
    machine.folds = true;
    return machine;
}

static void equal_runs_raise_at_most_1_alarm_in_100(void **state)
{
    const struct experiment experiments[] = {
        {split, noisy, 50},
        {threaded, noisy, 50},
        {compiler, noisy, 100},
        {compiler, folding(noisy), 100},
        {fine_grained, noisy, 100},
        {with_garbage_collector, noisy, 300},
        {with_garbage_collector, noisy, 100, .base_runs = 5, .has_older_baselines = true},
    };
    for (size_t i = 0; i < LENGTH_OF(experiments); i++)
        assert_in_range(try(experiments[i]).alarms, 0, experiments[i].trials / 100);
}

/* One baseline cannot show that the program itself is random. */
static void several_baselines_teach_that_a_program_varies(void **state)
{
    struct experiment experiment = {bursty, noisy, 500, .base_runs = 5,
                                    .has_older_baselines = true};
    assert_in_range(try(experiment).alarms, 0, 10);
}

static void equal_runs_on_a_quiet_machine_are_mostly_the_same(void **state)
{
    assert_in_range(try((struct experiment){split, quiet, 20}).verdicts[VERDICT_SAME], 18, 20);
}

static void a_30_percent_function_that_doubles_is_blamed_from_one_baseline(void **state)
{
    simulated_program *const programs[] = {split, fine_grained, compiler, with_garbage_collector};
    for (size_t i = 0; i < LENGTH_OF(programs); i++) {
        struct outcome outcome = try((struct experiment){programs[i], noisy, 40, 2});
        assert_in_range(outcome.exact, 38, 40);
        assert_in_range(outcome.covered, 38, 40);
    }
}

static void it_is_found_on_a_slower_machine_but_not_where_the_whole_is_shorter(void **state)
{
    assert_in_range(try((struct experiment){split, quiet, 20, 2, 1.25}).exact, 19, 20);
    assert_int_equal(try((struct experiment){split, quiet, 20, 2, 0.7}).alarms, 0);
}

static void the_heaviest_function_is_not_taken_for_the_machine(void **state)
{
    struct experiment experiment = {split_with_heavy_growing, noisy, 20, 2, .culprit = "heavy"};
    assert_in_range(try(experiment).exact, 19, 20);
}

static void quiet_baselines_show_a_smaller_change(void **state)
{
    struct experiment experiment = {split, quiet, 20, 1.5};
    assert_in_range(try(experiment).exact, 0, 4);
    experiment.base_runs = 8;
    experiment.has_older_baselines = true;
    assert_in_range(try(experiment).exact, 19, 20);
}

static void pairs_blame_15_percent_of_a_30_percent_function_on_it_alone(void **state)
{
    const struct machine shared = {.run_noise = 0.003};
    simulated_program *const programs[] = {split, fine_grained, compiler};
    for (size_t i = 0; i < LENGTH_OF(programs); i++) {
        struct outcome outcome =
            try((struct experiment){programs[i], shared, 20, 1.15, 1, 8, 8, PAIRING_TOGETHER});
        assert_in_range(outcome.exact, 19, 20);
    }
}

static void a_change_throughout_is_blamed_on_no_function(void **state)
{
    const struct machine shared = {.run_noise = 0.003};
    simulated_program *const programs[] = {fine_grained, compiler};
    for (size_t i = 0; i < LENGTH_OF(programs); i++) {
        struct outcome outcome =
            try((struct experiment){programs[i], shared, 20, 1, 1.1, 5, 5, PAIRING_TOGETHER});
        assert_int_equal(outcome.verdicts[VERDICT_MORE], 20);
        assert_in_range(outcome.blames, 0, 1);
    }
}

static void a_slower_machine_is_never_slower_code(void **state)
{
    simulated_program *const programs[] = {split, compiler, threaded};
    for (size_t i = 0; i < LENGTH_OF(programs); i++) {
        struct outcome outcome = try((struct experiment){programs[i], quiet, 30, 1, 1.25});
        assert_int_equal(outcome.verdicts[VERDICT_INCONCLUSIVE], 30);
    }
}

static void a_timed_benchmark_that_is_slower_throughout_is_never_the_same(void **state)
{
    struct outcome outcome = try((struct experiment){timed_benchmarks, quiet, 30, 1, 2});
    assert_int_equal(outcome.verdicts[VERDICT_INCONCLUSIVE], 30);
}

static void shares_are_compared_within_each_timed_benchmark(void **state)
{
    struct outcome outcome = try((struct experiment){timed_benchmarks, noisy, 20, 2.2});
    assert_in_range(outcome.exact, 19, 20);
    assert_in_range(outcome.covered, 19, 20);
}

static void ten_runs_in_turns_find_5_percent_overall(void **state)
{
    struct experiment experiment = {split, quiet, 20, 1, 1.05, MOST_RUNS, MOST_RUNS};
    assert_int_equal(try(experiment).verdicts[VERDICT_MORE], 20);
    experiment.head_slowness = 1;
    assert_int_equal(try(experiment).verdicts[VERDICT_SAME], 20);
}

/* A few stacks of any weight, down to none at all. */
static void erratic(struct simulation *run, double growth)
{
    const char *const names[] = {"a", "b", "c", "[other]", "criterion::run", "asm_sysvec_timer"};
    for (uint64_t steps = random_below(run->seed, 7); steps; steps--) {
        stack_id stack = 0;
        for (uint64_t depth = random_below(run->seed, 4); depth; depth--)
            stack = stack_on(run, stack, names[random_below(run->seed, LENGTH_OF(names))]);
        work(run, stack, (double)(1 << random_below(run->seed, 11)));
    }
}

static void assert_is_an_interval(const struct estimate *estimate)
{
    assert_true(isfinite(estimate->low) && isfinite(estimate->high));
    assert_true(estimate->low <= estimate->change && estimate->change <= estimate->high);
}

static void any_runs_give_finite_intervals(void **state)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 1500; trial++) {
        struct profile profiles[6];
        size_t base = 1 + random_below(&seed, 3);
        size_t head = 1 + random_below(&seed, 3);
        for (size_t i = 0; i < base + head; i++)
            simulate(&profiles[i], erratic, 1, trial % 2 ? quiet : folding(quiet), &seed);
        AUTO_COMPARISON comparison = {0};
        assert_ok(compare_evidence(&(struct evidence){{{profiles, base}, {profiles + base, head}}},
                                   &(struct compare_options){.workload = trial % 3}, &comparison));
        assert_true(isfinite(log(comparison.machine_factor)));
        assert_true((comparison.verdict == VERDICT_INCONCLUSIVE) == (comparison.reason != NULL));
        assert_is_an_interval(&comparison.whole);
        array_for_each (function, &comparison.functions) {
            assert_is_an_interval(&function->inclusive);
            assert_is_an_interval(&function->self);
        }
        for (size_t i = 0; i < base + head; i++)
            profile_deinit(&profiles[i]);
    }
}

static void critical_values_match_the_tables(void **state)
{
    assert_float_equal(student_critical_value(0.05, 1), 12.706, 0.001);
    assert_float_equal(student_critical_value(0.05, 2), 4.303, 0.001);
    assert_float_equal(student_critical_value(0.01, 5), 4.032, 0.001);
    assert_float_equal(student_critical_value(0.001, 10), 4.587, 0.001);
}

static void a_reason_stays_text_in_markdown(void **state)
{
    const struct comparison comparison = {.reason = "<b>@all</b>\n| [x](y)"};
    AUTO_BUFFER headline = {0};
    comparison_headline(&comparison, true, &headline);
    assert_null(strpbrk(buffer_text(&headline), "<>\n|["));
    assert_null(strstr(buffer_text(&headline), "@all"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_runs_raise_at_most_1_alarm_in_100),
        cmocka_unit_test(several_baselines_teach_that_a_program_varies),
        cmocka_unit_test(equal_runs_on_a_quiet_machine_are_mostly_the_same),
        cmocka_unit_test(a_30_percent_function_that_doubles_is_blamed_from_one_baseline),
        cmocka_unit_test(it_is_found_on_a_slower_machine_but_not_where_the_whole_is_shorter),
        cmocka_unit_test(the_heaviest_function_is_not_taken_for_the_machine),
        cmocka_unit_test(quiet_baselines_show_a_smaller_change),
        cmocka_unit_test(pairs_blame_15_percent_of_a_30_percent_function_on_it_alone),
        cmocka_unit_test(a_change_throughout_is_blamed_on_no_function),
        cmocka_unit_test(a_slower_machine_is_never_slower_code),
        cmocka_unit_test(a_timed_benchmark_that_is_slower_throughout_is_never_the_same),
        cmocka_unit_test(shares_are_compared_within_each_timed_benchmark),
        cmocka_unit_test(ten_runs_in_turns_find_5_percent_overall),
        cmocka_unit_test(any_runs_give_finite_intervals),
        cmocka_unit_test(critical_values_match_the_tables),
        cmocka_unit_test(a_reason_stays_text_in_markdown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
