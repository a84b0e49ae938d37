#include "symbol/dwarf_tree.h"

#include <dwarf.h>

#include "base/clock.h"
#include "base/id_map.h"

enum {
    ENTRIES_BETWEEN_CLOCK_READS = 4096,
    /* Linkers move discarded code to address 0 or 1, or to the very end, where ranges wrap. */
    LOWEST_CODE_ADDRESS = 2,
    MAX_RANGES = 1 << 24,
};

void die_add_ranges(Dwarf_Die *die, uint64_t value, struct range_map *map, size_t *ranges_read)
{
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0;
         *ranges_read < MAX_RANGES && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;
         ++*ranges_read)
        if (start >= LOWEST_CODE_ADDRESS)
            range_map_add(map, start, end, value);
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? 0 : number;
}

const char *die_text(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

/* Visits everything below an entry, in file order. */
struct walk {
    Dwarf_Die die;
    size_t depth; /* 0 at the starting entry */
};

static bool walk_next(struct walk *walk)
{
    Dwarf_Die next;
    if (!dwarf_child(&walk->die, &next)) {
        *walk = (struct walk){next, walk->depth + 1};
        return true;
    }
    if (!walk->depth)
        return false;
    /* After a last child, libdw points at the null entry that ends the list. Going on from there
     * spares asking for the parent's sibling, which would read the children again. */
    int status = dwarf_siblingof(&walk->die, &next);
    while (status > 0 && next.addr && --walk->depth) {
        uint8_t *following = (uint8_t *)next.addr + 1;
        if (!dwarf_die_addr_die(dwarf_cu_getdwarf(walk->die.cu), following, &next) ||
            next.cu != walk->die.cu)
            return false;
        status = *following == 0;
    }
    walk->die = next;
    return status == 0;
}

struct call {
    Dwarf_Off offset;
    size_t depth;
    size_t caller;
};

/* The inlined calls in one function. Call 0 is the function itself. */
struct call_index {
    ARRAY(struct call) calls;
    struct range_map ranges; /* to calls */
};

struct open_scope {
    Dwarf_Off offset;
    size_t depth;
};

struct unit_outline {
    Dwarf *dwarf;
    size_t *ranges_read;
    struct range_map functions; /* from addresses to offsets of entries */
    struct range_map scopes;    /* from offsets of entries to that of the scope around them */
    struct id_map call_indexes; /* by the function's offset, once it is asked for */

    /* While it is being read. */
    bool complete;
    struct walk walk;
    ARRAY(struct open_scope) open_scopes;
    Dwarf_Off last_function;
};

struct unit_outline *unit_outline_create(const Dwarf_Die *root, size_t *ranges_read)
{
    struct unit_outline *outline = xcalloc(1, sizeof *outline);
    outline->dwarf = dwarf_cu_getdwarf(root->cu);
    outline->ranges_read = ranges_read;
    outline->walk.die = *root;
    return outline;
}

void unit_outline_destroy(struct unit_outline *outline)
{
    if (!outline)
        return;
    for (size_t i = 0; i < outline->call_indexes.capacity; i++) {
        AUTO_FREE struct call_index *index = outline->call_indexes.slots[i].value;
        if (index) {
            free(index->calls.items);
            range_map_deinit(&index->ranges);
        }
    }
    id_map_deinit(&outline->call_indexes);
    range_map_deinit(&outline->functions);
    range_map_deinit(&outline->scopes);
    free(outline->open_scopes.items);
    free(outline);
}

/* Ends the scopes at `depth` and deeper, keeping those that held a function. */
static void close_scopes(struct unit_outline *outline, size_t depth, Dwarf_Off end)
{
    for (; outline->open_scopes.count; outline->open_scopes.count--) {
        struct open_scope scope = outline->open_scopes.items[outline->open_scopes.count - 1];
        if (scope.depth < depth)
            break;
        if (outline->last_function > scope.offset)
            range_map_add(&outline->scopes, scope.offset + 1, end, scope.offset);
    }
}

static void outline_entry(struct unit_outline *outline, Dwarf_Die *die, size_t depth)
{
    Dwarf_Off offset = dwarf_dieoffset(die);
    close_scopes(outline, depth, offset);
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        die_add_ranges(die, offset, &outline->functions, outline->ranges_read);
        outline->last_function = offset;
        __attribute__((fallthrough));
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        array_push(&outline->open_scopes, {offset, depth});
        break;
    default:
        break;
    }
}

bool unit_outline_read(struct unit_outline *outline, uint64_t deadline)
{
    for (size_t visited = 1; !outline->complete; visited++) {
        if (visited % ENTRIES_BETWEEN_CLOCK_READS == 0 && clock_now() >= deadline)
            return false;
        outline->complete = !walk_next(&outline->walk);
        if (outline->complete)
            close_scopes(outline, 0, UINT64_MAX);
        else
            outline_entry(outline, &outline->walk.die, outline->walk.depth);
    }
    return true;
}

static struct call_index *index_calls(struct unit_outline *outline, Dwarf_Off function)
{
    struct call_index *index = xcalloc(1, sizeof *index);
    array_push(&index->calls, {function});
    struct walk walk = {0};
    if (!dwarf_offdie(outline->dwarf, function, &walk.die))
        return index;
    for (size_t caller = 0; walk_next(&walk);) {
        while (index->calls.items[caller].depth >= walk.depth)
            caller = index->calls.items[caller].caller;
        if (dwarf_tag(&walk.die) == DW_TAG_inlined_subroutine) {
            array_push(&index->calls, {dwarf_dieoffset(&walk.die), walk.depth, caller});
            caller = index->calls.count - 1;
            die_add_ranges(&walk.die, caller, &index->ranges, outline->ranges_read);
        }
    }
    return index;
}

size_t unit_outline_find_calls(struct unit_outline *outline, uint64_t elf_address, Dwarf_Die *chain,
                               size_t capacity)
{
    const struct range *function = range_map_find(&outline->functions, elf_address);
    if (!function)
        return 0;
    struct call_index *index = id_map_get(&outline->call_indexes, function->value);
    if (!index) {
        index = index_calls(outline, function->value);
        id_map_put(&outline->call_indexes, function->value, index);
    }
    const struct range *innermost = range_map_find(&index->ranges, elf_address);
    size_t call = innermost ? innermost->value : 0;
    for (size_t count = 0; count < capacity; count++) {
        if (!dwarf_offdie(outline->dwarf, index->calls.items[call].offset, &chain[count]))
            break;
        if (!call)
            return count + 1;
        call = index->calls.items[call].caller;
    }
    return 0;
}

bool unit_outline_find_scope(struct unit_outline *outline, Dwarf_Die *die, Dwarf_Die *scope)
{
    const struct range *around = range_map_find(&outline->scopes, dwarf_dieoffset(die));
    return around && dwarf_offdie(outline->dwarf, around->value, scope);
}
