#include "unwind/unwinder.h"

#include "unwind/prologue.h"
#include "unwind/row.h"
#include "unwind/rule_cache.h"

enum {
    /* A caller's frame is above its callee's, unless the code has moved to another stack. */
    LEAST_STACK_DISTANCE = 4096,
    LARGEST_START_FRAME = 512,
};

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
    /* A function that has not touched the stack has had nowhere to save a register, so it has left
     * alone those that its caller needs. */
    bool is_frameless = walk->keeps_all_registers &&
                        cfa - registers->values[architecture->stack_pointer] <= WORD_SIZE;
    registers->unconfirmed = is_frameless ? registers->known | registers->unconfirmed : 0;
    registers->known &= 1U << architecture->frame_pointer;
    registers_set(registers, architecture->stack_pointer, cfa);
    if (restores_fp)
        registers_set(registers, architecture->frame_pointer, fp);
    walk->position->pc_slot = pc_slot;
    walk->position->interrupted = false;
    walk->position->sp_is_lower_bound = false;
    return STEPPED;
}

/* Hand-written code may keep its CFA in a register such as rax across a call to a routine that
 * leaves it alone. No table promises that, so the caller that such a register leads to has to be
 * one that can have called this function. */
static bool is_confirmed_caller(struct walk *walk, const struct code_place *callee,
                                const struct registers *caller)
{
    unsigned sp = walk->architecture->stack_pointer;
    struct code_place place;
    return caller->values[sp] > walk->position->registers.values[sp] &&
           find_place(walk, caller->pc, false, &place) &&
           rule_cache_may_call(walk->rules, &place, callee);
}

