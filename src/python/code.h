/* The code objects of one process: a frame's name, file and line. */
#ifndef FLAME_PYTHON_CODE_H
#define FLAME_PYTHON_CODE_H

#include "base/buffer.h"
#include "base/id_map.h"
#include "base/string_table.h"
#include "python/heap.h"
#include "python/layout.h"
#include "python/scopes.h"
#include "sample/event.h"

struct code_cache {
    const struct python_layout *layout;
    char *directory;    /* for relative file names, or null; the cache frees it */
    uint64_t code_type; /* the address of PyCode_Type, once it has been seen */
    uint64_t stop_count;

    /* These are emptied when they have grown too large. */
    struct id_map by_address;
    struct string_table source_paths;
    ARRAY(struct scopes) scopes; /* by the id of the path; only for Python 3.10 */
    size_t bytes;
};

void code_cache_deinit(struct code_cache *cache);

/* Call at each stop. The texts of earlier frames may go. */
void code_cache_begin(struct code_cache *cache);

/* `position` is the frame's own field for its instruction. False if `address` is no code object, or
 * the position is outside it. The name is null for code that the interpreter made for itself. */
bool code_cache_describe(struct code_cache *cache, struct heap *heap, uint64_t address,
                         uint64_t position, struct interpreted_frame *frame);

#endif
