#include "render/assets.h"

#define PART(name) ".incbin \"src/render/viewer/" name "\"\n"
#define ASSET(symbol, parts)                                                  \
    __asm__(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n" parts \
            ".byte 0\n.popsection")

ASSET(asset_picture_style, PART("picture.css"));
