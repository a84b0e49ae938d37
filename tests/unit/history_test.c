/* The record's merge and stored form, and the rates of `flame trend` by seeded simulation. */
#include "history/stored.h"
#include "simulated_history.h"
#include "unit.h"

enum { TRIALS = 400 };

static const struct history_series cpu = {SERIES_MEASURE, false, "cpu", "nanoseconds"};

static void assert_rate(double rate, double least, double most)
{
    if (rate < least || rate > most + 1e-9)
        fail_msg("the rate %.3f is not between %.3f and %.3f", rate, least, most);
}

static void a_step_is_found_within_two_commits(void **state)
{
    struct scenario scenario = {100, 1, 0.02, .step = 0.05};
    for (scenario.tails = 0; scenario.tails <= TAILS_OUTLIERS; scenario.tails++) {
        const struct rates rates = simulate_rates(&scenario, TRIALS);
        assert_rate(rates.found, 0.95, 1);
        assert_rate(rates.covered, 0.95, 1);
        assert_rate(rates.drifts, 0, 0.02);
    }
}

static void a_large_step_is_found_once(void **state)
{
    const struct rates rates =
        simulate_rates(&(struct scenario){100, 1, 0.02, .step = 0.3}, TRIALS);
    assert_rate(rates.found, 0.99, 1);
    assert_rate(rates.false_steps, 0, 0.02);
}

static void one_change_of_several_series_is_at_one_commit(void **state)
{
    const struct rates rates =
        simulate_rates(&(struct scenario){100, 3, 0.02, .step = 0.05, .followers = 2}, TRIALS);
    assert_rate(rates.found, 0.99, 1);
    assert_rate(rates.split, 0, 0.1);
}

static void clear_steps_of_neighbouring_commits_stay_apart(void **state)
{
    const struct rates rates = simulate_rates(
        &(struct scenario){100, 2, 0.02, .step = 0.3, .followers = 1, .delay = 1}, TRIALS);
    assert_rate(rates.split, 0.9, 1);
}

static void noise_and_runners_are_no_change(void **state)
{
    const struct scenario scenarios[] = {
        {100, 1, 0.02},
        {100, 1, 0.02, TAILS_NORMAL, RUNNERS_REPLACED},
        {100, 1, 0.05, TAILS_HEAVY},
        {100, 5, 0.02, TAILS_OUTLIERS},
        {8, 1, 0.05},
    };
    for (size_t i = 0; i < LENGTH_OF(scenarios); i++) {
        const struct rates rates = simulate_rates(&scenarios[i], TRIALS);
        assert_rate(rates.false_steps + rates.drifts, 0, 0.02);
    }
}

static void slow_spells_are_no_step(void **state)
{
    assert_rate(simulate_rates(&(struct scenario){100, 1, 0.02, TAILS_SPELLS}, TRIALS).false_steps,
                0, 0.02);
    const struct rates rates =
        simulate_rates(&(struct scenario){100, 20, 0.05, TAILS_SPELLS}, TRIALS / 4);
    assert_rate(rates.false_steps, 0, 0.02);
    assert_rate(rates.drifts, 0, 0.02);
}

static void a_slope_is_drift_and_no_step(void **state)
{
    struct scenario scenario = {100, 1, 0.02, .drift = 0.002};
    for (scenario.tails = 0; scenario.tails <= TAILS_OUTLIERS; scenario.tails++) {
        const struct rates rates = simulate_rates(&scenario, TRIALS / 2);
        assert_rate(rates.drifts, 0.99, 1);
        assert_rate(rates.false_steps, 0, 0.02);
    }
}

static void a_step_is_found_on_a_slope(void **state)
{
    const struct rates rates =
        simulate_rates(&(struct scenario){100, 1, 0.02, .step = 0.15, .drift = 0.002}, TRIALS / 2);
    assert_rate(rates.found, 0.95, 1);
    assert_rate(rates.drifts, 0.95, 1);
}

