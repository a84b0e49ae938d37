#include "pairing/available_memory.h"

#include <ctype.h>

#include "base/procfs.h"

struct hierarchy {
    const char *label; /* what precedes the path in /proc/self/cgroup */
    const char *mount, *limit, *usage;
    const char *cache; /* the line of memory.stat that counts what the kernel can drop at once */
};

static const struct hierarchy hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "\ninactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "\ntotal_inactive_file "},
};

static uint64_t number_after(const char *text, const char *label, uint64_t fallback)
{
    const char *place = text ? strstr(text, label) : NULL;
    return place && isdigit((unsigned char)place[strlen(label)])
               ? strtoull(place + strlen(label), NULL, 10)
               : fallback;
}

static uint64_t left_in_group(const struct hierarchy *hierarchy, const char *group)
{
    AUTO_FREE char *limit = procfs_read("%s%s/%s", hierarchy->mount, group, hierarchy->limit);
    AUTO_FREE char *usage = procfs_read("%s%s/%s", hierarchy->mount, group, hierarchy->usage);
    AUTO_FREE char *details = procfs_read("%s%s/memory.stat", hierarchy->mount, group);
    uint64_t used = number_after(usage, "", 0);
    used -= MIN(used, number_after(details, hierarchy->cache, 0));
    uint64_t most = number_after(limit, "", UINT64_MAX);
    return most - MIN(most, used);
}

/* A container may see its own group at the mount point, so the walk goes all the way up. */
static uint64_t left_in_hierarchy(const struct hierarchy *hierarchy, const char *memberships)
{
    const char *path = memberships ? strstr(memberships, hierarchy->label) : NULL;
    path = path ? path + strlen(hierarchy->label) : "";
    AUTO_FREE char *group = xstrndup(path, strcspn(path, "\n"));
    uint64_t least = left_in_group(hierarchy, group);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        uint64_t left = left_in_group(hierarchy, group);
        least = MIN(least, left);
    }
    return least;
}

uint64_t available_memory(void)
{
    AUTO_FREE char *machine = procfs_read("/proc/meminfo");
    AUTO_FREE char *kilobytes = procfs_field(machine, "MemAvailable");
    uint64_t least = kilobytes ? strtoull(kilobytes, NULL, 10) << 10 : UINT64_MAX;
    AUTO_FREE char *memberships = procfs_read("/proc/self/cgroup");
    for (size_t i = 0; i < LENGTH_OF(hierarchies); i++) {
        uint64_t left = left_in_hierarchy(&hierarchies[i], memberships);
        least = MIN(least, left);
    }
    return least;
}
