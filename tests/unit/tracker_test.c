/* Made-up events through the tracker and the collector. The samples are in the kernel, whose frames
 * need no files, unless a test says otherwise. */
#include <linux/perf_event.h>

#include "collect/collector.h"
#include "record/sources.h"
#include "sample/event_codec.h"
#include "sample/host.h"
#include "track/tasks.h"
#include "track/tracker.h"
#include "unit.h"

enum { PID = 7, PERIOD = 1000, BURN = 0x1000, NAP = 0x2000, FAULT = 0x3000 };

struct rig {
    struct profile profile;
    struct image_set *images;
    struct batch batch;
    struct tracker *tracker;
    struct collector collector;
    metric_id off_cpu, faults, cpu;
    uint64_t time;
};

static metric_id add_metric(struct rig *rig, const char *name, enum metric_role role)
{
    return profile_metric(&rig->profile,
                          &(struct metric){profile_string(&rig->profile, name), .role = role});
}

static int set_up(void **state)
{
    struct rig *rig = *state = xcalloc(1, sizeof *rig);
    profile_init(&rig->profile);
    /* Not in the order of a recording, on which nothing may depend. */
    rig->off_cpu = add_metric(rig, "waiting", METRIC_WAITING);
    rig->faults = add_metric(rig, "faults", METRIC_PLAIN);
    rig->cpu = add_metric(rig, "clock", METRIC_PLAIN);
    rig->images = image_set_create(&(struct image_options){0});
    const struct stack_options options = {.call_graph = CALL_GRAPH_DWARF, .machine = HOST_MACHINE};
    rig->tracker = tracker_create(&options, rig->images, &rig->batch);
    const struct naming_options naming = {.kallsyms_fd = -1, .foreign_kernel = true};
    rig->collector = (struct collector){&rig->profile, namer_create(&naming, &rig->profile)};
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    batch_deinit(&rig->batch);
    namer_destroy(rig->collector.namer);
    image_set_destroy(rig->images);
    profile_deinit(&rig->profile);
    free(rig);
    return 0;
}

static void finish(struct rig *rig)
{
    tracker_destroy(TAKE(rig->tracker));
    collector_add(&rig->collector, &rig->batch);
}

static void track(void *tracker, const struct event *event)
{
    tracker_deliver(tracker, event);
}

/* By way of the encoding that the spool and `--no-unwind` use. */
static void deliver(void *context, const struct event *event)
{
    const struct rig *rig = context;
    AUTO_BUFFER bytes = {0};
    event_encode(event, &bytes);
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    assert_true(events_decode(&cursor, &(struct event_sink){track, rig->tracker}));
}

static struct event sample_at(uint64_t time, metric_id metric, uint64_t address)
{
    return (struct event){EVENT_SAMPLE, PID, PID, time,
                          .sample = {metric, 1, PERIOD, address, .in_kernel = true}};
}

static void sample(struct rig *rig, metric_id metric, uint64_t address)
{
    const struct event event = sample_at(rig->time += PERIOD, metric, address);
    deliver(rig, &event);
}

static void begin_wait(struct rig *rig, uint64_t address)
{
    struct event event = sample_at(rig->time += PERIOD, rig->off_cpu, address);
    event.kind = EVENT_WAIT;
    deliver(rig, &event);
}

static void end_wait(struct rig *rig, uint64_t length)
{
    deliver(rig, &(struct event){EVENT_RESUME, PID, PID, rig->time += length});
}

/* The sum of the metric's rows whose leaf is at `address`. */
static struct row sum_at(const struct rig *rig, metric_id metric, uint64_t address)
{
    const struct profile *profile = &rig->profile;
    struct row sum = {0};
    array_for_each (row, &profile->rows) {
        location_id leaf = profile->stacks.items[row->stack].location;
        if (row->metric == metric && profile->locations.items[leaf].address == address) {
            sum.count += row->count;
            sum.total += row->total;
        }
    }
    return sum;
}

static void overload(struct rig *rig)
{
    sample(rig, rig->cpu, BURN);
    tracker_report_load(rig->tracker, 100);
}

