/* The stopping rule and the verdicts of timed pairs, by seeded simulation. */
#include "simulated_run.h"

#include "compare/estimate.h"
#include "compare/plan.h"

struct experiment {
    double change, deviation; /* of one pair's ratio */
    int trials;
    const char *gate;
    double change_in_turns; /* 0 where it is `change` */
    bool has_outliers;      /* one pair in twenty has four times the error */
};

struct outcome {
    int of_cpu[VERDICT_LESS + 1], of_run[VERDICT_LESS + 1];
    int within_2_percent, gate_failures;
    int within_6_pairs;
    struct estimate last;
};

/* The pairs that fit in the default budget, for a command of 2 s. */
enum { MOST_PAIRS = 28 };

static void one_function(struct simulation *run, double growth)
{
    work(run, stack_on(run, 0, "main"), 20);
}

static struct timed_pair run_pair(const struct experiment *experiment, enum pairing pairing,
                                  uint64_t *seed)
{
    bool in_turns = pairing == PAIRING_TURNS;
    double change =
        in_turns && experiment->change_in_turns ? experiment->change_in_turns : experiment->change;
    double deviation = in_turns ? 0.03 : experiment->deviation;
    if (experiment->has_outliers && !random_below(seed, 20))
        deviation *= 4;
    double base = 2e9 * exp(0.05 * random_normal(seed));
    double head = base * (1 + change) * exp(deviation * random_normal(seed));
    return (struct timed_pair){{{base, base, 0, 1e7}, {head, head, 0, 1e7}}};
}

static void run_trial(const struct experiment *experiment, const struct profile *profile,
                      const struct gate *gate, uint64_t *seed, struct outcome *outcome)
{
    AUTO(timings_deinit) struct timings timings = {0};
    const struct evidence evidence = {{{profile, 1}, {profile, 1}}, &timings};
    for (;;) {
        AUTO_COMPARISON comparison = {0};
        assert_ok(compare_evidence(&evidence, &(struct compare_options){0}, &comparison));
        bool is_out_of_time = timings.together.count + timings.turns.count >= MOST_PAIRS;
        const struct plan_options options = {PAIRING_TOGETHER, 0, is_out_of_time, gate};
        struct step step = plan_next_step(&evidence, &comparison, &options);
        if (step.kind == STEP_SAMPLED_PAIR) {
            timings.sampled = step.pairing;
        } else if (step.kind) {
            timed_pairs *pairs = step.pairing == PAIRING_TURNS ? &timings.turns : &timings.together;
            array_push(pairs, run_pair(experiment, step.pairing, seed));
        } else {
            outcome->last = comparison.measures[MEASURE_CPU];
            outcome->of_cpu[outcome->last.verdict]++;
            outcome->of_run[comparison.verdict]++;
            outcome->within_2_percent +=
                comparison.verdict == VERDICT_SAME && comparison.ruled_out <= 0.02;
            outcome->gate_failures += gate_fails(gate, &comparison);
            outcome->within_6_pairs += timings.together.count <= 6;
            return;
        }
    }
}

static struct outcome try(struct experiment experiment)
{
    uint64_t seed = 1;
    AUTO_PROFILE profile;
    simulate(&profile, one_function, 1, (struct machine){.folds = true}, &seed);
    profile.metrics.items[0].count = 1 << 20; /* enough for any blame */
    profile.metrics.items[0].total = (uint64_t)MILLISECOND << 20;
    struct gate gate = {0};
    if (experiment.gate)
        assert_ok(gate_parse(experiment.gate, &gate));
    struct outcome outcome = {0};
    for (int trial = 0; trial < experiment.trials; trial++)
        run_trial(&experiment, &profile, &gate, &seed, &outcome);
    return outcome;
}

static int alarms(const struct outcome *outcome)
{
    return outcome->of_cpu[VERDICT_MORE] + outcome->of_cpu[VERDICT_LESS];
}

static void equal_code_is_the_same_with_2_percent_ruled_out(void **state)
{
    struct outcome outcome = try((struct experiment){0, 0.006, 1000, .has_outliers = true});
    assert_in_range(alarms(&outcome), 0, 2);
    assert_in_range(outcome.within_2_percent, 980, 1000);
}

static void looking_after_every_pair_keeps_the_error_rate_of_noisy_programs(void **state)
{
    for (int percent = 1; percent <= 4; percent *= 2) {
        struct outcome outcome = try((struct experiment){0, percent / 100.0, 1000});
        assert_in_range(alarms(&outcome), 0, 9);
    }
}

