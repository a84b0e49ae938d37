/* A picture is called <date>_<run>-<attempt>_<key>.svg. */
#include "github/preview.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "github/branch.h"

#define PICTURE_PATTERN "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]_*.svg"

enum { SECONDS_IN_A_DAY = 86400 };

static struct short_text date_before(uint64_t days)
{
    struct short_text date;
    struct tm fields;
    time_t then = time(NULL) - (time_t)days * SECONDS_IN_A_DAY;
    strftime(date.text, sizeof date.text, "%F", gmtime_r(&then, &fields));
    return date;
}

struct addition {
    const struct preview *preview;
    const char *path;
};

static struct error *add_picture(const struct branch_edit *edit, void *context)
{
    const struct addition *addition = context;
    TRY(branch_check_files(edit, TEXTS(PICTURE_PATTERN, "README*")));
    branch_put(edit, addition->path, addition->preview->svg);
    json_for_each (file, edit->files) {
        const char *path = json_field_text(file, "path");
        if (!text_starts_with(path, "README") &&
            strcmp(path, date_before(addition->preview->days).text) < 0)
            branch_remove(edit, path);
    }
    return NULL;
}

struct error *preview_publish(struct api *api, const struct run *run, const struct preview *preview,
                              char **url)
{
    AUTO_FREE char *path = xasprintf("%s_%" PRIu64 "-%" PRIu64 "_%s.svg", date_before(0).text,
                                     run->id, run->attempt, preview->key);
    AUTO_FREE char *message = xasprintf("Add %s", path);
    TRY(branch_commit(api, run,
                      &(struct branch_commit){preview->branch, message, add_picture,
                                              &(struct addition){preview, path}}));
    AUTO_FREE char *place = xasprintf("%s/%s", preview->branch, path);
    AUTO_FREE char *encoded = url_encode(place);
    *url = xasprintf("%s/%s/raw/%s", run->server_url, run->repository, encoded);
    return NULL;
}
