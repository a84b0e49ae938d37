#include "action/side_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "github/runner.h"

enum { SHOWN_LINES = 30 };

struct error *side_log_open(struct side_log *log)
{
    AUTO_CLOSE int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (output < 0 || errors < 0)
        return error_system(errno, "cannot set the base's output aside");
    int file;
    TRY(file_open_scratch(&file));
    fflush(NULL);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    *log = (struct side_log){true, file, take_descriptor(&output), take_descriptor(&errors)};
    return NULL;
}

/* Of the workflow commands only masks are passed on, since the lines may need them. */
static void print_end(FILE *stream, const char *heading)
{
    char *last[SHOWN_LINES] = {0};
    size_t count = 0;
    size_t capacity = 0;
    AUTO_FREE char *line = NULL;
    while (getline(&line, &capacity, stream) > 0) {
        const char *start = line + strspn(line, " \t");
        if (text_starts_with(start, "::add-mask::"))
            printf("%.*s\n", (int)strcspn(start, "\r\n"), start);
        if (text_starts_with(start, "::"))
            continue;
        char **place = &last[count++ % SHOWN_LINES];
        free(*place);
        *place = xstrdup(line);
    }
    if (!count)
        return;
    printf("::group::%s\n", heading);
    for (size_t i = 0; i < SHOWN_LINES; i++) {
        AUTO_FREE char *kept = last[(count + i) % SHOWN_LINES];
        runner_print(kept ?: "");
    }
    puts("::endgroup::");
}

void side_log_close(struct side_log *log, const char *heading)
{
    if (!log->is_open)
        return;
    fflush(NULL);
    dup2(log->output, STDOUT_FILENO);
    dup2(log->errors, STDERR_FILENO);
    close(log->output);
    close(log->errors);
    FILE *stream = fdopen(log->file, "r");
    if (!stream)
        memory_exhausted();
    if (heading && !fseek(stream, 0, SEEK_SET))
        print_end(stream, heading);
    fclose(stream);
    fflush(stdout);
    log->is_open = false;
}
