#include "unwind/trace.h"

enum {
    MOST_INSTRUCTIONS = 4096,
    MOST_TARGETS = 256,
    MOST_OPEN_PATHS = 64,
    MOST_CALLS = 8,
    WINDOW_SIZE = 1024,
    LARGEST_OFFSET = 1 << 30,
};

/* In terms of the registers at the start of the trace. */
struct value {
    enum frame_register base; /* FRAME_OTHER: unknown */
    bool is_loaded;           /* the memory at base + offset, not that address itself */
    int64_t offset;
};

#define UNKNOWN ((struct value){FRAME_OTHER})

struct store {
    struct value address, value;
};

struct call {
    uint64_t target;   /* 0 if computed */
    int64_t sp_offset; /* from the stack pointer at the start */
};

struct path {
    uint64_t pc;
    struct value registers[FRAME_OTHER];
    struct store first_stores[FRAME_OTHER];
    struct call calls[MOST_CALLS]; /* the first ones */
    size_t call_count;
};

struct trace {
    const struct architecture *architecture;
    const struct image *image;
    size_t instruction_count;
    uint64_t goal;       /* an address to look out for, or 0 */
    bool may_reach_goal; /* a path came to it, or could not be followed to a return */

    struct path open_paths[MOST_OPEN_PATHS];
    size_t open_count;
    uint64_t targets[MOST_TARGETS];
    size_t target_count;

    uint64_t window_start;
    size_t window_size;
    uint8_t window[WINDOW_SIZE];
};

static struct instruction decode_at(struct trace *trace, uint64_t pc)
{
    uint64_t offset = pc - trace->window_start;
    if (offset >= trace->window_size || trace->window_size - offset < LONGEST_INSTRUCTION) {
        trace->window_start = pc;
        trace->window_size = image_read_code(trace->image, pc, trace->window, WINDOW_SIZE);
        offset = 0;
    }
    return trace->architecture->decode(trace->window + offset,
                                       MIN(trace->window_size - offset, LONGEST_INSTRUCTION));
}

static bool is_address(struct value value)
{
    return (value.base == FRAME_SP || value.base == FRAME_FP) && !value.is_loaded &&
           llabs(value.offset) < LARGEST_OFFSET;
}

static bool are_equal(struct value a, struct value b)
{
    return a.base == b.base && a.is_loaded == b.is_loaded && a.offset == b.offset;
}

static void apply(struct path *path, const struct effect *effect)
{
    struct value address = effect->base == FRAME_OTHER ? UNKNOWN : path->registers[effect->base];
    address.offset += effect->offset;
    struct value *operand = &path->registers[effect->operand];
    struct store *store = &path->first_stores[effect->operand];
    if (effect->kind == EFFECT_STORE) {
        if (!is_address(store->address))
            *store = (struct store){address, *operand};
    } else if (!is_address(address)) {
        *operand = UNKNOWN;
    } else if (effect->kind == EFFECT_SET) {
        *operand = address;
    } else {
        *operand = are_equal(address, store->address)
                       ? store->value
                       : (struct value){address.base, true, address.offset};
    }
}

static void open_path(struct trace *trace, struct path path, uint64_t target)
{
    for (size_t i = 0; i < trace->target_count; i++)
        if (trace->targets[i] == target)
            return;
    if (trace->target_count == MOST_TARGETS || trace->open_count == MOST_OPEN_PATHS) {
        trace->may_reach_goal = true;
        return;
    }
    trace->targets[trace->target_count++] = target;
    path.pc = target;
    trace->open_paths[trace->open_count++] = path;
}

static void start_trace(struct trace *trace, const struct architecture *architecture,
                        const struct image *image, uint64_t pc, const struct call *finished_call)
{
    *trace = (struct trace){architecture, image};
    struct path path = {0};
    for (enum frame_register i = 0; i < FRAME_OTHER; i++) {
        path.registers[i].base = i;
        path.first_stores[i].address = UNKNOWN;
    }
    if (finished_call) {
        path.calls[path.call_count++] = *finished_call;
        path.registers[FRAME_LINK] = UNKNOWN;
    }
    open_path(trace, path, pc);
}

/* Returns what ended the path. It leaves branches that it did not take for later. */
static enum flow follow_path(struct trace *trace, struct path *path)
{
    while (trace->instruction_count++ < MOST_INSTRUCTIONS) {
        trace->may_reach_goal |= path->pc == trace->goal;
        struct instruction instruction = decode_at(trace, path->pc);
        for (size_t i = 0; i < instruction.effect_count; i++)
            apply(path, &instruction.effects[i]);
        uint64_t target = path->pc + (uint64_t)instruction.distance;
        struct value sp = path->registers[FRAME_SP];
        if (instruction.flow == FLOW_CALL && is_address(sp) && sp.base == FRAME_SP &&
            path->call_count < MOST_CALLS)
            path->calls[path->call_count++] =
                (struct call){instruction.distance ? target : 0, sp.offset};
        if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
            open_path(trace, *path, target);
        if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_CALL &&
            instruction.flow != FLOW_BRANCH)
            return instruction.flow;
        path->pc += instruction.size;
    }
    return FLOW_END;
}

