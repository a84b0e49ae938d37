/* Indexes of DWARF's tree of entries, each built in one pass. libdw's own search by address,
 * dwarf_getscopes(), misses functions inside namespaces and scans the unit for every address. */
#ifndef FLAME_SYMBOL_DWARF_TREE_H
#define FLAME_SYMBOL_DWARF_TREE_H

#include <elfutils/libdw.h>

#include "symbol/range_map.h"

/* Adds the code that an entry covers, leaving out what the linker discarded. Damaged entries can
 * all share one long list, so a file's ranges are counted in `ranges_read`, and there is a limit.
 */
void die_add_ranges(Dwarf_Die *die, uint64_t value, struct range_map *map, size_t *ranges_read);
/* An attribute of the entry or of what it is an instance of; 0 or null where there is none. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
const char *die_text(Dwarf_Die *die, unsigned attribute);

/* The functions of one unit, and the scopes around them. */
struct unit_outline;

/* Borrows its file's count of ranges. */
struct unit_outline *unit_outline_create(const Dwarf_Die *root, size_t *ranges_read);
void unit_outline_destroy(struct unit_outline *outline);

/* Reads on until the outline is complete (true) or the deadline passes. The searches below need a
 * complete one. */
bool unit_outline_read(struct unit_outline *outline, uint64_t deadline);

/* Fills `chain` with the inlined calls at an address, innermost first, and then the function that
 * holds them. Returns how many that is: 0 if no function has the address. */
size_t unit_outline_find_calls(struct unit_outline *outline, uint64_t elf_address, Dwarf_Die *chain,
                               size_t capacity);

/* The namespace, type or function around the declaration of a function, or around such a scope. */
bool unit_outline_find_scope(struct unit_outline *outline, Dwarf_Die *die, Dwarf_Die *scope);

#endif
