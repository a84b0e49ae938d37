#include "render/assets.h"

#define PART(name) ".incbin \"src/render/viewer/" name "\"\n"
#define ASSET(symbol, parts)                                                  \
    __asm__(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n" parts \
            ".byte 0\n.popsection")

ASSET(asset_viewer_script,
      PART("elements.js") PART("profile.js") PART("words.js") PART("state.js") PART("search.js")
          PART("graph_view.js") PART("graph_controls.js") PART("shell.js"));
ASSET(asset_viewer_style, PART("viewer.css"));
ASSET(asset_picture_script, PART("picture.js"));
ASSET(asset_picture_style, PART("picture.css"));
ASSET(asset_page_script,
      PART("transforms.js") PART("table_view.js") PART("timeline.js") PART("page.js"));
ASSET(asset_page_style, PART("page.css"));
