#include "unit.h"

#include "stacks/snapshots.h"

/* Each letter is a frame, leaf first, and the root's stack pointer is always the same. */
static frame_array stack_of(const char *letters, size_t cut_off)
{
    frame_array frames = {0};
    size_t count = strlen(letters);
    for (size_t i = 0; i < count - cut_off; i++)
        array_push(&frames, {{NULL, (uint64_t)letters[i]}, 0x10000 - 16 * (count - i)});
    return frames;
}

static void assert_stack(frame_array *frames, const char *letters)
{
    assert_int_equal(frames->count, strlen(letters));
    for (size_t i = 0; i < frames->count; i++)
        assert_int_equal(frames->items[i].code.address, letters[i]);
    free(frames->items);
}

static void assert_joins(const char *previous_letters, size_t least, const char *result)
{
    AUTO_FREE frame_array previous = stack_of(previous_letters, 0);
    frame_array cut = stack_of("xcdd??", 2);
    join_stack(&cut, &previous, least);
    assert_stack(&cut, result);
}

static void the_joiner_needs_enough_frames_at_the_same_place(void **state)
{
    assert_joins("ycddLm", 3, "xcddLm");
    assert_joins("ycddLm", 4, "xcdd");
    assert_joins("dLm", 1, "xcddLm");
    assert_joins("Lm", 1, "xcdd");
    assert_joins("xcddeLm", 1, "xcdd");
}

/* One snapshot every ten units of time, each followed by a sample of the stack that it shows. */
static void read_in_turn(struct snapshots *snapshots, const char *const *stacks)
{
    for (uint64_t i = 0; stacks[i]; i++) {
        snapshots_add(snapshots, &(struct snapshot){{10 * (i + 1)}, stack_of(stacks[i], 0), true});
        AUTO_FREE frame_array sample = stack_of(stacks[i], 2);
        snapshots_confirm(snapshots, &sample, (struct timestamp){10 * (i + 1) + 1});
    }
}

#define assert_completes(sample, time, result, ...)                     \
    do {                                                                \
        AUTO(snapshots_deinit) struct snapshots snapshots = {0};        \
        read_in_turn(&snapshots, (const char *[]){__VA_ARGS__, NULL});  \
        frame_array cut = stack_of(sample, 2);                          \
        snapshots_complete(&snapshots, &cut, (struct timestamp){time}); \
        assert_stack(&cut, result);                                     \
    } while (0)

static void a_sample_takes_the_callers_that_were_seen_with_its_frames(void **state)
{
    assert_completes("ld??", 5, "ldLm", "ldLm");
    assert_completes("ld??", 19, "ldLm", "ldLm", "rdRm", "rdRm", "rdRm", "rdRm", "rdRm");
    assert_completes("xld??", 5, "xldLm", "aldLm", "brdRm", "cldLm", "erdRm", "fldLm");
    assert_completes("xd??", 15, "xd", "ldLm", "rdRm");
}

static void other_frames_are_completed_only_within_a_stable_streak(void **state)
{
    assert_completes("xd??", 25, "xdLm", "adLm", "bdLm", "cdLm", "edLm", "fdLm");
    assert_completes("xd??", 25, "xd", "adLm", "bdLm", "cdLm");
    assert_completes("xd??", 25, "xd", "adLm", "bdLm", "cdLm", "edLm", "fdLm", "gdRm", "hdLm");
    assert_completes("xd??", 99, "xd", "adLm", "bdLm", "cdLm", "edLm", "fdLm");
}

/* The recorder came late, and saw only what followed. */
static void a_streak_says_nothing_of_the_phase_before_it(void **state)
{
    assert_completes("xld??", 5, "xld", "ardRm", "brdRm", "crdRm", "erdRm", "frdRm");
    assert_completes("ld??", 5, "ld", "xdRm", "rdRm", "rdRm", "rdRm", "rdRm");
    assert_completes("xrd??", 5, "xrdRm", "ardRm", "brdRm", "crdRm", "erdRm", "frdRm");
}

static void more_frames_count_only_against_callers_that_lead_elsewhere(void **state)
{
    assert_completes("ldd??", 5, "ldd", "rddRm", "rddRm", "rddRm", "dLm");
    assert_completes("ldd??", 5, "ldd", "rddRm", "rddRm", "rddRm", "xdLm");
    assert_completes("rdd??", 5, "rddRm", "rddRm", "rddRm", "rddRm", "xdLm");
}

static void snapshots_of_later_epochs_alone_complete_nothing(void **state)
{
    AUTO(snapshots_deinit) struct snapshots snapshots = {0};
    read_in_turn(&snapshots, (const char *[]){"ddRm", "ddRm", "ddRm", NULL});
    array_for_each (snapshot, &snapshots.list)
        snapshot->when.epoch = 2;
    frame_array cut = stack_of("dd??", 2);
    assert_false(snapshots_complete(&snapshots, &cut, (struct timestamp){1, .epoch = 1}));
    snapshots.list.items[0].when.epoch = 0;
    assert_true(snapshots_complete(&snapshots, &cut, (struct timestamp){11, .epoch = 1}));
    assert_stack(&cut, "ddRm");
}

static void callers_that_flicker_under_the_same_frames_complete_nothing(void **state)
{
    assert_completes("ld??", 20, "ld", "ldLm", "ldRm", "ldLm", "ldLm", "ldRm", "ldLm");
}

/* The left leaf has returned, but its bytes are still there while the right side descends. */
static void a_snapshot_of_stale_bytes_is_not_used(void **state)
{
    AUTO(snapshots_deinit) struct snapshots snapshots = {0};
    snapshots_add(&snapshots, &(struct snapshot){{10}, stack_of("ldddRm", 0), true});
    frame_array cut = stack_of("lddd??", 2);
    assert_false(snapshots_complete(&snapshots, &cut, (struct timestamp){5}));
    AUTO_FREE frame_array next = stack_of("dd??", 2);
    snapshots_confirm(&snapshots, &next, (struct timestamp){11});
    assert_false(snapshots_complete(&snapshots, &cut, (struct timestamp){5}));
    assert_stack(&cut, "lddd");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_joiner_needs_enough_frames_at_the_same_place),
        cmocka_unit_test(a_sample_takes_the_callers_that_were_seen_with_its_frames),
        cmocka_unit_test(other_frames_are_completed_only_within_a_stable_streak),
        cmocka_unit_test(a_streak_says_nothing_of_the_phase_before_it),
        cmocka_unit_test(more_frames_count_only_against_callers_that_lead_elsewhere),
        cmocka_unit_test(snapshots_of_later_epochs_alone_complete_nothing),
        cmocka_unit_test(callers_that_flicker_under_the_same_frames_complete_nothing),
        cmocka_unit_test(a_snapshot_of_stale_bytes_is_not_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
