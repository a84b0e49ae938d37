/* Functions, inlined calls and lines from one file's DWARF. Only the units that are asked about are
 * read, and long work stops at a deadline and goes on at the next call. */
#ifndef FLAME_SYMBOL_DEBUG_INFO_H
#define FLAME_SYMBOL_DEBUG_INFO_H

#include "image/elf_file.h"
#include "symbol/source_frame.h"

enum debug_answer {
    DEBUG_NOT_YET,      /* the deadline passed: ask again */
    DEBUG_ANSWERED,     /* possibly with no frames, or with a line but no name */
    DEBUG_LINKAGE_NAME, /* and the real call's name comes from its linkage name */
};

struct debug_info;

/* Takes over the file, which may be closed and which nothing else may use. */
struct debug_info *debug_info_create(struct elf_file source);
void debug_info_destroy(struct debug_info *info);

/* Appends the frames at an address. Only the last can lack a name. */
enum debug_answer debug_info_find(struct debug_info *info, uint64_t elf_address, uint64_t deadline,
                                  struct source_frames *frames);

#endif
