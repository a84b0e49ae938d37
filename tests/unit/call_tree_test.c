#include "unit.h"

#include "base/clock.h"
#include "format/folded_writer.h"
#include "profile/quality.h"

/* A recording of one second at 1,000 Hz, without samples yet. */
static void start_recording(struct profile *profile)
{
    profile_init(profile);
    profile_metric(profile, &(struct metric){profile_string(profile, "cpu-clock"),
                                             profile_string(profile, "nanoseconds"),
                                             .period = MILLISECOND, .count_is_known = true});
    profile->default_weight = WEIGH_BY_COUNT;
    profile_set_text_fact(profile, FACT_SAMPLER, "perf");
    profile_set_fact(profile, FACT_FREQUENCY, 1000);
    profile_set_fact(profile, FACT_WALL_TIME, SECOND);
    profile_set_fact(profile, FACT_COMMAND_CPU_TIME, SECOND);
}

static frame_id frame(struct profile *profile, const char *name, uint32_t line, frame_id caller)
{
    const struct function function = {profile_string(profile, name),
                                      .file = profile_string(profile, "a.c")};
    return profile_frame(profile,
                         &(struct frame){profile_function(profile, &function), line, caller});
}

static location_id at(struct profile *profile, uint64_t address, frame_id name)
{
    const struct module module = {profile_string(profile, "/bin/app"), .kind = MODULE_PROGRAM};
    return profile_location(profile, profile_module(profile, &module), address, name);
}

/* `locations` runs from the root and ends with 0. */
static void add(struct profile *profile, const char *thread, uint64_t count,
                const location_id *locations)
{
    struct row row = {.count = count, .total = count * MILLISECOND};
    row.thread = profile_thread(profile, &(struct thread){7, 8, profile_string(profile, thread)});
    for (; *locations; locations++)
        row.stack = profile_stack(profile, row.stack, *locations);
    profile_add(profile, &row);
}

#define ADD(profile, thread, count, ...) \
    add(profile, thread, count, (const location_id[]){__VA_ARGS__, 0})

static void assert_folded(const struct profile *profile, struct view_options view, const char *text)
{
    AUTO_BUFFER out = {0};
    assert_ok(folded_write(profile, &view, &out));
    assert_string_equal(buffer_text(&out), text);
}

static void test_each_granularity_has_its_frame_text(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    frame_id main_frame = frame(&p, "main", 3, 0);
    ADD(&p, "a b", 2, at(&p, 0x10, frame(&p, "step", 7, main_frame)));
    ADD(&p, "a b", 1, at(&p, 0x20, frame(&p, "step", 8, main_frame)), at(&p, 0x30, 0));

    assert_folded(&p, (struct view_options){0}, "a_b;main;step 2\na_b;main;step;[app] 1\n");
    assert_folded(&p, (struct view_options){.no_inline = true, .thread_root = ROOT_WITH_TID},
                  "a_b-7/8;main 2\na_b-7/8;main;[app] 1\n");
    assert_folded(&p, (struct view_options){GRANULARITY_FILE_FUNCTIONS, ROOT_NONE},
                  "main a.c;step a.c 2\nmain a.c;step a.c;[app] 1\n");
    assert_folded(&p, (struct view_options){GRANULARITY_FILES, ROOT_NONE},
                  "a.c;a.c 2\na.c;a.c;[app] 1\n");
    assert_folded(&p, (struct view_options){GRANULARITY_LINES, ROOT_NONE},
                  "main a.c:3;step a.c:7 2\nmain a.c:3;step a.c:8;[app] 1\n");
    assert_folded(&p, (struct view_options){GRANULARITY_ADDRESSES, ROOT_NONE, .no_inline = true},
                  "0000000000000010 main a.c:3 2\n"
                  "0000000000000020 main a.c:3;0000000000000030 [app] 1\n");
    assert_folded(&p, (struct view_options){.reverse = true, .sample_index = "cpu-clock"},
                  "[app];step;main;a_b 1000000\nstep;main;a_b 2000000\n");
}

static void test_lines_are_distinct_and_in_byte_order(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    location_id a = at(&p, 1, frame(&p, "a", 0, 0));
    ADD(&p, "t", 1, a, at(&p, 2, frame(&p, "b", 0, 0)));
    ADD(&p, "t", 2, at(&p, 3, frame(&p, "a;b", 0, 0)));
    ADD(&p, "t", 3, at(&p, 4, frame(&p, "a:b", 0, 0)));
    ADD(&p, "t", 4, at(&p, 5, frame(&p, "a\nb", 0, 0)));
    ADD(&p, "t", 5, a);
    assert_folded(&p, (struct view_options){0}, "t;a 5\nt;a b 4\nt;a:b 5\nt;a;b 1\n");
}

