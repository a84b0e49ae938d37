#include "unwind/eh_frame.h"

#include <dwarf.h>

enum {
    INDEX_ENTRY_SIZE = 8,
    USUAL_POINTER = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
    OPERAND_MASK = 0x3f, /* the three commonest instructions hold an operand in their first byte */
    MOST_SAVED_ROWS = 4,
    LARGEST_OFFSET = 1 << 24,
};

struct plain_row {
    uint64_t cfa_register;
    int32_t cfa_offset, return_address_offset, frame_pointer_offset;
};

/* The state of running call frame instructions up to `target`. */
struct interpreter {
    const struct architecture *architecture;
    uint64_t code_factor;
    int32_t data_factor;
    uint64_t address, target;
    struct plain_row row, initial, saved[MOST_SAVED_ROWS];
    size_t saved_count;
};

static struct cursor section_bytes(const struct elf_file *file, const char *name, uint64_t *address)
{
    Elf_Scn *section = elf_file_section(file, name);
    const Elf_Data *data = elf_rawdata(section, NULL);
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return (struct cursor){0};
    *address = header.sh_addr;
    return cursor_over(data->d_buf, data->d_size);
}

struct eh_frame eh_frame_read(const struct elf_file *file)
{
    static const uint8_t usual_header[] = {1, USUAL_POINTER, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct eh_frame table = {0};
    struct cursor header = section_bytes(file, ".eh_frame_hdr", &table.index_base);
    const void *start = cursor_bytes(&header, sizeof usual_header + sizeof(int32_t));
    if (!start || memcmp(start, usual_header, sizeof usual_header) != 0)
        return (struct eh_frame){0};
    table.index = cursor_slice(&header, (uint64_t)cursor_u32(&header) * INDEX_ENTRY_SIZE);
    table.entries = section_bytes(file, ".eh_frame", &table.entries_address);
    return table;
}

static uint64_t read_relative(struct cursor *cursor, uint64_t base)
{
    return base + (uint64_t)(int32_t)cursor_u32(cursor);
}

uint32_t eh_frame_find_function(const struct eh_frame *table, uint64_t elf_address)
{
    struct cursor index = table->index;
    size_t low = 0;
    for (size_t high = index.size / INDEX_ENTRY_SIZE; low < high;) {
        size_t middle = low + (high - low) / 2;
        cursor_seek(&index, middle * INDEX_ENTRY_SIZE);
        if (read_relative(&index, table->index_base) <= elf_address)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

/* The index has two words for a function: its start, and where its entry is. */
uint64_t eh_frame_entry_offset(const struct eh_frame *table, uint32_t function)
{
    struct cursor index = table->index;
    cursor_seek(&index, (uint64_t)function * INDEX_ENTRY_SIZE - sizeof(int32_t));
    return read_relative(&index, table->index_base) - table->entries_address;
}

static int32_t read_offset(struct cursor *code)
{
    uint64_t offset = cursor_varint(code);
    code->failed |= offset > LARGEST_OFFSET;
    return code->failed ? 0 : (int32_t)offset;
}

/* The row's offset for this register, or null for one that we do not follow. */
static int32_t *offset_of(const struct interpreter *self, struct plain_row *row, unsigned number)
{
    if (number == self->architecture->return_address)
        return &row->return_address_offset;
    return number == self->architecture->frame_pointer ? &row->frame_pointer_offset : NULL;
}

static void run_short_instruction(struct interpreter *self, uint8_t byte, struct cursor *code)
{
    unsigned operand = byte & OPERAND_MASK;
    unsigned opcode = byte - operand;
    if (opcode == DW_CFA_advance_loc) {
        self->address += operand * self->code_factor;
        return;
    }
    int32_t offset = opcode == DW_CFA_offset ? read_offset(code) * self->data_factor : 0;
    int32_t *place = offset_of(self, &self->row, operand);
    if (place)
        *place = opcode == DW_CFA_offset ? offset : *offset_of(self, &self->initial, operand);
}

/* False for an instruction that is left to libdw. */
static bool run_instruction(struct interpreter *self, struct cursor *code)
{
    uint8_t byte = cursor_u8(code);
    if (byte > OPERAND_MASK) {
        run_short_instruction(self, byte, code);
        return true;
    }
    switch (byte) {
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        self->address +=
            cursor_number(code, 1U << (byte - DW_CFA_advance_loc1)) * self->code_factor;
        return true;
    case DW_CFA_def_cfa:
        self->row.cfa_register = cursor_varint(code);
        self->row.cfa_offset = read_offset(code);
        return true;
    case DW_CFA_def_cfa_register:
        self->row.cfa_register = cursor_varint(code);
        return true;
    case DW_CFA_def_cfa_offset:
        self->row.cfa_offset = read_offset(code);
        return true;
    case DW_CFA_remember_state:
        if (self->saved_count == MOST_SAVED_ROWS)
            return false;
        self->saved[self->saved_count++] = self->row;
        return true;
    case DW_CFA_restore_state:
        if (!self->saved_count)
            return false;
        self->row = self->saved[--self->saved_count];
        return true;
    case DW_CFA_GNU_args_size:
        cursor_varint(code);
        return true;
    case DW_CFA_AARCH64_negate_ra_state: /* signatures are stripped from every return address */
        return self->architecture->machine == EM_AARCH64;
    default:
        return byte == DW_CFA_nop;
    }
}

static bool run_instructions(struct interpreter *self, struct cursor code)
{
    while (cursor_remaining(&code) && self->address <= self->target)
        if (!run_instruction(self, &code))
            return false;
    return !code.failed;
}

/* The body of the CIE or FDE at this offset. */
static struct cursor entry_at(const struct eh_frame *table, uint64_t offset)
{
    struct cursor entries = table->entries;
    cursor_seek(&entries, offset);
    return cursor_slice(&entries, cursor_u32(&entries));
}

/* Whether the CIE's augmentation is that of C or C++, with pointers of four bytes. */
static bool has_usual_augmentation(const char *letters, struct cursor data)
{
    enum { FORMAT_MASK = 0x0f };
    if (!strcmp(letters, "zPLR")) {
        unsigned format = cursor_u8(&data) & FORMAT_MASK;
        if (format != DW_EH_PE_sdata4 && format != DW_EH_PE_udata4)
            return false;
        cursor_u32(&data); /* the personality routine */
        cursor_u8(&data);  /* the encoding of the exception table's address */
    } else if (strcmp(letters, "zR") != 0) {
        return false;
    }
    return cursor_u8(&data) == USUAL_POINTER;
}

static bool run_cie(struct interpreter *self, struct cursor cie)
{
    enum { VERSION = 1, LEB128_SIGN = 0x40, LEB128_MORE = 0x80 };
    if (cursor_u32(&cie) || cursor_u8(&cie) != VERSION)
        return false;
    const char *augmentation = cursor_text(&cie);
    self->code_factor = cursor_varint(&cie);
    uint8_t data_factor = cursor_u8(&cie); /* a signed LEB128, of one byte in practice */
    self->data_factor = data_factor - 2 * (data_factor & LEB128_SIGN);
    uint8_t return_column = cursor_u8(&cie);
    struct cursor data = cursor_slice(&cie, cursor_varint(&cie));
    if (cie.failed || data_factor & LEB128_MORE ||
        return_column != self->architecture->return_address ||
        !has_usual_augmentation(augmentation, data))
        return false;
    self->row = self->initial = (struct plain_row){REGISTER_IGNORED, 0, NOT_SAVED, NOT_SAVED};
    bool is_plain = run_instructions(self, cie);
    self->initial = self->row;
    return is_plain;
}

bool eh_frame_find_rule(const struct eh_frame *table, const struct architecture *architecture,
                        uint64_t elf_address, struct rule *rule)
{
    uint32_t function = eh_frame_find_function(table, elf_address);
    if (!function)
        return false;
    uint64_t offset = eh_frame_entry_offset(table, function);

    /* An FDE is its length, the distance back to its CIE, and the code's start and size. */
    struct cursor fde = entry_at(table, offset);
    uint64_t cie_offset = offset + sizeof(uint32_t) - cursor_u32(&fde);
    uint64_t start = read_relative(&fde, table->entries_address + offset + 2 * sizeof(uint32_t));
    uint32_t size = cursor_u32(&fde);
    cursor_bytes(&fde, cursor_varint(&fde));

    struct interpreter self = {architecture, .address = start, .target = elf_address};
    if (elf_address - start >= size || !run_cie(&self, entry_at(table, cie_offset)) ||
        !run_instructions(&self, fde))
        return false;
    const struct plain_row *row = &self.row;
    *rule = (struct rule){
        row->cfa_offset,
        row->return_address_offset,
        row->frame_pointer_offset,
        .region = function,
        .kind = RULE_OFFSETS,
        .base_is_frame_pointer = row->cfa_register == architecture->frame_pointer,
    };
    return (rule->base_is_frame_pointer || row->cfa_register == architecture->stack_pointer) &&
           (row->return_address_offset != NOT_SAVED || architecture->has_link_register);
}
