/* The memory of a Python process during one stop. A walk makes many small reads near each other,
 * so they are served from blocks that are fetched once. Nothing in it is trusted. */
#ifndef FLAME_PYTHON_HEAP_H
#define FLAME_PYTHON_HEAP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { HEAP_BLOCK_SIZE = 2048, HEAP_BLOCK_COUNT = 128 };

/* As remote_memory_read(). */
typedef ssize_t heap_fetch(pid_t tid, uint64_t address, void *bytes, size_t size);

struct heap {
    heap_fetch *fetch;
    pid_t tid;
    bool failed;                                /* a read has, since this was last cleared */
    uint64_t block_addresses[HEAP_BLOCK_COUNT]; /* 0 for none */
    uint8_t blocks[HEAP_BLOCK_COUNT][HEAP_BLOCK_SIZE];
};

/* Forgets all that was read before. */
void heap_begin(struct heap *heap, pid_t tid);

/* What cannot be read is zero, and sets `failed`. */
void heap_read(struct heap *heap, uint64_t address, void *bytes, size_t size);
/* An unsigned number of one to eight bytes. */
uint64_t heap_number(struct heap *heap, uint64_t address, size_t size);

static inline uint64_t heap_word(struct heap *heap, uint64_t address)
{
    return heap_number(heap, address, sizeof(uint64_t));
}

#endif
