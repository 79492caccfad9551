/* The table of panes, and what a pane is. A pane is a `struct pane_type NAME_pane_type` in panes/,
 * a function `draw_NAME` in tui/, and a row here, which gives it its tab, its action and its key.
 */
#pragma once

#include "explore/key.h"
#include "explore/page.h"
#include "explore/tree_pane.h"
#include "model/events.h"
#include "report/sheet.h"

/* X(ID, NAME, title, command, key, help). The first four are the views, in their order. */
/* clang-format off */
#define TABS(X) \
    X(SCOPE, tree, "Scope", "scope", "1", "Scopes and modules") \
    X(CODE, tree, "Code", "code", "2", "Python call stacks") \
    X(GRAPH, tree, "Graph", "graph", "3", "Dataflow") \
    X(OP, tree, "Op", "op", "4", "Op types") \
    X(STEPS, steps, "Steps", "steps", "5", "Steps") \
    X(TIMELINE, timeline, "Timeline", "timeline", "6", "Timeline") \
    X(MEMORY, memory, "Memory", "memory", "7", "Memory, and who holds it") \
    X(ROOFLINE, roofline, "Roofline", "roofline", "8", "Roofline of this tree") \
    X(COLLECTIVES, collectives, "Collectives", "collectives", "9", "Collectives") \
    X(RANKS, ranks, "Ranks", "ranks", "0", "Heat map of ranks") \
    /* end of the tabs */
/* These open beside the tab. */
#define PANELS(X) \
    X(OPTIONS, sidebar, "Options", "options", "o", "Options sidebar") \
    X(DETAILS, details, "Details", "details", "i", "Details, with source") \
    X(ADVISOR, advisor, "Advisor", "advise", "a", "Advisor: what to fix") \
    X(METERS, meters, "Meters", "meters", "M", "Meters on or off")

/* PANE_MAIN stands for whichever tab is shown. */
#define PANE_ID(id, ...) PANE_##id,
enum pane_id { TABS(PANE_ID) PANE_MAIN, PANELS(PANE_ID) PANE_COUNT, TAB_COUNT = PANE_MAIN };
/* clang-format on */

/* What a movement means is up to the pane that has the focus. */
enum motion {
    MOTION_UP,
    MOTION_DOWN,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_HALF_UP,
    MOTION_HALF_DOWN,
    MOTION_FIRST,
    MOTION_LAST,
    MOTION_LEFT,
    MOTION_RIGHT,
    MOTION_TOGGLE,
    MOTION_UNFOLD_ALL,
    MOTION_FOLD_ALL,
    MOTION_HOT_PATH,
    MOTION_ENTER,
    MOTION_BACK,
    MOTION_CLOSER,
    MOTION_FARTHER,
    MOTION_PAN_LEFT,
    MOTION_PAN_RIGHT,
};

/* What is under a pane's cursor. Details, search, copy, edit, compare and next-view work from it,
 * so a pane fills in what it knows and leaves the rest 0. */
struct item {
    uint32_t id;         /* in the pane's own terms; NO_ROW if there is nothing */
    struct shown *shown; /* the result of which `id` is a row */
    const char *name;
    uint32_t site, event;
    struct excerpt *excerpt; /* if not NULL, the event and the window are of this */
    uint32_t step, rank;     /* indexes into the profile's */
    struct interval window;  /* the stretch of that rank's time that is in sight */
};

/* Something for a pane to put its cursor on. */
struct destination {
    uint32_t site, place;      /* the place, if not 0, wins */
    bool whole_type;           /* in the op view, the type rather than its detail */
    const struct track *track; /* if not NULL, `moment` on it is meant */
    struct interval moment;
};

/* Vertical motions, clicks, search and scrolling work on any pane that sets `count`. */
struct list {
    size_t count, cursor, scroll;
};

struct explorer;
struct job;

struct pane {
    const struct pane_type *type;
    const char *title, *command;
    enum pane_id id;
    bool open;   /* of a panel */
    bool asked;  /* for a tab's job. Clear it to have the job run again when the tab is in sight */
    bool typing; /* keys go into a text */
    struct list list;
    void *state; /* `size` bytes, zeroed for each profile */
};

/* Any function may be NULL. */
struct pane_type {
    size_t size;
    void (*release)(struct pane *pane); /* frees what the state holds */
    const struct job_type *job;         /* makes what it shows */
    bool shows_tree;                    /* its cursor is that of the tree last looked at */
    bool shows_one_rank;
    enum output_format exports_as; /* the likeliest format */
    unsigned formats;              /* a bit for each that `write` takes */

    /* What to record to get this tab, or NULL if the profile has its facts. */
    const char *(*lacks)(const struct profile *profile);
    void (*show)(struct explorer *x, struct pane *pane);   /* or, for a panel, take the focus */
    void (*update)(struct explorer *x, struct pane *pane); /* after each key and each job */
    void (*follow_step)(struct explorer *x,
                        struct pane *pane); /* the query's step or rank is set */
    void (*move)(struct explorer *x, struct pane *pane, enum motion motion);
    /* Sees a key before the bindings do, and returns whether it took it. */
    bool (*key)(struct explorer *x, struct pane *pane, const struct key *key);

    /* Predicts the step as its item suggests, for a pane whose items are no rows or events. */
    void (*what_if)(struct explorer *x, struct pane *pane);

    struct item (*item)(struct explorer *x, struct pane *pane);
    /* Adds to Details what the item's row, event or site does not say. */
    void (*describe)(struct explorer *x, struct pane *pane, struct page *page);
    /* For export, one of these: fills a table; or, on a job's thread, writes `job->query.output`'s
     * format. With neither, a pane that shows the tree exports that. */
    void (*tabulate)(struct explorer *x, struct pane *pane, struct sheet *sheet);
    bool (*write)(struct job *job, FILE *out);
    /* Shows its tab and goes there, or returns false if it has no such thing. */
    bool (*go)(struct explorer *x, struct pane *pane, const struct destination *to);
    /* For a pane that is no list: puts the cursor on an item's id; notes the cursor and the folds
     * in one block of memory; and puts them back. */
    void (*select)(struct pane *pane, uint32_t id);
    void *(*bookmark)(struct pane *pane);
    void (*recall)(struct pane *pane, const void *bookmark);
};
