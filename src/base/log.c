#include "base/log.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#define CLEAR_LINE "\r\033[K"
#define PROGRESS_INTERVAL (100 * MILLISECOND)

static bool is_quiet;
static uint64_t next_progress_time;
static bool progress_is_shown;

void log_set_quiet(bool quiet)
{
    is_quiet = quiet;
}

bool log_is_quiet(void)
{
    return is_quiet;
}

static void print_line(const char *label, const char *message)
{
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "%sflame: %s", progress_is_shown ? CLEAR_LINE : "", label);
    text_append_log_line(&line, message);
    buffer_append_byte(&line, '\n');
    fputs(buffer_text(&line), stderr);
}

static void print_formatted(const char *label, const char *format, va_list arguments)
{
    if (is_quiet)
        return;
    AUTO_FREE char *message = xvasprintf(format, arguments);
    print_line(label, message);
}

void log_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted("", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted("warning: ", format, arguments);
    va_end(arguments);
}

bool log_error(struct error *error)
{
    if (!error)
        return false;
    print_line("error: ", error->message);
    error_destroy(error);
    return true;
}

void log_progress(const char *activity, uint64_t done_bytes, uint64_t total_bytes)
{
    uint64_t now = clock_now();
    if (!next_progress_time)
        next_progress_time = !is_quiet && isatty(STDERR_FILENO) ? now + SECOND : NEVER;
    if (now < next_progress_time)
        return;
    next_progress_time = now + PROGRESS_INTERVAL;
    progress_is_shown = true;
    AUTO_BUFFER line = {0};
    buffer_append_text(&line, CLEAR_LINE "flame: ");
    text_append_log_line(&line, activity);
    buffer_printf(&line, ": %s", format_bytes(done_bytes).text);
    if (total_bytes)
        buffer_printf(&line, " of %s", format_bytes(total_bytes).text);
    fputs(buffer_text(&line), stderr);
}

void log_progress_end(void)
{
    if (progress_is_shown)
        fputs(CLEAR_LINE, stderr);
    progress_is_shown = false;
    next_progress_time = 0;
}
