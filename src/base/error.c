#include "base/error.h"

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

#define FORMAT_ARGUMENTS(format)                         \
    ({                                                   \
        va_list arguments;                               \
        va_start(arguments, format);                     \
        char *formatted = xvasprintf(format, arguments); \
        va_end(arguments);                               \
        formatted;                                       \
    })

static struct error *error_create(char *message, int system_code, bool is_usage)
{
    struct error *error = xmalloc(sizeof *error);
    error->message = message;
    error->system_code = system_code;
    error->is_usage = is_usage;
    return error;
}

struct error *error_new(const char *format, ...)
{
    return error_create(FORMAT_ARGUMENTS(format), 0, false);
}

struct error *error_usage(const char *format, ...)
{
    return error_create(FORMAT_ARGUMENTS(format), 0, true);
}

struct error *error_system(int code, const char *format, ...)
{
    AUTO_FREE char *action = FORMAT_ARGUMENTS(format);
    return error_create(xasprintf("%s: %s", action, strerror(code)), code, false);
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

struct error *error_context(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    AUTO_FREE char *context = FORMAT_ARGUMENTS(format);
    AUTO_FREE char *cause = error->message;
    error->message = xasprintf("%s: %s", context, cause);
    return error;
}

struct error *error_remedy(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    AUTO_FREE char *remedy = FORMAT_ARGUMENTS(format);
    AUTO_FREE char *cause = error->message;
    error->message = xasprintf("%s; %s", cause, remedy);
    return error;
}
