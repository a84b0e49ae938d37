/* Works out the rule for each place in the code once. This is the only part of unwinding that reads
 * files, and only for a place that it has not seen. */
#ifndef FLAME_UNWIND_RULE_CACHE_H
#define FLAME_UNWIND_RULE_CACHE_H

#include "base/table.h"
#include "unwind/architecture.h"
#include "unwind/rule.h"
#include "unwind/tables.h"

struct code_place {
    const struct image *image;
    uint64_t pc;      /* the image's address */
    bool interrupted; /* else `pc` is a return address, and may lie past the function's end */
};

struct rule_cache;

struct rule_cache *rule_cache_create(const struct architecture *architecture);
void rule_cache_destroy(struct rule_cache *cache);

struct rule rule_cache_rule(struct rule_cache *cache, const struct code_place *place);
/* Null where no table covers the place. Valid until rule_cache_trim(). */
Dwarf_Frame *rule_cache_row(struct rule_cache *cache, const struct code_place *place);
/* Whether a function could return there. True where the code cannot be read. */
bool rule_cache_is_return_address(struct rule_cache *cache, const struct code_place *place);
/* Whether the call before the return address `caller` can lead to `callee`, directly or through
 * tail calls. True for a call whose target the code does not show. */
bool rule_cache_may_call(struct rule_cache *cache, const struct code_place *caller,
                         const struct code_place *callee);

/* Call before each walk. Forgets everything if the cache has outgrown its bound. */
void rule_cache_trim(struct rule_cache *cache);

#endif