static void test_thinned_samples_stay_under_a_stack_of_their_own_metric(void **state)
{
    struct rig *rig = *state;
    overload(rig);
    for (int i = 0; i < 100; i++) {
        begin_wait(rig, NAP);
        end_wait(rig, 50);
        sample(rig, rig->cpu, BURN);
        sample(rig, rig->faults, FAULT);
    }
    finish(rig);
    assert_int_equal(rig->profile.facts[FACT_THINNED].value, 50 + 50);
    assert_int_equal(sum_at(rig, rig->cpu, BURN).total, 101 * PERIOD);
    assert_int_equal(sum_at(rig, rig->faults, FAULT).count, 100);
    assert_int_equal(sum_at(rig, rig->off_cpu, NAP).total, 100 * 50);
    assert_int_equal(rig->profile.rows.count, 3);
}

static void test_thinning_follows_the_load_and_keeps_shares(void **state)
{
    struct rig *rig = *state;
    const struct {
        unsigned load;
        uint64_t stride;
    } steps[] = {{90, 2}, {90, 4},  {50, 4}, {90, 8}, {90, 16}, {90, 32}, {90, 64}, {90, 64},
                 {9, 32}, {10, 16}, {10, 8}, {10, 4}, {10, 2},  {10, 1},  {10, 1}};
    for (int i = 0; i < 640; i++)
        sample(rig, rig->cpu, BURN);
    for (size_t step = 0; step < LENGTH_OF(steps); step++) {
        tracker_report_load(rig->tracker, steps[step].load);
        uint64_t thinned = rig->batch.counters[FACT_THINNED];
        for (int i = 0; i < 640; i++)
            sample(rig, rig->cpu, i < 160 ? FAULT : BURN);
        thinned = rig->batch.counters[FACT_THINNED] - thinned;
        assert_int_equal(640 - thinned, 640 / steps[step].stride);
    }
    finish(rig);
    /* Each stretch of 160 may be off by one stride, and the strides add up to 258. */
    assert_in_range(sum_at(rig, rig->cpu, FAULT).count, 15 * 160 - 258, 15 * 160 + 258);
    assert_int_equal(rig->profile.metrics.items[rig->cpu].total, 16 * 640 * PERIOD);
}

static void test_a_load_of_waits_thins_nothing(void **state)
{
    struct rig *rig = *state;
    for (int i = 1; i <= 1000; i++) {
        begin_wait(rig, i % 2 ? NAP : FAULT);
        end_wait(rig, i % 2 ? 1000 : 1);
        if (i % 10 == 0)
            sample(rig, rig->cpu, BURN);
        if (i % 100 == 0)
            tracker_report_load(rig->tracker, 100);
    }
    finish(rig);
    assert_int_equal(rig->profile.facts[FACT_THINNED].value, 0);
    assert_int_equal(sum_at(rig, rig->off_cpu, NAP).total, 500 * 1000);
}

static void test_a_long_cut_wait_counts_once_as_a_sample_and_as_cut(void **state)
{
    struct rig *rig = *state;
    const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_KERNEL, NAP, (uint64_t)PERF_CONTEXT_USER, 1};
    deliver(rig, &(struct event){EVENT_MAP, PID, PID, .map = {0, 4096, .path = "//anon"}});
    struct event event = sample_at(0, rig->off_cpu, NAP);
    event.kind = EVENT_WAIT;
    event.sample.chain = chain;
    event.sample.chain_length = LENGTH_OF(chain);
    deliver(rig, &event);
    sample(rig, rig->faults, FAULT); /* another event, at the same switch */
    tracker_advance(rig->tracker, SECOND);
    collector_add(&rig->collector, &rig->batch);
    assert_in_range(sum_at(rig, rig->off_cpu, NAP).total, SECOND / 2, SECOND);
    deliver(rig, &(struct event){EVENT_NAME, PID, PID, SECOND, .name = "renamed"});
    collector_add(&rig->collector, &rig->batch);
    end_wait(rig, 2 * SECOND - PERIOD);
    finish(rig);
    assert_int_equal(sum_at(rig, rig->off_cpu, NAP).total, 2 * SECOND);
    assert_int_equal(sum_at(rig, rig->off_cpu, NAP).count, 1);
    assert_int_equal(rig->profile.facts[FACT_TRUNCATED].value, 1);
}

