/* The explorer's whole state. It knows nothing of the terminal: tui/ feeds it keys, runs its jobs
 * on threads, and draws it. */
#pragma once

#include "advise/advise.h"
#include "advise/breakdown.h"
#include "capture/capture.h"
#include "explore/editor.h"
#include "explore/page.h"
#include "explore/timeline.h"
#include "explore/tree_pane.h"
#include "load/load.h"

/* The first four tabs are the views. */
enum { TAB_STEPS = VIEW_COUNT, TAB_TIMELINE, TAB_COUNT };
enum pane { PANE_MAIN, PANE_OPTIONS, PANE_DETAILS, PANE_ADVISOR, PANE_COUNT };

/* Slow work, the most urgent first. See jobs.h. */
enum job_kind {
    JOB_LOAD,
    JOB_QUERY,
    JOB_EXPORT,
    JOB_SEARCH,
    JOB_LANES,
    JOB_STEPS,
    JOB_CAPTURE,
    JOB_DETAILS,
    JOB_ADVICE,
    JOB_COUNT
};

struct explorer_setup {
    struct load_request request;
    struct capture_request capture;
    const char *source_root;                /* may be NULL */
    const struct embedded *built_in_source; /* the demo's script, or NULL */
};

/* What only the terminal layer can do. */
struct explorer_host {
    void *self;
    bool (*set_theme)(void *self, const char *name, struct error *error);
    void (*set_mouse)(bool on);
    void (*copy)(const char *text);
    void (*suspend)(void);
    bool (*edit)(const char *path, int line, struct error *error);
};

/* A row to go to, as soon as its view has a result. */
struct destination {
    bool set;
    uint32_t site, place; /* the place, if not 0, wins */
    bool whole_type;      /* in the op view, the type rather than its detail */
};

/* Where the timeline is to go, as soon as it has its lanes. */
struct rendezvous {
    enum { MEET_NOTHING, MEET_STEP, MEET_EVENT, MEET_MOMENT } kind;
    uint32_t id; /* of the event, or the moment's track */
    struct interval moment;
};

enum prompt_kind {
    PROMPT_NONE,
    PROMPT_COMMAND,
    PROMPT_SEARCH,
    PROMPT_FILE,
    PROMPT_OVERWRITE,
    PROMPT_COUNT
};

struct search {
    char *text;      /* NULL before the first search */
    int direction;   /* 1 or -1; 0 while typing, when the starting point itself may match */
    uint32_t from;   /* a row or an event: where the cursor stood when typing began */
    id_vec unfolded; /* rows opened for a match that the next keystroke may leave */
    bool not_found;
};

struct menu_item {
    char *label;
    char *command;
    bool unfinished; /* the command is put on the command line, for the user to complete */
};

struct menu {
    const char *title; /* NULL when no menu is open */
    VEC(struct menu_item) items;
    size_t cursor, scroll;
};

struct sidebar {
    size_t cursor, scroll;
    bool editing, boxes_open;
    struct editor editor;
    char *problem; /* with what has been typed, or NULL */
};

struct binding {
    char *key, *command;
};

/* What the details pane is about. */
struct subject {
    int tab;
    unsigned results; /* how many there had been */
    uint32_t id;      /* a row, an event or an index into the steps */
};

struct explorer {
    struct explorer_setup setup;
    struct explorer_host host;
    struct profile *profile; /* NULL while the first load lasts */
    struct engine *engine;   /* only jobs use it */
    char *captured;          /* the folder that is open in place of the setup's, or NULL */

    struct query query;      /* as wanted; its view is the tree last looked at */
    struct query good_query; /* the last one that ran, to fall back on */
    unsigned fallback;       /* the serial of the query that last did so */
    struct selection usual;  /* the columns that suit the profile */
    unsigned results;
    unsigned wanted[JOB_COUNT], done[JOB_COUNT];

    int tab;
    bool tab_chosen, flame;
    enum pane focus;
    bool open[PANE_COUNT];
    int page_height; /* of the focused pane, as last drawn */

    struct tree_pane trees[VIEW_COUNT];
    struct destination destination;
    uint32_t followed_site; /* so that going round the views stays with one op */
    struct timeline timeline;
    struct rendezvous rendezvous;
    struct {
        breakdown_vec rows;
        picos longest;
        size_t cursor, scroll;
    } steps;
    struct {
        struct advice *advice;
        struct slice slices[SIDE_COUNT]; /* what it is, or will be, about */
        size_t cursor, scroll;
    } advisor;
    struct subject subject;
    struct page details;
    struct sidebar sidebar;

    enum prompt_kind prompt;
    struct editor editors[PROMPT_COUNT];
    struct buf completions;
    struct search search;
    struct menu menu;
    const char *pager_title; /* NULL when the pager is closed */
    struct page pager;
    struct output export;
    bool export_whole; /* whatever is folded */

    struct capture_control capturing;
    char *hosts;
    VEC(struct binding) bindings;
    struct buf notice; /* shown until the next key */
    bool notice_is_error;
    text_vec messages;
    size_t warnings; /* how many of those have not been read */

    enum { RUNNING, LEAVING, LEFT } state; /* leaving waits for an export to finish */
    struct error failure;                  /* of the first load; its status is 0 if none */
};

/* Starts with the default keys and options. The caller may then run a configuration file and set
 * options; the first job loads the profile. */
struct explorer *explorer_new(const struct explorer_setup *setup, const struct explorer_host *host);
void explorer_free(struct explorer *x);
/* Frees the profile and all that depends on it. */
void explorer_unload(struct explorer *x);

PRINTF(2) void explorer_say(struct explorer *x, const char *format, ...);
PRINTF(2) void explorer_complain(struct explorer *x, const char *format, ...);
/* Keeps a warning for :messages. */
PRINTF(2) void explorer_warn(struct explorer *x, const char *format, ...);

void explorer_show_tab(struct explorer *x, int tab);
/* Opens the pager, empty, and returns its page. */
struct page *explorer_open_pager(struct explorer *x, const char *title);

static inline void explorer_want(struct explorer *x, enum job_kind kind)
{
    x->wanted[kind]++;
}

static inline bool explorer_awaits(const struct explorer *x, enum job_kind kind)
{
    return x->wanted[kind] != x->done[kind];
}

/* The tree last looked at, or NULL if it has no result yet. */
static inline struct tree_pane *explorer_tree(struct explorer *x)
{
    return x->trees[x->query.view].shown ? &x->trees[x->query.view] : NULL;
}

/* Which side of a result is the profile that was opened. */
static inline enum side explorer_side(const struct explorer *x, const struct result *result)
{
    return result->slices[SIDE_MAIN].profile == x->profile ? SIDE_MAIN : SIDE_BASE;
}
