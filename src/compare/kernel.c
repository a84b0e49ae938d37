#include "compare/kernel.h"

#include "base/text.h"

enum entry { NO_ENTRY, CALL_OR_FAULT, INTERRUPT, PAGE_ALLOCATOR };

static enum entry entry_of(const char *name)
{
    static const struct {
        const char *prefix;
        enum entry entry;
    } entries[] = {
        {"entry_SYSCALL_", CALL_OR_FAULT},   {"asm_exc_", CALL_OR_FAULT},
        {"ret_from_fork", CALL_OR_FAULT},    {"el0t_64_sync", CALL_OR_FAULT},
        {"asm_sysvec_", INTERRUPT},          {"asm_common_interrupt", INTERRUPT},
        {"apic_timer_interrupt", INTERRUPT}, {"el0t_64_irq", INTERRUPT},
        {"el1h_64_irq", INTERRUPT},          {"get_page_from_freelist", PAGE_ALLOCATOR},
        {"clear_page", PAGE_ALLOCATOR},      {"clear_huge_page", PAGE_ALLOCATOR},
        {"folio_zero_user", PAGE_ALLOCATOR},
    };
    for (size_t i = 0; i < LENGTH_OF(entries); i++)
        if (text_starts_with(name, entries[i].prefix))
            return entries[i].entry;
    return text_ends_with(name, "_[k]") ? CALL_OR_FAULT : NO_ENTRY;
}

void paths_find_kernel(struct paths *paths)
{
    AUTO_FREE enum entry *entries = xcalloc(paths->names.count, sizeof *entries);
    for (string_id name = 1; name < paths->names.count; name++)
        entries[name] = entry_of(string_table_text(&paths->names, name));
    AUTO_FREE enum path_edit *edits = xcalloc(paths->tree.count, sizeof *edits);
    bool any = false;
    for (path_id id = 1; id < paths->tree.count; id++) {
        struct path *path = &paths->tree.items[id];
        const struct path *caller = &paths->tree.items[path->parent];
        enum entry entry = entries[path->name];
        if (entry == CALL_OR_FAULT || entry == INTERRUPT || caller->kind == CALL_KERNEL)
            path->kind = CALL_KERNEL;
        path->gets_pages =
            caller->gets_pages || (entry == PAGE_ALLOCATOR && path->kind == CALL_KERNEL);
        edits[id] = entry == INTERRUPT ? PATH_CUT : PATH_KEEP;
        any |= edits[id];
    }
    if (any)
        paths_edit(paths, edits);
}
