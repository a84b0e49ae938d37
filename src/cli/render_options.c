#include "cli/render_options.h"

#define FIELD(name) offsetof(struct render_options, name)

const struct option_spec render_option_specs[] = {
    {"title", "TEXT", option_text, FIELD(title), "the heading (default: the profile's name)"},
    {"subtitle", "TEXT", option_text, FIELD(subtitle), "a second line under the heading"},
    {"flamechart", NULL, option_true, FIELD(flamechart),
     "draw time from left to right, thread by thread, instead of merging equal stacks"},
    {0},
};
