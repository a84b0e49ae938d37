/* Gives a profile's locations their names, each address once. A namer and its profile belong to one
 * thread. It keeps no ids across a change of the profile's `generation`. */
#ifndef FLAME_NAMING_NAMER_H
#define FLAME_NAMING_NAMER_H

#include "base/clock.h"
#include "image/image.h"
#include "profile/profile.h"
#include "runtime/advice.h"

struct naming_options {
    const char *symbol_directory; /* `--symbols`; may be null */
    bool live;                    /* the processes are on this machine, now */
    bool skip_user;               /* `--no-dump-symbols` */
    bool skip_kernel;             /* `--no-dump-kernel-symbols` */
    int kallsyms_fd;              /* borrowed from the privileged helper; -1 to open our own */
    bool foreign_kernel;          /* the samples are not from the running kernel */
    struct runtime_setup runtimes;
};

/* How long to name before other work gets its turn. */
#define NAMING_SLICE (50 * MILLISECOND)

struct namer;

struct namer *namer_create(const struct naming_options *options, struct profile *profile);
void namer_destroy(struct namer *namer);

/* The location of an image's address in a process, without a name yet if it is new. `image` may be
 * null and must outlive the namer. This is on the path of every frame of every sample. */
location_id namer_locate(struct namer *namer, uint32_t pid, const struct image *image,
                         uint64_t address);

/* Names new locations until there are none (true) or `deadline` passes (false). */
bool namer_name_pending(struct namer *namer, uint64_t deadline);

/* The same at the end of a recording, with what can only be known then: JIT names, and notes about
 * runtimes that ran without their flag. */
void namer_finish(struct namer *namer, uint64_t deadline);

/* For a profile that was read from a file: names what was never looked up (with a symbol directory,
 * all that lacks a name or lines) from binaries that are provably the recorded ones. */
void profile_name_late(struct profile *profile, const char *symbol_directory);
/* The same for one module whose debug file is in a debuginfod client's cache. It stops early once
 * file_stop_is_pending(). */
void profile_name_module_from_cache(struct profile *profile, module_id module,
                                    const char *symbol_directory, const char *cache);

#endif
