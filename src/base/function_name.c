#include "base/function_name.h"

#include <ctype.h>

#include "base/text.h"

enum { RUST_HASH_DIGITS = 16 };

static bool ends_with(const char *name, size_t length, const char *suffix)
{
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && !memcmp(name + length - suffix_length, suffix, suffix_length);
}

/* The length without the last clone suffix. A bare number is not one: Go has `main.init.0`. */
static size_t without_clone_suffix(const char *name, size_t length)
{
    static const char *const numbered[] = {
        ".constprop.", ".isra.", ".part.",   ".cold.",        ".lto_priv.", ".localalias.",
        ".clone.",     ".llvm.", ".__uniq.", ".specialized.", ".__part.",
    };
    static const char *const bare[] = {".cold", ".localalias", ".argprom", ".argelim"};
    size_t end = length;
    while (end && isdigit((unsigned char)name[end - 1]))
        end--;
    const char *const *suffixes = end < length ? numbered : bare;
    size_t count = end < length ? LENGTH_OF(numbered) : LENGTH_OF(bare);
    for (size_t i = 0; i < count; i++)
        if (end > strlen(suffixes[i]) && ends_with(name, end, suffixes[i]))
            return end - strlen(suffixes[i]);
    return length;
}

char *function_name_drop_clone_suffixes(char *name)
{
    char *demangled_suffix = strstr(name, " [clone .");
    size_t length = demangled_suffix && demangled_suffix != name ? (size_t)(demangled_suffix - name)
                                                                 : strlen(name);
    for (size_t shorter; (shorter = without_clone_suffix(name, length)) < length;)
        length = shorter;
    name[length] = '\0';
    return name;
}

static bool drop_rust_hash(char *name)
{
    size_t length = strlen(name);
    if (length <= strlen("::h") + RUST_HASH_DIGITS)
        return false;
    char *digits = name + length - RUST_HASH_DIGITS;
    char *hash = digits - strlen("::h");
    if (!text_starts_with(hash, "::h") || strspn(digits, "0123456789abcdef") != RUST_HASH_DIGITS)
        return false;
    *hash = '\0';
    return true;
}

/* The length of the escape at `text`, or 0 if there is none. */
static size_t read_rust_escape(const char *text, char *character)
{
    static const struct {
        const char *text;
        char character;
    } escapes[] = {{"$LT$", '<'}, {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'},
                   {"$RF$", '&'}, {"$BP$", '*'}, {"$SP$", '@'}, {"$C$", ','}};
    for (size_t i = 0; i < LENGTH_OF(escapes); i++)
        if (text_starts_with(text, escapes[i].text)) {
            *character = escapes[i].character;
            return strlen(escapes[i].text);
        }
    if (!text_starts_with(text, "$u") || !isxdigit((unsigned char)text[2]) ||
        !isxdigit((unsigned char)text[3]) || text[4] != '$')
        return 0;
    *character = (char)strtol(text + 2, NULL, 16);
    return isprint((unsigned char)*character) ? strlen("$u20$") : 0;
}

static void unescape_rust(char *name)
{
    char *out = name;
    bool starts_component = true;
    for (const char *in = name; *in;) {
        char character;
        size_t escape_length = read_rust_escape(in, &character);
        bool ends_component = *in == ':';
        if (escape_length) {
            *out++ = character;
            in += escape_length;
        } else if (starts_component && text_starts_with(in, "_$")) {
            in++;
        } else if (text_starts_with(in, "..")) {
            out = mempcpy(out, "::", 2);
            in += 2;
        } else {
            *out++ = *in++;
        }
        starts_component = ends_component;
    }
    *out = '\0';
}

/* Whether this can come after a function's own arguments: C++ qualifiers or a JVM return type. */
static bool can_follow_arguments(const char *tail)
{
    if (*tail == ' ')
        return !strpbrk(tail, ":>}]");
    tail += strspn(tail, "[");
    if (*tail == 'L')
        return text_ends_with(tail, ";") || text_ends_with(tail, ":");
    return !*tail || (!tail[1] && strchr("BCDFIJSVZ", *tail));
}

static char *matching_parenthesis(const char *name, char *closing)
{
    size_t depth = 0;
    for (char *at = closing; at > name; at--) {
        depth += *at == ')';
        if (*at == '(' && !--depth)
            return at;
    }
    return NULL;
}

static bool ends_with_word(const char *name, size_t length, const char *word)
{
    if (!ends_with(name, length, word))
        return false;
    size_t start = length - strlen(word);
    return !start || !(isalnum((unsigned char)name[start - 1]) || name[start - 1] == '_');
}

char *function_name_drop_arguments(char *name)
{
    char *closing = strrchr(name, ')');
    if (!closing || !can_follow_arguments(closing + 1))
        return name;
    char *opening = matching_parenthesis(name, closing);
    /* Arguments touch the name. Anything else is "f (file.py:3)", Go's "p.(*T)" or a scope. */
    if (opening && !strchr(" .:", opening[-1]) &&
        !ends_with_word(name, (size_t)(opening - name), "operator"))
        *opening = '\0';
    return name;
}

char *function_name_tidy(char *name)
{
    function_name_drop_clone_suffixes(name);
    if (drop_rust_hash(name) || strstr(name, "$LT$") || strstr(name, "$u7b$"))
        unescape_rust(name);
    else
        function_name_drop_arguments(name);
    return name;
}
