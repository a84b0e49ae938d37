#include "pairing/environment.h"

#include "base/text.h"

/* Returns the size in bytes. */
static size_t copy(const struct paired_command *side, bool sets_directory,
                   environment_list *environment)
{
    AUTO_FREE char *directory = sets_directory ? realpath(side->directory ?: ".", NULL) : NULL;
    for (char *const *setting = side->environment ?: environ; *setting; setting++)
        if (!directory || !text_starts_with(*setting, "PWD="))
            array_push(environment, xstrdup(*setting));
    if (directory)
        array_push(environment, xasprintf("PWD=%s", directory));
    size_t size = 0;
    array_for_each (setting, environment)
        size += sizeof *setting + strlen(*setting) + 1;
    return size;
}

void environments_equalise(const struct paired_command sides[SIDES], environment_list equal[SIDES])
{
    /* A shell corrects a PWD that is out of date, which would change its size. */
    bool sets_directory = sides[BASE].directory || sides[HEAD].directory;
    const size_t sizes[SIDES] = {copy(&sides[BASE], sets_directory, &equal[BASE]),
                                 copy(&sides[HEAD], sets_directory, &equal[HEAD])};
    for (enum side side = BASE; side < SIDES; side++) {
        int missing = (int)(MAX(sizes[BASE], sizes[HEAD]) - sizes[side]);
        if (sizes[BASE] != sizes[HEAD])
            array_push(&equal[side], xasprintf("FLAME_PADDING=%*s", missing, ""));
        array_push(&equal[side], NULL);
    }
}

void environment_list_deinit(environment_list *environment)
{
    array_for_each (setting, environment)
        free(*setting);
    free(environment->items);
}
