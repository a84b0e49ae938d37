#include "options/input_options.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/units.h"

enum { MOST_PARTS = 1000 };

/* The field is an array of `most` texts, which ends at the first null. */
static struct error *option_repeated(const struct option_spec *spec, const char *value, void *field)
{
    const char **texts = field;
    for (size_t i = 0; i < spec->most; i++)
        if (!texts[i])
            return option_text(spec, value, &texts[i]);
    return error_usage("give it at most %s times", format_count(spec->most).text);
}

static struct error *option_pattern(const struct option_spec *spec, const char *value, void *field)
{
    TRY(filter_check_pattern(value));
    return *value ? option_repeated(spec, value, field) : NULL;
}

static struct error *option_folder(const struct option_spec *spec, const char *value, void *field)
{
    struct stat status;
    int code = stat(value, &status) ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (code)
        return error_usage("%s: %s; name the folder that holds the files", value, strerror(code));
    return option_text(spec, value, field);
}

struct error *option_folders(const struct option_spec *spec, const char *value, void *field)
{
    const char *folder = NULL;
    return option_folder(spec, value, &folder) ?: option_repeated(spec, folder, field);
}

#define FIELD(name) offsetof(struct input_options, name)

const struct option_spec input_option_specs[] = {
    {"granularity", "functions|filefunctions|files|lines|addresses", option_choice,
     FIELD(view.granularity), "What one frame stands for (default: functions)"},
    {"sample-index", "NAME|N", option_text, FIELD(view.sample_index),
     "The sample type or event to weigh by; 'samples' gives plain counts"},
    {"event-filter", "EVENT", option_text, FIELD(event),
     "The perf event to show, where there are several"},
    {"mean", NULL, option_true, FIELD(view.mean), "Show the mean per sample, not the sum"},
    {"threads", "name|pid|tid|none", option_choice, FIELD(view.thread_root),
     "What the root frame tells threads apart by (default: name)"},
    {"no-inline", NULL, option_true, FIELD(view.no_inline),
     "Count inlined functions as part of their callers"},
    {"interpreter-frames", NULL, option_true, FIELD(interpreter_frames),
     "Show the C functions of Python's interpreter between its Python functions"},
    {"collapse-recursion", NULL, option_true, FIELD(view.collapse_recursion),
     "Show a function that calls itself as one frame"},
    {"skip-after", "FUNCTION", option_repeated, FIELD(view.skip_after),
     "Leave out the callers of this function; may be repeated", .most = MOST_SKIP_AFTER},
    {"process", "RE", option_pattern, FIELD(filter.process),
     "Keep only processes whose executable's path matches; may be repeated", .most = MOST_PATTERNS},
    {"focus", "RE", option_pattern, FIELD(filter.focus),
     "Keep only stacks with a matching function; may be repeated", .most = MOST_PATTERNS},
    {"ignore", "RE", option_pattern, FIELD(filter.ignore),
     "Drop stacks with a matching function; may be repeated", .most = MOST_PATTERNS},
    {"hide", "RE", option_pattern, FIELD(filter.hide),
     "Count frames whose function, file or binary matches as their caller; may be repeated",
     .most = MOST_PATTERNS},
    {"show", "RE", option_pattern, FIELD(filter.show),
     "Hide every frame that does not match; may be repeated", .most = MOST_PATTERNS},
    {"skip", "DURATION", option_duration, FIELD(filter.skip),
     "Drop the start of the run, as in 3s"},
    {"split", "none|command|file", option_choice, FIELD(view.split),
     "Tell apart each command line or input file: a root frame for each and, for the heaviest, a "
     "table or output files of their own"},
    {"split-limit", "N", option_count, FIELD(view.split_limit),
     "How many get their own (default: 10)", 1, MOST_PARTS},
    {"symbols", "DIR", option_folder, FIELD(symbol_directory),
     "Look for binaries and debug files here too"},
    {"debuginfod", NULL, option_true, FIELD(debuginfod),
     "Download debug files from DEBUGINFOD_URLS, or from the distribution's server"},
    {0},
};
