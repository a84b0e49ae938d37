/* The two builds of src/preload, as the assembler has put them into files.c. */
#ifndef FLAME_HEAP_EMBEDDED_H
#define FLAME_HEAP_EMBEDDED_H

extern const char plain_library[] __attribute__((visibility("hidden")));
extern const char plain_library_end[] __attribute__((visibility("hidden")));
extern const char operators_library[] __attribute__((visibility("hidden")));
extern const char operators_library_end[] __attribute__((visibility("hidden")));

#endif