/* 40 commits, each paired with its parent. From the 20th on, the runs take 30% longer. */
static void add_paired_commits(struct history *history, const char *later_model, double ratio_at_20,
                               double other_ratios)
{
    uint64_t seed = 1;
    history_init(history);
    for (size_t i = 0; i < 40; i++) {
        const char id[] = {(char)('A' + i), 0};
        struct history_commit *commit = history_append(history, id);
        commit->parent = i ? commit[-1].id : 0;
        commit->machine = history_string(history, i < 20 ? "first" : later_model);
        double ratio = i == 20 ? ratio_at_20 : other_ratios;
        history_set_paired(history_set(history, cpu, (i < 20 ? 1 : 1.3) * exp(normal(&seed) / 50)),
                           ratio, ratio - 0.002, ratio + 0.002);
    }
}

static void pairs_show_a_step_where_the_model_changed(void **state)
{
    AUTO_HISTORY history;
    add_paired_commits(&history, "second", 0.1, 0);
    AUTO_TREND trend = trend_of(&history);
    assert_int_equal(trend.steps.count, 1);
    assert_int_equal(trend.steps.items[0].point.commit, 20);
    assert_float_equal(expm1(trend.steps.items[0].point.shift.size), 0.1, 0.001);
}

static void pairs_show_that_only_the_runners_changed(void **state)
{
    AUTO_HISTORY history;
    add_paired_commits(&history, "first", 0, 0);
    AUTO_TREND trend = trend_of(&history);
    assert_int_equal(trend.steps.count, 0);
}

static void pairs_add_up_over_the_recent_commits(void **state)
{
    AUTO_HISTORY history;
    add_paired_commits(&history, "second", 0.01, 0.01);
    AUTO_TREND trend = trend_of(&history);
    assert_int_equal(trend.steps.count, 0);
    assert_float_equal(expm1(trend.series.items[0].fit.recent.shift.size), pow(1.01, 30) - 1, 0.01);
}

/* From the 10th commit on, "sort" takes 30% longer in `swap`, and "parse" so much in `scan`. */
static void add_two_benchmarks(struct history *history, double parse)
{
    history_init(history);
    for (size_t i = 0; i < 20; i++) {
        const char *const names[] = {"sort", "parse", "swap", "scan"};
        const double values[] = {i < 10 ? 1 : 1.3, i < 10 ? 1 : parse};
        history_append(history, (char[]){(char)('A' + i), 0});
        history_set(history, cpu, values[0] + values[1]);
        for (size_t k = 0; k < LENGTH_OF(names); k++)
            history_set(history,
                        (struct history_series){k < 2 ? SERIES_BENCHMARK : SERIES_FUNCTION, false,
                                                names[k], cpu.unit},
                        values[k % 2]);
    }
}

static void a_benchmark_is_not_given_the_function_of_another(void **state)
{
    for (int parse = 1; parse <= 3; parse += 2) {
        AUTO_HISTORY history;
        add_two_benchmarks(&history, parse);
        AUTO_TREND trend = trend_of(&history);
        const struct trend_step *step = &trend.steps.items[1];
        assert_string_equal(step->of->series->name, "sort");
        assert_string_equal(step->cause.function ?: "none", parse == 1 ? "swap" : "none");
    }
}

static void merge_run(struct history *history, uint64_t run)
{
    /* Runs 0 to 19 are of 7 commits, and each has a second attempt. */
    AUTO_HISTORY own;
    history_init(&own);
    const char id[] = {(char)('a' + run / 2 % 7), 0};
    struct history_commit *commit = history_append(&own, id);
    commit->order = commit->run = run / 2;
    commit->attempt = run % 2;
    history_set(&own, (struct history_series){SERIES_BENCHMARK, run % 2, id, "x"}, (double)run + 1);
    history_set_paired(history_set(&own, cpu, 1e9 + 1e7 * (double)run), -0.1, -0.2, 0);
    history_note_merged(&own, run);
    AUTO_BUFFER stored = {0};
    history_encode(&own, &stored);
    assert_ok(history_decode(stored.data, stored.size, history));
}