static void test_a_wait_whose_end_was_lost_is_left_out(void **state)
{
    struct rig *rig = *state;
    begin_wait(rig, NAP);
    rig->time += MILLISECOND;
    sample(rig, rig->cpu, BURN);
    end_wait(rig, MILLISECOND);
    finish(rig);
    assert_int_equal(rig->profile.metrics.items[rig->off_cpu].total, 0);
}

static void poll_two_samples(struct sampler *sampler, int wake_fd, uint64_t deadline,
                             const struct event_sink *sink)
{
    assert_true(deadline <= clock_now() + MILLISECOND);
    for (uint64_t time = 10; time <= 30; time += 20) {
        const struct event event = sample_at(time, 0, BURN);
        sink->deliver(sink->context, &event);
    }
}

struct heap {
    struct sample_source base;
    uint32_t bytes, calls;
    uint64_t next_time;
};

static void drain_heap(struct sample_source *source, uint64_t time, const struct event_sink *sink)
{
    struct heap *heap = (struct heap *)source;
    for (; heap->next_time <= MIN(time, 40); heap->next_time += 20) {
        struct event event = sample_at(heap->next_time, heap->bytes, FAULT);
        event.sample.extra_values = &(struct sample_value){heap->calls, 1, 3};
        event.sample.extra_value_count = 1;
        sink->deliver(sink->context, &event);
    }
}

static void deliver_in_order(void *context, const struct event *event)
{
    struct rig *rig = context;
    assert_int_equal(event->time, rig->time += 10);
    deliver(rig, event);
}

static metric_id metric_named(struct rig *rig, const char *name)
{
    metric_id id = 0;
    while (strcmp(profile_text(&rig->profile, rig->profile.metrics.items[id].name), name) != 0)
        id++;
    return id;
}

static void test_a_second_source_adds_samples_with_several_values(void **state)
{
    struct rig *rig = *state;
    struct sampler sampler = {&(struct sampler_operations){poll_two_samples}};
    metrics_declare(&sampler.metrics, (struct metric_declaration){"cpu-clock", "nanoseconds"});
    struct heap heap = {{.drain_interval = MILLISECOND, .drain = drain_heap}, .next_time = 20};
    heap.calls = metrics_declare(&heap.base.metrics, (struct metric_declaration){"calls", "count"});
    heap.bytes = metrics_declare(&heap.base.metrics, (struct metric_declaration){"space", "bytes"});
    struct sources *sources = sources_create(&sampler, &rig->profile);
    sources_add(sources, &heap.base, &rig->profile);
    sources_poll(sources, -1, NEVER, &(struct event_sink){deliver_in_order, rig});
    sources_destroy(sources);
    finish(rig);
    assert_int_equal(rig->profile.default_metric, metric_named(rig, "cpu-clock"));
    assert_int_equal(sum_at(rig, metric_named(rig, "cpu-clock"), BURN).count, 2);
    assert_int_equal(sum_at(rig, metric_named(rig, "space"), FAULT).total, 2 * PERIOD);
    assert_int_equal(sum_at(rig, metric_named(rig, "calls"), FAULT).total, 2 * 3);
}

/* Root first: an address in hexadecimal, or file:name:line. */
static void assert_stack(const struct profile *profile, row_id row, const char *expected)
{
    AUTO_FREE char *text = xstrdup("");
    for (stack_id id = profile->rows.items[row].stack; id; id = profile->stacks.items[id].caller) {
        const struct location *location =
            &profile->locations.items[profile->stacks.items[id].location];
        const struct frame *frame = &profile->frames.items[location->frame];
        const struct function *function = &profile->functions.items[frame->function];
        AUTO_FREE char *callees = text;
        text = location->frame
                   ? xasprintf(" %s:%s:%u%s", profile_text(profile, function->file),
                               profile_text(profile, function->name), frame->line, callees)
                   : xasprintf(" %x%s", (unsigned)location->address, callees);
    }
    assert_string_equal(text + 1, expected);
}

