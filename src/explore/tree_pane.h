/* The state of one tree view: its cursor, folds and zoom over the lines of the latest result.
 *
 * There is no list of visible lines. The screen is found by walking from the cursor, so a move or a
 * fold costs the same however large the tree is. */
#pragma once

#include "explore/blocks.h"
#include "report/report.h"

/* A result, shared by the pane that shows it and the jobs that read it. */
struct shown {
    struct result *result;
    int holders;
    block_vec crowds;
    char *caveat; /* what the first metric leaves out, or NULL */
};

struct shown *shown_hold(struct shown *shown);
void shown_release(struct shown *shown);

struct tree_pane {
    struct shown *shown; /* NULL until the first result */
    bool *open;          /* for each row */
    bool *unfiltered;    /* the folds to go back to when a live filter ends, or NULL */
    uint32_t row;        /* where the user put the cursor; a filter may be hiding it */
    uint32_t cursor;     /* a line, whose ancestors are all open */
    id_vec zoom;         /* rows, the innermost last */
    int name_width;      /* the most that the names on screen have needed */
    int offset;          /* of the cursor from the top of the screen */
};

void tree_pane_free(struct tree_pane *pane);
/* Shows a new result, and keeps the user's place in it. `filter_folds`, which may be NULL, replaces
 * the folds while a live filter lasts. The pane takes both over. */
void tree_pane_adopt(struct tree_pane *pane, struct result *result, bool *filter_folds);

/* The cursor, the folds and the zoom, in one block of memory. */
void *tree_pane_bookmark(const struct tree_pane *pane);
void tree_pane_recall(struct tree_pane *pane, const void *bookmark);

/* What is on screen, for drawing and for export alike. */
struct report tree_pane_report(const struct tree_pane *pane);
/* The visible line before this one, or NO_LINE. report_next gives the one after. */
uint32_t tree_pane_previous(const struct report *report, uint32_t line);
/* Settles the cursor's offset for a screen of `height` lines, and returns the first of them. */
uint32_t tree_pane_scroll(struct tree_pane *pane, int height);

/* Puts the cursor on a line, unfolding and zooming out as need be. */
void tree_pane_go(struct tree_pane *pane, uint32_t line);
/* Moves by visible lines. `scrolls` keeps the cursor's place on the screen. */
void tree_pane_move(struct tree_pane *pane, int count, bool scrolls);
void tree_pane_go_last(struct tree_pane *pane);
void tree_pane_go_sibling(struct tree_pane *pane, bool forward);
/* The child with the largest figure or growth, or NO_LINE. */
uint32_t tree_pane_hottest(const struct tree_pane *pane, uint32_t line);
void tree_pane_follow_hot_path(struct tree_pane *pane);

void tree_pane_unfold(struct tree_pane *pane);
void tree_pane_fold(struct tree_pane *pane);
void tree_pane_toggle(struct tree_pane *pane);
void tree_pane_unfold_all(struct tree_pane *pane);
void tree_pane_fold_all(struct tree_pane *pane);
void tree_pane_zoom_in(struct tree_pane *pane);
/* False if it is not zoomed. */
bool tree_pane_zoom_out(struct tree_pane *pane);

static inline const struct result *tree_pane_result(const struct tree_pane *pane)
{
    return pane->shown ? pane->shown->result : NULL;
}

static inline const struct line *tree_pane_line(const struct tree_pane *pane)
{
    return &pane->shown->result->lines.v[pane->cursor];
}

static inline bool line_has_children(const struct result *result, uint32_t line)
{
    return result->lines.v[line].end > line + 1;
}
