/* Which thread spent how much in which frame and when: what the HTML page filters by. */
#ifndef FLAME_RENDER_ACTIVITY_H
#define FLAME_RENDER_ACTIVITY_H

#include "render/viewer_data.h"

/* Appends the table "activity", coarse enough to stay within `limit` bytes. `places` is what
 * viewer_stacks_write() returned. Returns the settings that go with it, or null where there is
 * nothing to filter by. */
json_t *activity_write(struct picture *picture, const uint32_t *places, size_t limit,
                       struct buffer *out);

#endif
