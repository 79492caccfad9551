/* Drawing on the screen. Text is UTF-8; in another locale it is turned into ASCII on the way out.
 * Curses sends only the cells that differ from the last frame. */
#pragma once

#include <stdio.h>

#include "tui/theme.h"

struct rect {
    int x, y, width, height;
};

/* Added to a role. */
enum {
    UNDERLINED = 0x1000,
    SOLID = 0x100, /* its colour fills the cell, and the text is cut out of it */
    BAR = 0x200,   /* it keeps its colour on the cursor's row */
};

/* Writes along one line, and never past `right`. */
struct pen {
    int x, y, right;
    int highlight; /* a role that stands in for every other, as on the cursor's row; or ROLE_TEXT */
};

/* Without colours the mono theme is used instead, and so it is under NO_COLOR unless `insists`. */
void canvas_set_theme(const struct theme *theme, bool insists);
/* Empty before there is a terminal. */
struct rect canvas_extent(void);
/* Blanks the screen and returns its extent. */
struct rect canvas_begin(void);
/* Shows the frame, with the terminal's cursor at this cell, or hidden for a negative x. */
void canvas_show(int cursor_x, int cursor_y);
/* Writes the screen's text. */
void canvas_dump(FILE *out);

/* A pen at the start of a line of the rectangle. Outside it, the pen writes nothing. */
struct pen pen_at(struct rect rect, int line);
/* The same, after filling the line with the role, which then stands in for every other. */
struct pen pen_highlighting(struct rect rect, int line, enum role role);

void pen_put(struct pen *pen, int role, const char *text);
PRINTF(3) void pen_printf(struct pen *pen, int role, const char *format, ...);
void pen_repeat(struct pen *pen, int role, const char *glyph, int count);
/* These take exactly `width` cells. A text that is too long loses its middle. */
void pen_left(struct pen *pen, int role, const char *text, int width);
void pen_right(struct pen *pen, int role, const char *text, int width);
/* A bar of `width` cells, filled to an eighth of a cell. */
void pen_bar(struct pen *pen, int role, double share, int width);

static inline int pen_room(const struct pen *pen)
{
    return MAX(pen->right - pen->x, 0);
}

/* These cut a strip off a rectangle, as much of it as there is, and return the strip. */
struct rect rect_take_top(struct rect *rect, int height);
struct rect rect_take_bottom(struct rect *rect, int height);
struct rect rect_take_left(struct rect *rect, int width);
struct rect rect_take_right(struct rect *rect, int width);
