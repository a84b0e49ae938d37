#include "unwind/infer.h"

#include "unwind/trace.h"

enum {
    LONGEST_PATTERN = 16,
    CALL_BYTES = 8,
    ENTRY_CODE_BYTES = 96, /* the dynamic loader makes its last call within this */
};

static bool code_matches(const struct image *image, uint64_t elf_address,
                         const struct code_pattern *pattern)
{
    uint8_t code[LONGEST_PATTERN];
    return image_read_code(image, elf_address, code, pattern->size) == pattern->size &&
           !memcmp(code, pattern->bytes, pattern->size);
}

bool infer_is_signal_return(const struct architecture *architecture, const struct code_place *place)
{
    const struct code_pattern *pattern = &architecture->signal_return;
    /* A sample inside the system call has its pc after the pattern. */
    return code_matches(place->image, place->pc, pattern) ||
           (place->interrupted && code_matches(place->image, place->pc - pattern->size, pattern));
}

bool infer_follows_call(const struct architecture *architecture, const struct code_place *place)
{
    uint8_t code[CALL_BYTES];
    for (size_t size = sizeof code; size; size--)
        if (image_read_code(place->image, place->pc - size, code, size) == size)
            return architecture->ends_with_call(code, size);
    return false;
}

struct rule infer_rule(const struct architecture *architecture, const struct code_place *place,
                       enum runtime runtime)
{
    const struct image *image = place->image;
    const struct code_pattern *thread_start = &architecture->thread_start;
    if (code_matches(image, place->pc - thread_start->size, thread_start))
        return (struct rule){.kind = RULE_ROOT};
    struct rule rule = trace_to_return(architecture, place, runtime);
    if (rule.kind != RULE_OFFSETS && image->entry_point &&
        place->pc - image->entry_point <= ENTRY_CODE_BYTES)
        rule.kind = RULE_ROOT;
    return rule;
}