static void runs_may_merge_in_any_order_and_often(void **state)
{
    AUTO_HISTORY ordered;
    history_init(&ordered);
    for (uint64_t run = 0; run < 40; run++)
        merge_run(&ordered, run);
    assert_int_equal(ordered.commits.count, 7);
    assert_string_equal(history_text(&ordered, ordered.commits.items[0].id), "a");
    assert_float_equal(history_amount(&ordered.commits.items[0].values.items[0]), 30, 0.01);
    AUTO_BUFFER expected = {0};
    history_encode(&ordered, &expected);
    for (uint64_t seed = 0, round = 0; round < 5; round++) {
        AUTO_HISTORY shuffled;
        history_init(&shuffled);
        while (shuffled.merged_ids.count < 40)
            merge_run(&shuffled, random_below(&seed, 40));
        AUTO_BUFFER stored = {0};
        history_encode(&shuffled, &stored);
        assert_int_equal(stored.size, expected.size);
        assert_memory_equal(stored.data, expected.data, stored.size);
    }
}

static void a_run_without_pairs_leaves_those_of_its_commit(void **state)
{
    AUTO_HISTORY history;
    AUTO_HISTORY scheduled;
    add_paired_commits(&history, "first", 0.1, 0);
    history_init(&scheduled);
    struct history_commit *commit = history_append(&scheduled, "U");
    commit->order = commit->run = 100;
    history_set(&scheduled, cpu, 1);
    history_merge(&history, &scheduled);
    assert_int_equal(history.commits.count, 40);
    assert_float_equal(history.commits.items[20].values.items[0].ratio * LOG_STEP, log(1.1), 0.001);
}

static void a_full_record_is_small_and_drops_the_oldest(void **state)
{
    AUTO_HISTORY history;
    AUTO_HISTORY read;
    history_init(&history);
    history_init(&read);
    uint64_t seed = 1;
    simulate_history(&(struct scenario){MOST_COMMITS + 3, 100, 0.05}, &seed, &history);
    AUTO_BUFFER stored = {0};
    assert_int_equal(history_encode(&history, &stored), 3);
    assert_in_range(stored.size, 1, LARGEST_HISTORY / 2);
    assert_ok(history_decode(stored.data, stored.size, &read));
    assert_int_equal(read.commits.count, MOST_COMMITS);
    for (size_t i = 0; i < MOST_COMMITS; i++)
        assert_false(memcmp(read.commits.items[i].values.items,
                            history.commits.items[i + 3].values.items,
                            100 * sizeof(struct history_value)));
}

static void damage_anywhere_is_noticed(void **state)
{
    AUTO_HISTORY history;
    history_init(&history);
    merge_run(&history, 3);
    AUTO_BUFFER stored = {0};
    history_encode(&history, &stored);
    for (size_t i = 0; i < stored.size; i++) {
        AUTO_HISTORY read;
        history_init(&read);
        assert_fails(history_decode(stored.data, i, &read), "history");
        stored.data[i] ^= (char)0xff;
        assert_fails(history_decode(stored.data, stored.size, &read), "history");
        stored.data[i] ^= (char)0xff;
        assert_int_equal(read.commits.count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_is_found_within_two_commits),
        cmocka_unit_test(a_large_step_is_found_once),
        cmocka_unit_test(one_change_of_several_series_is_at_one_commit),
        cmocka_unit_test(clear_steps_of_neighbouring_commits_stay_apart),
        cmocka_unit_test(noise_and_runners_are_no_change),
        cmocka_unit_test(slow_spells_are_no_step),
        cmocka_unit_test(a_slope_is_drift_and_no_step),
        cmocka_unit_test(a_step_is_found_on_a_slope),
        cmocka_unit_test(pairs_show_a_step_where_the_model_changed),
        cmocka_unit_test(pairs_show_that_only_the_runners_changed),
        cmocka_unit_test(pairs_add_up_over_the_recent_commits),
        cmocka_unit_test(a_benchmark_is_not_given_the_function_of_another),
        cmocka_unit_test(runs_may_merge_in_any_order_and_often),
        cmocka_unit_test(a_run_without_pairs_leaves_those_of_its_commit),
        cmocka_unit_test(a_full_record_is_small_and_drops_the_oldest),
        cmocka_unit_test(damage_anywhere_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
