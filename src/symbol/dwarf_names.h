/* Qualified names of DWARF's functions, each worked out once, and the outlines of the units that
 * have been looked into. A zeroed one is empty; names and outlines live as long as it does. */
#ifndef FLAME_SYMBOL_DWARF_NAMES_H
#define FLAME_SYMBOL_DWARF_NAMES_H

#include "base/arena.h"
#include "base/id_map.h"
#include "symbol/dwarf_tree.h"

struct dwarf_names {
    struct id_map outlines; /* by unit */
    struct id_map names;    /* by declaration */
    struct arena arena;
    size_t ranges_read; /* for die_add_ranges() */
};

void dwarf_names_deinit(struct dwarf_names *names);

/* The outline of the unit that holds `die`. It may not have been read yet. */
struct unit_outline *dwarf_names_outline(struct dwarf_names *names, Dwarf_Die *die);

/* The name of a function or an inlined call, or null. */
const char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *function);

/* The mangled name. Null in C, and where GCC leaves it out: for all that is local to a file. */
const char *die_linkage_name(Dwarf_Die *die);

#endif
