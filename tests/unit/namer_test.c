/* The namer, on this program's own code and on a made-up kernel. */
#include "unit.h"

#include <link.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "naming/namer.h"
#include "profile/copy.h"
#include "symbol/range_map.h"

#define KERNEL_TEXT UINT64_C(0xffffffff9a000000)
#define KERNEL_MODULE UINT64_C(0xffffffffc0a01000)

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
                               "ffffffff9a000000 T _stext\n"
                               "ffffffff9a0000f0 T __pfx_vfs_read\n"
                               "ffffffff9a000100 T vfs_read\n"
                               "ffffffff9a000100 t __alias_of_vfs_read\n"
                               "ffffffff9a000200 t copy_page.constprop.0\n"
                               "ffffffff9a000300 T _etext\n"
                               "ffffffff9a000400 D jiffies\n"
                               "ffffffffc0b00000 t later_module\t[b]\n"
                               "ffffffffc0a01000 t ext4_read\t[ext4]\n";

struct fixture {
    struct profile profile;
    struct image_set *images;
    const struct image *program, *kernel;
    int kallsyms_fd;
    struct namer *namer;
};

static void fixture_init(struct fixture *fixture, const char *kernel_symbols)
{
    profile_init(&fixture->profile);
    fixture->images = image_set_create(&(struct image_options){0});
    fixture->program =
        image_set_open_mapped(fixture->images, &(struct mapped_file){.path = "/proc/self/exe"});
    fixture->kernel = image_set_kernel(fixture->images);
    fixture->kallsyms_fd = memfd_create("kallsyms", 0);
    assert_ok(file_write_all(fixture->kallsyms_fd, "", kernel_symbols, strlen(kernel_symbols)));
    fixture->namer = namer_create(&(struct naming_options){.kallsyms_fd = fixture->kallsyms_fd},
                                  &fixture->profile);
}

static void fixture_deinit(struct fixture *fixture)
{
    namer_destroy(fixture->namer);
    close(fixture->kallsyms_fd);
    image_set_destroy(fixture->images);
    profile_deinit(&fixture->profile);
}

#define AUTO_FIXTURE AUTO(fixture_deinit) struct fixture

static location_id locate_own(struct fixture *fixture, void *function)
{
    return namer_locate(fixture->namer, 0, fixture->program,
                        (uintptr_t)function - _r_debug.r_map->l_addr);
}

static const char *name_of(const struct profile *profile, location_id location)
{
    const struct frame *frame = &profile->frames.items[profile->locations.items[location].frame];
    while (frame->inlined_into)
        frame = &profile->frames.items[frame->inlined_into];
    return profile_text(profile, profile->functions.items[frame->function].name);
}

static void naming_stops_at_its_deadline_and_goes_on(void **state)
{
    AUTO_FIXTURE fixture;
    fixture_init(&fixture, kallsyms);
    location_id location = locate_own(&fixture, fixture_init);
    assert_false(namer_name_pending(fixture.namer, 0));
    assert_false(fixture.profile.locations.items[location].looked_up);
    assert_true(namer_name_pending(fixture.namer, NEVER));
    assert_string_equal(name_of(&fixture.profile, location), "fixture_init");
    /* An address that has been named is no more work. */
    assert_int_equal(locate_own(&fixture, fixture_init), location);
    assert_true(namer_name_pending(fixture.namer, 0));
}

static void finishing_too_late_gives_names_without_lines_and_says_so(void **state)
{
    AUTO_FIXTURE fixture;
    fixture_init(&fixture, kallsyms);
    location_id location = locate_own(&fixture, fixture_init);
    namer_finish(fixture.namer, 0);
    assert_string_equal(name_of(&fixture.profile, location), "fixture_init");
    assert_int_equal(fixture.profile.frames.items[1].line, 0);
    assert_int_equal(fixture.profile.notes.count, 1);
}

