#include "options/options.h"

#include <math.h>

#include "base/units.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

/* Steps through the parts of "a|b|c". */
#define FOR_EACH_PART(part, length, list)                          \
    for (const char *part = (list); (length = strcspn(part, "|")); \
         part += length + (part[length] == '|'))

struct error *option_true(const struct option_spec *spec, const char *value, void *field)
{
    *(bool *)field = true;
    return NULL;
}

struct error *option_constant(const struct option_spec *spec, const char *value, void *field)
{
    *(unsigned *)field = (unsigned)spec->least;
    return NULL;
}

struct error *option_text(const struct option_spec *spec, const char *value, void *field)
{
    *(const char **)field = value;
    return NULL;
}

struct error *option_append(const struct option_spec *spec, const char *value, void *field)
{
    array_push((string_list *)field, value);
    return NULL;
}

struct error *option_choice(const struct option_spec *spec, const char *value, void *field)
{
    unsigned index = 0;
    size_t length;
    FOR_EACH_PART (choice, length, spec->value_name) {
        if (strlen(value) == length && !strncasecmp(value, choice, length)) {
            *(unsigned *)field = index;
            return NULL;
        }
        index++;
    }
    return error_usage("'%s' is not a choice; use one of %s", value, spec->value_name);
}

static struct error *check_range(const struct option_spec *spec, const char *value, uint64_t number,
                                 struct short_text (*format)(uint64_t))
{
    if (number < spec->least)
        return error_usage("'%s' is too small; use %s or more", value, format(spec->least).text);
    if (spec->most && number > spec->most)
        return error_usage("'%s' is too large; use %s or less", value, format(spec->most).text);
    return NULL;
}

struct error *option_count(const struct option_spec *spec, const char *value, void *field)
{
    TRY(parse_count(value, field));
    return check_range(spec, value, *(uint64_t *)field, format_count);
}

struct error *option_bytes(const struct option_spec *spec, const char *value, void *field)
{
    TRY(parse_bytes(value, field));
    return check_range(spec, value, *(uint64_t *)field, format_bytes);
}

struct error *option_duration(const struct option_spec *spec, const char *value, void *field)
{
    TRY(parse_duration(value, field));
    return check_range(spec, value, *(uint64_t *)field, format_duration);
}

struct error *option_real(const struct option_spec *spec, const char *value, void *field)
{
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !isfinite(number) || number < 0)
        return error_usage("'%s' is not a number of 0 or more; write it as in 1.5", value);
    *(double *)field = number;
    return check_range(spec, value, (uint64_t)MIN(number, 0x1p63), format_count);
}

static void *field_of(const struct option_group *group, const struct option_spec *spec,
                      void *settings)
{
    return (char *)settings + group->offset + spec->offset;
}

static bool is_refused(const struct option_group *group, const struct option_spec *spec)
{
    size_t length;
    FOR_EACH_PART (name, length, group->refused ?: "")
        if (strcspn(spec->names, "|") == length && !strncmp(spec->names, name, length))
            return true;
    return false;
}

struct match {
    const struct option_spec *spec;
    void *field;
    const struct option_group *group;
};

/* A name of one letter matches exactly; a longer one in any case, and by a unique beginning. */
static struct error *find_option(const struct option_group *groups, const char *name, size_t length,
                                 void *settings, struct match *match)
{
    AUTO_BUFFER candidates = {0};
    size_t candidate_count = 0;
    for (const struct option_group *group = groups; group->specs; group++) {
        for (const struct option_spec *spec = group->specs; spec->names; spec++) {
            const struct match here = {spec, field_of(group, spec, settings), group};
            size_t known_length;
            FOR_EACH_PART (known, known_length, spec->names) {
                if (length <= 1 ? known_length != length || *known != *name
                                : known_length < length || strncasecmp(known, name, length) != 0)
                    continue;
                if (known_length != length && match->spec == spec)
                    continue;
                *match = here;
                if (known_length == length)
                    return NULL;
                buffer_printf(&candidates, "%s--%.*s", candidate_count++ ? " or " : "",
                              (int)known_length, known);
            }
        }
    }
    if (candidate_count == 1)
        return NULL;
    if (candidate_count)
        return error_usage("--%.*s could be %s; write it out", (int)length, name,
                           buffer_text(&candidates));
    return error_usage("unknown option %s%.*s; --help lists the options", length == 1 ? "-" : "--",
                       (int)length, name);
}

