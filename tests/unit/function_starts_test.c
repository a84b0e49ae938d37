#include "unit.h"

#include "profile/coarsen_outline.h"
#include "stream/encoder.h"
#include "stream/reader.h"

enum { SLOT = 256, SLOTS = 40, ROUNDS = 5, LOCATIONS_A_ROUND = 200 };

/* Each slot has a function, whose place depends on the module, and then code without a start. */
static void add_location(struct profile *profile, uint64_t *seed)
{
    module_id module = 1 + (module_id)random_below(seed, 2);
    uint64_t offset = random_below(seed, SLOT);
    uint64_t start = SLOT * (1 + random_below(seed, SLOTS)) + module;
    location_id id = profile_location(profile, module, start + offset, 0);
    profile->locations.items[id].looked_up = true;
    profile->locations.items[id].offset_plus_one = offset < SLOT / 2 ? (uint32_t)offset + 1 : 0;
    profile_stack(profile, 0, id);
}

static void make_file(struct profile *profile, struct buffer *file)
{
    uint64_t seed = 1;
    profile_init(profile);
    profile_module(profile, &(struct module){profile_string(profile, "a"), .kind = MODULE_PROGRAM});
    profile_module(profile, &(struct module){profile_string(profile, "b"), .kind = MODULE_LIBRARY});
    AUTO(encoder_deinit) struct encoder encoder = {0};
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < LOCATIONS_A_ROUND; i++)
            add_location(profile, &seed);
        encoder_append(&encoder, profile, round == ROUNDS, file);
    }
}

static void every_prefix_of_a_file_gives_the_same_starts(void **state)
{
    AUTO_PROFILE written = {0};
    AUTO_BUFFER file = {0};
    make_file(&written, &file);
    for (size_t part = 1; part <= ROUNDS; part++) {
        AUTO_PROFILE read;
        profile_init(&read);
        assert_ok(stream_decode(file.data, file.size * part / ROUNDS, "file", &read));
        assert_true(part < ROUNDS || read.locations.count == written.locations.count);
        for (location_id id = 0; id < read.locations.count; id++)
            assert_int_equal(read.locations.items[id].offset_plus_one,
                             written.locations.items[id].offset_plus_one);
    }
}

static uint64_t start_of_leaf(const struct profile *profile, stack_id stack)
{
    const struct location *leaf = &profile->locations.items[profile->stacks.items[stack].location];
    return leaf->offset_plus_one ? location_function_start(leaf) : 0;
}

static void coarsening_keeps_functions_apart(void **state)
{
    AUTO_PROFILE profile = {0};
    AUTO_BUFFER file = {0};
    make_file(&profile, &file);
    AUTO(outline_deinit) struct outline outline = {0};
    outline_init(&outline, &profile);
    assert_true(outline.profile.stacks.count < profile.stacks.count / 2);
    for (stack_id id = 1; id < profile.stacks.count; id++)
        assert_int_equal(start_of_leaf(&outline.profile, outline.stacks[id]),
                         start_of_leaf(&profile, id));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_prefix_of_a_file_gives_the_same_starts),
        cmocka_unit_test(coarsening_keeps_functions_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