static void test_wall_time_adds_waiting_to_running(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    ADD(&p, "t", 2, at(&p, 1, frame(&p, "f", 0, 0)));
    struct row wait = p.rows.items[0];
    wait.metric = profile_metric(&p, &(struct metric){profile_string(&p, "off-cpu"),
                                                      p.metrics.items[0].unit, METRIC_WAITING});
    wait.total = SECOND;
    profile_add(&p, &wait);
    p.default_weight = WEIGH_BY_WALL_MICROSECONDS;
    assert_folded(&p, (struct view_options){0}, "t;f 1002000\n");
    assert_folded(&p, (struct view_options){.sample_index = "samples"}, "t;f 2\n");
}

static void test_each_metric_has_its_kind(void **state)
{
    static const struct {
        const char *name, *unit;
        enum metric_kind of_total, of_samples;
    } cases[] = {
        {"cpu-clock", "nanoseconds", METRIC_KIND_TIME, METRIC_KIND_TIME},
        {"task-clock:u", "samples", METRIC_KIND_TIME, METRIC_KIND_TIME},
        {"cycles:P", "count", METRIC_KIND_TIME, METRIC_KIND_TIME},
        {"cpu_core/cycles/u", "count", METRIC_KIND_TIME, METRIC_KIND_TIME},
        {"delay", "microseconds", METRIC_KIND_TIME, METRIC_KIND_TIME},
        {"samples", "samples", METRIC_KIND_TIME, METRIC_KIND_TIME},
        {"alloc_space", "bytes", METRIC_KIND_BYTES, METRIC_KIND_COUNT},
        {"alloc_objects", "count", METRIC_KIND_COUNT, METRIC_KIND_COUNT},
        {"page-faults", "count", METRIC_KIND_COUNT, METRIC_KIND_COUNT},
        {"instructions:u", "samples", METRIC_KIND_COUNT, METRIC_KIND_COUNT},
        {"stalled-cycles-frontend", "count", METRIC_KIND_COUNT, METRIC_KIND_COUNT},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        /* As in pprof, where the second sample type says what the first counts. */
        AUTO_PROFILE profile;
        profile_init(&profile);
        profile_metric(&profile, &(struct metric){profile_string(&profile, "samples"),
                                                  profile_string(&profile, "count")});
        profile.default_metric =
            profile_metric(&profile, &(struct metric){profile_string(&profile, cases[i].name),
                                                      profile_string(&profile, cases[i].unit),
                                                      .count_is_known = true});
        AUTO_CALL_TREE tree;
        assert_ok(call_tree_init(&tree, &profile, &(struct view_options){0}));
        assert_int_equal(tree.kind, cases[i].of_total);
        struct weighing weighing;
        assert_ok(weighing_choose(&profile, "samples", &weighing));
        assert_int_equal(weighing.kind, cases[i].of_samples);
        assert_ok(weighing_choose(&profile, "0", &weighing));
        assert_int_equal(weighing.kind, cases[i].of_samples);
    }
}

static void test_quality_counts_markers_and_missing_names(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    location_id f = at(&p, 1, frame(&p, "f", 0, 0));
    ADD(&p, "t", 3000, f);
    ADD(&p, "t", 2, profile_marker(&p, MARKER_TRUNCATED), f);
    ADD(&p, "t", 3, f, profile_marker(&p, MARKER_OTHER));
    ADD(&p, "t", 4, f, at(&p, 2, 0));
    AUTO_BUFFER text = {0};
    quality_describe(&p, &text);
    assert_string_equal(buffer_text(&text), "3,009 samples, 2 cut, 4 unnamed, 3 coarsened");
}

static void collect(void *text, const char *advice)
{
    buffer_printf(text, "%s\n", advice);
}

/* One sentence that holds `words`, or none if they are null. */
static void assert_advice(const struct profile *profile, const char *words)
{
    AUTO_BUFFER out = {0};
    quality_advise(profile, collect, &out);
    const char *text = buffer_text(&out);
    if (words ? !strstr(text, words) || strchr(text, '\n')[1] : *text)
        fail_msg("wanted '%s', got '%s'", words ?: "", text);
}

static void test_zero_samples_are_explained_by_their_cause(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    assert_advice(&p, "--root");
    profile_set_fact(&p, FACT_COMMAND_CPU_TIME, MILLISECOND);
    assert_advice(&p, "--off-cpu");
    profile_set_fact(&p, FACT_WALL_TIME, 2 * MILLISECOND);
    assert_advice(&p, "used only 1 ms of CPU time");
    profile_set_fact(&p, FACT_COMMAND_CPU_TIME, SECOND);
    p.metrics.items[0].unit = p.metrics.items[0].name = profile_string(&p, "cycles");
    assert_advice(&p, "-e cpu-clock");
}

