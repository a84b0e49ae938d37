#include "sample/targets.h"

#include <limits.h>

void targets_list_threads(const struct sampler_options *options, pid_list *tids)
{
    array_for_each (tid, &options->threads)
        array_push(tids, *tid);
    array_for_each (pid, &options->processes)
        procfs_list_threads(*pid, tids);
}

/* "start-end perms offset major:minor inode path". False unless it is executable. */
static bool parse_mapping(char *line, struct map_event *map)
{
    map->start = strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    map->size = strtoull(line + 1, &line, 16) - map->start;
    if (strlen(line) < sizeof " rwxp" || line[3] != 'x')
        return false;
    map->file_offset = strtoull(line + sizeof " rwxp", &line, 16);
    map->device_major = (uint32_t)strtoul(line, &line, 16);
    map->device_minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
    map->inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    map->path = *line ? line : "//anon";
    return true;
}

void target_describe_mappings(pid_t pid, pid_t tid, uint64_t time, const struct event_sink *sink)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", tid);
    char program[PATH_MAX] = "";
    if (readlink(link, program, sizeof program - 1) < 0)
        *program = '\0';
    AUTO_FREE char *text = procfs_read("/proc/%d/maps", tid);
    AUTO_ARRAY(struct map_event) maps = {0};
    for (char *rest = text; rest;) {
        struct map_event map = {0};
        if (parse_mapping(strsep(&rest, "\n"), &map))
            array_push(&maps, map);
    }
    struct event event = {EVENT_MAP, (uint32_t)pid, (uint32_t)tid, time};
    for (int pass = 0; pass < 2; pass++) {
        array_for_each (map, &maps) {
            event.map = *map;
            if ((strcmp(map->path, program) != 0) == pass)
                sink->deliver(sink->context, &event);
        }
    }
}

void target_describe(pid_t pid, uint64_t time, const struct event_sink *sink)
{
    struct event event = {.kind = EVENT_NAME, .pid = (uint32_t)pid, .time = time};
    AUTO_FREE pid_list tids = {0};
    procfs_list_threads(pid, &tids);
    array_for_each (tid, &tids) {
        AUTO_FREE char *name = procfs_read("/proc/%d/task/%d/comm", pid, *tid);
        if (!name || !*name)
            continue;
        name[strlen(name) - 1] = '\0';
        event.tid = (uint32_t)*tid;
        event.name = name;
        sink->deliver(sink->context, &event);
    }
    if (tids.count)
        target_describe_mappings(pid, procfs_is_alive(pid) ? pid : tids.items[tids.count - 1], time,
                                 sink);
}

struct error *targets_ended_error(void)
{
    return error_new("the process ended while flame was attaching; check the pid, or let "
                     "'flame record -- COMMAND' start it");
}

struct error *targets_check(const struct sampler_options *options)
{
    array_for_each (pid, &options->processes) {
        long process = procfs_status_number(*pid, "Tgid");
        if (process < 0)
            return error_new("--pid: there is no process %d; find the right one with ps or pgrep",
                             *pid);
        if (process != *pid)
            return error_new("--pid: %d is a thread of process %ld; use --pid %ld or --tid %d",
                             *pid, process, process, *pid);
    }
    array_for_each (tid, &options->threads)
        if (procfs_status_number(*tid, "Tgid") < 0)
            return error_new("--tid: there is no thread %d; 'ps -eL' lists them", *tid);
    return NULL;
}
