#include "pairing/progress.h"

#include <math.h>
#include <stdio.h>

#include "base/log.h"

#define CLEAR_LINE "\r\033[K"

bool progress_is_wanted(void)
{
    return !log_is_quiet() && isatty(STDERR_FILENO);
}

void progress_show(const struct step *step, size_t number, const struct estimate *estimate)
{
    if (!progress_is_wanted())
        return;
    AUTO_BUFFER line = {0};
    buffer_printf(&line, CLEAR_LINE "flame: %spair %zu, %s",
                  step->kind == STEP_SAMPLED_PAIR      ? "sampled "
                  : step->kind == STEP_CONFIRMING_PAIR ? "confirming "
                                                       : "",
                  number, step->pairing == PAIRING_TOGETHER ? "together" : "in turns");
    if (estimate)
        buffer_printf(&line, ": %+.1f%%", 100 * estimate->change);
    if (estimate && isfinite(estimate->high - estimate->low))
        buffer_printf(&line, " (%+.1f to %+.1f%%)", 100 * estimate->low, 100 * estimate->high);
    fputs(buffer_text(&line), stderr);
}

void progress_clear(void)
{
    if (progress_is_wanted())
        fputs(CLEAR_LINE, stderr);
}
