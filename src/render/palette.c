#include "render/palette.h"

#include <math.h>

#include "base/text.h"
#include "profile/library_path.h"

/* Every colour is light enough for dark text, and so serves on a light page and a dark one. */
static const struct {
    uint32_t from, to;
    const char *meaning;
} swatches[SWATCH_COUNT] = {
    [SWATCH_PROGRAM] = {0xf58f55, 0xfbb454, "your code"},
    [SWATCH_CODE] = {0xf4895c, 0xfbc45c, "code"},
    [SWATCH_INLINED] = {0xfbcfa4, 0xfde0a8, "inlined"},
    [SWATCH_INSTALLED_PROGRAM] = {0xe6b440, 0xf5d462, "installed program"},
    [SWATCH_LIBRARY] = {0x62bdb4, 0x86d2b4, "libraries"},
    [SWATCH_INLINED_LIBRARY] = {0xb0dfdb, 0xc2e9d8, "inlined library"},
    [SWATCH_JIT] = {0x9ccb5a, 0xc0d960, "JIT"},
    [SWATCH_INLINED_JIT] = {0xcde5a8, 0xe0ecae, "inlined JIT"},
    [SWATCH_KERNEL] = {0xb79ce4, 0xd3aee6, "kernel"},
    [SWATCH_WAITING] = {0x7fb0f0, 0xa3c8f7, "waiting"},
    [SWATCH_WAKER] = {0x7dd3ee, 0xa5e3f5, "waker"},
    [SWATCH_MORE] = {0xfcdcd7, 0xf26655, "more"},
    [SWATCH_LESS] = {0xd6e5fb, 0x5c9af0, "less"},
    [SWATCH_UNCHANGED] = {0xdcdcdc, 0xdcdcdc, "unchanged"},
    [SWATCH_NOISE] = {0xdcdcdc, 0xdcdcdc, "within noise"},
    [SWATCH_REMOVED] = {0x8fdcf5, 0x8fdcf5, "removed"},
    [SWATCH_ADDED] = {0xf9a8c9, 0xf9a8c9, "added"},
    [SWATCH_HOT] = {0xe1460f, 0xfedc32},
    [SWATCH_MEMORY] = {0x00be14, 0x00efc8},
    [SWATCH_IO] = {0x7070d2, 0x8b8bf4},
    [SWATCH_RED] = {0xdc5050, 0xfe8181},
    [SWATCH_GREEN] = {0x32c832, 0x6dfe6d},
    [SWATCH_BLUE] = {0x6e6ee6, 0x8b8bfe},
    [SWATCH_AQUA] = {0x32a5a5, 0x6ddbdb},
    [SWATCH_YELLOW] = {0xafaf32, 0xe5e545},
    [SWATCH_PURPLE] = {0xc85ac8, 0xfe8bfe},
    [SWATCH_ORANGE] = {0xd26e00, 0xfe9a00},
    [SWATCH_ROOT] = {0xd3d7de, 0xdde0e6},
    [SWATCH_MARKER] = {0xb4b4b4, 0xb4b4b4},
    [SWATCH_OMITTED] = {0x9aa1ac, 0x9aa1ac, "too small to draw"},
};

bool palette_is_kernel_entry(const char *name)
{
    return text_starts_with_any(name,
                                TEXTS("entry_SYSCALL_", "do_syscall_64", "system_call_fastpath",
                                      "asm_exc_", "asm_sysvec_", "asm_common_interrupt",
                                      "apic_timer_interrupt", "ret_from_fork", "el0t_64_", "el0_"));
}

static bool is_rust_standard_library(const char *name)
{
    return text_starts_with_any(name + (*name == '<'), TEXTS("std::", "core::", "alloc::"));
}

/* Templates, crates and Go packages are linked into the program, but are not the user's code. */
static bool looks_like_library(const struct frame_traits *frame)
{
    return is_rust_standard_library(frame->name) ||
           text_starts_with_any(frame->name, TEXTS("__gnu_cxx::", "__libc_", "__GI_", "runtime.",
                                                   "java/", "java.", "javax/", "javax.", "jdk/",
                                                   "jdk.", "sun/", "sun.", "[lib")) ||
           is_library_path(frame->file);
}

bool palette_is_library(const struct frame_traits *frame)
{
    if (frame->kind == CALL_LIBRARY)
        return !frame->is_in_executable;
    return (frame->kind == CALL_PROGRAM || frame->kind == CALL_UNKNOWN) &&
           (looks_like_library(frame) || text_ends_with(frame->name, "@plt"));
}

static enum swatch by_kind(const struct frame_traits *frame)
{
    if (frame->kind == CALL_THREAD)
        return SWATCH_ROOT;
    if (frame->is_waker || frame->is_waiting)
        return frame->is_waker ? SWATCH_WAKER : SWATCH_WAITING;
    if (frame->kind == CALL_KERNEL)
        return SWATCH_KERNEL;
    if (frame->kind == CALL_JIT)
        return frame->inlined ? SWATCH_INLINED_JIT : SWATCH_JIT;
    if (frame->kind == CALL_LIBRARY && frame->is_in_executable)
        return frame->inlined ? SWATCH_INLINED : SWATCH_INSTALLED_PROGRAM;
    if (palette_is_library(frame))
        return frame->inlined ? SWATCH_INLINED_LIBRARY : SWATCH_LIBRARY;
    if (frame->inlined)
        return SWATCH_INLINED;
    return frame->kind == CALL_PROGRAM ? SWATCH_PROGRAM : SWATCH_CODE;
}