static enum step step_by_row(struct walk *walk, const struct code_place *place)
{
    const struct architecture *architecture = walk->architecture;
    struct walk_position *position = walk->position;
    Dwarf_Frame *row = rule_cache_row(walk->rules, place);
    if (!row)
        return FOUND_NO_CALLER;
    struct row_result result;
    enum evaluation status =
        row_evaluate(architecture, row, &position->registers, walk->stack, &result);
    bool needs_confirmation =
        status == EVALUATION_LACKS_REGISTER && position->registers.unconfirmed;
    if (needs_confirmation) {
        struct registers registers = position->registers;
        registers.known |= registers.unconfirmed;
        status = row_evaluate(architecture, row, &registers, walk->stack, &result);
    }
    switch (status) {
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
    if (needs_confirmation && !is_confirmed_caller(walk, place, &result.caller))
        return FOUND_NO_CALLER;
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

/* AArch64's procedure call standard ends the chain of frame records this way. */
static bool is_null_record(const struct stack_copy *stack, uint64_t fp)
{
    uint64_t caller_fp;
    uint64_t pc;
    return stack_copy_read(stack, fp, &caller_fp) && stack_copy_read(stack, fp + WORD_SIZE, &pc) &&
           !caller_fp && !pc;
}

static enum step step_by_frame_pointer(struct walk *walk)
{
    const struct architecture *architecture = walk->architecture;
    uint64_t fp = walk->position->registers.values[architecture->frame_pointer];
    if (fp % WORD_SIZE || fp < LEAST_STACK_DISTANCE)
        return FOUND_NO_CALLER;
    if (architecture->has_link_register && is_null_record(walk->stack, fp))
        return REACHED_ROOT;
    enum step step = step_by_offsets(walk, &FRAME_POINTER_RULE);
    if (step == STEPPED)
        walk->position->sp_is_lower_bound = architecture->has_link_register;
    return step;
}

/* The rule of the code that the word at `slot` returns to; false if it is no return address. */
static bool find_rule_of_slot(struct walk *walk, uint64_t slot, struct rule *rule)
{
    uint64_t word;
    struct code_place place;
    if (!stack_copy_read(walk->stack, slot, &word) ||
        !find_place(walk, word & walk->architecture->address_mask, false, &place) ||
        !rule_cache_is_return_address(walk->rules, &place))
        return false;
    *rule = rule_cache_rule(walk->rules, &place);
    return true;
}

static enum step step_to_slot(struct walk *walk, uint64_t slot, int32_t frame_pointer_offset)
{
    uint64_t sp = walk->position->registers.values[walk->architecture->stack_pointer];
    const struct rule rule = {(int32_t)(slot + WORD_SIZE - sp), -WORD_SIZE, frame_pointer_offset,
                              .kind = RULE_OFFSETS, .is_inferred = true};
    return step_by_offsets(walk, &rule);
}

/* The functions that call main() and a thread's own never return, so their code does not give their
 * frame's size away. But a root is called by nothing, so if the next return address on the stack is
 * in one, no frame lies in between. */
static enum step step_without_rule(struct walk *walk)
{
    uint64_t sp = walk->position->registers.values[walk->architecture->stack_pointer];
    for (uint64_t slot = sp; slot - sp < LARGEST_START_FRAME; slot += WORD_SIZE) {
        struct rule rule;
        if (!find_rule_of_slot(walk, slot, &rule))
            continue;
        if (rule.kind == RULE_ROOT && step_to_slot(walk, slot, NOT_SAVED) == STEPPED)
            return STEPPED;
        break;
    }
    return step_by_frame_pointer(walk);
}

/* On x86-64 Python's trampolines push one word, which before 3.14 is not the frame pointer. */
static enum step step_out_of_jit_code(struct walk *walk)
{
    const struct architecture *architecture = walk->architecture;
    const struct walk_position *position = walk->position;
    if (architecture->has_link_register || !(position->called_python || position->interrupted))
        return step_by_frame_pointer(walk);
    uint64_t sp = position->registers.values[architecture->stack_pointer];
    uint64_t slot = sp | WORD_SIZE; /* calls are made with the stack aligned to two words */
    bool pushed_fp = position->registers.values[architecture->frame_pointer] == slot - WORD_SIZE;
    struct rule rule;
    if (!pushed_fp && find_rule_of_slot(walk, slot, &rule) &&
        (position->called_python || rule.runtime == RUNTIME_PYTHON))
        return step_to_slot(walk, slot, NOT_SAVED);
    uint64_t word;
    if (position->called_python && !read_word(walk, slot, &word))
        return LACKS_MEMORY;
    return step_by_frame_pointer(walk);
}

static enum step step_out_of_go(struct walk *walk, const struct rule *rule)
{
    const struct architecture *architecture = walk->architecture;
    struct registers *registers = &walk->position->registers;
    unsigned fp = architecture->frame_pointer;
    if (!walk->position->interrupted)
        return registers->values[fp] ? step_by_frame_pointer(walk) : REACHED_ROOT;
    enum step step = rule->kind == RULE_OFFSETS ? step_by_offsets(walk, rule) : FOUND_NO_CALLER;
    /* On AArch64 it is saved just below the stack pointer, and so outside the copy. */
    if (step == STEPPED && architecture->has_link_register && rule->cfa_offset)
        registers_set(registers, fp, registers->values[architecture->stack_pointer] - WORD_SIZE);
    /* The function may have moved to another stack, which its rule does not know. */
    return step == FOUND_NO_CALLER ? step_by_frame_pointer(walk) : step;
}

/* It is taken only if the word above it is a return address that can lead to this function. */
static void recover_frame_pointer(struct walk *walk, const struct code_place *place)
{
    const struct architecture *architecture = walk->architecture;
    struct registers *registers = &walk->position->registers;
    uint64_t size;
    if (!prologue_frame_size(walk->rules, architecture, place, &size))
        return;
    uint64_t fp = registers->values[architecture->stack_pointer] + size;
    uint64_t pc;
    struct code_place caller;
    if (stack_copy_read(walk->stack, fp + WORD_SIZE, &pc) &&
        find_place(walk, pc & architecture->address_mask, false, &caller) &&
        rule_cache_may_call(walk->rules, &caller, place))
        registers_set(registers, architecture->frame_pointer, fp);
}

static inline enum step step_to_caller(struct walk *walk, const struct code_place *place,
                                       const struct rule *rule)
{
    if (rule->runtime == RUNTIME_GO && rule->kind != RULE_ROOT)
        return step_out_of_go(walk, rule);
    switch (rule->kind) {
    case RULE_OFFSETS:
        if (rule->base_is_frame_pointer &&
            !registers_has(&walk->position->registers, walk->architecture->frame_pointer))
            recover_frame_pointer(walk, place);
        if (walk->keeps_all_registers && !rule->is_inferred && !walk->position->sp_is_lower_bound)
            return step_by_row(walk, place);
        return step_by_offsets(walk, rule);
    case RULE_ROW:
        return step_by_row(walk, place);
    case RULE_SIGNAL:
        return step_out_of_signal(walk);
    case RULE_ROOT:
        return REACHED_ROOT;
    case RULE_OPAQUE:
        return FOUND_NO_CALLER;
    default:
        if (place->image->kind == IMAGE_JIT)
            return step_out_of_jit_code(walk);
        /* The frame pointer of code that cannot be read may well be some caller's. */
        return place->image->kind == IMAGE_ELF ? step_without_rule(walk) : FOUND_NO_CALLER;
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
        if (step == STEPPED)
            position->called_python = rule.runtime == RUNTIME_PYTHON;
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
