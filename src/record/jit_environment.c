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
    {"DOTNET_PerfMapEnabled=", "3", false}, /* the map, without a jitdump file */
    /* Precompiled code is in no map, and has no unwind tables that we can read. */
    {"DOTNET_ReadyToRun=", "0", false},
    /* Last, so that it can be left out. */
    {"PYTHONPERFSUPPORT=", "1", false},
};

static const struct setting *setting_of(const char *variable, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(variable, settings[i].prefix))
            return &settings[i];
    return NULL;
}

static void append_variable(struct buffer *out, const struct setting *setting,
                            char *const *environment)
{
    while (*environment && !text_starts_with(*environment, setting->prefix))
        environment++;
    const char *given = *environment ? *environment + strlen(setting->prefix) : "";
    if (*given && setting->is_list)
        buffer_printf(out, "%s%s %s", setting->prefix, setting->value, given);
    else
        buffer_printf(out, "%s%s", setting->prefix, *given ? given : setting->value);
    buffer_append_byte(out, '\0');
}

char **jit_environment(char *const *environment, bool spares_python)
{
    size_t count = LENGTH_OF(settings) - spares_python;
    AUTO_BUFFER added = {0};
    for (size_t i = 0; i < count; i++)
        append_variable(&added, &settings[i], environment);
    size_t slots = count + 1;
    for (char *const *variable = environment; *variable; variable++)
        slots++;

    char **copy = xmalloc(slots * sizeof *copy + added.size);
    char **next = copy;
    for (char *const *variable = environment; *variable; variable++)
        if (!setting_of(*variable, count))
            *next++ = *variable;
    char *text = memcpy(copy + slots, buffer_text(&added), added.size);
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        *next++ = text;
    *next = NULL;
    return copy;
}
