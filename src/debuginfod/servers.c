#include "debuginfod/servers.h"

#include <glob.h>

#include "base/file.h"

enum { LARGEST_SETTINGS = 1 << 16 };

static void append_configured(struct buffer *out, const char *etc_directory)
{
    AUTO_FREE char *pattern = xasprintf("%s/debuginfod/*.urls", etc_directory);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        AUTO_BUFFER text = {0};
        error_destroy(file_read(files.gl_pathv[i], LARGEST_SETTINGS, &text));
        for (char *rest = buffer_text(&text), *line; (line = strtok_r(rest, "\r\n", &rest));) {
            line[strcspn(line, "#")] = '\0';
            if (strstr(line, "://"))
                buffer_printf(out, "%s%s", out->size ? " " : "", line);
        }
    }
    globfree(&files);
}

static const char *server_of_distribution(const char *etc_directory)
{
    static const struct {
        const char *id, *url;
    } servers[] = {
        {"arch", "https://debuginfod.archlinux.org"},
        {"centos", "https://debuginfod.centos.org"},
        {"debian", "https://debuginfod.debian.net"},
        {"fedora", "https://debuginfod.fedoraproject.org"},
        {"opensuse-tumbleweed", "https://debuginfod.opensuse.org"},
        {"ubuntu", "https://debuginfod.ubuntu.com"},
    };
    AUTO_FREE char *path = xasprintf("%s/os-release", etc_directory);
    AUTO_BUFFER text = {0};
    buffer_append_byte(&text, '\n');
    error_destroy(file_read(path, LARGEST_SETTINGS, &text));
    char *id = strstr(buffer_text(&text), "\nID=");
    if (!id)
        return "";
    id += strlen("\nID=");
    id += strspn(id, "\"'");
    id[strcspn(id, "\"' \r\n")] = '\0';
    for (size_t i = 0; i < LENGTH_OF(servers); i++)
        if (!strcmp(id, servers[i].id))
            return servers[i].url;
    return "";
}

char *debuginfod_servers(const char *variable, const char *etc_directory)
{
    if (variable)
        return xstrdup(variable);
    AUTO_BUFFER configured = {0};
    append_configured(&configured, etc_directory);
    return xstrdup(configured.size ? buffer_text(&configured)
                                   : server_of_distribution(etc_directory));
}
