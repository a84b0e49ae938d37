#include "unit.h"

#include <dlfcn.h>

#include "base/hash.h"
#include "made_image.h"
#include "unwind/chain.h"
#include "unwind/eh_frame.h"
#include "unwind/expression.h"
#include "unwind/row.h"

enum { RAX = 0, RBX = 3, RBP = 6, RSP = 7, RIP = 16, X29 = 29, X30 = 30, SP = 31 };
enum { UNCOVERED = CODE_ADDRESS + COVERED_SIZE };

#define AUTO_PROCESS AUTO(made_process_deinit) struct made_process
#define SET_BYTES(target, ...) \
    memcpy(target, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))
#define WALK(process, registers, ...)                                \
    made_process_walk(process, registers, (uint64_t[]){__VA_ARGS__}, \
                      sizeof((uint64_t[]){__VA_ARGS__}) / WORD_SIZE)

static struct registers registers_at(uint64_t pc, unsigned sp)
{
    struct registers registers = {pc};
    registers_set(&registers, sp, STACK_ADDRESS);
    return registers;
}

static void a_root_is_told_from_a_cut(void **state)
{
    struct made_file file = made_file(EM_X86_64);
    SET_BYTES(file.table.instructions, DW_CFA_def_cfa, RSP, 16, DW_CFA_offset | RIP, 1);
    AUTO_PROCESS process = made_process(&file);
    const struct registers start = registers_at(CODE_ADDRESS + 4, RSP);

    assert_int_equal(WALK(&process, &start, 0, CODE_ADDRESS + 9, 0, ROOT_ADDRESS), STOP_ROOT);
    assert_int_equal(process.frames.count, 3);
    assert_int_equal(process.frames.items[0].code.address, CODE_ADDRESS + 4);
    assert_int_equal(process.frames.items[1].code.address, CODE_ADDRESS + 8);
    assert_int_equal(process.frames.items[2].sp, STACK_ADDRESS + 32);

    assert_int_equal(WALK(&process, &start, 0, CODE_ADDRESS + 9, 0), STOP_END_OF_COPY);
    assert_int_equal(process.frames.count, 2);
    assert_int_equal(WALK(&process, &start, 0, 0xdeadbeef), STOP_NO_CALLER);
    assert_int_equal(process.frames.count, 1);
}

static void a_caller_may_keep_its_frame_in_any_saved_register(void **state)
{
    struct made_file file = made_file(EM_X86_64);
    SET_BYTES(file.table.instructions, DW_CFA_def_cfa, RSP, 16, DW_CFA_offset | RIP, 1,
              DW_CFA_offset | RBX, 2, DW_CFA_advance_loc | 32, DW_CFA_def_cfa, RBX, 8);
    AUTO_PROCESS process = made_process(&file);
    const struct registers start = registers_at(CODE_ADDRESS, RSP);
    assert_int_equal(WALK(&process, &start, STACK_ADDRESS + 24, CODE_ADDRESS + 40, 0, ROOT_ADDRESS),
                     STOP_ROOT);
    assert_int_equal(process.frames.count, 3);
}

/* The leaf is at 0, and the function that keeps its CFA in rax at 32. Its caller is at 96. */
static void a_cfa_in_a_caller_saved_register_has_to_lead_to_a_true_caller(void **state)
{
    enum { CALL = 0xe8, JUMP = 0xeb, RET = 0xc3 };
    struct made_file file = made_file(EM_X86_64);
    SET_BYTES(file.table.instructions, DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RIP, 1,
              DW_CFA_advance_loc | 32, DW_CFA_def_cfa, RAX, 8, DW_CFA_advance_loc | 32,
              DW_CFA_def_cfa, RSP, 8);
    SET_BYTES(file.code, RET);
    SET_BYTES(file.code + 32, CALL, (uint8_t)-37, 0xff, 0xff, 0xff, RET);
    SET_BYTES(file.code + 64, JUMP, (uint8_t)-34);
    SET_BYTES(file.code + 96, CALL, (uint8_t)-69, 0xff, 0xff, 0xff);   /* the function */
    SET_BYTES(file.code + 112, CALL, (uint8_t)-53, 0xff, 0xff, 0xff);  /* the jump to it */
    SET_BYTES(file.code + 120, CALL, (uint8_t)-125, 0xff, 0xff, 0xff); /* the leaf */
    SET_BYTES(file.code + COVERED_SIZE, RET);
    AUTO_PROCESS process = made_process(&file);
    const struct {
        uint64_t leaf, return_offset;
        size_t frame_count;
    } cases[] = {
        {CODE_ADDRESS, 101, 4}, {CODE_ADDRESS, 117, 4}, {UNCOVERED, 101, 4},
        {CODE_ADDRESS, 125, 2}, {CODE_ADDRESS, 200, 2},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct registers start = registers_at(cases[i].leaf, RSP);
        registers_set(&start, RAX, STACK_ADDRESS + 16);
        WALK(&process, &start, CODE_ADDRESS + 37, 0, CODE_ADDRESS + cases[i].return_offset,
             ROOT_ADDRESS);
        assert_int_equal(process.frames.count, cases[i].frame_count);
    }
}

