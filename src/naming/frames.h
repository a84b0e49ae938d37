/* Puts what symbol/ finds into a profile, for naming both during and after a recording. */
#ifndef FLAME_NAMING_FRAMES_H
#define FLAME_NAMING_FRAMES_H

#include "profile/profile.h"
#include "symbol/symbolizer.h"

/* The `limit` of a module of ours whose addresses are not ELF addresses. File offsets count as the
 * runtime addresses of a file that is mapped whole at 0. */
#define WHOLE_MODULE_LIMIT UINT64_MAX

/* 0 for null. `inlined_into` is 0 for a real call. */
frame_id profile_source_frame(struct profile *profile, const struct source_frame *source,
                              frame_id inlined_into);
/* The frame of a function that has only a name; 0 for null. */
frame_id profile_named_frame(struct profile *profile, const char *name);

/* Marks the location as looked up. `frame` may be 0. */
void profile_set_location_frame(struct profile *profile, location_id id, frame_id frame);

/* Looks a location up and sets its frame, unless the deadline passes first (false). It keeps an
 * earlier name if there is no new one. */
bool profile_symbolize_location(struct profile *profile, location_id id,
                                struct symbolizer *symbolizer, uint64_t elf_address,
                                enum naming_depth depth, uint64_t deadline);

/* How deeply a module is named. `symbol_directory` may be null. */
enum naming_depth naming_depth_for(const char *path, const char *symbol_directory);

#endif
