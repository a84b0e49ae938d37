#include "unwind/prologue.h"

enum { LONGEST_PROLOGUE = 256, LONGEST_FUNCTION = 1 << 20 };

/* A function's addresses are those that share its region. */
static uint64_t find_start(struct rule_cache *rules, const struct code_place *place,
                           uint32_t region)
{
    uint64_t inside = place->pc - !place->interrupted;
    uint64_t outside = inside - MIN(inside, LONGEST_FUNCTION);
    while (inside - outside > 1) {
        const struct code_place middle = {place->image, outside + (inside - outside) / 2, true};
        if (rule_cache_rule(rules, &middle).region == region)
            inside = middle.pc;
        else
            outside = middle.pc;
    }
    return inside;
}

struct prologue {
    bool has_frame_pointer;
    int64_t size;
};

/* False if the distance between the two registers is no longer known. */
static bool apply(struct prologue *prologue, const struct effect *effect)
{
    if (effect->kind == EFFECT_STORE || effect->operand == FRAME_LINK)
        return true;
    if (effect->kind != EFFECT_SET || effect->base != FRAME_SP)
        return false;
    if (effect->operand == FRAME_FP)
        *prologue = (struct prologue){true, effect->offset};
    else
        prologue->size -= effect->offset;
    return true;
}

bool prologue_frame_size(struct rule_cache *rules, const struct architecture *architecture,
                         const struct code_place *place, uint64_t *size)
{
    uint32_t region = rule_cache_rule(rules, place).region;
    if (!region)
        return false;
    uint64_t start = find_start(rules, place, region);
    uint8_t code[LONGEST_PROLOGUE];
    size_t length = image_read_code(place->image, start, code, MIN(sizeof code, place->pc - start));
    struct prologue prologue = {0};
    for (size_t offset = 0; offset < length;) {
        const struct instruction instruction =
            architecture->decode(code + offset, MIN(length - offset, LONGEST_INSTRUCTION));
        /* A quick way out may come before the prologue. */
        bool is_early_branch = instruction.flow == FLOW_BRANCH && !prologue.has_frame_pointer;
        if (instruction.flow != FLOW_NEXT && !is_early_branch)
            break;
        for (size_t i = 0; i < instruction.effect_count; i++)
            if (!apply(&prologue, &instruction.effects[i]))
                return false;
        offset += instruction.size;
    }
    *size = (uint64_t)prologue.size;
    return prologue.has_frame_pointer && prologue.size >= 0;
}