static void test_advice_speaks_only_of_faults_that_matter(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    location_id f = at(&p, 1, frame(&p, "f", 0, 0));
    ADD(&p, "t", 25, f);
    assert_advice(&p, "Only 25 samples");
    ADD(&p, "t", 975, f);
    ADD(&p, "t", 9, at(&p, 2, 0));
    profile_set_fact(&p, FACT_LOST, 3);
    profile_set_fact(&p, FACT_TRUNCATED, 9);
    assert_advice(&p, NULL);

    const struct {
        enum fact_id fact;
        uint64_t value;
        const char *words;
    } faults[] = {
        {FACT_LOST, 1009, "50% of the samples were lost"},
        {FACT_TRUNCATED, 200, "[truncated]"},
        {FACT_FINISHED, 0, "did not finish"},
        {FACT_WALL_TIME, 9 * SECOND, "mostly waited"},
        {FACT_UNSEEN_KERNEL_TIME, SECOND / 2, "--sudo"},
    };
    for (size_t i = 0; i < LENGTH_OF(faults); i++) {
        struct fact before = p.facts[faults[i].fact];
        profile_set_fact(&p, faults[i].fact, faults[i].value);
        assert_advice(&p, faults[i].words);
        p.facts[faults[i].fact] = before;
    }
    ADD(&p, "t", 991, at(&p, 2, 0));
    assert_advice(&p, "50% of the samples are in app");
}

static void test_cut_stacks_get_the_remedy_of_their_cause(void **state)
{
    const struct {
        enum fact_id cause;
        const char *words;
    } causes[] = {
        {FACT_JOINED, "[truncated]."},
        {FACT_TRUNCATED_BY_COPY, "copy of the stack"},
        {FACT_TRUNCATED_BY_FILE, "--symbols"},
        {FACT_TRUNCATED_BY_CODE, "-fno-omit-frame-pointer"},
    };
    for (size_t i = 0; i < LENGTH_OF(causes); i++) {
        AUTO_PROFILE p;
        start_recording(&p);
        ADD(&p, "t", 1000, at(&p, 1, frame(&p, "f", 0, 0)));
        profile_set_fact(&p, FACT_TRUNCATED, 200);
        profile_set_fact(&p, causes[i].cause, 150);
        assert_advice(&p, causes[i].words);
    }
}

static void test_waits_are_counted_beside_samples(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    p.default_weight = WEIGH_BY_WALL_MICROSECONDS;
    string_id unit = p.metrics.items[0].unit = profile_string(&p, "nanoseconds");
    metric_id waiting = profile_metric(&p, &(struct metric){unit, unit, METRIC_WAITING});
    stack_id whole = profile_stack(&p, 0, at(&p, 1, frame(&p, "f", 0, 0)));
    profile_add(&p, &(struct row){waiting, 0, whole, 0, 8999, 9 * SECOND});
    stack_id cut = profile_stack(&p, 0, profile_marker(&p, MARKER_TRUNCATED));
    profile_add(&p, &(struct row){waiting, 0, cut, 0, 1, SECOND});
    AUTO_BUFFER text = {0};
    quality_describe(&p, &text);
    assert_string_equal(buffer_text(&text), "9,000 waits, 1 cut");
    assert_advice(&p, "10% of the time is in stacks that do not reach");

    profile_add(&p, &(struct row){0, 0, whole, 0, 100, 100 * SECOND});
    profile_set_fact(&p, FACT_LOST, 1000);
    assert_advice(&p, "10% of the samples were lost");
    profile_set_fact(&p, FACT_LOST_WAITS, 1000);
    assert_advice(&p, "10% of the waits were lost");
}

static void test_compilers_are_pointed_out_beside_another_program(void **state)
{
    AUTO_PROFILE p;
    start_recording(&p);
    location_id f = at(&p, 1, frame(&p, "f", 0, 0));
    ADD(&p, "rustc", 900, f);
    assert_advice(&p, NULL);
    ADD(&p, "my_bench", 100, f);
    assert_advice(&p, "--process 'my_bench'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_granularity_has_its_frame_text),
        cmocka_unit_test(test_lines_are_distinct_and_in_byte_order),
        cmocka_unit_test(test_wall_time_adds_waiting_to_running),
        cmocka_unit_test(test_each_metric_has_its_kind),
        cmocka_unit_test(test_quality_counts_markers_and_missing_names),
        cmocka_unit_test(test_zero_samples_are_explained_by_their_cause),
        cmocka_unit_test(test_advice_speaks_only_of_faults_that_matter),
        cmocka_unit_test(test_cut_stacks_get_the_remedy_of_their_cause),
        cmocka_unit_test(test_waits_are_counted_beside_samples),
        cmocka_unit_test(test_compilers_are_pointed_out_beside_another_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