static struct error *apply(const struct match *match, const char *value)
{
    const struct option_spec *spec = match->spec;
    int length = (int)strcspn(spec->names, "|");
    const char *dashes = length == 1 ? "-" : "--";
    if (is_refused(match->group, spec))
        return error_usage("%s%.*s does not apply here: %s", dashes, length, spec->names,
                           match->group->refusal);
    if (spec->value_name && !value)
        return error_usage("%s%.*s needs a value: %s", dashes, length, spec->names,
                           spec->value_name);
    if (!spec->value_name && value)
        return error_usage("%s%.*s takes no value; remove '=%s'", dashes, length, spec->names,
                           value);
    return error_context(spec->parse(spec, value, match->field), "%s%.*s", dashes, length,
                         spec->names);
}

struct error *options_set(const struct option_group *groups, const char *name, const char *value,
                          void *settings)
{
    struct match match = {0};
    TRY(find_option(groups, name, strlen(name), settings, &match));
    return apply(&match, value);
}

/* The arguments that are still to be read. */
struct arguments {
    char **next, **end;
};

static const char *next_argument(struct arguments *arguments)
{
    return arguments->next < arguments->end ? *arguments->next++ : NULL;
}

static struct error *parse_long(const struct option_group *groups, const char *name,
                                struct arguments *rest, void *settings)
{
    size_t length = strcspn(name, "=");
    struct match match = {0};
    TRY(find_option(groups, name, length, settings, &match));
    if (name[length])
        return apply(&match, name + length + 1);
    return apply(&match, match.spec->value_name ? next_argument(rest) : NULL);
}

/* "-qF 99", "-F99" */
static struct error *parse_letters(const struct option_group *groups, const char *letters,
                                   struct arguments *rest, void *settings)
{
    for (; *letters; letters++) {
        struct match match = {0};
        struct error *error = find_option(groups, letters, 1, settings, &match);
        TRY(letters[1] ? error_remedy(error, "long ones take two dashes") : error);
        if (match.spec->value_name)
            return apply(&match, letters[1] ? letters + 1 : next_argument(rest));
        TRY(apply(&match, NULL));
    }
    return NULL;
}

struct error *options_parse(const struct option_group *groups, int argc, char **argv,
                            bool stop_at_operand, void *settings, string_list *operands,
                            bool *wants_help)
{
    struct arguments rest = {argv, argv + argc};
    bool options_ended = false;
    for (const char *argument; (argument = next_argument(&rest));) {
        if (options_ended || argument[0] != '-' || !argument[1]) {
            array_push(operands, argument);
            options_ended |= stop_at_operand;
        } else if (!strcmp(argument, "--")) {
            options_ended = true;
        } else if (!strcmp(argument, "-h") || !strcasecmp(argument, "--help")) {
            *wants_help = true;
            return NULL;
        } else if (argument[1] == '-') {
            TRY(parse_long(groups, argument + 2, &rest, settings));
        } else {
            TRY(parse_letters(groups, argument + 1, &rest, settings));
        }
    }
    return NULL;
}

void options_release(const struct option_group *groups, void *settings)
{
    for (const struct option_group *group = groups; group->specs; group++)
        for (const struct option_spec *spec = group->specs; spec->names; spec++)
            if (spec->parse == option_append)
                free(((string_list *)field_of(group, spec, settings))->items);
}

static void describe_option(const struct option_spec *spec, struct buffer *out)
{
    size_t line_start = out->size;
    size_t length;
    buffer_append_text(out, "  ");
    FOR_EACH_PART (name, length, spec->names)
        buffer_printf(out, "%s%s%.*s", name == spec->names ? "" : ", ", length == 1 ? "-" : "--",
                      (int)length, name);
    if (spec->value_name)
        buffer_printf(out, " %s", spec->value_name);
    bool needs_break = out->size - line_start >= HELP_COLUMN - 1;
    for (const char *word = spec->help; *word; word += length + (word[length] == ' ')) {
        length = strcspn(word, " ");
        if (needs_break || out->size - line_start + length >= HELP_WIDTH) {
            buffer_append_byte(out, '\n');
            line_start = out->size;
            needs_break = false;
        }
        int padding = MAX(HELP_COLUMN - (int)(out->size - line_start), 1);
        buffer_printf(out, "%*s%.*s", padding, "", (int)length, word);
    }
    buffer_append_byte(out, '\n');
}

void options_describe(const struct option_group *groups, struct buffer *out)
{
    for (const struct option_group *group = groups; group->specs; group++) {
        buffer_printf(out, "\n%s:\n", group->title);
        for (const struct option_spec *spec = group->specs; spec->names; spec++)
            if (!is_refused(group, spec))
                describe_option(spec, out);
    }
}
