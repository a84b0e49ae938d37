/* clang-tidy reads this before each file. Its analyzer ignores returns_nonnull, and would follow
 * paths on which a new error is null, or on which an error that gains words turns into another. */
#include "base/error.h"

#define NEVER_NULL(call) ((call) ?: (__builtin_unreachable(), (struct error *)0))
#define error_new(...) NEVER_NULL(error_new(__VA_ARGS__))
#define error_usage(...) NEVER_NULL(error_usage(__VA_ARGS__))
#define error_system(...) NEVER_NULL(error_system(__VA_ARGS__))

#define SAME_ERROR(function, error, ...)   \
    ({                                     \
        __auto_type same_error = (error);  \
        function(same_error, __VA_ARGS__); \
        same_error;                        \
    })
#define error_context(...) SAME_ERROR(error_context, __VA_ARGS__)
#define error_remedy(...) SAME_ERROR(error_remedy, __VA_ARGS__)
