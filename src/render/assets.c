#include "render/assets.h"

#define PART(name) ".incbin \"src/render/viewer/" name "\"\n"
#define ASSET(symbol, parts)                                                  \
    __asm__(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n" parts \
            ".byte 0\n.popsection")

ASSET(asset_viewer_script,
      PART("elements.js") PART("packed.js") PART("settings.js") PART("styles.js") PART("frames.js")
          PART("stacks.js") PART("selection.js") PART("top_down.js") PART("chart.js")
              PART("words.js") PART("state.js") PART("pattern.js") PART("search.js")
                  PART("graph_view.js") PART("graph_controls.js") PART("shell.js"));
ASSET(asset_viewer_style, PART("viewer.css"));
ASSET(asset_picture_script, PART("picture.js"));
ASSET(asset_picture_style, PART("picture.css"));
ASSET(asset_page_script, PART("functions.js") PART("bottom_up.js") PART("table_view.js")
                             PART("timeline.js") PART("sandwich.js") PART("source_view.js")
                                 PART("switches.js") PART("metric.js") PART("page.js"));
ASSET(asset_page_style, PART("page.css"));
ASSET(asset_trend_script, PART("elements.js") PART("trend.js"));
ASSET(asset_trend_style, PART("trend.css"));
