/* Reads the plain rules that compilers emit straight from `.eh_frame`, by way of its sorted index,
 * the section `.eh_frame_hdr`. libdw answers the same question for every register and allocates as
 * it goes, which is slow for a program as large as a compiler. This follows only the CFA, the
 * return address and the frame pointer, and declines whatever is unusual. */
#ifndef FLAME_UNWIND_EH_FRAME_H
#define FLAME_UNWIND_EH_FRAME_H

#include "base/cursor.h"
#include "image/elf_file.h"
#include "unwind/architecture.h"
#include "unwind/rule.h"

/* It borrows the sections from the file's libelf handle. Zeroed, it has no functions. */
struct eh_frame {
    struct cursor index, entries;
    uint64_t index_base, entries_address;
};

/* Zeroed for a file whose index is missing or not in the usual encoding. */
struct eh_frame eh_frame_read(const struct elf_file *file);

/* The last function that starts at or before the address, counting from 1; 0 if there is none. */
uint32_t eh_frame_find_function(const struct eh_frame *table, uint64_t elf_address);
/* Where in `entries` such a function is described. */
uint64_t eh_frame_entry_offset(const struct eh_frame *table, uint32_t function);

/* Gives a rule of kind RULE_OFFSETS, or returns false: then ask libdw. */
bool eh_frame_find_rule(const struct eh_frame *table, const struct architecture *architecture,
                        uint64_t elf_address, struct rule *rule);

#endif
