/* The files of viewer/, as text. */
#ifndef FLAME_RENDER_ASSETS_H
#define FLAME_RENDER_ASSETS_H

/* What the SVG and the HTML page share. */
extern const char asset_viewer_script[], asset_viewer_style[];
/* What each adds. */
extern const char asset_picture_script[], asset_picture_style[];
extern const char asset_page_script[], asset_page_style[];
/* Of `flame trend`. */
extern const char asset_trend_script[], asset_trend_style[];

#endif
