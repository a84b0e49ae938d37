/* An open ELF file, for one thread. Builds overwrite files while we read them (`cp new old`), so a
 * reader asks elf_file_is_intact() before it uses the handle and before it trusts what it read.
 * A zeroed elf_file is closed. */
#ifndef FLAME_IMAGE_ELF_FILE_H
#define FLAME_IMAGE_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* Changes whenever the contents do. */
struct file_version {
    uint64_t device, inode, size;
    uint64_t modified; /* nanoseconds since 1970 */
};

struct elf_file {
    Elf *elf; /* null when closed */
    int fd;
    struct file_version version;
};

enum elf_access {
    ELF_COPIED, /* a section is copied when first asked for, and is safe from then on */
    ELF_MAPPED, /* for large sections; what is cut off the file reads as zeros, without SIGBUS */
};

#define AUTO_ELF_FILE AUTO(elf_file_close) struct elf_file

/* Returns -1 for anything else, and never opens a device or blocks on a pipe. */
int open_regular_file(const char *path);
/* Zeroed for a bad descriptor. */
struct file_version file_version_of(int fd);
bool file_has_version(int fd, const struct file_version *version);

/* Takes over `fd`, which may be -1. The result is closed unless it is a little-endian ELF file. */
struct elf_file elf_file_adopt(int fd, enum elf_access access);
void elf_file_close(struct elf_file *file);

bool elf_file_is_intact(const struct elf_file *file);
/* Lower-case hexadecimal, or empty. The caller frees it. */
char *elf_file_build_id(const struct elf_file *file);
/* The first section of this name that has contents, or null. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
/* Whether Go's linker has made it. */
bool elf_file_is_go(const struct elf_file *file);

/* The caller frees it. */
char *build_id_text(const uint8_t *bytes, size_t size);

#endif
