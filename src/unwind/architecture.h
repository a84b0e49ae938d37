/* All that the unwinder knows about a processor. Every architecture is compiled on every host, as a
 * `perf.data` file may come from another. */
#ifndef FLAME_UNWIND_ARCHITECTURE_H
#define FLAME_UNWIND_ARCHITECTURE_H

#include "unwind/instruction.h"
#include "unwind/registers.h"

/* In lists of DWARF register numbers. */
enum { REGISTER_PC = REGISTER_COUNT, REGISTER_IGNORED };

struct code_pattern {
    const char *bytes;
    size_t size;
};

#define CODE_PATTERN(text)     \
    {                          \
        text, sizeof(text) - 1 \
    }

struct architecture {
    uint16_t machine; /* EM_* */

    /* DWARF register numbers. */
    uint8_t stack_pointer, frame_pointer, return_address;
    uint32_t callee_saved, caller_saved; /* a bit for each */
    /* A call leaves its return address in a register, and the caller's stack pointer cannot be told
     * from where a frame pointer points. */
    bool has_link_register;
    uint64_t address_mask; /* removes a pointer's signature */

    /* The register for each of perf's numbers. */
    const uint8_t *perf_registers;
    size_t perf_register_count;

    /* The code that a signal handler returns to, and the registers that it finds on the stack. */
    struct code_pattern signal_return;
    uint32_t signal_context_offset;
    const uint8_t *signal_registers;
    size_t signal_register_count;

    /* musl's clone() has no unwind table. This ends with its call of the thread's function. */
    struct code_pattern thread_start;

    size_t direct_call_size;
    /* Whether the last instruction of these bytes could be a call. */
    bool (*ends_with_call)(const uint8_t *code, size_t size);
    struct instruction (*decode)(const uint8_t *code, size_t size);
};

extern const struct architecture architecture_x86_64, architecture_aarch64;

#endif
