/* The writer's side of shared.h. */
#ifndef FLAME_PRELOAD_QUEUE_H
#define FLAME_PRELOAD_QUEUE_H

#include <stddef.h>

#include "preload/shared.h"

/* A record of the calling process, with room for the payload after it. Null if the pool is full. */
struct heap_record *queue_reserve(enum heap_record_kind kind, size_t payload_size);
void queue_push(struct heap_record *record);

/* How many times the calling thread should halve its rate, because the recorder is behind. */
uint32_t queue_pressure(void);

uint64_t queue_now(void);

#endif
