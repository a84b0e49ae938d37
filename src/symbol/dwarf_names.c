#include "symbol/dwarf_names.h"

#include <dwarf.h>

#include "base/clock.h"
#include "base/demangle.h"
#include "base/text.h"

/* Damaged entries can refer to each other in a circle. */
enum { MAX_REFERENCES = 16, MAX_SCOPES = 64 };

void dwarf_names_deinit(struct dwarf_names *names)
{
    for (size_t i = 0; i < names->outlines.capacity; i++)
        unit_outline_destroy(names->outlines.slots[i].value);
    id_map_deinit(&names->outlines);
    id_map_deinit(&names->names);
    arena_deinit(&names->arena);
}

struct unit_outline *dwarf_names_outline(struct dwarf_names *names, Dwarf_Die *die)
{
    struct unit_outline *outline = id_map_get(&names->outlines, (uintptr_t)die->cu);
    if (!outline) {
        Dwarf_Die root;
        outline = unit_outline_create(dwarf_diecu(die, &root, NULL, NULL), &names->ranges_read);
        id_map_put(&names->outlines, (uintptr_t)die->cu, outline);
    }
    return outline;
}

const char *die_linkage_name(Dwarf_Die *die)
{
    const char *name = die_text(die, DW_AT_linkage_name) ?: die_text(die, DW_AT_MIPS_linkage_name);
    return name && name[0] == '_' && name[1] && strchr("ZRD", name[1]) ? name : NULL;
}

/* The entry that stands where the source first declared this one. */
static Dwarf_Die find_declaration(Dwarf_Die die)
{
    for (int i = 0; i < MAX_REFERENCES; i++) {
        Dwarf_Attribute reference;
        Dwarf_Die target;
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &reference) &&
             !dwarf_attr(&die, DW_AT_specification, &reference)) ||
            !dwarf_formref_die(&reference, &target))
            break;
        die = target;
    }
    return die;
}

/* Moves `die` out to the scope that qualifies its name, if there is one. */
static bool step_to_scope(struct dwarf_names *names, Dwarf_Die *die)
{
    Dwarf_Die declaration = find_declaration(*die);
    struct unit_outline *outline = dwarf_names_outline(names, &declaration);
    unit_outline_read(outline, NEVER);
    /* A function qualifies its local types, but not a function that it merely declares. */
    return unit_outline_find_scope(outline, &declaration, die) &&
           (dwarf_tag(die) != DW_TAG_subprogram || dwarf_tag(&declaration) != DW_TAG_subprogram);
}

/* Spelled as the demangler would, but for a lambda's signature and number. */
static const char *unnamed_scope(Dwarf_Die *scope, const char *member)
{
    if (dwarf_tag(scope) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return text_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

static void append_qualified_name(struct dwarf_names *names, Dwarf_Die die, struct buffer *name)
{
    AUTO_BUFFER demangled = {0};
    const char *parts[MAX_SCOPES]; /* innermost first */
    size_t count = 0;
    do {
        const char *linkage_name = die_linkage_name(&die);
        if (linkage_name && demangle(linkage_name, &demangled)) {
            parts[count++] = buffer_text(&demangled);
            break;
        }
        const char *part = die_text(&die, DW_AT_name);
        if (!part && !count)
            return;
        parts[count] = part ?: unnamed_scope(&die, parts[count - 1]);
        count++;
    } while (count < MAX_SCOPES && step_to_scope(names, &die));

    while (count--)
        buffer_printf(name, "%.*s%s", MAX_NAME_LENGTH + 1, parts[count], count ? "::" : "");
    if (name->size > MAX_NAME_LENGTH) {
        name->size = MAX_NAME_LENGTH;
        buffer_append_text(name, "...");
    }
}

const char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *function)
{
    uintptr_t key = (uintptr_t)find_declaration(*function).addr;
    char *name = id_map_get(&names->names, key);
    if (!name) {
        AUTO_BUFFER qualified = {0};
        append_qualified_name(names, *function, &qualified);
        name = arena_copy_text(&names->arena, buffer_text(&qualified), qualified.size);
        id_map_put(&names->names, key, name);
    }
    return *name ? name : NULL;
}
