#include "render/style.h"

#include <math.h>

#include "base/file.h"
#include "base/units.h"

enum { STYLE_INLINED = 1 << 0, STYLE_WAKER = 1 << 1, STYLE_WAITING = 1 << 2 };
enum { SUFFIX_LENGTH = sizeof "_[k]" - 1, CHANGE_STEPS = 12, NAME_SHADES = 32 };

#define CHANGE_CURVE 0.7  /* below 1, so that a change of a few percent still shows */
#define SLIGHT_SHARE 0.01 /* of the whole; a frame this light gets half its colour */
#define LEGEND_SHADE 0.6
#define STYLE_KEY_SIZE offsetof(struct style, label)

string_id styles_intern(struct styles *styles, const char *text)
{
    return text ? label_intern_text(&styles->texts, text, strlen(text), &styles->scratch) : 0;
}

void styles_init(struct styles *styles, const struct call_tree *tree, enum granularity granularity,
                 const struct render_options *options)
{
    *styles = (struct styles){tree, options, .shows_lines = granularity >= GRANULARITY_LINES};
    string_table_init(&styles->texts);
    styles->is_executable = xcalloc(tree->profile->strings.count, sizeof(bool));
    array_for_each (thread, &tree->profile->threads)
        styles->is_executable[thread->executable] = thread->executable != 0;
    if (options->findings.tested) {
        styles->has_changed = findings_mark_calls(tree, &options->findings);
        styles->findings = findings_by_name(tree, &options->findings);
    }
    array_push(&styles->table, {.swatch = SWATCH_OMITTED});
}

void styles_deinit(struct styles *styles)
{
    table_deinit(&styles->table);
    string_table_deinit(&styles->texts);
    free(styles->is_executable);
    free(styles->has_changed);
    free(styles->findings);
    buffer_deinit(&styles->scratch);
}

/* The letter of the _[k], _[j], _[i] or _[w] that other tools put after a name, or 0. */
static char suffix_letter(const struct interned_string *name)
{
    if (name->length <= SUFFIX_LENGTH)
        return 0;
    const char *suffix = name->text + name->length - SUFFIX_LENGTH;
    bool is_suffix = !memcmp(suffix, "_[", 2) && suffix[3] == ']' && strchr("kjiw", suffix[2]);
    return is_suffix ? suffix[2] : '\0';
}

/* Where kernel frames have a suffix, one without is not the kernel's. */
static bool calls_only_kernel(const struct styles *styles, const struct style *caller)
{
    return caller->kind == CALL_KERNEL && !styles->options->reverse &&
           !suffix_letter(&styles->tree->names.items[caller->call_name]);
}

/* Folded text does not say what its frames are, but their names and their callers may. */
static void infer_kind(const struct styles *styles, const struct style *caller, struct style *style)
{
    const struct interned_string *name = &styles->tree->names.items[style->call_name];
    char letter = suffix_letter(name);
    bool is_separator = !strcmp(name->text, "-") || !strcmp(name->text, "--");
    if (letter == 'i')
        style->flags |= STYLE_INLINED;
    /* In a chain graph, "--" divides a waiting stack from the one that woke it. */
    if (letter == 'w' || (styles->options->palette == PALETTE_CHAIN &&
                          (!strcmp(name->text, "--") || caller->flags & STYLE_WAKER)))
        style->flags |= STYLE_WAKER;
    if (style->kind != CALL_UNKNOWN)
        return;
    if (is_separator || !strcmp(name->text, MARKER_TRUNCATED) || !strcmp(name->text, MARKER_OTHER))
        style->kind = CALL_MARKER;
    else if (letter == 'j')
        style->kind = CALL_JIT;
    else if (letter == 'k' || palette_is_kernel_entry(name->text) ||
             calls_only_kernel(styles, caller))
        style->kind = CALL_KERNEL;
}

/* The shade follows the relative change, so the amount of colour follows the absolute one. */
static void rate_change(const struct styles *styles, call_id id, struct style *style)
{
    const struct call *call = &styles->tree->calls.items[id];
    bool negate = styles->options->negate;
    double after = (double)call->total;
    double before = findings_weight_before(styles->tree, &styles->options->findings, id);
    if (!call->total) {
        style->change_swatch = negate ? SWATCH_ADDED : SWATCH_REMOVED;
    } else if (after == before || (styles->has_changed && !styles->has_changed[id])) {
        style->change_swatch = styles->has_changed ? SWATCH_NOISE : SWATCH_UNCHANGED;
    } else {
        style->change_swatch = (after > before) != negate ? SWATCH_MORE : SWATCH_LESS;
        double slight = SLIGHT_SHARE * (double)styles->tree->calls.items[0].total;
        double change = fabs(after - before) / (MAX(after, before) + slight);
        style->change_step = (uint8_t)lround(pow(change, CHANGE_CURVE) * CHANGE_STEPS);
    }
}

static struct style style_key(const struct styles *styles, const struct box *box,
                              const struct style *caller)
{
    const struct call *call = &styles->tree->calls.items[box->call];
    struct style style = {.kind = box->folded_rows ? CALL_MARKER : CALL_THREAD,
                          .folded_rows = box->folded_rows};
    if (styles->tree->differential)
        rate_change(styles, box->call, &style);
    if (!box->depth || box->folded_rows)
        return style;

    const struct profile *profile = styles->tree->profile;
    const struct frame *frame = &profile->frames.items[call->frame];
    const struct function *function = &profile->functions.items[frame->function];
    style.call_name = call->name;
    style.file = function->file;
    style.line = styles->shows_lines ? frame->line : function->start_line ?: frame->line;
    style.module = call->module;
    style.kind = (uint8_t)call->kind;
    style.flags = (call->inlined ? STYLE_INLINED : 0) | (box_only_waits(box) ? STYLE_WAITING : 0);
    infer_kind(styles, caller, &style);
    return style;
}

