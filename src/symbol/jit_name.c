#include "symbol/jit_name.h"

#include <ctype.h>
#include <strings.h>

#include "base/demangle.h"
#include "base/file.h"
#include "base/function_name.h"
#include "base/text.h"

/* Stands for the file of a script that has only its own text for a name. */
#define SCRIPT_WITHOUT_FILE "[script]"

/* True of "data:text/javascript,f()", but not of "data::read" or "py::data:/app/main.py". */
static bool starts_script_url(const char *text, const char *at)
{
    static const char *const schemes[] = {"data:", "javascript:"};
    if (at > text && (isalnum((unsigned char)at[-1]) || strchr("_-./", at[-1])))
        return false;
    if (at - text >= 2 && text_starts_with(at - 2, "::"))
        return false;
    for (size_t i = 0; i < LENGTH_OF(schemes); i++)
        if (!strncasecmp(at, schemes[i], strlen(schemes[i])))
            return at[strlen(schemes[i])] != ':';
    return false;
}

/* Keeps the scheme of such a URL, and nothing after it. */
static void cut_script_url(char *text)
{
    for (char *at = text; (at = strpbrk(at, "dDjJ")); at++)
        if (starts_script_url(text, at)) {
            strchr(at, ':')[1] = '\0';
            return;
        }
}

/* "https://me:password@host/app.js?token#part" becomes "https://host/app.js". Bundlers add queries
 * to plain paths too. */
static void cut_url_parameters(char *location)
{
    char *host = strstr(location, "://");
    location[strcspn(location, host ? "?#" : "?")] = '\0';
    host = strstr(location, "://");
    if (!host)
        return;
    host += strlen("://");
    const char *at_sign = memrchr(host, '@', strcspn(host, "/"));
    if (at_sign)
        memmove(host, at_sign + 1, strlen(at_sign));
}

/* A program may name a script as it likes, and some use the script's text. */
static bool is_file_name(const char *text)
{
    if (strpbrk(text, "\"`;{}"))
        return false;
    if (text[0] == '/' || text_starts_with(text, "file://"))
        return !strstr(text, "*/") && !text_starts_with(text, "/*") &&
               !text_starts_with(text, "//");
    /* Python has "<string>" and "<frozen os>". */
    return !strpbrk(text, text[0] == '<' && text_ends_with(text, ">") ? "'=(" : "'=( ");
}

static const char *file_of_location(char *location)
{
    cut_url_parameters(location);
    return is_file_name(location) ? location : SCRIPT_WITHOUT_FILE;
}

/* Cuts ":123" off the end and returns the number, or returns 0. */
static uint32_t take_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* Both names ("get size") and paths can hold spaces. A name goes on past its first word only if
 * plain words lead to a path or a URL; otherwise they could be a script's text. */
static char *end_of_v8_function(char *function)
{
    bool is_accessor = text_starts_with(function, "get ") || text_starts_with(function, "set ");
    char *first = strchr(function, ' ');
    for (char *space = first; space && *function != ' '; space = strchr(space + 1, ' ')) {
        const char *word = space + 1;
        size_t plain = strcspn(word, " :/\"'`=;,({");
        if (word[0] == '/' || word[plain] == ':')
            return space == first || is_accessor || is_file_name(word) ? space : first;
        if (word[plain] != ' ')
            return is_accessor ? space : first;
    }
    return first;
}

/* The compiler's tier would split one function into several. Newer versions put an "o" before it
 * for code that is entered in the middle of a loop. */
static char *after_v8_tier(char *function)
{
    function += function[0] == 'o' && function[1] && strchr("+*", function[1]);
    return function + strspn(function, "~^+*'");
}

/* V8 writes "JS:*name /path/file.js:12:3", where "*" is the tier. Older versions have other words
 * for "JS". */
