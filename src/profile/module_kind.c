#include "profile/module_kind.h"

#include <fnmatch.h>

#include "base/file.h"

enum module_kind module_kind_of_path(const char *path)
{
    static const struct {
        const char *pattern;
        enum module_kind kind;
    } rules[] = {
        {"", MODULE_UNKNOWN},
        {"\\[vdso*", MODULE_LIBRARY},
        {"\\[vsyscall]", MODULE_LIBRARY},
        {"\\[heap]", MODULE_UNKNOWN},
        {"\\[stack*", MODULE_UNKNOWN},
        {"\\[anon*", MODULE_JIT},
        {"\\[JIT*", MODULE_JIT},
        {"//anon*", MODULE_JIT},
        {"perf-[0-9]*.map", MODULE_JIT},
        {"jitted-[0-9]*.so", MODULE_JIT},
        {"\\[*", MODULE_KERNEL},
        {"*vmlinux", MODULE_KERNEL},
        {"vmlinux-*", MODULE_KERNEL},
        {"*.ko", MODULE_KERNEL},
        {"*.ko.*", MODULE_KERNEL},
        {"/usr/lib*", MODULE_LIBRARY},
        {"/usr/bin/*", MODULE_LIBRARY},
        {"/usr/sbin/*", MODULE_LIBRARY},
        {"/lib/*", MODULE_LIBRARY},
        {"/lib[36][24]/*", MODULE_LIBRARY},
        {"/bin/*", MODULE_LIBRARY},
        {"/sbin/*", MODULE_LIBRARY},
        {"/nix/store/*", MODULE_LIBRARY},
        {"/opt/hostedtoolcache/*", MODULE_LIBRARY},
    };
    for (size_t i = 0; i < LENGTH_OF(rules); i++) {
        bool is_for_whole_path = strchr("/\\", *rules[i].pattern);
        if (!fnmatch(rules[i].pattern, is_for_whole_path ? path : path_base_name(path), 0))
            return rules[i].kind;
    }
    return MODULE_PROGRAM;
}

location_id profile_named_location(struct profile *profile, string_id name)
{
    const char *text = profile_text(profile, name);
    if (!*text || !strcmp(text, MARKER_UNKNOWN))
        return 0;
    if (!strcmp(text, MARKER_TRUNCATED) || !strcmp(text, MARKER_OTHER))
        return profile_marker(profile, text);
    const struct frame frame = {profile_function(profile, &(struct function){name})};
    return profile_location(profile, 0, 0, profile_frame(profile, &frame));
}