static void two_percent_more_is_found_within_six_pairs(void **state)
{
    struct outcome outcome = try((struct experiment){0.02, 0.005, 500, .has_outliers = true});
    assert_in_range(outcome.of_cpu[VERDICT_MORE], 490, 500);
    assert_in_range(outcome.within_6_pairs, 300, 500);
    assert_in_range(outcome.of_run[VERDICT_SAME], 490, 500);
}

static void the_run_is_slower_from_3_percent(void **state)
{
    assert_in_range(try((struct experiment){0.04, 0.005, 200}).of_run[VERDICT_MORE], 198, 200);
    assert_in_range(try((struct experiment){-0.04, 0.005, 200}).of_run[VERDICT_LESS], 198, 200);
}

static void the_gate_fails_past_its_limit_and_not_below(void **state)
{
    assert_in_range(try((struct experiment){0.1, 0.005, 200, "cpu 5%"}).gate_failures, 196, 200);
    assert_int_equal(try((struct experiment){0.04, 0.005, 200, "cpu 5%"}).gate_failures, 0);
}

static void a_change_that_sharing_magnified_gets_its_size_in_turns(void **state)
{
    assert_in_range(try((struct experiment){0.48, 0.005, 100, "cpu 20%", 0.16}).gate_failures, 0,
                    3);
    struct outcome outcome = try((struct experiment){0.48, 0.005, 100, "cpu 5%", 0.16});
    assert_in_range(outcome.gate_failures, 99, 100);
    assert_float_equal(outcome.last.change, 0.16, 0.06);
}

static void limits_are_read_as_people_type_them(void **state)
{
    const char *const texts[] = {"cpu 5%, wall 20%, peak-memory 2.5%",
                                 " CPU: 5 %;\tWall=20\r\nPeak_Memory 2.5%\r\n",
                                 "peak memory 2.5%,cpu 5%,wall 20%,"};
    for (size_t i = 0; i < LENGTH_OF(texts); i++) {
        struct gate gate;
        assert_ok(gate_parse(texts[i], &gate));
        assert_float_equal(gate.measures[MEASURE_CPU].change, 0.05, 1e-6);
        assert_float_equal(gate.measures[MEASURE_WALL].change, 0.2, 1e-6);
        assert_float_equal(gate.measures[MEASURE_PEAK_MEMORY].change, 0.025, 1e-6);
        assert_false(gate.sampled.is_set || gate.measures[MEASURE_ALLOCATIONS].is_set);
    }
    struct gate gate;
    assert_fails(gate_parse("cpu 2,5%", &gate), "point");
    assert_fails(gate_parse("cpu 5%, cpu 6%", &gate), "twice");
    assert_fails(gate_parse("memory 5%", &gate), "peak-memory");
    assert_fails(gate_parse("cpu", &gate), "cpu 5%");
}

static void timings_survive_storage_and_damage_is_refused(void **state)
{
    AUTO(timings_deinit) struct timings timings = {.sampled = PAIRING_TOGETHER};
    array_push(&timings.together, {{{1e9, 2e9, 1e9, 4096}, {3e9, 3e9, 0, 8192}}});
    json_auto_t *json = timings_to_json(&timings);
    AUTO(timings_deinit) struct timings read = {0};
    assert_ok(timings_from_json(json, &read));
    assert_int_equal(read.sampled, PAIRING_TOGETHER);
    assert_int_equal(read.together.count, 1);
    assert_memory_equal(read.together.items, timings.together.items, sizeof(struct timed_pair));

    json_t *cost = json_array_get(json_array_get(json_object_get(json, "together"), 0), 0);
    json_object_set_new(cost, "cpu", json_real(-1));
    assert_fails(timings_from_json(json, &(struct timings){0}), "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_code_is_the_same_with_2_percent_ruled_out),
        cmocka_unit_test(looking_after_every_pair_keeps_the_error_rate_of_noisy_programs),
        cmocka_unit_test(two_percent_more_is_found_within_six_pairs),
        cmocka_unit_test(the_run_is_slower_from_3_percent),
        cmocka_unit_test(the_gate_fails_past_its_limit_and_not_below),
        cmocka_unit_test(a_change_that_sharing_magnified_gets_its_size_in_turns),
        cmocka_unit_test(limits_are_read_as_people_type_them),
        cmocka_unit_test(timings_survive_storage_and_damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