static bool read_v8_name(char *text, struct source_frame *frame, struct buffer *name)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    size_t kind = 0;
    while (kind < LENGTH_OF(kinds) && !text_starts_with(text, kinds[kind]))
        kind++;
    if (kind == LENGTH_OF(kinds))
        return false;
    char *function = after_v8_tier(text + strlen(kinds[kind]));
    uint32_t column = 0;
    char *space = end_of_v8_function(function);
    if (space) {
        *space = '\0';
        char *location = space + 1;
        uint32_t last = take_number(location);
        uint32_t line = take_number(location);
        frame->start_line = line ?: last;
        column = line ? last : 0;
        cut_script_url(location);
        frame->file = file_of_location(location);
    }
    /* A function can be named after the URL of its module. */
    cut_script_url(function);
    cut_url_parameters(function);
    buffer_printf(name, "JS:%s", *function ? function : "(anonymous)");
    /* Only its place tells one such function from the next. */
    if (!*function && frame->start_line) {
        frame->line = frame->start_line;
        buffer_printf(name, " %s:%u:%u", path_base_name(frame->file), frame->line, column);
    }
    return true;
}

/* Python writes "py::name:/path/file.py". */
static bool read_python_name(char *text, struct buffer *name)
{
    char *colon = text_starts_with(text, "py::") ? strchr(text + strlen("py::"), ':') : NULL;
    if (!colon)
        return false;
    *colon = '\0';
    cut_script_url(colon + 1);
    buffer_printf(name, "%s:%s", text, file_of_location(colon + 1));
    return true;
}

/* HotSpot writes "long app.Main.run(int, long)". */
static const char *without_java_signature(char *text)
{
    char *space = strchr(text, ' ');
    size_t length = space ? strcspn(space + 1, " (") : 0;
    if (!length || space[1 + length] != '(' || !text_ends_with(text, ")") ||
        memchr(text, ':', (size_t)(space - text)))
        return text;
    return function_name_tidy(space + 1);
}

/* .NET writes "instance int32 [Assembly] App.Main::Run(int32)[OptimizedTier1]". Null for others. */
static const char *without_dotnet_signature(char *text)
{
    char *scope = strstr(text, "::");
    char *arguments = scope ? strchr(scope, '(') : NULL;
    const char *type = NULL;
    for (char *at = text; arguments && (at = strstr(at, "] ")) && at < scope; at++)
        type = at + strlen("] ");
    const char *assembly = strstr(text, " [");
    if (!type || !assembly || assembly > type)
        return NULL;
    *arguments = '\0';
    return type;
}

static void append_function(char *text, struct buffer *name)
{
    AUTO_BUFFER demangled = {0};
    if (text[0] == '_' && demangle(text, &demangled))
        buffer_append_text(name, buffer_text(&demangled));
    else
        buffer_append_text(name, without_dotnet_signature(text) ?: without_java_signature(text));
}

/* perf-map-agent and others write "outer->inner" for an inlined call. Null if there is no more. */
static char *find_inline_arrow(char *text)
{
    static const char keyword[] = "operator";
    for (char *arrow = text; (arrow = strstr(arrow, "->")); arrow++) {
        size_t length = (size_t)(arrow - text);
        bool is_operator =
            length >= strlen(keyword) && text_starts_with(arrow - strlen(keyword), keyword);
        if (length && arrow[-1] != ' ' && arrow[strlen("->")] && !is_operator)
            return arrow;
    }
    return NULL;
}

/* Of other runtimes we do not know which part is the location, so URLs are looked for anywhere. */
static void read_other_name(char *text, struct buffer *name)
{
    if (text_starts_with(text, "RegExp"))
        text[strcspn(text, ":")] = '\0';
    cut_script_url(text);
    /* Lua calls a script without a file [string "its first line"]. */
    char *quoted = strstr(text, "[string \"");
    if (quoted)
        memcpy(quoted, SCRIPT_WITHOUT_FILE, sizeof SCRIPT_WITHOUT_FILE);
    char *slash = strchr(text, '/');
    if (slash)
        cut_url_parameters(slash > text && slash[-1] == ':' ? slash - 1 : slash);
    char *arrow;
    for (int depth = 1; depth < MAX_INLINE_DEPTH && (arrow = find_inline_arrow(text)); depth++) {
        *arrow = '\0';
        append_function(text, name);
        buffer_append_text(name, JIT_INLINE_SEPARATOR);
        text = arrow + strlen("->");
    }
    append_function(text, name);
}

struct source_frame jit_name_read(char *text, struct buffer *name)
{
    struct source_frame frame = {0};
    if (!read_v8_name(text, &frame, name) && !read_python_name(text, name))
        read_other_name(text, name);
    return frame;
}
