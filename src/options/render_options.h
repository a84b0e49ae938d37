/* The options of every command that can draw a picture. */
#ifndef FLAME_OPTIONS_RENDER_OPTIONS_H
#define FLAME_OPTIONS_RENDER_OPTIONS_H

#include "options/options.h"
#include "render/render.h"

/* They fill a `struct render_options`. */
extern const struct option_spec render_option_specs[];
#define RENDER_OPTIONS(settings, field)                            \
    {                                                              \
        "Pictures", render_option_specs, offsetof(settings, field) \
    }

#endif
