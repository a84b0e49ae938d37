#include "base/demangle.h"

#include <setjmp.h>

/* Keeps out libiberty.h, which would declare basename() and our allocators a second time. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#include "base/function_name.h"
#include "base/text.h"

/* Each can double a D name, and that demangler cannot be stopped half way. */
enum { MAX_D_BACK_REFERENCES = 24 };

/* Only the D demangler calls this. Without it the linker brings in libiberty's own allocators,
 * whose names clash with those of base/memory.h. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
void *xrealloc(void *old, size_t size)
{
    return xreallocarray(old, size, 1);
}
#pragma GCC diagnostic pop

typedef int demangler(const char *symbol, int options, demangle_callbackref append, void *output);

struct output {
    struct buffer *name;
    jmp_buf full;
};

/* Back references let a short symbol stand for gigabytes, so a full name ends the demangling. */
static void append_piece(const char *piece, size_t length, void *context)
{
    struct output *output = context;
    size_t room = MAX_NAME_LENGTH - output->name->size;
    buffer_append(output->name, piece, MIN(length, room));
    if (length > room)
        longjmp(output->full, 1);
}

static bool demangle_with(demangler *function, int options, const char *symbol, struct buffer *name)
{
    struct output output = {.name = name};
    name->size = 0;
    if (setjmp(output.full)) {
        buffer_append_text(name, "...");
        return true;
    }
    return function(symbol, options, append_piece, &output);
}

static int demangle_d(const char *symbol, int options, demangle_callbackref append, void *output)
{
    size_t back_references = 0;
    for (const char *at = symbol; *at; at++)
        back_references += *at == 'Q';
    AUTO_FREE char *name =
        back_references <= MAX_D_BACK_REFERENCES ? dlang_demangle(symbol, options) : NULL;
    if (name)
        append(name, strnlen(function_name_tidy(name), MAX_NAME_LENGTH), output);
    return name != NULL;
}

static bool demangle_cplusplus(const char *symbol, struct buffer *name)
{
    /* The demangler's own limit refuses symbols over 1 KiB, which templates do reach. Ours keeps
     * its stack under a megabyte. */
    if (!demangle_with(cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT, symbol, name))
        return false;
    /* Thunks and other special names keep their target's arguments. */
    if (text_starts_with(symbol, "_ZT") || text_starts_with(symbol, "_ZG"))
        name->size = strlen(function_name_tidy(buffer_text(name)));
    return true;
}

/* Without its version and clone suffixes. */
static char *bare_symbol(const char *symbol)
{
    char *bare = xstrndup(symbol, strnlen(symbol, MAX_NAME_LENGTH));
    function_name_drop_clone_suffixes(bare);
    char *version = strchr(bare, '@');
    if (version && version != bare)
        *version = '\0';
    return bare;
}

bool demangle(const char *symbol, struct buffer *name)
{
    AUTO_FREE char *bare = bare_symbol(symbol);
    if (bare[0] == '_' &&
        (demangle_with(rust_demangle_callback, DMGL_NO_OPTS, bare, name) ||
         demangle_cplusplus(bare, name) || demangle_with(demangle_d, DMGL_NO_OPTS, bare, name)))
        return true;
    name->size = 0;
    buffer_append_text(name, bare);
    return false;
}

void demangle_arguments(const char *symbol, struct buffer *out)
{
    AUTO_FREE char *bare = bare_symbol(symbol);
    AUTO_BUFFER whole = {0};
    if (!text_starts_with(bare, "_Z") ||
        !demangle_with(cplus_demangle_v3_callback, DMGL_PARAMS | DMGL_ANSI, bare, &whole) ||
        whole.size > MAX_NAME_LENGTH)
        return;
    AUTO_FREE char *name = function_name_drop_arguments(xstrdup(buffer_text(&whole)));
    buffer_append_text(out, whole.data + strlen(name));
}