static void a_table_that_leads_in_circles_ends_the_walk(void **state)
{
    struct made_file file = made_file(EM_X86_64);
    SET_BYTES(file.table.instructions, DW_CFA_def_cfa, RSP, 0, DW_CFA_offset | RIP, 0);
    AUTO_PROCESS process = made_process(&file);
    const struct registers start = registers_at(CODE_ADDRESS, RSP);
    assert_int_equal(WALK(&process, &start, CODE_ADDRESS + 1), STOP_NO_CALLER);
}

/* libdw would allocate and clear room for all the registers up to it, at every lookup. */
static void a_table_that_names_register_100000_is_not_read_again(void **state)
{
    struct made_file file = made_file(EM_X86_64);
    SET_BYTES(file.table.instructions, DW_CFA_def_cfa, RSP, 16, DW_CFA_offset | RIP, 1,
              DW_CFA_advance_loc | 32, DW_CFA_undefined, 0xa0, 0x8d, 0x06);
    SET_BYTES(file.code + 8, 0xeb, 0xfe);  /* endless loops, so that */
    SET_BYTES(file.code + 40, 0xeb, 0xfe); /* the code tells nothing either */
    AUTO_PROCESS process = made_process(&file);
    const struct registers sound = registers_at(CODE_ADDRESS + 4, RSP);
    const struct registers damaged = registers_at(CODE_ADDRESS + 40, RSP);
    const struct registers later = registers_at(CODE_ADDRESS + 8, RSP);
    assert_int_equal(WALK(&process, &sound, 0, CODE_ADDRESS + 3, 0, ROOT_ADDRESS), STOP_ROOT);
    assert_int_equal(process.frames.count, 3);
    WALK(&process, &damaged, 0, CODE_ADDRESS + 3, 0, 0);
    assert_int_equal(process.frames.count, 1);
    WALK(&process, &later, 0, CODE_ADDRESS + 3, 0, 0);
    assert_int_equal(process.frames.count, 1);
}

static void a_signed_return_address_loses_its_signature(void **state)
{
    struct made_file file = made_file(EM_AARCH64);
    SET_BYTES(file.table.instructions, DW_CFA_AARCH64_negate_ra_state, DW_CFA_def_cfa, SP, 0);
    AUTO_PROCESS process = made_process(&file);
    struct registers start = registers_at(CODE_ADDRESS, SP);
    registers_set(&start, X30, ROOT_ADDRESS | UINT64_C(0x5a) << 48);
    assert_int_equal(WALK(&process, &start, 0), STOP_ROOT);
    assert_int_equal(process.frames.items[1].code.address, ROOT_ADDRESS - 1);
}

static void a_frame_pointer_chain_loses_its_signatures(void **state)
{
    const struct made_file file = made_file(EM_AARCH64);
    AUTO_PROCESS process = made_process(&file);
    const struct chain chain = {(uint64_t[]){CODE_ADDRESS, ROOT_ADDRESS | UINT64_C(0x5a) << 48}, 2};
    chain_append(&chain, process.unwinder, process.space, &process.frames);
    assert_int_equal(process.frames.count, 2);
    assert_int_equal(process.frames.items[1].code.address, ROOT_ADDRESS - 1);
}

static void a_leaf_without_a_table_keeps_its_caller(void **state)
{
    struct made_file file = made_file(EM_AARCH64);
    SET_BYTES(file.table.instructions, DW_CFA_def_cfa, SP, 16, DW_CFA_offset | X30, 1);
    SET_BYTES(file.code, 0x40, 0, 0, 0x94);                      /* bl */
    SET_BYTES(file.code + COVERED_SIZE, 0x20, 0x02, 0x1f, 0xd6); /* br x17 */
    AUTO_PROCESS process = made_process(&file);
    struct registers start = registers_at(UNCOVERED, SP);
    registers_set(&start, X29, STACK_ADDRESS);
    registers_set(&start, X30, CODE_ADDRESS + 4);
    assert_int_equal(WALK(&process, &start, 0, ROOT_ADDRESS), STOP_ROOT);
    assert_int_equal(process.frames.count, 3);
}

