/* One frame: the layout, a function for each pane, and what can be clicked. */
#pragma once

#include "explore/jobs.h"
#include "tui/canvas.h"

enum { WHEEL_LINES = 3 };

/* What the mouse did, and where in which spot. */
struct click {
    enum key_type type;
    size_t value;
    int column;
    const char *command;
};

typedef void spot_handler(struct explorer *x, const struct click *click);

/* Drawing notes where each thing went, so that the mouse needs no layout of its own. */
struct spot {
    struct rect rect;
    spot_handler *click; /* NULL for the whole of the pane `value` */
    spot_handler *wheel; /* NULL to move the cursor */
    size_t value;
    const char *command;
    spot_handler *drag; /* gets what follows a click, up to its release; may be NULL */
};

struct screen {
    bool titled;      /* the header had room for the profile's name */
    struct spot held; /* where the button went down */
    struct explorer *x;
    struct job *const *running; /* the job of each queue, or NULL */
    VEC(struct spot) spots;     /* later ones lie on top */
    int cursor_x, cursor_y;     /* of the text being edited; x is -1 for none */
    struct rect context;        /* the part of the second line that the tab may write on */
    const char *more;           /* what a panel wants said on its rule */
    const char *hints;          /* of the pane that has the focus */
};

/* Shows the meters, and Details beside a tree, where there is room, unless the user has chosen. */
void screen_arrange(struct screen *s);
void screen_draw(struct screen *s);
void screen_mouse(struct screen *s, const struct key *key);

/* Marks the cells of a line from `from` up to the pen. */
struct spot *screen_mark(struct screen *s, const struct pen *pen, int from, spot_handler *click,
                         size_t value);
/* Runs the spot's command. Selects the item `value` of a list, or opens it if it is selected. */
spot_handler click_command, click_item;
/* The keys that matter in a pane, the most needed first, as "COMMAND LABEL,COMMAND LABEL". */
void screen_hints(struct screen *s, const struct pane *pane, const char *hints);
/* Draws the visible items of the pane's list, a line each. */
void draw_list(struct screen *s, struct rect rect, struct pane *pane,
               void (*draw_item)(struct screen *s, struct pen *pen, size_t index,
                                 const void *context),
               const void *context);
/* A pen for a line of a list, which is highlighted if it holds that pane's cursor. */
struct pen screen_row(const struct screen *s, struct rect rect, int line, enum pane_id pane,
                      bool current);
/* Draws an editor's text in the rest of the line, and puts the terminal's cursor in it. */
void screen_editor(struct screen *s, struct pen *pen, struct editor *editor);
/* Keeps *scroll such that the cursor is among `height` lines of `count`. */
void screen_scroll(size_t *scroll, size_t cursor, size_t count, int height);
/* Wraps text into the rectangle from `line` on, which may be above it. Returns the lines it took.
 */
int draw_wrapped(struct rect rect, int line, int role, const char *text);
/* As much of a name as `width` cells hold. */
void draw_name_fitted(struct pen *pen, int role, const char *name, int width);
/* Fills the rest of a block of the flame graph or timeline with as much of a name as says most. */
void draw_block_name(struct pen *pen, int role, const char *name, int width);
/* A name on one line, and after it figures, which are never cut. */
void draw_caption(struct rect rect, const char *name, const char *figures);
/* A device's name without TensorFlow 1's job and task. */
const char *short_device_name(const struct profile *profile, uint32_t device);
/* A sentence or two in the middle of an empty pane. */
void draw_notice(struct rect rect, const char *text);

/* Returns whether the summary had room in the header. */
bool draw_header(struct screen *s, struct rect rect);
void draw_context(struct screen *s, struct rect rect, bool with_summary);
/* Cuts the lines that the status needs off the bottom of the rectangle. */
struct rect status_rect(struct explorer *x, struct rect *rect);
void draw_status(struct screen *s, struct rect strip);
void draw_progress(struct rect rect, const struct job *job);

typedef void pane_drawer(struct screen *s, struct rect rect, struct pane *pane);
#define DECLARE_DRAWER(id, name, ...) pane_drawer draw_##name;
TABS(DECLARE_DRAWER)
PANELS(DECLARE_DRAWER)

void draw_flame(struct screen *s, struct rect rect, struct tree_pane *pane);
/* Selects the line `value`; if it is selected, folds it, or in a flame graph zooms. */
spot_handler click_line;
int meters_height(const struct explorer *x, int width);
/* How many lines the findings take at this width. */
int advisor_height(const struct explorer *x, int width);
/* The top finding, on one line, while the panel is closed. */
void draw_top_finding(struct screen *s, struct rect rect);
/* Returns whether there is more below. */
bool draw_page(struct rect rect, struct page *page);
void draw_menu(struct screen *s, struct rect rect);

/* The role for a share of the whole. */
static inline enum role heat_role(double share)
{
    return share >= 0.3 ? ROLE_HOT : share >= 0.1 ? ROLE_WARM : ROLE_COOL;
}
