/* Which debuginfod servers to ask. */
#ifndef FLAME_DEBUGINFOD_SERVERS_H
#define FLAME_DEBUGINFOD_SERVERS_H

#include "base/buffer.h"

/* URLs with blanks between them, which the caller frees. They are those of `variable`, the value of
 * DEBUGINFOD_URLS, even if that is empty. If it is null they are those that ETC/debuginfod lists,
 * or else the server of the distribution that ETC/os-release names. */
char *debuginfod_servers(const char *variable, const char *etc_directory);

#endif