static void a_frame_pointer_has_to_lead_to_a_call(void **state)
{
    struct made_file file = made_file(EM_X86_64);
    SET_BYTES(file.code + COVERED_SIZE, 0xeb, 0xfe); /* an endless loop */
    AUTO_PROCESS process = made_process(&file);
    struct registers start = registers_at(UNCOVERED, RSP);
    registers_set(&start, RBP, STACK_ADDRESS);
    assert_int_equal(WALK(&process, &start, 0, ROOT_ADDRESS), STOP_ROOT);
    assert_int_equal(WALK(&process, &start, 0, CODE_ADDRESS + 16), STOP_NO_CALLER);
    assert_int_equal(process.frames.count, 1);
}

/* The leaf has no frame, so the frame pointer is its caller's, and lies below the copy. */
static void the_chain_goes_on_from_the_entry_of_the_last_frame(void **state)
{
    struct made_file file = made_file(EM_AARCH64);
    SET_BYTES(file.table.instructions, DW_CFA_def_cfa, SP, 0, DW_CFA_advance_loc | 32,
              DW_CFA_def_cfa, X29, 16, DW_CFA_offset | X29, 2, DW_CFA_offset | X30, 1);
    SET_BYTES(file.code + 64, 0x40, 0, 0, 0x94); /* bl */
    AUTO_PROCESS process = made_process(&file);
    struct walk_position start = {registers_at(CODE_ADDRESS, SP), .interrupted = true};
    registers_set(&start.registers, X29, STACK_ADDRESS - WORD_SIZE);
    registers_set(&start.registers, X30, CODE_ADDRESS + 68);
    struct walk_position end = start;
    const struct stack_copy stack = {STACK_ADDRESS};
    unwinder_walk(process.unwinder, process.space, &stack, &end, &process.frames);
    assert_int_equal(process.frames.count, 2);

    const struct chain chain = {(uint64_t[]){CODE_ADDRESS, CODE_ADDRESS + 68, ROOT_ADDRESS}, 3};
    assert_true(chain_continue(&chain, process.unwinder, process.space, &stack, &start, &end,
                               &process.frames));
    assert_int_equal(process.frames.count, 4);
}

static GElf_Shdr text_section_of(const struct elf_file *file)
{
    GElf_Shdr text;
    assert_non_null(gelf_getshdr(elf_file_section(file, ".text"), &text));
    return text;
}

static const struct architecture *architecture_of(const struct elf_file *file)
{
    GElf_Ehdr header;
    assert_non_null(gelf_getehdr(file->elf, &header));
    return header.e_machine == EM_X86_64 ? &architecture_x86_64 : &architecture_aarch64;
}

static void assert_rules_are_libdws(const char *path)
{
    enum { STRIDE = 13 };
    AUTO_ELF_FILE file = elf_file_adopt(open_regular_file(path), ELF_COPIED);
    const GElf_Shdr text = text_section_of(&file);
    const struct architecture *architecture = architecture_of(&file);
    const struct eh_frame table = eh_frame_read(&file);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(file.elf);

    size_t covered = 0;
    size_t answered = 0;
    for (uint64_t address = text.sh_addr; address < text.sh_addr + text.sh_size;
         address += STRIDE) {
        AUTO_FREE Dwarf_Frame *row = NULL;
        covered += !dwarf_cfi_addrframe(cfi, address, &row);
        struct rule rule;
        if (!eh_frame_find_rule(&table, architecture, address, &rule))
            continue;
        answered++;
        assert_non_null(row);
        const struct rule expected = row_reduce(architecture, row);
        assert_int_equal(rule.kind, expected.kind);
        assert_int_equal(rule.base_is_frame_pointer, expected.base_is_frame_pointer);
        assert_int_equal(rule.cfa_offset, expected.cfa_offset);
        assert_int_equal(rule.return_address_offset, expected.return_address_offset);
        assert_int_equal(rule.frame_pointer_offset, expected.frame_pointer_offset);
    }
    dwarf_cfi_end(cfi);
    assert_true(answered > covered / 10 * 9);
}

static void rules_read_without_libdw_are_the_same_as_with_it(void **state)
{
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_NEXT, "fputs"), &library));
    assert_rules_are_libdws(library.dli_fname);
    assert_rules_are_libdws("/proc/self/exe");
}

