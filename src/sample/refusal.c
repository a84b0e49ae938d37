#include "sample/refusal.h"

#include <stdio.h>

#include "base/procfs.h"

struct refusal refusal_new(enum refusal_kind kind, int code, const char *format, ...)
{
    struct refusal refusal = {kind, code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal.cause, sizeof refusal.cause, format, arguments);
    va_end(arguments);
    return refusal;
}

struct refusal refusal_with_remedy(struct refusal refusal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal.remedy, sizeof refusal.remedy, format, arguments);
    va_end(arguments);
    return refusal;
}

struct error *refusal_error(struct refusal refusal)
{
    struct error *error = error_new("%s; %s", refusal.cause, refusal.remedy);
    error->system_code = refusal.system_code;
    return error;
}

bool refusal_has_seccomp_filter(void)
{
    AUTO_FREE char *status = procfs_read("/proc/self/status");
    AUTO_FREE char *mode = procfs_field(status, "Seccomp");
    return mode && *mode != '0';
}
