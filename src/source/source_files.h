/* Finds and reads the source files that a profile names.
 *
 * A profile is not trusted. Whatever paths it names, and wherever links lead, only regular text
 * files under the source folders are read, and no hidden ones, such as .env or .git/config. A file
 * that was built in another folder is found by the end of its path. */
#ifndef FLAME_SOURCE_SOURCE_FILES_H
#define FLAME_SOURCE_SOURCE_FILES_H

#include "base/id_map.h"
#include "profile/profile.h"
#include "source/source_text.h"

enum { MOST_SOURCE_FOLDERS = 16 };

struct source_search {
    const char *folders[MOST_SOURCE_FOLDERS]; /* none stands for the current folder */
    const char *commit; /* unless null, only files that are as this git commit has them */
    /* For a terminal: a file with the suffix of source code is also read where it was built. */
    bool looks_outside;
};

enum source_state { SOURCE_READ, SOURCE_MISSING, SOURCE_NOT_COMMITTED, SOURCE_UNREADABLE };

struct source_file {
    enum source_state state;
    char *path;              /* from its source folder, or as the profile has it */
    uint64_t modified;       /* nanoseconds since 1970 */
    struct source_text text; /* has no lines unless it was read */
};

/* Borrows the profile and the search. */
struct source_files {
    const struct profile *profile;
    const struct source_search *search;
    ARRAY(char *) folders; /* their real paths */
    struct id_map files;   /* by the profile's name for them */
    size_t bytes_read;
};

void source_files_init(struct source_files *files, const struct profile *profile,
                       const struct source_search *search);
void source_files_deinit(struct source_files *files);

/* The file of this name, which has code in this module. It lives as long as `files`. */
const struct source_file *source_files_get(struct source_files *files, string_id name,
                                           module_id module);

/* "its binary" or "the recording" if the file has changed since, or else null. */
const char *source_file_newer_than(const struct source_file *file, const struct profile *profile,
                                   module_id module);

#endif
