/* The state that the panes share. It knows nothing of the terminal: tui/ feeds it keys, runs its
 * jobs on threads, and draws it. */
#pragma once

#include "capture/capture.h"
#include "explore/editor.h"
#include "explore/panes.h"
#include "load/load.h"

/* Slow work, the most urgent first. See jobs.h. A pane's own is JOB_PANE plus its id. */
enum {
    JOB_LOAD,
    JOB_QUERY,
    JOB_EXPORT,
    JOB_SEARCH,
    JOB_CAPTURE,
    JOB_MATCHES,
    JOB_PANE,
    JOB_COUNT = JOB_PANE + PANE_COUNT
};

struct explorer_setup {
    struct load_request request;
    struct capture_request capture;
    const char *source_root; /* may be NULL */
};

/* What only the terminal layer can do. */
struct explorer_host {
    void *self;
    bool (*set_theme)(void *self, const char *name, struct error *error);
    void (*set_mouse)(bool on);
    const char *(*copy)(const char *text); /* returns why it may not arrive, or NULL */
    void (*suspend)(void);
    bool (*edit)(const char *path, int line, struct error *error);
};

enum prompt_kind {
    PROMPT_NONE,
    PROMPT_COMMAND,
    PROMPT_SEARCH,
    PROMPT_FILE,
    PROMPT_OVERWRITE,
    PROMPT_FACTOR,
    PROMPT_COUNT
};

/* Where the user is. It has no padding, so that it can be compared whole. */
struct position {
    int64_t step, rank, base_step, base_rank;
    struct interval time_range, window;
    enum pane_id tab;
    uint32_t item, zooms;
    enum view view;
};

/* The same, with all that it takes to go back there. */
struct place {
    struct position at;
    bool flame;
    struct list list;
    void *bookmark; /* the pane's or the tree's; may be NULL */
};

typedef VEC(struct place) place_vec;

struct history {
    place_vec back, forward;
    struct place destination;
    bool returning; /* to the destination, as soon as it has its rows */
};

struct search {
    char *text;        /* NULL before the first search */
    int direction;     /* 1 or -1; 0 while typing, when the starting point itself may match */
    struct place from; /* where the cursor stood when typing began */
    bool not_found, accepted;
    uint32_t match, number,
        matches; /* the item last found, which it is, and of how many; 0 if unknown */
};

struct menu_item {
    char *label;
    char *command;
    bool unfinished; /* the command is put on the command line, for the user to complete */
};

struct menu {
    const char *title; /* NULL when no menu is open */
    char heading[80];  /* room for a title that is no constant */
    VEC(struct menu_item) items;
    struct list list;
};

struct binding {
    char *key; /* as "W", or as "timeline:W" for one tab alone */
    char *command;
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
    bool usual_of_groups;    /* and a table of kernels, categories or shapes */
    unsigned results;
    unsigned wanted[JOB_COUNT], done[JOB_COUNT];

    struct pane panes[PANE_COUNT];
    enum pane_id tab, focus; /* the focus is PANE_MAIN or a panel */
    bool tab_chosen, flame;
    bool tab_covered; /* a panel took all the room in the last frame */
    bool meters_shown;
    bool details_chosen, meters_chosen; /* by the user, rather than by the terminal's size */
    int page_height;                    /* of the focused pane, as last drawn */
    uint32_t followed_site;             /* so that going round the views stays with one op */

    enum prompt_kind prompt;
    struct editor editors[PROMPT_COUNT];
    struct buf completions;
    struct buf what_if_regex; /* whose factor is being asked for */
    struct search search;
    struct history history;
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

/* A notice or an error is shown until the next key, and a warning is kept for :messages. */
enum telling { TELL_NOTICE, TELL_ERROR, TELL_WARNING };
PRINTF(3) void explorer_tell(struct explorer *x, enum telling telling, const char *format, ...);
#define explorer_say(x, ...) explorer_tell(x, TELL_NOTICE, __VA_ARGS__)
#define explorer_complain(x, ...) explorer_tell(x, TELL_ERROR, __VA_ARGS__)
#define explorer_warn(x, ...) explorer_tell(x, TELL_WARNING, __VA_ARGS__)

/* The first key that is bound to the command, or NULL. */
const char *explorer_key_for(const struct explorer *x, const char *command);
/* NULL if the key was never bound. */
struct binding *explorer_binding(const struct explorer *x, const char *key);

/* Whether the profile has the facts for a tab. */
bool explorer_offers(const struct explorer *x, enum pane_id tab);
void explorer_show_tab(struct explorer *x, int tab);
void explorer_focus(struct explorer *x, enum pane_id id);
/* Lets each pane catch up, after a key or a job. */
void explorer_update(struct explorer *x);
/* Has each pane show the query's step and rank. */
void explorer_follow_step(struct explorer *x);
struct item explorer_item(struct explorer *x, enum pane_id id);
void explorer_move(struct explorer *x, enum pane_id id, enum motion motion);
/* How many lines down a motion goes; 0 if it is not vertical. */
int motion_lines(const struct explorer *x, enum motion motion);
/* Where a vertical motion takes a cursor in a list of `count`. Others leave it. */
size_t motion_in_list(const struct explorer *x, enum motion motion, size_t cursor, size_t count);

void prompt_open(struct explorer *x, enum prompt_kind kind, const char *text);
void menu_open(struct explorer *x, const char *title);
/* The menu takes the label and the command over. A command may hold several lines. */
void menu_add(struct explorer *x, char *label, char *command, bool unfinished);
void menu_close(struct explorer *x);
/* Opens the pager, empty, and returns its page. */
struct page *explorer_open_pager(struct explorer *x, const char *title);

static inline void explorer_want(struct explorer *x, int job)
{
    x->wanted[job]++;
}

static inline bool explorer_awaits(const struct explorer *x, int job)
{
    return x->wanted[job] != x->done[job];
}

/* The key without its tab. */
static inline const char *binding_key(const struct binding *binding)
{
    const char *colon = strchr(binding->key, ':');
    return colon && colon[1] ? colon + 1 : binding->key;
}

/* The tree last looked at, or NULL if it has no result yet. */
static inline struct tree_pane *explorer_tree(struct explorer *x)
{
    struct tree_pane *tree = x->panes[x->query.view].state;
    return tree->shown ? tree : NULL;
}

static inline struct pane *explorer_pane(struct explorer *x, enum pane_id id)
{
    return &x->panes[id == PANE_MAIN ? x->tab : id];
}

/* The same tree, if the tab shows it. */
static inline struct tree_pane *explorer_tree_in_sight(struct explorer *x)
{
    return x->panes[x->tab].type->shows_tree ? explorer_tree(x) : NULL;
}

/* Which side of a result is the profile that was opened. */
static inline enum side explorer_side(const struct explorer *x, const struct result *result)
{
    const struct profile *main = result->slices[SIDE_MAIN].profile;
    return main == x->profile || main->is_prediction ? SIDE_MAIN : SIDE_BASE;
}
