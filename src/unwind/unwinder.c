#include "unwind/unwinder.h"

#include "unwind/row.h"
#include "unwind/rule_cache.h"

/* A caller's frame is above its callee's, unless the code has moved to another stack. */
enum { LEAST_STACK_DISTANCE = 4096 };

enum step { STEPPED, REACHED_ROOT, LACKS_MEMORY, LACKS_REGISTER, FOUND_NO_CALLER };

struct walk {
    const struct architecture *architecture;
    struct rule_cache *rules;
    const struct address_space *space;
    const struct stack_copy *stack;
    struct walk_position *position;
    const struct mapping *mapping; /* the last one found; may be null */
    bool keeps_all_registers;      /* slow, and only a few functions' tables need it */
};

struct unwinder *unwinder_create(uint16_t machine)
{
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return NULL;
    struct unwinder *unwinder = xmalloc(sizeof *unwinder);
    unwinder->architecture = machine == EM_X86_64 ? &architecture_x86_64 : &architecture_aarch64;
    unwinder->rules = rule_cache_create(unwinder->architecture);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (unwinder)
        rule_cache_destroy(unwinder->rules);
    free(unwinder);
}

static void set_listed_register(struct registers *registers, uint8_t number, uint64_t value)
{
    if (number == REGISTER_PC)
        registers->pc = value;
    else if (number != REGISTER_IGNORED)
        registers_set(registers, number, value);
}

bool unwinder_start(const struct unwinder *unwinder, uint64_t mask, const uint64_t *values,
                    struct walk_position *position)
{
    const struct architecture *architecture = unwinder->architecture;
    *position = (struct walk_position){.interrupted = true};
    for (size_t i = 0; i < architecture->perf_register_count; i++)
        if (mask >> i & 1)
            set_listed_register(&position->registers, architecture->perf_registers[i], *values++);
    return position->registers.pc &&
           registers_has(&position->registers, architecture->stack_pointer);
}

uint64_t unwinder_sp(const struct unwinder *unwinder, const struct walk_position *position)
{
    return position->registers.values[unwinder->architecture->stack_pointer];
}

static inline bool find_place(struct walk *walk, uint64_t pc, bool interrupted,
                              struct code_place *place)
{
    uint64_t inside = pc - !interrupted;
    if (!walk->mapping || inside < walk->mapping->start || inside >= walk->mapping->end)
        walk->mapping = address_space_find(walk->space, inside);
    if (!walk->mapping)
        return false;
    *place = (struct code_place){walk->mapping->image, pc - walk->mapping->bias, interrupted};
    return true;
}

static inline bool read_word(struct walk *walk, uint64_t address, uint64_t *word)
{
    walk->position->missing_address = address;
    return stack_copy_read(walk->stack, address, word);
}

static inline enum step check_caller(struct walk *walk, uint64_t pc, uint64_t sp, bool is_inferred)
{
    const struct walk_position *callee = walk->position;
    uint64_t descent = callee->registers.values[walk->architecture->stack_pointer] - sp;
    if (descent < LEAST_STACK_DISTANCE && (descent || !callee->interrupted))
        return FOUND_NO_CALLER;
    if (!pc && !is_inferred)
        return REACHED_ROOT;
    struct code_place place;
    if (!find_place(walk, pc, false, &place) ||
        (is_inferred && !rule_cache_is_return_address(walk->rules, &place)))
        return FOUND_NO_CALLER;
    return STEPPED;
}

static inline enum step find_cfa(const struct walk *walk, const struct rule *rule, uint64_t *cfa)
{
    const struct architecture *architecture = walk->architecture;
    const struct registers *registers = &walk->position->registers;
    unsigned base =
        rule->base_is_frame_pointer ? architecture->frame_pointer : architecture->stack_pointer;
    int64_t offset = rule->cfa_offset;
    if (walk->position->sp_is_lower_bound && !rule->base_is_frame_pointer) {
        /* The frame pointer points at the place where the function saved its caller's. */
        if (rule->frame_pointer_offset == NOT_SAVED)
            return FOUND_NO_CALLER;
        base = architecture->frame_pointer;
        offset = -(int64_t)rule->frame_pointer_offset;
    }
    *cfa = registers->values[base] + (uint64_t)offset;
    return registers_has(registers, base) ? STEPPED : FOUND_NO_CALLER;
}

static inline enum step step_by_offsets(struct walk *walk, const struct rule *rule)
{
    const struct architecture *architecture = walk->architecture;
    struct registers *registers = &walk->position->registers;
    uint64_t cfa;
    if (find_cfa(walk, rule, &cfa) != STEPPED)
        return FOUND_NO_CALLER;

    uint64_t pc = registers->values[architecture->return_address];
    uint64_t pc_slot = 0;
    if (rule->return_address_offset != NOT_SAVED) {
        pc_slot = cfa + (uint64_t)rule->return_address_offset;
        if (!read_word(walk, pc_slot, &pc))
            return LACKS_MEMORY;
    } else if (!registers_has(registers, architecture->return_address)) {
        return FOUND_NO_CALLER;
    }
    pc &= architecture->address_mask;

    /* Tables go on naming the frame pointer's place after the epilogue has popped it. */
    uint64_t fp;
    uint64_t fp_slot = cfa + (uint64_t)rule->frame_pointer_offset;
    bool restores_fp =
        rule->frame_pointer_offset != NOT_SAVED &&
        (rule->base_is_frame_pointer || fp_slot >= registers->values[architecture->stack_pointer]);
    if (restores_fp && !read_word(walk, fp_slot, &fp))
        return LACKS_MEMORY;

    enum step step = check_caller(walk, pc, cfa, rule->is_inferred);
    if (step != STEPPED)
        return step;
    registers->pc = pc;
    registers->known &= 1U << architecture->frame_pointer;
    registers_set(registers, architecture->stack_pointer, cfa);
    if (restores_fp)
        registers_set(registers, architecture->frame_pointer, fp);
    walk->position->pc_slot = pc_slot;
    walk->position->interrupted = false;
    walk->position->sp_is_lower_bound = false;
    return STEPPED;
}

