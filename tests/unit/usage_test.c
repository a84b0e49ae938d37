/* Commands that are measured and not sampled, and what becomes of their facts. */
#include "unit.h"

#include "base/clock.h"
#include "profile/merge.h"
#include "profile/split.h"
#include "record/record.h"

static struct record_result measure(const char *script, const cpu_set_t *cpus, uint64_t timeout)
{
    struct record_options options = record_default_options();
    options.command = (char *[]){"sh", "-c", (char *)script, NULL};
    options.only_measure = true;
    options.pinned_cpus = cpus;
    options.timeout = timeout;
    struct record_result result;
    assert_ok(record_run(&options, &result));
    assert_true(result.command_ran && !result.profile_written && result.usage.knows_waiting);
    return result;
}

static void test_the_status_and_the_time_limit_hold(void **state)
{
    assert_int_equal(measure("exit 7", NULL, 0).status, 7);
    const struct record_result result = measure("exec sleep 600", NULL, 200 * MILLISECOND);
    assert_int_equal(result.status, STATUS_TIMED_OUT);
    assert_in_range(result.usage.blocked, 1, result.usage.elapsed);
}

static void test_the_command_is_pinned_and_we_are_not(void **state)
{
    cpu_set_t cpus;
    AUTO_FREE char *script =
        xasprintf("unset OMP_NUM_THREADS; mask() { grep Cpus_allowed: /proc/$1/status; }; "
                  "[ $(nproc) = 1 ] && [ \"$(mask $PPID)\" = \"$(mask %d)\" ]",
                  getpid());
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    assert_int_equal(measure(script, &cpus, 0).status, 0);
}

static void test_an_orphans_cpu_time_counts_once(void **state)
{
    /* It spins until it has used 0.2 s by its own clock. */
    const char *script = "(sh -c 'until read -r used rest </proc/self/schedstat; "
                         "[ $used -gt 200000000 ]; do :; done' &) | cat";
    assert_in_range(measure(script, NULL, 0).usage.cpu, 200 * MILLISECOND, 300 * MILLISECOND);
}

static void test_our_own_memory_is_not_the_commands(void **state)
{
    enum { SIZE = 64 << 20 };
    char *ours = xmalloc(SIZE);
    explicit_bzero(ours, SIZE);
    assert_in_range(measure("sleep 0.2", NULL, 0).usage.peak_memory, 1, 8 << 20);
    free(ours);
}

static const enum fact_id usage_facts[] = {FACT_PEAK_MEMORY, FACT_CPU_WAIT_TIME, FACT_BLOCKED_TIME};

static void make_run(struct profile *profile, bool has_usage)
{
    profile_init(profile);
    profile_metric(profile, &(struct metric){profile_string(profile, "cpu-clock")});
    const struct thread thread = {1, 1, profile_string(profile, "a"), profile_string(profile, "a")};
    stack_id stack = profile_stack(profile, 0, profile_location(profile, 0, 1, 0));
    profile_add(profile, &(struct row){0, profile_thread(profile, &thread), stack, 0, 100, 100});
    profile_set_fact(profile, FACT_WALL_TIME, SECOND);
    for (size_t i = 0; has_usage && i < LENGTH_OF(usage_facts); i++)
        profile_set_fact(profile, usage_facts[i], 1);
}

static void assert_no_usage(const struct profile *profile)
{
    for (size_t i = 0; i < LENGTH_OF(usage_facts); i++)
        assert_false(profile->facts[usage_facts[i]].known);
}

static void test_a_merge_with_an_older_run_has_no_usage(void **state)
{
    for (int first_has_usage = 0; first_has_usage < 2; first_has_usage++) {
        AUTO_PROFILE first;
        AUTO_PROFILE second;
        make_run(&first, first_has_usage);
        make_run(&second, !first_has_usage);
        assert_ok(profile_merge(&first, &second));
        assert_no_usage(&first);
    }
}

static void test_a_part_has_no_usage(void **state)
{
    AUTO_PROFILE whole;
    make_run(&whole, true);
    AUTO_PROFILE_PARTS parts = profile_split(&whole, &(struct view_options){.split_limit = 4});
    assert_int_equal(parts.count, 1);
    assert_no_usage(parts.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_status_and_the_time_limit_hold),
        cmocka_unit_test(test_the_command_is_pinned_and_we_are_not),
        cmocka_unit_test(test_an_orphans_cpu_time_counts_once),
        cmocka_unit_test(test_our_own_memory_is_not_the_commands),
        cmocka_unit_test(test_a_merge_with_an_older_run_has_no_usage),
        cmocka_unit_test(test_a_part_has_no_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
