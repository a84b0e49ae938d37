/* How much more memory our processes could take without swapping or being killed. */
#ifndef FLAME_PAIRING_AVAILABLE_MEMORY_H
#define FLAME_PAIRING_AVAILABLE_MEMORY_H

#include <stdint.h>

/* Bytes: the least that the machine and each cgroup around us leave. UINT64_MAX where unknown. */
uint64_t available_memory(void);

#endif