/* FLOW_RETURN or FLOW_TAIL_CALL with the next path that leaves the function, then FLOW_END. */
static enum flow next_exit(struct trace *trace, struct path *path)
{
    while (trace->open_count) {
        *path = trace->open_paths[--trace->open_count];
        enum flow flow = follow_path(trace, path);
        trace->may_reach_goal |= flow == FLOW_END || flow == FLOW_TAIL_CALL;
        if (flow == FLOW_RETURN || flow == FLOW_TAIL_CALL)
            return flow;
    }
    return FLOW_END;
}

static bool find_offset(const struct path *path, enum frame_register which, int32_t *offset)
{
    struct value cfa = path->registers[FRAME_SP];
    struct value value = path->registers[which];
    *offset = value.is_loaded ? (int32_t)(value.offset - cfa.offset) : NOT_SAVED;
    if (!value.is_loaded)
        return are_equal(value, (struct value){which});
    return value.base == cfa.base && value.offset < cfa.offset &&
           (value.base != FRAME_SP || value.offset >= 0);
}

static bool make_rule(const struct path *path, bool needs_frame_pointer, struct rule *rule)
{
    struct value cfa = path->registers[FRAME_SP];
    *rule = (struct rule){
        .kind = RULE_OFFSETS,
        .cfa_offset = (int32_t)cfa.offset,
        .base_is_frame_pointer = cfa.base == FRAME_FP,
        .is_inferred = true,
    };
    return is_address(cfa) && cfa.offset >= 0 &&
           find_offset(path, FRAME_LINK, &rule->return_address_offset) &&
           (find_offset(path, FRAME_FP, &rule->frame_pointer_offset) || !needs_frame_pointer);
}

static bool surely_returns(const struct trace *caller, uint64_t function)
{
    if (!function)
        return false;
    AUTO_FREE struct trace *trace = xmalloc(sizeof *trace);
    start_trace(trace, caller->architecture, caller->image, function, NULL);
    struct path path;
    for (enum flow flow; (flow = next_exit(trace, &path)) != FLOW_END;)
        if (flow == FLOW_RETURN &&
            are_equal(path.registers[FRAME_SP], (struct value){FRAME_SP, false, WORD_SIZE}))
            return true;
    return false;
}

/* After a call that never returns, a path runs on into the next function. With a link register that
 * shows as a lost return address. On x86-64 it shows as a call with a misaligned stack, which
 * compilers otherwise only make to simple functions of their own. */
static bool has_left_its_function(const struct trace *trace, const struct path *path)
{
    struct value cfa = path->registers[FRAME_SP];
    if (trace->architecture->has_link_register || cfa.base != FRAME_SP)
        return false;
    for (size_t i = 0; i < path->call_count; i++)
        if (((cfa.offset - path->calls[i].sp_offset) & WORD_SIZE) &&
            !surely_returns(trace, path->calls[i].target))
            return true;
    return false;
}

static struct call find_call_before(const struct architecture *architecture,
                                    const struct code_place *place)
{
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size = architecture->direct_call_size;
    uint64_t start = place->pc - size;
    struct instruction call =
        architecture->decode(code, image_read_code(place->image, start, code, size));
    bool is_direct = call.flow == FLOW_CALL && call.size == size && call.distance;
    return (struct call){is_direct ? start + (uint64_t)call.distance : 0};
}

struct rule trace_to_return(const struct architecture *architecture, const struct code_place *place,
                            enum runtime runtime)
{
    AUTO_FREE struct trace *trace = xmalloc(sizeof *trace);
    const struct call call = find_call_before(architecture, place);
    start_trace(trace, architecture, place->image, place->pc, place->interrupted ? NULL : &call);
    /* Go does not align its calls, and on AArch64 keeps the frame pointer outside its frame. */
    bool is_go = runtime == RUNTIME_GO;
    struct path path;
    struct rule rule;
    enum rule_kind otherwise = RULE_NONE;
    while (next_exit(trace, &path) != FLOW_END) {
        if (make_rule(&path, !is_go, &rule) && (is_go || !has_left_its_function(trace, &path)))
            return rule;
        if (!is_address(path.registers[FRAME_SP]) &&
            !are_equal(path.registers[FRAME_FP], (struct value){FRAME_FP, true}))
            otherwise = RULE_OPAQUE;
    }
    return (struct rule){.kind = otherwise};
}

bool trace_may_reach(const struct architecture *architecture, const struct code_place *caller,
                     const struct code_place *callee)
{
    uint64_t function = find_call_before(architecture, caller).target;
    if (!function)
        return true;
    AUTO_FREE struct trace *trace = xmalloc(sizeof *trace);
    start_trace(trace, architecture, caller->image, function, NULL);
    trace->goal = callee->image == caller->image ? callee->pc : 0;
    struct path path;
    while (!trace->may_reach_goal && next_exit(trace, &path) != FLOW_END)
        continue;
    return trace->may_reach_goal;
}
