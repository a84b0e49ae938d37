#include "record/record.h"

#include <sys/prctl.h>

#include "record/as_root.h"
#include "record/descriptors.h"
#include "record/supervisor.h"
#include "stream/writer.h"

struct record_options record_default_options(void)
{
    return (struct record_options){
        .joiner_min_matching_nodes = 1,
        .max_size = STREAM_DEFAULT_BOUND,
        .start_fd = -1,
    };
}

struct error *record_run(const struct record_options *options, struct record_result *result)
{
    *result = (struct record_result){0};
    descriptors_occupy_standard();
    if (options->exit_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    return options->as_root && geteuid() ? as_root_run(options, result)
                                         : supervisor_run(options, -1, result);
}
