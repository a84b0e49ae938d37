/* Failures of set-up and input. A function that can fail returns `struct error *`, null for
 * success, and the caller owns it. A message names the cause, the file and place, and the remedy.
 * Per-sample work does not use these: it returns a reason code, which is counted. */
#ifndef FLAME_BASE_ERROR_H
#define FLAME_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))

/* The exit status for a usage error. */
enum { EXIT_USAGE = 2 };

struct error {
    char *message;
    int system_code; /* the errno behind it, or 0 */
    bool is_usage;   /* the mistake is in the command line */
};

struct error *error_new(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
struct error *error_usage(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
/* "<format>: <strerror(code)>" */
struct error *error_system(int code, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
void error_destroy(struct error *error);

/* "<format>: <message>". Returns `error`, and passes null through. */
struct error *error_context(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* "<message>; <format>". Returns `error`, and passes null through. */
struct error *error_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Returns from the calling function when `call` fails. */
#define TRY(call)                         \
    do {                                  \
        struct error *try_error = (call); \
        if (try_error)                    \
            return try_error;             \
    } while (0)

#endif