static void a_damaged_eh_frame_gives_a_bounded_rule_or_none(void **state)
{
    enum { BYTES_PER_FAULT = 40, LOOKUPS = 20000 };
    AUTO_ELF_FILE file = elf_file_adopt(open_regular_file("/proc/self/exe"), ELF_COPIED);
    const GElf_Shdr text = text_section_of(&file);
    const struct architecture *architecture = architecture_of(&file);
    struct eh_frame table = eh_frame_read(&file);
    const struct cursor sound = table.entries;
    AUTO_FREE uint8_t *bytes = xmalloc(sound.size);
    table.entries.data = bytes;

    size_t answered = 0;
    for (uint64_t i = 0; i < LOOKUPS; i++) {
        for (size_t j = 0; i % 1000 == 0 && j < sound.size; j++) {
            uint64_t random = hash_mix(hash_mix(i, j << 20), 1);
            bytes[j] = random % BYTES_PER_FAULT ? sound.data[j] : (uint8_t)(random >> 32);
        }
        struct rule rule;
        if (!eh_frame_find_rule(&table, architecture, text.sh_addr + hash_mix(1, i) % text.sh_size,
                                &rule))
            continue;
        answered++;
        assert_in_range(rule.cfa_offset, 0, 1 << 24);
    }
    assert_in_range(answered, 1, LOOKUPS * 9 / 10);
}

static enum evaluation evaluate(const Dwarf_Op *operations, size_t count, uint64_t *result)
{
    static const uint64_t words[] = {0x1122334455667788};
    const struct registers registers = registers_at(0x102b, RSP);
    const struct stack_copy stack = {STACK_ADDRESS, (const uint8_t *)words, sizeof words};
    const struct expression_context context = {&registers, RIP, &stack};
    return expression_evaluate(operations, count, &context, result);
}

#define assert_evaluates(status, expected, ...)                                         \
    do {                                                                                \
        const Dwarf_Op operations[] = {__VA_ARGS__};                                    \
        uint64_t result = 0;                                                            \
        assert_int_equal(evaluate(operations, LENGTH_OF(operations), &result), status); \
        assert_int_equal(result, expected);                                             \
    } while (0)

static void expressions_give_their_value_or_what_they_lack(void **state)
{
    /* What linkers write for the procedure linkage table. */
    assert_evaluates(EVALUATED, STACK_ADDRESS + 16, {DW_OP_breg7, 8}, {DW_OP_breg16}, {DW_OP_lit15},
                     {DW_OP_and}, {DW_OP_lit11}, {DW_OP_ge}, {DW_OP_lit3}, {DW_OP_shl},
                     {DW_OP_plus});
    assert_evaluates(EVALUATED, 0x7788, {DW_OP_breg7}, {DW_OP_deref_size, 2});
    assert_evaluates(EVALUATED, 4, {DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_lit3}, {DW_OP_rot},
                     {DW_OP_minus}, {DW_OP_minus});
    assert_evaluates(EVALUATED, 5, {DW_OP_lit5}, {DW_OP_lit1, .offset = 1},
                     {DW_OP_bra, 1, .offset = 2}, {DW_OP_neg, .offset = 5});
    assert_evaluates(EVALUATION_LACKS_MEMORY, STACK_ADDRESS + 1, {DW_OP_breg7, 1}, {DW_OP_deref});
    assert_evaluates(EVALUATION_LACKS_REGISTER, 0, {DW_OP_breg3});
    assert_evaluates(EVALUATION_INVALID, 0, {DW_OP_lit1}, {DW_OP_lit0}, {DW_OP_div});
    assert_evaluates(EVALUATION_INVALID, 0, {DW_OP_skip, (Dwarf_Word)-3});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_root_is_told_from_a_cut),
        cmocka_unit_test(a_caller_may_keep_its_frame_in_any_saved_register),
        cmocka_unit_test(a_cfa_in_a_caller_saved_register_has_to_lead_to_a_true_caller),
        cmocka_unit_test(a_frame_pointer_chain_loses_its_signatures),
        cmocka_unit_test(a_table_that_leads_in_circles_ends_the_walk),
        cmocka_unit_test(a_table_that_names_register_100000_is_not_read_again),
        cmocka_unit_test(a_signed_return_address_loses_its_signature),
        cmocka_unit_test(a_leaf_without_a_table_keeps_its_caller),
        cmocka_unit_test(a_frame_pointer_has_to_lead_to_a_call),
        cmocka_unit_test(the_chain_goes_on_from_the_entry_of_the_last_frame),
        cmocka_unit_test(rules_read_without_libdw_are_the_same_as_with_it),
        cmocka_unit_test(a_damaged_eh_frame_gives_a_bounded_rule_or_none),
        cmocka_unit_test(expressions_give_their_value_or_what_they_lack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
