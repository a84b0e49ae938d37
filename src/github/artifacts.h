/* Artifacts as the API lists them, and the zip files that it hands out. Nothing is ever unpacked to
 * disk: a member is asked for by name and read into memory, up to a limit. */
#ifndef FLAME_GITHUB_ARTIFACTS_H
#define FLAME_GITHUB_ARTIFACTS_H

#include "github/api.h"

enum { LARGEST_ARTIFACT = 128 << 20 };

/* Fills an object: by name, the id of the run's newest artifact of that name. */
struct error *artifacts_of_run(struct api *api, uint64_t run, json_t *ids);

struct error *artifact_download(struct api *api, uint64_t id, struct buffer *contents);

/* Appends the first member whose name ends in `suffix`. */
struct error *zip_read(const struct buffer *zip, const char *suffix, size_t limit,
                       struct buffer *contents);

#endif