static enum step step_by_row(struct walk *walk, const struct code_place *place)
{
    const struct architecture *architecture = walk->architecture;
    struct walk_position *position = walk->position;
    Dwarf_Frame *row = rule_cache_row(walk->rules, place);
    if (!row)
        return FOUND_NO_CALLER;
    struct row_result result;
    switch (row_evaluate(architecture, row, &position->registers, walk->stack, &result)) {
    case EVALUATED:
        break;
    case EVALUATION_LACKS_MEMORY:
        position->missing_address = result.address;
        return LACKS_MEMORY;
    case EVALUATION_LACKS_REGISTER:
        return LACKS_REGISTER;
    case EVALUATION_INVALID:
        return FOUND_NO_CALLER;
    }
    result.caller.pc &= architecture->address_mask;
    enum step step = check_caller(walk, result.caller.pc,
                                  result.caller.values[architecture->stack_pointer], false);
    if (step == STEPPED)
        *position = (struct walk_position){.registers = result.caller, .pc_slot = result.address};
    return step;
}

static enum step step_out_of_signal(struct walk *walk)
{
    const struct architecture *architecture = walk->architecture;
    uint64_t address = walk->position->registers.values[architecture->stack_pointer] +
                       architecture->signal_context_offset;
    struct walk_position interrupted = {.interrupted = true};
    for (size_t i = 0; i < architecture->signal_register_count; i++, address += WORD_SIZE) {
        uint64_t value;
        if (!read_word(walk, address, &value))
            return LACKS_MEMORY;
        set_listed_register(&interrupted.registers, architecture->signal_registers[i], value);
        if (architecture->signal_registers[i] == REGISTER_PC)
            interrupted.pc_slot = address;
    }
    struct code_place place;
    if (!find_place(walk, interrupted.registers.pc, true, &place))
        return FOUND_NO_CALLER;
    *walk->position = interrupted;
    return STEPPED;
}

static enum step step_by_frame_pointer(struct walk *walk)
{
    enum step step = step_by_offsets(walk, &FRAME_POINTER_RULE);
    if (step == STEPPED)
        walk->position->sp_is_lower_bound = walk->architecture->has_link_register;
    return step;
}

static inline enum step step_to_caller(struct walk *walk, const struct code_place *place,
                                       const struct rule *rule)
{
    switch (rule->kind) {
    case RULE_OFFSETS:
        if (walk->keeps_all_registers && !rule->is_inferred && !walk->position->sp_is_lower_bound)
            return step_by_row(walk, place);
        return step_by_offsets(walk, rule);
    case RULE_ROW:
        return step_by_row(walk, place);
    case RULE_SIGNAL:
        return step_out_of_signal(walk);
    case RULE_ROOT:
        return REACHED_ROOT;
    default:
        return step_by_frame_pointer(walk);
    }
}

static enum step walk_frames(struct walk *walk, frame_array *frames)
{
    struct walk_position *position = walk->position;
    struct rule rule = {0};
    enum step step = STEPPED;
    for (uint64_t ruled_pc = 0; step == STEPPED && frames->count < MOST_FRAMES;) {
        const struct registers *registers = &position->registers;
        struct stack_frame frame = {
            .code.address = registers->pc,
            .sp = registers->values[walk->architecture->stack_pointer],
            .pc_slot = position->pc_slot,
        };
        struct code_place place;
        if (!find_place(walk, registers->pc, position->interrupted, &place)) {
            array_push(frames, frame);
            return FOUND_NO_CALLER;
        }
        if (position->interrupted || registers->pc != ruled_pc) /* recursion needs no lookup */
            rule = rule_cache_rule(walk->rules, &place);
        ruled_pc = position->interrupted ? 0 : registers->pc;

        bool was_called = !place.interrupted && rule.kind != RULE_SIGNAL;
        frame.code = (struct code_address){place.image, place.pc - was_called};
        frame.region = rule.region;
        array_push(frames, frame);
        step = step_to_caller(walk, &place, &rule);
    }
    return step;
}

enum stop_reason unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                               const struct stack_copy *stack, struct walk_position *position,
                               frame_array *frames)
{
    rule_cache_trim(unwinder->rules);
    const struct walk_position start = *position;
    size_t start_count = frames->count;
    struct walk walk = {unwinder->architecture, unwinder->rules, space, stack, position};
    enum step step = walk_frames(&walk, frames);
    if (step == LACKS_REGISTER) {
        *position = start;
        frames->count = start_count;
        walk.keeps_all_registers = true;
        step = walk_frames(&walk, frames);
    }
    if (step == REACHED_ROOT)
        return STOP_ROOT;
    if (step == LACKS_MEMORY)
        return STOP_END_OF_COPY;
    return step == STEPPED ? STOP_TOO_DEEP : STOP_NO_CALLER;
}
