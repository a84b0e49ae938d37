#include "python/heap.h"

#include <string.h>
#include <sys/param.h>

#include "base/hash.h"

void heap_begin(struct heap *heap, pid_t tid)
{
    heap->tid = tid;
    heap->failed = false;
    memset(heap->block_addresses, 0, sizeof heap->block_addresses);
}

static const uint8_t *block_at(struct heap *heap, uint64_t address)
{
    size_t slot = hash_mix(0, address) % HEAP_BLOCK_COUNT;
    if (address && heap->block_addresses[slot] != address) {
        ssize_t size = heap->fetch(heap->tid, address, heap->blocks[slot], HEAP_BLOCK_SIZE);
        heap->block_addresses[slot] = size == HEAP_BLOCK_SIZE ? address : 0;
    }
    return address && heap->block_addresses[slot] ? heap->blocks[slot] : NULL;
}

void heap_read(struct heap *heap, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % HEAP_BLOCK_SIZE;
        const uint8_t *block = heap->failed ? NULL : block_at(heap, address + done - offset);
        if (!block) {
            heap->failed = true;
            memset(bytes, 0, size);
            return;
        }
        size_t part = MIN(size - done, HEAP_BLOCK_SIZE - offset);
        memcpy((char *)bytes + done, block + offset, part);
        done += part;
    }
}

uint64_t heap_number(struct heap *heap, uint64_t address, size_t size)
{
    uint64_t number = 0;
    heap_read(heap, address, &number, size);
    return number;
}
