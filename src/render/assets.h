/* The files of viewer/, as text. */
#ifndef FLAME_RENDER_ASSETS_H
#define FLAME_RENDER_ASSETS_H

extern const char asset_picture_style[];

#endif
