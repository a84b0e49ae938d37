/* Downloads debug files by build ID, into the cache that GDB and elfutils use. A process has one
 * client, for one thread, so the limits hold however many profiles it reads: no file is asked for
 * twice, and a server that fails gets one warning and is not asked again. */
#ifndef FLAME_DEBUGINFOD_CLIENT_H
#define FLAME_DEBUGINFOD_CLIENT_H

#include <stdbool.h>

/* Whether there is a server to ask. */
bool debuginfod_has_servers(void);

/* The folder that holds BUILD_ID/debuginfo; null, after a warning, if there is none. */
const char *debuginfod_cache(void);

/* Whether the cache has the file now, with that build ID. `name` is for messages. Nothing more is
 * downloaded once file_stop_is_pending(). */
bool debuginfod_fetch(const char *build_id, const char *name);

/* Says which of the files since the last call no server has. */
void debuginfod_report_missing(void);

#endif
