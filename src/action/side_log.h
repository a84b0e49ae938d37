/* Keeps what the base prints from the runner, which would obey its workflow commands and annotate
 * its compiler's warnings as if they were head's. */
#ifndef FLAME_ACTION_SIDE_LOG_H
#define FLAME_ACTION_SIDE_LOG_H

#include "base/error.h"

/* A zeroed one is closed. */
struct side_log {
    bool is_open;
    int file, output, errors;
};

/* From now on our standard output and error, and so those of our children, go to a scratch file. */
struct error *side_log_open(struct side_log *log);

/* Gives them back. With a `heading`, the last lines are printed under it, as plain text. */
void side_log_close(struct side_log *log, const char *heading);

#endif