static string_id intern_name(struct styles *styles, const struct style *style, bool is_root)
{
    if (is_root)
        return styles_intern(styles, "all");
    if (style->folded_rows) {
        AUTO_FREE char *text = xasprintf("[%s frames]", format_count(style->folded_rows).text);
        return styles_intern(styles, text);
    }
    const struct interned_string *name = &styles->tree->names.items[style->call_name];
    size_t length = name->length - (suffix_letter(name) ? SUFFIX_LENGTH : 0);
    return label_intern_text(&styles->texts, name->text, length, &styles->scratch);
}

/* Fills in what follows from the key. */
static void complete_style(struct styles *styles, struct style *style, bool is_root)
{
    const struct profile *profile = styles->tree->profile;
    string_id name = intern_name(styles, style, is_root);
    style->label = label_create(&styles->texts, name, &styles->scratch);
    const char *file = profile_text(profile, style->file);
    style->file_name = *file ? styles_intern(styles, file) : 0;
    string_id module_path = profile->modules.items[style->module].path;
    if (module_path)
        style->module_name =
            styles_intern(styles, path_base_name(profile_text(profile, module_path)));

    style->traits = style->folded_rows ? TRAIT_FOLDED : 0;
    if (styles->tree->differential) {
        enum finding finding = styles->findings ? styles->findings[style->call_name] : FINDING_NONE;
        style->traits |=
            (finding ? TRAIT_CHANGED : 0) | (finding == FINDING_BLAMED ? TRAIT_BLAMED : 0);
        style->swatch = style->change_swatch;
        style->colour = palette_colour(style->swatch, (double)style->change_step / CHANGE_STEPS);
        return;
    }
    const struct interned_string *text = &styles->texts.items[name];
    const struct frame_traits traits = {
        .name = text->text,
        .file = file,
        .kind = style->kind,
        .inlined = style->flags & STYLE_INLINED,
        .is_waker = style->flags & STYLE_WAKER,
        .is_in_executable = styles->is_executable[module_path],
        .is_waiting = style->flags & STYLE_WAITING,
    };
    style->traits |= (traits.kind == CALL_KERNEL ? TRAIT_KERNEL : 0) |
                     (palette_is_library(&traits) ? TRAIT_LIBRARY : 0) |
                     (traits.inlined ? TRAIT_INLINED : 0);
    style->swatch = palette_swatch(styles->options->palette, &traits);
    uint64_t shade = hash_bytes(text->text, text->length) % NAME_SHADES;
    style->colour = palette_colour(style->swatch, (double)shade / (NAME_SHADES - 1));
    if (styles->options->palette == PALETTE_KIND && text->text[0] == '[')
        style->colour = palette_faded(style->colour);
}

static uint32_t find_style(struct styles *styles, const struct box *box, uint32_t caller)
{
    const struct style key = style_key(styles, box, &styles->table.items[caller]);
    size_t known = styles->table.count;
    uint32_t style = table_intern(&styles->table, &key, STYLE_KEY_SIZE);
    if (style == known)
        complete_style(styles, &styles->table.items[known], !box->depth);
    return style;
}

uint32_t *styles_of_calls(struct styles *styles)
{
    const struct call_tree *tree = styles->tree;
    uint32_t *of_calls = xcalloc(tree->calls.count, sizeof *of_calls);
    for (call_id id = 0; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        const struct box box = {
            .total = call->total, call_tree_extras(tree, id)->waiting, id, .depth = id != 0};
        of_calls[id] = find_style(styles, &box, of_calls[call->parent]);
    }
    return of_calls;
}

void styles_apply(struct styles *styles, struct box_layout *layout)
{
    AUTO_ARRAY(uint32_t) path = {0}; /* the styles of the box's callers */
    array_for_each (box, &layout->boxes) {
        if (box->call == CALL_OMITTED)
            continue;
        path.count = box->depth;
        uint32_t caller = path.items && box->depth ? path.items[box->depth - 1] : 0;
        box->style = find_style(styles, box, caller);
        array_push(&path, box->style);
    }
}

double styles_stripe(const struct styles *styles, const struct box *box)
{
    enum swatch swatch = styles_of(styles, box)->swatch;
    bool has_stripe = box->waiting && styles->options->palette == PALETTE_KIND &&
                      !styles->tree->differential && swatch != SWATCH_WAITING &&
                      swatch != SWATCH_OMITTED;
    return has_stripe ? (double)box->waiting / (double)box->total : 0;
}

struct legend styles_legend(const struct styles *styles, const struct box_layout *layout)
{
    bool is_used[SWATCH_COUNT] = {0};
    if (layout) {
        array_for_each (box, &layout->boxes) {
            is_used[styles_of(styles, box)->swatch] = true;
            is_used[SWATCH_WAITING] |= styles_stripe(styles, box) > 0;
        }
    } else {
        array_for_each (style, &styles->table)
            is_used[style->swatch] = true;
        is_used[SWATCH_WAITING] |=
            styles->options->palette == PALETTE_KIND && call_tree_extras(styles->tree, 0)->waiting;
    }
    struct legend legend = {0};
    for (enum swatch swatch = 0; swatch < SWATCH_COUNT; swatch++) {
        const char *meaning = palette_meaning(styles->options->palette, swatch);
        if (is_used[swatch] && meaning)
            legend.entries[legend.count++] =
                (struct legend_entry){meaning, swatch, palette_colour(swatch, LEGEND_SHADE)};
    }
    return legend;
}
