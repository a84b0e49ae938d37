#include "random_profile.h"

#include "profile/merge.h"

static void init_with_one_row(struct profile *profile, const char *unit, uint64_t total,
                              uint32_t decimals)
{
    profile_init(profile);
    profile_metric(profile, &(struct metric){profile_string(profile, "weight"),
                                             profile_string(profile, unit), .decimals = decimals});
    profile_add(profile, &(struct row){.total = total});
}

static void merging_conserves_every_row_and_keeps_runs_in_order(void **state)
{
    for (uint64_t round = 0; round < 20; round++) {
        AUTO_PROFILE merged;
        profile_init(&merged);
        uint64_t checksum = 0;
        uint64_t lost = 0;
        for (uint64_t part = 0; part < 3; part++) {
            uint64_t seed = round * 2 + part % 2; /* the third run repeats the first */
            uint64_t clock = 0;
            AUTO_PROFILE run;
            profile_init(&run);
            add_random_samples(&run, &seed, 200, &clock);
            checksum += checksum_of_rows(&run);
            lost += run.facts[FACT_LOST].value;
            assert_ok(profile_merge(&merged, &run));
        }
        assert_int_equal(checksum_of_rows(&merged), checksum);
        assert_int_equal(merged.facts[FACT_LOST].value, lost);
        assert_int_equal(merged.timeline.count, 600);
        assert_timeline_is_sound(&merged);
    }
}

static void a_run_without_times_leaves_no_timeline(void **state)
{
    AUTO_PROFILE timed;
    AUTO_PROFILE untimed;
    profile_init(&timed);
    profile_init(&untimed);
    uint64_t seed = 1;
    uint64_t clock = 0;
    add_random_samples(&timed, &seed, 50, &clock);
    add_random_samples(&untimed, &seed, 50, NULL);
    uint64_t checksum = checksum_of_rows(&timed) + checksum_of_rows(&untimed);
    assert_ok(profile_merge(&timed, &untimed));
    assert_int_equal(timed.timeline.count, 0);
    assert_int_equal(checksum_of_rows(&timed), checksum);
}

static void decimals_are_aligned_either_way(void **state)
{
    AUTO_PROFILE whole;
    AUTO_PROFILE fraction;
    AUTO_PROFILE another_whole;
    init_with_one_row(&whole, "count", 3, 0);
    init_with_one_row(&fraction, "count", 25, 2);
    init_with_one_row(&another_whole, "count", 1, 0);
    assert_ok(profile_merge(&whole, &fraction));
    assert_ok(profile_merge(&whole, &another_whole));
    assert_int_equal(whole.metrics.items[0].decimals, 2);
    assert_int_equal(whole.metrics.items[0].total, 425);
    assert_int_equal(whole.rows.items[0].total, 425);
}

static void other_sample_types_and_overflow_are_refused(void **state)
{
    AUTO_PROFILE bytes;
    AUTO_PROFILE cycles;
    AUTO_PROFILE more_bytes;
    init_with_one_row(&bytes, "bytes", UINT64_MAX, 0);
    init_with_one_row(&cycles, "cycles", 1, 0);
    init_with_one_row(&more_bytes, "bytes", 1, 0);
    assert_fails(profile_merge(&cycles, &bytes), "weight/cycles against weight/bytes");
    assert_int_equal(cycles.metrics.items[0].total, 1);
    assert_fails(profile_merge(&bytes, &more_bytes), "64 bits");
}

static void one_address_keeps_the_name_that_each_run_gave_it(void **state)
{
    struct profile runs[2];
    for (size_t i = 0; i < LENGTH_OF(runs); i++) {
        init_with_one_row(&runs[i], "count", 0, 0);
        location_id location = profile_location(&runs[i], 0, 0x1000, 0);
        const struct function function = {.name = profile_string(&runs[i], i ? "new" : "old")};
        const struct frame frame = {.function = profile_function(&runs[i], &function)};
        runs[i].locations.items[location].frame = profile_frame(&runs[i], &frame);
        runs[i].locations.items[location].looked_up = true;
        profile_add(&runs[i],
                    &(struct row){.stack = profile_stack(&runs[i], 0, location), .total = 1});
    }
    uint64_t checksum = checksum_of_rows(&runs[0]) + checksum_of_rows(&runs[1]);
    assert_ok(profile_merge(&runs[0], &runs[1]));
    assert_int_equal(checksum_of_rows(&runs[0]), checksum);
    profile_deinit(&runs[0]);
    profile_deinit(&runs[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_conserves_every_row_and_keeps_runs_in_order),
        cmocka_unit_test(a_run_without_times_leaves_no_timeline),
        cmocka_unit_test(decimals_are_aligned_either_way),
        cmocka_unit_test(other_sample_types_and_overflow_are_refused),
        cmocka_unit_test(one_address_keeps_the_name_that_each_run_gave_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