static enum swatch by_native_language(const struct frame_traits *frame)
{
    if (frame->kind == CALL_KERNEL)
        return SWATCH_ORANGE;
    return strstr(frame->name, "::") ? SWATCH_YELLOW : SWATCH_RED;
}

static enum swatch for_java(const struct frame_traits *frame)
{
    const char *package = frame->name + (*frame->name == 'L');
    if (frame->inlined)
        return SWATCH_AQUA;
    if (frame->kind == CALL_JIT || strstr(frame->name, ":::") ||
        text_starts_with_any(
            package, TEXTS("java/", "javax/", "jdk/", "sun/", "com/", "org/", "net/", "io/")))
        return SWATCH_GREEN;
    return by_native_language(frame);
}

static enum swatch for_javascript(const struct frame_traits *frame)
{
    const char *path = strchr(frame->name, '/');
    if (frame->kind == CALL_JIT)
        return path ? SWATCH_GREEN : SWATCH_AQUA;
    if (by_native_language(frame) != SWATCH_RED)
        return by_native_language(frame);
    if (path && strstr(path, ".js"))
        return SWATCH_GREEN;
    return strchr(frame->name, ':') ? SWATCH_AQUA : SWATCH_RED;
}

static enum swatch for_perl(const struct frame_traits *frame)
{
    enum swatch native = by_native_language(frame);
    bool is_perl = native == SWATCH_RED && text_contains_any(frame->name, TEXTS("Perl", ".pl"));
    return is_perl ? SWATCH_GREEN : native;
}

static enum swatch for_python(const struct frame_traits *frame)
{
    if (strstr(frame->name, "site-packages") || strstr(frame->file, "site-packages"))
        return SWATCH_AQUA;
    const char *const *standard = TEXTS("lib/python", "<built-in", "<method", "<frozen");
    if (text_contains_any(frame->name, standard) || text_contains_any(frame->file, standard))
        return SWATCH_YELLOW;
    return SWATCH_RED;
}

static enum swatch for_rust(const struct frame_traits *frame)
{
    if (is_rust_standard_library(frame->name))
        return SWATCH_ORANGE;
    return strstr(frame->name, "::") ? SWATCH_AQUA : SWATCH_YELLOW;
}

static enum swatch for_chain(const struct frame_traits *frame)
{
    return frame->is_waker ? SWATCH_AQUA : SWATCH_BLUE;
}

#define NATIVE_MEANINGS [SWATCH_YELLOW] = "C++", [SWATCH_ORANGE] = "kernel", [SWATCH_RED] = "system"

static const struct {
    enum swatch only;
    enum swatch (*choose)(const struct frame_traits *frame);
    const char *meanings[SWATCH_COUNT];
} palettes[] = {
    [PALETTE_KIND] = {.choose = by_kind},
    [PALETTE_HOT] = {SWATCH_HOT},
    [PALETTE_MEM] = {SWATCH_MEMORY},
    [PALETTE_IO] = {SWATCH_IO},
    [PALETTE_WAKEUP] = {SWATCH_AQUA},
    [PALETTE_CHAIN] = {.choose = for_chain, {[SWATCH_BLUE] = "waiting", [SWATCH_AQUA] = "waker"}},
    [PALETTE_JAVA] = {.choose = for_java,
                      {[SWATCH_GREEN] = "Java", [SWATCH_AQUA] = "inlined", NATIVE_MEANINGS}},
    [PALETTE_JS] = {.choose = for_javascript,
                    {[SWATCH_GREEN] = "JavaScript", [SWATCH_AQUA] = "built-in", NATIVE_MEANINGS}},
    [PALETTE_PERL] = {.choose = for_perl, {[SWATCH_GREEN] = "Perl", NATIVE_MEANINGS}},
    [PALETTE_PYTHON] = {.choose = for_python,
                        {[SWATCH_RED] = "your code",
                         [SWATCH_AQUA] = "packages",
                         [SWATCH_YELLOW] = "standard library"}},
    [PALETTE_RUST] = {.choose = for_rust,
                      {[SWATCH_AQUA] = "Rust",
                       [SWATCH_ORANGE] = "standard library",
                       [SWATCH_YELLOW] = "not Rust"}},
    [PALETTE_RED] = {SWATCH_RED},
    [PALETTE_GREEN] = {SWATCH_GREEN},
    [PALETTE_BLUE] = {SWATCH_BLUE},
    [PALETTE_AQUA] = {SWATCH_AQUA},
    [PALETTE_YELLOW] = {SWATCH_YELLOW},
    [PALETTE_PURPLE] = {SWATCH_PURPLE},
    [PALETTE_ORANGE] = {SWATCH_ORANGE},
};

enum swatch palette_swatch(enum palette palette, const struct frame_traits *frame)
{
    if (frame->kind == CALL_MARKER)
        return SWATCH_MARKER;
    return palettes[palette].choose ? palettes[palette].choose(frame) : palettes[palette].only;
}

const char *palette_meaning(enum palette palette, enum swatch swatch)
{
    return palettes[palette].meanings[swatch] ?: swatches[swatch].meaning;
}

static uint32_t mix(uint32_t from, uint32_t to, double share)
{
    uint32_t colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        double channel = (1 - share) * (from >> shift & 0xff) + share * (to >> shift & 0xff);
        colour |= (uint32_t)lround(channel) << shift;
    }
    return colour;
}

uint32_t palette_colour(enum swatch swatch, double shade)
{
    return mix(swatches[swatch].from, swatches[swatch].to, shade);
}

uint32_t palette_faded(uint32_t colour)
{
    return mix(colour, swatches[SWATCH_ROOT].from, 0.5);
}
