#include "unwind/rule_cache.h"

#include "base/id_map.h"
#include "unwind/infer.h"
#include "unwind/trace.h"

enum {
    MOST_BYTES = 96 << 20,
    LEAST_WALKS_BETWEEN_TRIMS = 4096, /* or one huge table would be read for every sample */
    BYTES_PER_RULE = 128,             /* with libdw's record of its function */
    BYTES_PER_ROW = 1024,
};

enum answer { NOT_ASKED, ANSWER_NO, ANSWER_YES };

struct cached_rule {
    uint64_t pc;
    uint32_t image_and_interrupted;
    /* The key ends here. */
    struct rule rule;
    uint8_t is_return_address; /* enum answer */
};

enum { KEY_SIZE = offsetof(struct cached_rule, rule) };

struct cached_call {
    uint32_t caller, callee; /* rule ids, and the key */
    bool is_possible;
};

struct rule_cache {
    const struct architecture *architecture;
    TABLE(struct cached_rule) rules;
    TABLE(struct cached_call) calls;
    struct id_map tables; /* by image index */
    struct id_map rows;   /* by rule id; only those that were asked for */
    size_t bytes, walk_count;
};

struct rule_cache *rule_cache_create(const struct architecture *architecture)
{
    struct rule_cache *cache = xcalloc(1, sizeof *cache);
    cache->architecture = architecture;
    return cache;
}

static void forget_all(struct rule_cache *cache)
{
    for (size_t i = 0; i < cache->rows.capacity; i++)
        free(cache->rows.slots[i].value);
    for (size_t i = 0; i < cache->tables.capacity; i++)
        unwind_tables_destroy(cache->tables.slots[i].value);
    id_map_deinit(&cache->rows);
    id_map_deinit(&cache->tables);
    table_deinit(&cache->rules);
    table_deinit(&cache->calls);
    *cache = (struct rule_cache){.architecture = cache->architecture};
}

void rule_cache_destroy(struct rule_cache *cache)
{
    if (cache)
        forget_all(cache);
    free(cache);
}

void rule_cache_trim(struct rule_cache *cache)
{
    if (++cache->walk_count >= LEAST_WALKS_BETWEEN_TRIMS && cache->bytes > MOST_BYTES)
        forget_all(cache);
}

static bool has_readable_code(const struct rule_cache *cache, const struct image *image)
{
    return image->kind == IMAGE_ELF && image->machine == cache->architecture->machine;
}

static struct unwind_tables *tables_of(struct rule_cache *cache, const struct image *image)
{
    struct unwind_tables *tables = id_map_get(&cache->tables, image->index);
    if (!tables) {
        tables = unwind_tables_create(image);
        id_map_put(&cache->tables, image->index, tables);
        cache->bytes += unwind_tables_bytes(tables);
    }
    return tables;
}

static uint64_t address_inside(const struct code_place *place)
{
    return place->pc - !place->interrupted;
}

static bool look_up_rule(struct rule_cache *cache, const struct code_place *place,
                         struct rule *rule)
{
    struct unwind_tables *tables = tables_of(cache, place->image);
    size_t bytes_before = unwind_tables_bytes(tables);
    bool is_covered = unwind_tables_rule(tables, cache->architecture, address_inside(place), rule);
    cache->bytes += unwind_tables_bytes(tables) - bytes_before;
    return is_covered;
}

/* Go's tables know nothing of its roots, its changes of stack or its frame pointer, but
 * every Go function that makes a call keeps one. */
static struct rule go_rule(const struct architecture *architecture, struct rule rule,
                           const struct code_place *place)
{
    if (!place->interrupted && rule.kind != RULE_ROOT)
        return FRAME_POINTER_RULE;
    if (!rule.is_inferred && rule.cfa_offset > WORD_SIZE && !architecture->has_link_register)
        rule.frame_pointer_offset = FRAME_POINTER_RULE.frame_pointer_offset;
    rule.is_inferred = true;
    return rule;
}

