/* How to get from a place in the code to its caller. CFA is the canonical frame address: the
 * caller's stack pointer at the call. */
#ifndef FLAME_UNWIND_RULE_H
#define FLAME_UNWIND_RULE_H

#include <stdbool.h>
#include <stdint.h>

enum rule_kind {
    RULE_NONE,    /* nothing is known; the frame pointer may still lead somewhere */
    RULE_OPAQUE,  /* it returns in a way that cannot be followed, and not by the frame pointer */
    RULE_OFFSETS, /* the fields below say it all; nearly every frame is of this kind */
    RULE_ROW,     /* the table's whole row has to be evaluated */
    RULE_SIGNAL,  /* the interrupted registers are on the stack */
    RULE_ROOT,    /* there is no caller */
};

/* As an offset: the value is still in its register. */
enum { NOT_SAVED = INT32_MIN };

struct rule {
    int32_t cfa_offset;            /* CFA = the base register + this */
    int32_t return_address_offset; /* from the CFA */
    int32_t frame_pointer_offset;  /* likewise */
    uint32_t region;               /* two places with one nonzero region are in one function */
    uint8_t kind;
    bool base_is_frame_pointer; /* else it is the stack pointer */
    bool is_inferred;           /* no table says so, so its result has to be checked */
    uint8_t runtime;            /* enum runtime */
};

/* The frame pointer points at the caller's, and the return address follows it. */
#define FRAME_POINTER_RULE                        \
    ((struct rule){.kind = RULE_OFFSETS,          \
                   .cfa_offset = 16,              \
                   .return_address_offset = -8,   \
                   .frame_pointer_offset = -16,   \
                   .base_is_frame_pointer = true, \
                   .is_inferred = true})

#endif
