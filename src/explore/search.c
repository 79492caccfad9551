#include "explore/search.h"

#include <ctype.h>

#include "explore/jobs.h"

const char *search_in(const char *text, const char *wanted)
{
    for (const char *c = wanted; *c; c++)
        if (isupper((unsigned char)*c))
            return strstr(text, wanted);
    return strcasestr(text, wanted);
}

static void begin(struct explorer *x)
{
    const struct pane_type *type = x->panes[x->tab].type;
    const struct tree_pane *tree = explorer_tree_in_sight(x);
    x->search.from = explorer_item(x, PANE_MAIN).id;
    x->search.tab = x->tab;
    free(x->search.bookmark);
    x->search.bookmark = tree             ? tree_pane_bookmark(tree)
                         : type->bookmark ? type->bookmark(&x->panes[x->tab])
                                          : NULL;
}

static void go_to(struct explorer *x, uint32_t id)
{
    struct pane *pane = &x->panes[x->tab];
    struct tree_pane *tree = explorer_tree_in_sight(x);
    if (tree)
        tree_pane_go(tree, id);
    else if (pane->type->select)
        pane->type->select(pane, id);
    else
        pane->list.cursor = id;
}

static void go_back(struct explorer *x)
{
    struct pane *pane = &x->panes[x->tab];
    if (x->search.tab != x->tab)
        return;
    if (x->search.bookmark && pane->type->shows_tree)
        tree_pane_recall(explorer_tree(x), x->search.bookmark);
    else if (x->search.bookmark)
        pane->type->recall(pane, x->search.bookmark);
    else if (x->search.from < pane->list.count)
        pane->list.cursor = x->search.from;
}

void search_change(struct explorer *x, const char *text)
{
    free(x->search.text);
    x->search.text = xstrdup(text);
    x->search.direction = 0;
    x->search.not_found = false;
    explorer_want(x, JOB_SEARCH);
}

void search_complain(struct explorer *x)
{
    const struct tree_pane *pane = explorer_tree_in_sight(x);
    explorer_complain(x, "no match for '%s'%s", x->search.text,
                      !pane                            ? ""
                      : pane->zoom.n                   ? " in this zoom"
                      : tree_pane_result(pane)->hidden ? " in the rows shown"
                                                       : "");
}

void search_cancel(struct explorer *x)
{
    go_back(x);
    search_change(x, "");
    x->search.direction = 1; /* nothing more is to be put back */
}

void act_search_again(struct explorer *x, int direction)
{
    if (!x->search.text || !*x->search.text) {
        explorer_say(x, "nothing has been searched for yet");
        return;
    }
    begin(x);
    x->search.direction = direction;
    explorer_want(x, JOB_SEARCH);
}

void act_search(struct explorer *x, char *text)
{
    const struct pane_type *type = x->panes[x->tab].type;
    if (!type->shows_tree && !type->select && !explorer_item(x, PANE_MAIN).name) {
        explorer_say(x, "the trees and the timeline can be searched");
        return;
    }
    prompt_open(x, PROMPT_SEARCH, text);
    x->focus = x->focus == PANE_DETAILS ? PANE_DETAILS : PANE_MAIN;
    begin(x);
    search_change(x, text);
}

/* A list is short enough to go round at once. NO_ROW if no item's name matches. */
static uint32_t find_in_list(struct explorer *x, struct list *list)
{
    size_t cursor = list->cursor, count = list->count;
    uint32_t found = NO_ROW;
    for (size_t i = x->search.direction != 0; count && i <= count && found == NO_ROW; i++) {
        list->cursor = (x->search.from + (x->search.direction < 0 ? count - i : i)) % count;
        const char *name = explorer_item(x, PANE_MAIN).name;
        found = name && search_in(name, x->search.text) ? list->cursor : NO_ROW;
    }
    list->cursor = cursor;
    return found;
}

