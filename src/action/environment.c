#include "action/environment.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"

enum { LARGEST_ENVIRONMENT = 64 << 20 };

/* Whether a `run:` step would not have this variable. act passes inputs as INPUT_<NAME>. */
static bool is_our_variable(const struct action *action, const char *setting)
{
    AUTO_FREE char *name = xstrndup(setting, strcspn(setting, "="));
    const char *input;
    json_t *value;
    json_object_foreach (action->state.inputs, input, value)
        if (text_starts_with(name, "INPUT_") && !strcasecmp(name + strlen("INPUT_"), input))
            return true;
    return !strcmp(name, STATE_VARIABLE) || !strcmp(name, "GITHUB_ACTION_PATH") ||
           !strcmp(name, "INPUT_GITHUB-TOKEN");
}

/* From the copy that action.yml made, or our own where there is no /proc to copy it from. */
void environment_read(struct action *action, word_list *environment)
{
    const char *path = action_path(action, "environment");
    AUTO_BUFFER settings = {0};
    error_destroy(file_read(path, LARGEST_ENVIRONMENT, &settings));
    unlink(path);
    if (!settings.size)
        for (char **setting = environ; *setting; setting++)
            buffer_append(&settings, *setting, strlen(*setting) + 1);
    const char *setting = buffer_text(&settings);
    for (; setting < settings.data + settings.size; setting += strlen(setting) + 1)
        if (!is_our_variable(action, setting))
            word_list_add(environment, xstrdup(setting));
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

void environment_mute(const word_list *environment, word_list *muted)
{
    static const char *const files[] = {"GITHUB_OUTPUT", "GITHUB_ENV",          "GITHUB_PATH",
                                        "GITHUB_STATE",  "GITHUB_STEP_SUMMARY", NULL};
    array_for_each (setting, environment) {
        AUTO_FREE char *name = xstrndup(*setting, strcspn(*setting, "="));
        word_list_add(muted,
                      is_one_of(name, files) ? xasprintf("%s=/dev/null", name) : xstrdup(*setting));
    }
}

static bool continues_name(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("._-+~@", character));
}

static bool starts_with_folder(const char *text, const char *folder)
{
    return text_starts_with(text, folder) && !continues_name(text[strlen(folder)]);
}

/* A path may stand anywhere in a value, as in "-I/app/include -O2". */
static void append_moved(struct buffer *out, const char *value, const struct base_place *place)
{
    bool is_in_path = false;
    while (*value) {
        /* The base may lie inside the user's checkout. */
        if (!is_in_path && starts_with_folder(value, place->head_top) &&
            !starts_with_folder(value, place->top)) {
            buffer_append_text(out, place->top);
            value += strlen(place->head_top);
            is_in_path = true;
            continue;
        }
        is_in_path = *value == '/' || (is_in_path && continues_name(*value));
        buffer_append_byte(out, *value++);
    }
}

static char *moved_setting(struct action *action, const struct base_place *place, const char *name,
                           const char *value)
{
    /* Head's build would replace what the base's left in these. */
    static const char *const output_folders[] = {"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR",
                                                 "CARGO_BUILD_BUILD_DIR", NULL};
    if (!strcmp(name, "GITHUB_WORKSPACE"))
        return xasprintf("%s=%s", name, place->workspace);
    if (text_starts_with(name, "GITHUB_") || text_starts_with(name, "RUNNER_"))
        return xasprintf("%s=%s", name, value);
    AUTO_BUFFER moved = {0};
    append_moved(&moved, value, place);
    bool is_shared = !strcmp(buffer_text(&moved), value);
    if (is_shared && *value == '/' && is_one_of(name, output_folders))
        return xasprintf("%s=%s/%s", name, action->folder, name);
    /* Earlier steps may have put tools into the user's checkout. */
    if (!is_shared && !strcmp(name, "PATH"))
        buffer_printf(&moved, ":%s", value);
    return xasprintf("%s=%s", name, buffer_text(&moved));
}

void environment_move_to_base(struct action *action, const struct base_place *place,
                              const word_list *environment, word_list *moved)
{
    array_for_each (setting, environment) {
        const char *equals = strchrnul(*setting, '=');
        AUTO_FREE char *name = xstrndup(*setting, (size_t)(equals - *setting));
        if (*equals && strcmp(name, "PWD") != 0)
            word_list_add(moved, moved_setting(action, place, name, equals + 1));
    }
    word_list_add(moved, xasprintf("PWD=%s", place->directory));
}
