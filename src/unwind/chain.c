#include "unwind/chain.h"

#include "unwind/rule_cache.h"

void chain_append(const struct chain *chain, const struct unwinder *unwinder,
                  const struct address_space *space, frame_array *frames)
{
    uint64_t mask = unwinder ? unwinder->architecture->address_mask : UINT64_MAX;
    for (size_t i = 0; i < chain->length; i++) {
        uint64_t runtime_address = (chain->addresses[i] & mask) - (i > 0);
        const struct mapping *mapping = address_space_find(space, runtime_address);
        if (!mapping) {
            if (i == 0)
                array_push(frames, {{NULL, runtime_address}});
            return;
        }
        array_push(frames, {{mapping->image, runtime_address - mapping->bias}});
    }
}

/* Retraces the kernel's walk, to find the entry that it read at this frame pointer. */
static size_t find_entry(const struct chain *chain, const struct stack_copy *stack,
                         const frame_array *frames, uint64_t fp, uint64_t wanted_fp)
{
    size_t index = 1;
    /* On AArch64, Go's frame pointer points just below its frame, and so outside the copy. */
    if (fp != wanted_fp && fp == stack->start - WORD_SIZE && frames->count > 1) {
        fp = frames->items[1].sp - WORD_SIZE;
        index++;
    }
    for (; index < chain->length && fp != wanted_fp; index++)
        if (!stack_copy_read(stack, fp, &fp))
            return chain->length;
    return index;
}

/* `registers` are known only for the first frame. */
static bool keeps_frame_pointer(const struct architecture *architecture, const struct rule *rule,
                                const struct code_place *place, const struct registers *registers)
{
    if (rule->kind == RULE_NONE)
        return place->image->kind == IMAGE_JIT || rule->runtime == RUNTIME_GO;
    if (rule->kind != RULE_OFFSETS || rule->frame_pointer_offset == NOT_SAVED ||
        rule->return_address_offset != (int64_t)rule->frame_pointer_offset + WORD_SIZE)
        return false;
    int64_t record_offset = (int64_t)rule->cfa_offset + rule->frame_pointer_offset;
    if (rule->base_is_frame_pointer)
        return record_offset == 0;
    /* GCC describes AArch64 frames by the stack pointer, although they have a frame pointer. */
    if (!registers)
        return architecture->has_link_register;
    return registers->values[architecture->frame_pointer] ==
           registers->values[architecture->stack_pointer] + (uint64_t)record_offset;
}

static bool find_place(const struct address_space *space, uint64_t pc, bool interrupted,
                       struct code_place *place)
{
    const struct mapping *mapping = address_space_find(space, pc - !interrupted);
    if (mapping)
        *place = (struct code_place){mapping->image, pc - mapping->bias, interrupted};
    return mapping;
}

bool chain_continue(const struct chain *chain, struct unwinder *unwinder,
                    const struct address_space *space, const struct stack_copy *stack,
                    const struct walk_position *start, const struct walk_position *end,
                    frame_array *frames)
{
    const struct architecture *architecture = unwinder->architecture;
    unsigned fp = architecture->frame_pointer;
    struct code_place place;
    if (!registers_has(&end->registers, fp) || end->called_python ||
        !find_place(space, end->registers.pc, end->interrupted, &place))
        return false;
    size_t next =
        find_entry(chain, stack, frames, start->registers.values[fp], end->registers.values[fp]);
    if (next >= chain->length)
        return false;

    struct rule rule = rule_cache_rule(unwinder->rules, &place);
    for (const struct registers *registers = &end->registers;
         next < chain->length && keeps_frame_pointer(architecture, &rule, &place, registers);
         next++, registers = NULL) {
        uint64_t pc = chain->addresses[next] & architecture->address_mask;
        if (!find_place(space, pc, false, &place) ||
            !rule_cache_is_return_address(unwinder->rules, &place))
            return false;
        array_push(frames, {{place.image, place.pc - 1}});
        bool is_python = rule.runtime == RUNTIME_PYTHON;
        rule = rule_cache_rule(unwinder->rules, &place);
        if (is_python && place.image->kind == IMAGE_JIT)
            return false; /* its trampolines have no frame pointer */
    }
    /* Go ends every chain with a null frame pointer. */
    return rule.kind == RULE_ROOT ||
           (rule.runtime == RUNTIME_GO && next == chain->length && !chain->is_full);
}
