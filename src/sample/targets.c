#include "sample/targets.h"

#include <limits.h>

static bool contains(const pid_list *pids, pid_t wanted)
{
    array_for_each (pid, pids)
        if (*pid == wanted)
            return true;
    return false;
}

static pid_t process_of(pid_t tid)
{
    return (pid_t)procfs_status_number(tid, "Tgid");
}

static void list_process_trees(const struct sampler_options *options, pid_list *pids)
{
    AUTO_FREE pid_list descendants = {0};
    array_for_each (pid, &options->processes) {
        array_push(pids, *pid);
        if (!options->no_inherit)
            procfs_list_descendants(*pid, &descendants);
    }
    if (!descendants.count)
        return;
    /* The target may be the shell that started us. The caller's parent is flame's supervisor. */
    AUTO_FREE pid_list ours = {0};
    array_push(&ours, getppid());
    procfs_list_descendants(getppid(), &ours);
    array_for_each (pid, &descendants)
        if (!contains(&ours, *pid) && !contains(&options->processes, *pid))
            array_push(pids, *pid);
}

void targets_list_threads(const struct sampler_options *options, pid_list *tids)
{
    array_for_each (tid, &options->threads)
        array_push(tids, *tid);
    AUTO_FREE pid_list pids = {0};
    list_process_trees(options, &pids);
    array_for_each (pid, &pids)
        procfs_list_threads(*pid, tids);
}

void targets_list_processes(const struct sampler_options *options, pid_list *pids)
{
    if (options->all_cpus)
        procfs_list_processes(pids);
    array_for_each (tid, &options->threads)
        array_push(pids, process_of(*tid));
    list_process_trees(options, pids);
}

bool targets_name_thread(const struct sampler_options *options, pid_t tid)
{
    return contains(&options->threads, tid) || contains(&options->processes, process_of(tid));
}

char *targets_describe_refused(pid_t tid)
{
    AUTO_FREE char *name = procfs_read("/proc/%d/comm", tid) ?: xstrdup("one that has ended");
    return xasprintf(
        "Not every child of the process could be sampled: %.*s belongs to another user, "
        "is protected, or is being debugged. --root helps with the first two.",
        (int)strcspn(name, "\n"), name);
}

bool target_parse_mapping(char *line, struct map_event *map)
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
        if (target_parse_mapping(strsep(&rest, "\n"), &map))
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
