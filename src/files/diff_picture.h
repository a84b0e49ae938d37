/* Saves a comparison as a differential flame graph. */
#ifndef FLAME_FILES_DIFF_PICTURE_H
#define FLAME_FILES_DIFF_PICTURE_H

#include "compare/differential.h"
#include "render/render.h"

/* Writes the differential picture of a comparison to an .svg or .html file, with the headline as
 * its subtitle. It shows memory where that changed and time did not. */
struct error *diff_write_picture(const char *path, struct runs base, struct runs head,
                                 const struct view_options *view,
                                 const struct comparison *comparison,
                                 const struct render_options *picture);

#endif
