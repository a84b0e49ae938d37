#include "record/jit_environment.h"

#include "base/buffer.h"
#include "base/text.h"

static const struct setting {
    const char *prefix;
    const char *value;
    bool is_list; /* of flags, of which the last wins */
} settings[] = {
    {"NODE_OPTIONS=", "--perf-basic-prof --interpreted-frames-native-stack", true},
    /* Java before 16 has no DumpPerfMapAtExit, and must still start. */
    {"JAVA_TOOL_OPTIONS=",
     "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
     "-XX:+DumpPerfMapAtExit",
     true},
    {"PYTHONPERFSUPPORT=", "1", false},
};

static const struct setting *setting_of(const char *variable)
{
    for (size_t i = 0; i < LENGTH_OF(settings); i++)
        if (text_starts_with(variable, settings[i].prefix))
            return &settings[i];
    return NULL;
}

static void append_variable(struct buffer *out, const struct setting *setting,
                            char *const *environment)
{
    while (*environment && setting_of(*environment) != setting)
        environment++;
    const char *given = *environment ? *environment + strlen(setting->prefix) : "";
    if (*given && setting->is_list)
        buffer_printf(out, "%s%s %s", setting->prefix, setting->value, given);
    else
        buffer_printf(out, "%s%s", setting->prefix, *given ? given : setting->value);
    buffer_append_byte(out, '\0');
}

char **jit_environment(char *const *environment)
{
    AUTO_BUFFER added = {0};
    for (size_t i = 0; i < LENGTH_OF(settings); i++)
        append_variable(&added, &settings[i], environment);
    size_t slots = LENGTH_OF(settings) + 1;
    for (char *const *variable = environment; *variable; variable++)
        slots++;

    char **copy = xmalloc(slots * sizeof *copy + added.size);
    char **next = copy;
    for (char *const *variable = environment; *variable; variable++)
        if (!setting_of(*variable))
            *next++ = *variable;
    char *text = memcpy(copy + slots, added.data, added.size);
    for (size_t i = 0; i < LENGTH_OF(settings); i++, text += strlen(text) + 1)
        *next++ = text;
    *next = NULL;
    return copy;
}