static void prepare_search(struct explorer *x, struct job *job)
{
    job->text = xstrdup(x->search.text);
    job->direction = x->search.direction;
    job->pane = &x->panes[x->tab];
    job->item = explorer_item(x, PANE_MAIN);
    job->item.id =
        x->search.tab == x->tab && x->search.from != NO_ROW ? x->search.from : job->item.id;
    job->item.event = job->pane->list.count ? 0 : job->item.event;
    job->found = find_in_list(x, &job->pane->list);
    if ((job->shown = shown_hold(job->item.shown))) {
        const struct result *result = job->shown->result;
        uint32_t from =
            job->item.id < result->tree->count ? result->line_of[job->item.id] : NO_LINE;
        job->line = tree_pane_report(explorer_tree(x)).top;
        job->item.id = from == NO_LINE ? job->line : MAX(from, job->line);
    }
}

/* Goes round the lines of the zoom. A text with a slash is looked for in a scope's whole path, and
 * must reach into its last part. */
static bool find_line(struct job *job)
{
    const struct result *result = job->shown->result;
    const struct tree *tree = result->tree;
    size_t count = result->lines.v[job->line].end - job->line, at = job->item.id - job->line;
    bool in_paths = tree->key.view == VIEW_SCOPE && strchr(job->text, '/'), found = false;
    struct buf scratch = {0};
    for (size_t i = job->direction != 0; i <= count && !found && !job->progress.cancel; i++) {
        job->found = job->line + (job->direction < 0 ? at + count - i : at + i) % count;
        uint32_t row = result->lines.v[job->found].row;
        const char *name = in_paths ? tree_name(tree, row, &scratch) : tree->label[row];
        size_t reach = strlen(tree->label[row]) + strlen(job->text),
               length = in_paths ? strlen(name) : 0;
        found = row && search_in(name + (length > reach ? length - reach : 0), job->text);
    }
    buf_free(&scratch);
    return found;
}

/* The nearest match in time on the cursor's rank, going round at the ends. */
static bool find_event(struct job *job)
{
    const struct profile *p = job->profile;
    const struct track *home;
    const struct event *from = profile_event(p, job->item.id, &home);
    uint8_t *verdicts = xcalloc(strtab_count(&p->strings), 1); /* 0 untried, 1 no, 2 yes */
    uint64_t nearest = 0;
    job->found = 0;
    vec_each(track, &p->tracks) {
        for (size_t i = 0;
             track->rank == home->rank && i < track->events.n && !job->progress.cancel; i++) {
            const struct event *event = &track->events.v[i];
            if (!verdicts[event->name])
                verdicts[event->name] = 1 + !!search_in(profile_text(p, event->name), job->text);
            if (verdicts[event->name] != 2)
                continue;
            /* Unsigned, so that what lies the other way is the farthest off. */
            uint64_t distance = (uint64_t)event->start - (uint64_t)from->start;
            uint32_t id = track->first_id + i;
            distance = job->direction < 0 ? -distance : distance;
            if (!distance && job->direction && COMPARE(id, job->item.id) != job->direction)
                distance = UINT64_MAX;
            if (!job->found || distance < nearest || (distance == nearest && job->direction < 0)) {
                nearest = distance;
                job->found = id;
            }
        }
    }
    free(verdicts);
    return job->found;
}

static bool run_search(struct job *job)
{
    if (!*job->text || job->item.id == NO_ROW)
        return false;
    return job->shown ? find_line(job) : job->item.event ? find_event(job) : job->found != NO_ROW;
}

static void finish_search(struct explorer *x, struct job *job)
{
    if (job->pane->id != x->tab || job->shown != explorer_item(x, PANE_MAIN).shown)
        return;
    if (!job->direction)
        go_back(x);
    x->search.not_found = !job->ok && *job->text;
    if (job->ok)
        go_to(x, job->found);
    else if (x->search.not_found && x->prompt != PROMPT_SEARCH)
        search_complain(x);
}

const struct job_type search_job = {QUEUE_OTHER,
                                    .interruptible = true,
                                    .needs_result = true,
                                    .doing = "searching…",
                                    .prepare = prepare_search,
                                    .run = run_search,
                                    .finish = finish_search};
