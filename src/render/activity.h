/* Which thread spent how much in which frame and when: what the HTML page filters by. */
#ifndef FLAME_RENDER_ACTIVITY_H
#define FLAME_RENDER_ACTIVITY_H

#include "render/viewer_data.h"

/* Appends the table "activity" for the boxes of a merged layout, coarse enough to stay
 * within `limit` bytes, which is at least 1,000,000 so that the coarsest always fits. Returns the
 * settings that go with it, or null where there is nothing to filter by. */
json_t *activity_write(struct picture *picture, const struct box_layout *layout, size_t limit,
                       struct buffer *out);

#endif
