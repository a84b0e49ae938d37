/* clang-tidy reads this before each file. Its analyzer ignores returns_nonnull, and would follow
 * paths on which a new error is null, or on which an error that gains words turns into another. */
#include "base/error.h"

#define NEVER_NULL(call) ((call) ?: (__builtin_unreachable(), (struct error *)0))
#define error_new(...) NEVER_NULL(error_new(__VA_ARGS__))
#define error_usage(...) NEVER_NULL(error_usage(__VA_ARGS__))
#define error_system(...) NEVER_NULL(error_system(__VA_ARGS__))

#define error_context(error, ...) (error_context(NULL, __VA_ARGS__), (error))
#define error_remedy(error, ...) (error_remedy(NULL, __VA_ARGS__), (error))
