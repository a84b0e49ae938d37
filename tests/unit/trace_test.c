/* The C library's own unwind tables are the truth that following its code is held to. */
#include "unit.h"

#include <dlfcn.h>
#include <stdio.h>

#include "unwind/row.h"
#include "unwind/trace.h"

struct tally {
    size_t places, right, wrong;
};

static void compare_at(const struct architecture *architecture, struct unwind_tables *tables,
                       const struct code_place *place, struct tally *tally)
{
    uint32_t region;
    AUTO_FREE Dwarf_Frame *row =
        unwind_tables_row(tables, place->pc - !place->interrupted, &region);
    struct rule table = row ? row_reduce(architecture, row) : (struct rule){0};
    if (table.kind != RULE_OFFSETS)
        return;
    struct rule traced = trace_to_return(architecture, place, RUNTIME_NONE);
    tally->places++;
    if (traced.kind != RULE_OFFSETS || traced.base_is_frame_pointer != table.base_is_frame_pointer)
        return;
    bool is_right =
        traced.cfa_offset == table.cfa_offset &&
        (place->interrupted || traced.return_address_offset == table.return_address_offset);
    tally->right += is_right;
    tally->wrong += !is_right;
}

static void compare_library(const char *path)
{
    struct image_set *images = image_set_create(&(struct image_options){0});
    const struct image *image = image_set_open_mapped(images, &(struct mapped_file){.path = path});
    const struct architecture *architecture =
        image->machine == EM_X86_64 ? &architecture_x86_64 : &architecture_aarch64;
    struct unwind_tables *tables = unwind_tables_create(image);
    AUTO_ELF_FILE file = image_open(image, ELF_COPIED);
    Elf_Data *symbols = elf_getdata(elf_file_section(&file, ".dynsym"), NULL);

    struct tally tally = {0};
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i += 8) {
        struct code_place place = {image, symbol.st_value, true};
        while (place.pc < symbol.st_value + symbol.st_size) {
            uint8_t code[LONGEST_INSTRUCTION];
            struct instruction instruction =
                architecture->decode(code, image_read_code(image, place.pc, code, sizeof code));
            compare_at(architecture, tables, &place, &tally);
            /* What follows anything else may be padding. */
            if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_CALL &&
                instruction.flow != FLOW_BRANCH)
                break;
            place.pc += instruction.size;
            place.interrupted = instruction.flow != FLOW_CALL;
        }
    }
    unwind_tables_destroy(tables);
    image_set_destroy(images);
    assert_in_range(tally.places, 2000, SIZE_MAX);
    assert_in_range(tally.right, tally.places * 9 / 10, tally.places);
    assert_in_range(tally.wrong, 0, tally.places / 500);
}

static void this_machines_code_gives_the_rules_of_its_tables(void **state)
{
    Dl_info library;
    assert_true(dladdr(stdout, &library));
    compare_library(library.dli_fname);
}

static void aarch64_code_gives_the_rules_of_its_tables(void **state)
{
    const char *path = "/usr/aarch64-linux-gnu/lib/libc.so.6";
    if (access(path, R_OK)) {
        print_message("the AArch64 cross compiler's C library is not installed\n");
        skip();
    }
    compare_library(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(this_machines_code_gives_the_rules_of_its_tables),
        cmocka_unit_test(aarch64_code_gives_the_rules_of_its_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
