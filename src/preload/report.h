/* Tells the recorder of sampled blocks. The calling thread must be watched. */
#ifndef FLAME_PRELOAD_REPORT_H
#define FLAME_PRELOAD_REPORT_H

#include <stddef.h>

#include "preload/shared.h"

/* With the registers and the stack. False if there was no room. */
bool report_allocation(enum heap_record_kind kind, const void *block, size_t size, uint64_t chance);
void report_release(enum heap_record_kind kind, const void *block, size_t size);

#endif
