#include "action/script.h"

#include "base/file.h"

#define PLACEHOLDER "{0}"

struct shell {
    const char *name, *command, *suffix;
    const char *prologue, *epilogue;
};

static const struct shell shells[] = {
    {"bash", "bash --noprofile --norc -e -o pipefail {0}", ".sh"},
    {"sh", "sh -e {0}", ".sh"},
    {"python", "python {0}", ".py"},
    {"pwsh", "pwsh -command \". '{0}'\"", ".ps1", "$ErrorActionPreference = 'stop'\n",
     "\nif (Test-Path -LiteralPath variable:\\LASTEXITCODE) { exit $LASTEXITCODE }"},
};

static const struct shell *find_shell(const char *name, size_t length)
{
    for (size_t i = 0; i < LENGTH_OF(shells); i++)
        if (strlen(shells[i].name) == length && !strncasecmp(shells[i].name, name, length))
            return &shells[i];
    return NULL;
}

static bool is_on_path(const char *program)
{
    AUTO_FREE char *folders = xstrdup(getenv("PATH") ?: "");
    for (char *rest = folders, *folder; (folder = strtok_r(rest, ":", &rest));) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, program);
        if (!access(path, X_OK))
            return true;
    }
    return false;
}

struct error *script_check_shell(const char *shell)
{
    if (!find_shell(shell, strlen(shell)) && !strstr(shell, PLACEHOLDER))
        return error_usage("'%s' is not a shell; use bash, sh, python, pwsh, or a command line "
                           "with {0} where the script's path goes",
                           shell);
    AUTO_WORDS words = {0};
    return split_words(shell, &words);
}

static char *fill_placeholders(const char *word, const char *path)
{
    AUTO_BUFFER filled = {0};
    for (const char *place; (place = strstr(word, PLACEHOLDER)); word = place + strlen(PLACEHOLDER))
        buffer_printf(&filled, "%.*s%s", (int)(place - word), word, path);
    buffer_append_text(&filled, word);
    return buffer_take_text(&filled);
}

struct error *script_write(const char *shell, const char *script, const char *path_stem,
                           word_list *command)
{
    if (!strcasecmp(shell, "bash") && !is_on_path("bash"))
        shell = "sh";
    const struct shell *known = find_shell(shell, strcspn(shell, " ")) ?: &(struct shell){0};
    AUTO_FREE char *path = xasprintf("%s%s", path_stem, known->suffix ?: "");
    AUTO_FREE char *text =
        xasprintf("%s%s%s\n", known->prologue ?: "", script, known->epilogue ?: "");
    TRY(file_replace(path, text, strlen(text), NULL));

    AUTO_WORDS words = {0};
    TRY(split_words(strstr(shell, PLACEHOLDER) ? shell : known->command, &words));
    array_for_each (word, &words)
        word_list_add(command, fill_placeholders(*word, path));
    return NULL;
}
