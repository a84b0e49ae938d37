#include "unit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "image/address_space.h"

#define PAGE UINT64_C(4096)

static void an_address_has_the_last_mapping_that_covered_it(void **state)
{
    enum { PAGES = 64 };
    const struct image image = {.kind = IMAGE_UNREADABLE};
    struct address_space *space = address_space_create();
    uint64_t offsets[PAGES] = {0};
    uint64_t seed = 1;
    for (uint64_t round = 1; round < 300; round++) {
        uint64_t first = random_below(&seed, PAGES);
        uint64_t count = random_below(&seed, MIN(PAGES - first, 12) + 1);
        const struct mapped_file file = {0, first * PAGE, count * PAGE, round * PAGES * PAGE};
        address_space_map(space, &file, &image);
        for (uint64_t page = 0; page < PAGES; page++) {
            if (page - first < count)
                offsets[page] = file.file_offset + (page - first) * PAGE;
            const struct mapping *mapping = address_space_find(space, page * PAGE);
            assert_int_equal(mapping ? page * PAGE - mapping->bias : 0, offsets[page]);
        }
    }
    address_space_destroy(space);
}

static void segments_that_share_a_page_of_the_file_have_one_bias(void **state)
{
    const struct segment segments[] = {{0x1200, 0x200, 0x100}, {0x2300, 0x300, 0x100}};
    const struct image image = {.kind = IMAGE_ELF, .segments = segments, .segment_count = 2};
    struct address_space *space = address_space_create();
    address_space_map(space, &(struct mapped_file){0, 0x71000, PAGE, 0}, &image);
    address_space_map(space, &(struct mapped_file){0, 0x72000, PAGE, 0}, &image);
    assert_int_equal(address_space_find(space, 0x71200)->bias, 0x70000);
    assert_int_equal(address_space_find(space, 0x72300)->bias, 0x70000);
    address_space_destroy(space);
}

struct fixture {
    struct image_set *images;
    char *path;
    struct mapped_file file;
};

static int map_a_copy_of_this_program(void **state)
{
    struct fixture *fixture = *state = xmalloc(sizeof *fixture);
    fixture->images = image_set_create(&(struct image_options){.live = true});
    fixture->path = xasprintf("%s/flame-image-%d", file_temporary_directory(), getpid());
    AUTO_BUFFER program = {0};
    assert_ok(file_read("/proc/self/exe", SIZE_MAX / 2, &program));
    assert_ok(file_replace(fixture->path, program.data, program.size, NULL));
    struct stat status;
    assert_int_equal(stat(fixture->path, &status), 0);
    fixture->file = (struct mapped_file){.path = fixture->path, .inode = status.st_ino};
    fixture->file.time = clock_now() + MILLISECOND;
    return 0;
}

static int remove_the_copy(void **state)
{
    AUTO_FREE struct fixture *fixture = *state;
    unlink(fixture->path);
    free(fixture->path);
    image_set_destroy(fixture->images);
    return 0;
}

static void a_deleted_file_can_still_be_read(void **state)
{
    struct fixture *fixture = *state;
    const struct image *image = image_set_open_mapped(fixture->images, &fixture->file);
    unlink(fixture->path);
    AUTO_ELF_FILE file = image_open(image, ELF_COPIED);
    assert_non_null(elf_file_section(&file, ".text"));
    assert_ptr_equal(image_set_open_mapped(fixture->images, &fixture->file), image);
}

static void a_file_that_is_not_the_mapped_one_is_unreadable(void **state)
{
    struct fixture *fixture = *state;
    struct mapped_file others[] = {fixture->file, fixture->file, fixture->file};
    others[0].inode++;
    others[1].time -= MIN(60 * SECOND, others[1].time - 1);
    others[2].build_id = (const uint8_t *)"other";
    others[2].build_id_size = 5;
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        assert_int_equal(image_set_open_mapped(fixture->images, &others[i])->kind,
                         IMAGE_UNREADABLE);
    assert_int_equal(image_set_open_mapped(fixture->images, &fixture->file)->kind, IMAGE_ELF);
}

static void a_file_that_is_emptied_under_its_mapping_says_so(void **state)
{
    struct fixture *fixture = *state;
    const struct image *image = image_set_open_mapped(fixture->images, &fixture->file);
    AUTO_ELF_FILE file = image_open(image, ELF_MAPPED);
    const Elf_Data *code = elf_rawdata(elf_file_section(&file, ".text"), NULL);
    assert_true(elf_file_is_intact(&file));
    assert_int_equal(truncate(fixture->path, 0), 0);
    assert_int_equal(*(volatile const char *)code->d_buf, 0);
    assert_false(elf_file_is_intact(&file));
    assert_null(image_open(image, ELF_COPIED).elf);
}

#define file_test(test) \
    cmocka_unit_test_setup_teardown(test, map_a_copy_of_this_program, remove_the_copy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_has_the_last_mapping_that_covered_it),
        cmocka_unit_test(segments_that_share_a_page_of_the_file_have_one_bias),
        file_test(a_deleted_file_can_still_be_read),
        file_test(a_file_that_is_not_the_mapped_one_is_unreadable),
        file_test(a_file_that_is_emptied_under_its_mapping_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
