/* What `flame record` runs under sudo: `sudo-helper` for --sudo, and `root-helper` for --root. They
 * are two commands so that a sudoers rule can allow the first alone. */
#include "cli/command.h"
#include "perf/helper.h"
#include "record/as_root.h"

static const struct option_spec specs[] = {
    {"all-cpus", NULL, option_true, 0, "Allow events for the whole machine"},
    {0},
};

static struct error *serve(void *all_cpus, const string_list *sockets)
{
    return perf_helper_serve(sockets->count ? sockets->items[0] : "", *(bool *)all_cpus);
}

const struct command sudo_helper_command = {
    .name = PERF_HELPER_COMMAND,
    .operands = "SOCKET",
    .groups = (const struct option_group[]){{"Options", specs}, {0}},
    .perform = serve,
    .settings_size = sizeof(bool),
};

static int run_as_root(int argc, char **argv)
{
    return command_finish(as_root_serve(argc ? argv[0] : ""));
}

const struct command root_helper_command = {.name = ROOT_HELPER_COMMAND, .run = run_as_root};
