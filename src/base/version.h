/* The release, as `flame --version`, profiles and packages state it. */
#ifndef FLAME_BASE_VERSION_H
#define FLAME_BASE_VERSION_H

#define FLAME_VERSION "1.1.0"

#endif
