/* A fast hash of bytes for in-memory tables. Equal hashes are never taken for equal keys. */
#ifndef FLAME_BASE_HASH_H
#define FLAME_BASE_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    /* Two products, because gcc 12 passes a shared one through memory. */
    const uint64_t factor = 0x9e3779b97f4a7c15U;
    hash ^= word;
    return hash * factor ^ (uint64_t)((unsigned __int128)hash * factor >> 64);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
    const uint8_t *bytes = data;
    uint64_t hash = 0x243f6a8885a308d3U + size;
    uint64_t word = 0;
    if (size < sizeof word) {
        for (size_t i = 0; i < size; i++)
            word = word << 8 | bytes[i];
        return hash_mix(hash_mix(hash, word), size);
    }
    for (size_t i = 0; i + sizeof word < size; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        hash = hash_mix(hash, word);
    }
    memcpy(&word, bytes + size - sizeof word, sizeof word);
    return hash_mix(hash_mix(hash, word), size);
}

#endif
