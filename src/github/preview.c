/* A picture is called <date>_<run>-<attempt>_<key>.svg. Moving a branch without force fails if
 * another job has moved it meanwhile, so racing jobs simply try again. */
#include "github/preview.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

#define PICTURE_PATTERN "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]_*.svg"
#define FIRST_PAUSE (400 * MILLISECOND)

enum { MOST_TRIES = 8, SECONDS_IN_A_DAY = 86400 };

static struct short_text date_before(uint64_t days)
{
    struct short_text date;
    struct tm fields;
    time_t then = time(NULL) - (time_t)days * SECONDS_IN_A_DAY;
    strftime(date.text, sizeof date.text, "%F", gmtime_r(&then, &fields));
    return date;
}

static json_t *tree_entry(const char *path, const char *key, json_t *value)
{
    return json_pack("{ss ss ss so}", "path", path, "mode", "100644", "type", "blob", key, value);
}

/* Makes the new tree start from that of the `parent` commit, less its old pictures. */
static struct error *build_on(struct api *api, const char *parent, const struct preview *preview,
                              json_t *request)
{
    json_auto_t *tree = NULL;
    TRY(api_get(api, &tree, "git/trees/%s", parent));
    json_field_set_text(request, "base_tree", json_field_text(tree, "sha"));
    json_for_each (entry, json_field(tree, "tree")) {
        const char *path = json_field_text(entry, "path");
        bool is_picture = !fnmatch(PICTURE_PATTERN, path, 0);
        if (!is_picture && !text_starts_with(path, "README"))
            return error_new(
                "it holds other files, such as %s; name a branch that does not exist yet", path);
        if (is_picture && strcmp(path, date_before(preview->days).text) < 0)
            json_array_append_new(json_field(request, "tree"),
                                  tree_entry(path, "sha", json_null()));
    }
    return NULL;
}

static struct error *commit_picture(struct api *api, const struct preview *preview,
                                    const char *path, bool *lost_race)
{
    AUTO_FREE char *branch = url_encode(preview->branch);
    json_auto_t *reference = NULL;
    struct error *error = api_get(api, &reference, "git/ref/heads/%s", branch);
    if (error && api->status != 404)
        return error;
    error_destroy(error);
    const char *parent = json_field_text(reference, "object.sha");

    json_auto_t *request =
        json_pack("{s[o]}", "tree", tree_entry(path, "content", json_string(preview->svg)));
    json_auto_t *tree = NULL;
    json_auto_t *commit = NULL;
    if (*parent)
        TRY(build_on(api, parent, preview, request));
    TRY(api_write(api, "POST", json_incref(request), &tree, "git/trees"));
    TRY(api_write(api, "POST",
                  json_pack("{ss+ ss s[s*]}", "message", "Add ", path, "tree",
                            json_field_text(tree, "sha"), "parents", *parent ? parent : NULL),
                  &commit, "git/commits"));
    json_t *move = json_pack("{ss}", "sha", json_field_text(commit, "sha"));
    if (*parent) {
        error = api_write(api, "PATCH", move, NULL, "git/refs/heads/%s", branch);
    } else {
        json_object_set_new(move, "ref", json_pack("s+", "refs/heads/", preview->branch));
        error = api_write(api, "POST", move, NULL, "git/refs");
    }
    *lost_race = api->status == 409 || api->status == 422;
    return error;
}

struct error *preview_publish(struct api *api, const struct run *run, const struct preview *preview,
                              char **url)
{
    if (!strcmp(preview->branch, run->default_branch))
        return error_new("it is the default branch; name a branch that does not exist yet");
    AUTO_FREE char *path = xasprintf("%s_%" PRIu64 "-%" PRIu64 "_%s.svg", date_before(0).text,
                                     run->id, run->attempt, preview->key);
    for (unsigned tries = 1;; tries++) {
        bool lost_race = false;
        struct error *error = commit_picture(api, preview, path, &lost_race);
        if (!error)
            break;
        if (!lost_race || tries == MOST_TRIES)
            return error;
        error_destroy(error);
        api_pause(FIRST_PAUSE << (tries - 1));
    }
    AUTO_FREE char *place = xasprintf("%s/%s", preview->branch, path);
    AUTO_FREE char *encoded = url_encode(place);
    *url = xasprintf("%s/%s/raw/%s", run->server_url, run->repository, encoded);
    return NULL;
}
