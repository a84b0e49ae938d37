#include "sample/sampler.h"

#include "sample/perf_sampler.h"
#include "sample/procfs.h"

struct error *sampler_start(const struct sampler_options *options, pid_t command,
                            struct sampler **sampler)
{
    TRY(procfs_check_targets(options));
    return perf_sampler_start(options, command, sampler);
}