static void pending_locations_survive_a_rebuilt_profile(void **state)
{
    AUTO_FIXTURE fixture;
    fixture_init(&fixture, kallsyms);
    namer_locate(fixture.namer, 0, fixture.kernel, KERNEL_TEXT + 0x100);
    assert_true(namer_name_pending(fixture.namer, NEVER));
    location_id location = locate_own(&fixture, fixture_init);

    struct profile rebuilt;
    struct copier copier;
    profile_init(&rebuilt);
    copier_init(&copier, &rebuilt, &fixture.profile);
    location = copier_location(&copier, location);
    copier_deinit(&copier);
    profile_replace(&fixture.profile, &rebuilt);

    assert_true(namer_name_pending(fixture.namer, NEVER));
    assert_string_equal(name_of(&fixture.profile, location), "fixture_init");
    assert_int_equal(locate_own(&fixture, fixture_init), location);
}

static void kernel_code_is_named_and_its_place_is_kept_secret(void **state)
{
    static const struct {
        uint64_t address;
        const char *name;
    } examples[] = {
        {KERNEL_TEXT + 0x100, "vfs_read"},  {KERNEL_TEXT + 0x1ff, "vfs_read"},
        {KERNEL_TEXT + 0x200, "copy_page"}, {KERNEL_TEXT + 0x300, ""},
        {KERNEL_TEXT + 0x408, ""},          {KERNEL_MODULE + 8, "ext4_read"},
        {KERNEL_MODULE + 0x80000, ""},      {KERNEL_MODULE - 8, ""},
    };
    AUTO_FIXTURE fixture;
    fixture_init(&fixture, kallsyms);
    for (size_t i = 0; i < LENGTH_OF(examples); i++) {
        location_id location = namer_locate(fixture.namer, 0, fixture.kernel, examples[i].address);
        assert_true(namer_name_pending(fixture.namer, NEVER));
        assert_string_equal(name_of(&fixture.profile, location), examples[i].name);
        uint64_t stored = fixture.profile.locations.items[location].address;
        assert_true(stored < 0x1000 || stored == UINT32_MAX);
    }
}

static void hidden_kernel_symbols_give_no_names_and_a_remedy(void **state)
{
    AUTO_FIXTURE fixture;
    fixture_init(&fixture, "0000000000000000 T _stext\n0000000000000000 T vfs_read\n");
    location_id location = namer_locate(fixture.namer, 0, fixture.kernel, KERNEL_TEXT + 0x100);
    assert_int_equal(namer_locate(fixture.namer, 0, fixture.kernel, KERNEL_TEXT + 0x200), location);
    namer_finish(fixture.namer, NEVER);
    assert_string_equal(name_of(&fixture.profile, location), "");
    assert_non_null(
        strstr(profile_text(&fixture.profile, fixture.profile.notes.items[0]), "--sudo"));
}

static void range_map_agrees_with_a_scan(void **state)
{
    uint64_t seed = 1;
    AUTO(range_map_deinit) struct range_map map = {0};
    for (uint64_t value = 0; value < 300; value++) {
        uint64_t start = random_below(&seed, 2000);
        range_map_add(&map, start, start + random_below(&seed, 60), value);
        for (uint64_t point = random_below(&seed, 20); point < 2100; point += 20) {
            const struct range *found = range_map_find(&map, point);
            const struct range *wanted = NULL;
            array_for_each (range, &map)
                if (range->start <= point && point < range->end)
                    wanted = range;
            assert_ptr_equal(found, wanted);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(naming_stops_at_its_deadline_and_goes_on),
        cmocka_unit_test(finishing_too_late_gives_names_without_lines_and_says_so),
        cmocka_unit_test(pending_locations_survive_a_rebuilt_profile),
        cmocka_unit_test(kernel_code_is_named_and_its_place_is_kept_secret),
        cmocka_unit_test(hidden_kernel_symbols_give_no_names_and_a_remedy),
        cmocka_unit_test(range_map_agrees_with_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