static void test_interpreted_frames_reach_the_profile_with_their_lines(void **state)
{
    struct rig *rig = *state;
    struct interpreted_frame frames[] = {{"dumps", "json.py", 9, 1, true}, {"test", "a.py", 4, 2}};
    struct event event = sample_at(0, rig->cpu, BURN);
    event.sample.interpreted_frames = frames;
    event.sample.interpreted_frame_count = LENGTH_OF(frames);
    deliver(rig, &event);
    deliver(rig, &event);
    frames[1].line = 5;
    deliver(rig, &event);
    finish(rig);
    assert_stack(&rig->profile, 0, "a.py:test:4 json.py:dumps:9 1000");
    assert_stack(&rig->profile, 1, "a.py:test:5 json.py:dumps:9 1000");
    assert_int_equal(rig->profile.rows.items[0].count, 2);
    array_for_each (module, &rig->profile.modules)
        assert_int_equal(module->kind == MODULE_PROGRAM,
                         !strcmp(profile_text(&rig->profile, module->path), "a.py"));
}

static void test_a_program_that_generates_code_without_end_stays_bounded(void **state)
{
    struct rig *rig = *state;
    struct event event = sample_at(0, rig->cpu, BURN);
    for (int i = 0; i < 100; i++) {
        AUTO_FREE char *name = xasprintf("%0100000d", i);
        event.sample.interpreted_frames = &(struct interpreted_frame){name, "<string>"};
        event.sample.interpreted_frame_count = 1;
        deliver(rig, &event);
    }
    assert_true(rig->batch.ended_series.count >= 2);
    finish(rig);
    assert_int_equal(rig->profile.rows.count, 100);
}

/* main (a) runs the interpreter (b), whose `outer` calls C (c), which calls back into it (d). */
static void test_interpreted_frames_go_below_the_native_frames_that_run_them(void **state)
{
    struct rig *rig = *state;
    const struct interpreted_frame python[] = {{"key", "p", 3, .stack_address = 110},
                                               {"inner", "p", 2, .stack_address = 310},
                                               {"outer", "p", 1, .stack_address = 310}};
    const struct image *image = image_set_kernel(rig->images);
    struct stack_frame user[] = {
        {{image, 0xd}, 100}, {{image, 0xc}, 200}, {{image, 0xb}, 300}, {{image, 0xa}, 400}};
    struct stack_frame kernel = {{image, 0xf}};
    const struct sample sample = {.interpreted_frames = python, .interpreted_frame_count = 3};
    struct sample_series *series =
        series_create(&(struct task){.process = &(struct process){PID}}, rig->cpu);
    array_push(&rig->batch.ended_series, series);
    for (size_t depth = 4; depth >= 2; depth -= 2) {
        const struct built_stack stack = {.kernel_frames = &(frame_array){&kernel, 1},
                                          .user_frames = &(frame_array){user, depth},
                                          .truncated = depth < 4};
        struct placed_frames placed = series_keep_frames(series, &sample);
        series_set_stack(series, &stack, placed, &(image_list){0});
        free(placed.items);
        batch_add_sample(&rig->batch, series, 0, (struct sample_value){rig->cpu, 1, PERIOD});
    }
    finish(rig);
    assert_stack(&rig->profile, 0, "a b p:outer:1 p:inner:2 c d p:key:3 f");
    assert_stack(&rig->profile, 1, ":[truncated]:0 p:outer:1 p:inner:2 c d p:key:3 f");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_thinned_samples_stay_under_a_stack_of_their_own_metric),
        TEST(test_thinning_follows_the_load_and_keeps_shares),
        TEST(test_a_load_of_waits_thins_nothing),
        TEST(test_a_long_cut_wait_counts_once_as_a_sample_and_as_cut),
        TEST(test_a_wait_whose_end_was_lost_is_left_out),
        TEST(test_a_second_source_adds_samples_with_several_values),
        TEST(test_interpreted_frames_reach_the_profile_with_their_lines),
        TEST(test_a_program_that_generates_code_without_end_stays_bounded),
        TEST(test_interpreted_frames_go_below_the_native_frames_that_run_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