/* makecontext() has a coroutine return to the first instruction of a function. */
static bool is_synthetic_return(struct rule_cache *cache, const struct code_place *place)
{
    if (place->interrupted)
        return false;
    struct rule rule;
    return look_up_rule(cache, &(struct code_place){place->image, place->pc, true}, &rule) &&
           !infer_follows_call(cache->architecture, place);
}

static struct rule make_rule(struct rule_cache *cache, const struct code_place *place)
{
    const struct architecture *architecture = cache->architecture;
    struct rule rule;
    bool is_covered = look_up_rule(cache, place, &rule);
    uint32_t region = rule.region;
    enum runtime runtime = unwind_tables_runtime(tables_of(cache, place->image), region);
    /* AArch64's vDSO has had wrong tables for its signal return. */
    bool may_lack_signal_table =
        !is_covered || runtime == RUNTIME_GO || !strcmp(place->image->path, IMAGE_PATH_VDSO);
    if (may_lack_signal_table && infer_is_signal_return(architecture, place))
        return (struct rule){.kind = RULE_SIGNAL};
    if (!is_covered && is_synthetic_return(cache, place))
        return (struct rule){.kind = RULE_ROOT};

    if (!is_covered)
        rule = infer_rule(architecture, place, runtime);
    if (runtime == RUNTIME_GO)
        rule = go_rule(architecture, rule, place);
    rule.runtime = runtime;
    rule.region = region;
    return rule;
}

static inline uint32_t find_rule(struct rule_cache *cache, const struct code_place *place)
{
    struct cached_rule entry = {place->pc, place->image->index << 1 | place->interrupted};
    uint32_t id = table_find(&cache->rules, &entry, KEY_SIZE);
    if (id != TABLE_ABSENT)
        return id;
    entry.rule = make_rule(cache, place);
    cache->bytes += BYTES_PER_RULE;
    return table_intern(&cache->rules, &entry, KEY_SIZE);
}

struct rule rule_cache_rule(struct rule_cache *cache, const struct code_place *place)
{
    if (!has_readable_code(cache, place->image))
        return (struct rule){.kind = RULE_NONE};
    uint32_t id = find_rule(cache, place);
    return cache->rules.items[id].rule;
}

Dwarf_Frame *rule_cache_row(struct rule_cache *cache, const struct code_place *place)
{
    if (!has_readable_code(cache, place->image))
        return NULL;
    uint32_t id = find_rule(cache, place);
    Dwarf_Frame *row = id_map_get(&cache->rows, id);
    uint32_t region;
    if (!row &&
        (row = unwind_tables_row(tables_of(cache, place->image), address_inside(place), &region))) {
        id_map_put(&cache->rows, id, row);
        cache->bytes += BYTES_PER_ROW;
    }
    return row;
}

bool rule_cache_is_return_address(struct rule_cache *cache, const struct code_place *place)
{
    if (!has_readable_code(cache, place->image))
        return true;
    uint32_t id = find_rule(cache, place);
    struct cached_rule *entry = &cache->rules.items[id];
    if (entry->is_return_address == NOT_ASKED) {
        /* Go makes up calls, to start a goroutine and to preempt one. */
        bool is = entry->rule.kind == RULE_SIGNAL || entry->rule.runtime == RUNTIME_GO ||
                  infer_follows_call(cache->architecture, place);
        entry->is_return_address = is ? ANSWER_YES : ANSWER_NO;
    }
    return entry->is_return_address == ANSWER_YES;
}

bool rule_cache_may_call(struct rule_cache *cache, const struct code_place *caller,
                         const struct code_place *callee)
{
    if (!has_readable_code(cache, caller->image))
        return true;
    const size_t key_size = offsetof(struct cached_call, is_possible);
    struct cached_call call = {find_rule(cache, caller), find_rule(cache, callee)};
    uint32_t id = table_find(&cache->calls, &call, key_size);
    if (id == TABLE_ABSENT) {
        call.is_possible = rule_cache_is_return_address(cache, caller) &&
                           trace_may_reach(cache->architecture, caller, callee);
        cache->bytes += BYTES_PER_RULE;
        id = table_intern(&cache->calls, &call, key_size);
    }
    return cache->calls.items[id].is_possible;
}
