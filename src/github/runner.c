#include "github/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

const char *runner_variable(const char *name)
{
    return getenv(name) ?: "";
}

uint64_t runner_count(const char *name)
{
    return strtoull(runner_variable(name), NULL, 10);
}

static void annotate(const char *level, const char *message)
{
    AUTO_BUFFER line = {0};
    text_append_log_line(&line, message);
    printf("::%s title=flame-action::", level);
    for (size_t i = 0; i < line.size; i++)
        printf(line.data[i] == '%' ? "%c25" : "%c", line.data[i]);
    putchar('\n');
    fflush(stdout);
}

static void annotate_formatted(const char *level, const char *format, va_list arguments)
{
    AUTO_FREE char *message = xvasprintf(format, arguments);
    annotate(level, message);
}

void runner_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    annotate_formatted("notice", format, arguments);
    va_end(arguments);
}

void runner_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    annotate_formatted("warning", format, arguments);
    va_end(arguments);
}

static bool annotate_error(const char *level, struct error *error)
{
    if (!error)
        return false;
    annotate(level, error->message);
    error_destroy(error);
    return true;
}

bool runner_warn_of(struct error *error)
{
    return annotate_error("warning", error);
}

bool runner_error(struct error *error)
{
    return annotate_error("error", error);
}

void runner_print(const char *lines)
{
    AUTO_FREE char *copy = xstrdup(lines);
    AUTO_BUFFER out = {0};
    for (char *rest = copy, *line; (line = strtok_r(rest, "\n", &rest));) {
        /* The runner skips blanks before it looks for "::". */
        buffer_append_text(&out, "| ");
        text_append_log_line(&out, line);
        buffer_append_byte(&out, '\n');
    }
    fputs(buffer_text(&out), stdout);
    fflush(stdout);
}

static struct error *append_to(const char *variable, const struct buffer *text)
{
    const char *path = runner_variable(variable);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_system(errno, "cannot open $%s (%s)", variable, path);
    return file_write_all(fd, path, text->data, text->size);
}

struct error *runner_set_output(const char *name, const char *value)
{
    char delimiter[sizeof "flame-" + 2 * sizeof(uint64_t)];
    do
        snprintf(delimiter, sizeof delimiter, "flame-%" PRIx64, clock_now());
    while (strstr(value, delimiter));
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s<<%s\n%s\n%s\n", name, delimiter, value, delimiter);
    return append_to("GITHUB_OUTPUT", &text);
}

struct error *runner_add_path(const char *folder)
{
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s\n", folder);
    return append_to("GITHUB_PATH", &text);
}

struct error *runner_add_summary(const struct buffer *markdown)
{
    return append_to("GITHUB_STEP_SUMMARY", markdown);
}
