#include "format/aggregation_line.h"

#include <ctype.h>

/* Shorter words of hexadecimal digits, such as "add", are names. */
enum { LEAST_ADDRESS_DIGITS = 6 };

static bool is_number(struct span word)
{
    uint64_t ignored;
    return span_parse_decimal(word, &ignored);
}

static bool parse_address(struct span word, uint64_t *address)
{
    return (span_drop_prefix(&word, "0x") || span_length(word) >= LEAST_ADDRESS_DIGITS) &&
           span_parse_hexadecimal(word, address);
}

/* "+12" or "+0x1c", after which bpftrace may add "@file:line". */
static struct span without_offset(struct span name)
{
    for (const char *plus = name.start; (plus = memchr(plus, '+', (size_t)(name.end - plus)));) {
        struct span offset = {++plus, name.end};
        span_drop_prefix(&offset, "0x");
        const char *end = offset.start;
        while (end < name.end && isxdigit((unsigned char)*end))
            end++;
        if (end > offset.start && (end == name.end || *end == '@'))
            return (struct span){name.start, plus - 1};
    }
    return name;
}

/* bpftrace's "name (/path)", or DTrace's "module`name". */
static struct span take_module(struct span *text)
{
    const char *mark = memchr(text->start, '`', span_length(*text));
    struct span module = {text->start, mark ?: text->start};
    if (mark) {
        text->start = mark + 1;
    } else if ((mark = span_find(*text, " (/") ?: span_find(*text, " ([")) &&
               text->end[-1] == ')') {
        module = (struct span){mark + strlen(" ("), text->end - 1};
        text->end = mark;
    }
    if (span_equals(module, "[unknown]"))
        module.end = module.start;
    return module;
}

struct aggregation_frame aggregation_parse_frame(struct span line)
{
    struct span text = span_trim(line);
    /* Some of bcc's tools print Python's notation for bytes. */
    if (span_length(text) > strlen("b'") && text.end[-1] == '\'' && span_drop_prefix(&text, "b'"))
        text.end--;
    struct aggregation_frame frame = {.module = take_module(&text)};
    struct span rest = text;
    uint64_t address = 0;
    if (parse_address(span_take_first_word(&rest), &address))
        text = span_trim(rest);
    span_drop_prefix(&text, "[inlined] ");
    frame.name = without_offset(text);
    if (parse_address(frame.name, &address) || span_is_empty(frame.name)) {
        frame.name.end = frame.name.start;
        frame.address = address;
    }
    return frame;
}

bool aggregation_is_kernel_root(struct span line)
{
    static const char *const roots[] = {
        "entry_SYS", "entry_INT80", "ret_from_", "asm_exc_", "asm_sysvec_", "asm_common_",
        "el0_",      "el0t_",       "unix`",     "genunix`", "kernel`",     "vmlinux`",
    };
    struct span name = aggregation_parse_frame(line).name;
    for (size_t i = 0; i < LENGTH_OF(roots); i++)
        if (span_starts_with(name, roots[i]) || span_starts_with(span_trim(line), roots[i]))
            return true;
    return false;
}

struct span aggregation_take_map(struct span *text)
{
    struct span map = {text->start, text->start};
    struct span rest = *text;
    if (!span_drop_prefix(&rest, "@"))
        return map;
    while (!span_is_empty(rest) && (isalnum((unsigned char)*rest.start) || *rest.start == '_'))
        rest.start++;
    if (span_drop_prefix(&rest, "[")) {
        map.end = rest.start - 1;
        *text = rest;
    }
    return map;
}

bool aggregation_take_value(struct span *text, struct span *value)
{
    const char *colon = memrchr(text->start, ':', span_length(*text));
    if (!colon || colon == text->start || colon[-1] != ']' ||
        (colon + 1 < text->end && !ascii_is_blank(colon[1])))
        return false;
    *value = span_trim((struct span){colon + 1, text->end});
    text->end = colon - 1;
    return true;
}

bool aggregation_parse_task(struct span line, struct span *name, uint32_t *pid)
{
    struct span text = span_trim(line);
    struct span id = span_take_last_word(&text);
    bool has_dash = span_drop_prefix(&text, "- ") || span_drop_prefix(&text, "-\t");
    uint64_t number;
    if (!span_drop_prefix(&id, has_dash ? "(" : "[") ||
        !span_drop_suffix(&id, has_dash ? ")" : "]") || !span_parse_decimal(id, &number))
        return false;
    *name = span_trim(text);
    if (span_starts_with(*name, "b'"))
        *name = aggregation_parse_frame(*name).name;
    *pid = (uint32_t)number;
    return true;
}

bool aggregation_is_probe(struct span line)
{
    bool has_cpu = is_number(span_take_first_word(&line));
    return has_cpu && is_number(span_take_first_word(&line)) && span_find(line, ":");
}
