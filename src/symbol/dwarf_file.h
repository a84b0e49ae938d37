/* Opens an ELF file's DWARF. Unpacking compressed sections can take seconds and cannot be paused,
 * so it happens on a thread of its own, which the caller waits for no longer than it likes. */
#ifndef FLAME_SYMBOL_DWARF_FILE_H
#define FLAME_SYMBOL_DWARF_FILE_H

#include <elfutils/libdw.h>
#include <pthread.h>

#include "image/elf_file.h"

struct dwarf_file {
    struct elf_file source;
    char *path;   /* null where unknown */
    Dwarf *dwarf; /* once it is open; null if it is damaged */
    pthread_t unpacker;
    bool is_unpacking;
    /* What dwz moved out of it, where libdw would not find that by itself. */
    struct elf_file shared_source;
    Dwarf *shared;
};

bool elf_has_dwarf(Elf *elf);

/* Takes over `source`, which nothing else may use, and starts to open it. `file` must not move. */
void dwarf_file_init(struct dwarf_file *file, struct elf_file source);
void dwarf_file_deinit(struct dwarf_file *file);

/* Whether opening has ended by the deadline. Only then may the fields be read. */
bool dwarf_file_wait(struct dwarf_file *file, uint64_t deadline);

/* The root that has a unit's entries: with split DWARF the one in its .dwo file, if that exists. */
Dwarf_Die dwarf_file_full_unit(const struct dwarf_file *file, Dwarf_Die *root);

#endif
