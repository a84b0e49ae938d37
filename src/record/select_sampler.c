#include "record/select_sampler.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "perf/catalogue.h"
#include "perf/sampler.h"
#include "ptrace/combined.h"
#include "ptrace/sampler.h"
#include "python/reader.h"
#include "sample/proc_mount.h"
#include "sample/targets.h"

static bool can_fall_back_to_ptrace(const struct sampler_options *options)
{
    struct perf_event_list events = {0};
    error_destroy(perf_catalogue_parse(options->events, &events));
    return options->choice == SAMPLER_AUTO && perf_event_list_is_one_clock(&events) &&
           !events.items[0].kernel_only && !options->all_cpus;
}

struct error *select_sampler(const struct sampler_options *options, bool python, pid_t command,
                             struct sampler **sampler)
{
    proc_mount_ensure(); /* perf events can do without, and the ptrace sampler says if it cannot */
    TRY(targets_check(options));
    if (options->choice == SAMPLER_PTRACE)
        return ptrace_sampler_start(options, python ? python_reader_create() : NULL, command,
                                    sampler);
    struct error *refusal = python
                                ? combined_sampler_start(perf_sampler_start, options,
                                                         python_reader_create(), command, sampler)
                                : perf_sampler_start(options, command, sampler);
    if (!refusal || !can_fall_back_to_ptrace(options))
        return refusal;

    struct error *error =
        ptrace_sampler_start(options, python ? python_reader_create() : NULL, command, sampler);
    if (error && refusal->system_code == EMFILE) {
        error_destroy(error); /* the same shortage, less well told */
        return refusal;
    }
    if (!error)
        log_note("sampling with ptrace, because %s", refusal->message);
    else if (strcmp(error->message, refusal->message) != 0)
        error_context(error, "neither sampler can run. perf: %s. ptrace", refusal->message);
    error_destroy(refusal);
    return error;
}
