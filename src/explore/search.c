#include "explore/search.h"

#include <ctype.h>

#include "explore/history.h"
#include "explore/jobs.h"

const char *search_in(const char *text, const char *wanted)
{
    for (const char *c = wanted; *c; c++)
        if (isupper((unsigned char)*c))
            return strstr(text, wanted);
    return strcasestr(text, wanted);
}

static void search_complain(struct explorer *x)
{
    const struct tree_pane *pane = explorer_tree_in_sight(x);
    explorer_complain(x, "no match for '%s'%s", x->search.text,
                      !pane                            ? ""
                      : pane->zoom.n                   ? " in this zoom"
                      : tree_pane_result(pane)->hidden ? " in the rows shown"
                                                       : "");
}

static void begin(struct explorer *x)
{
    free(x->search.from.bookmark);
    x->search.from = history_here(x);
    x->search.accepted = false;
}

/* A search is a jump once it is both accepted and done. */
static void record_jump(struct explorer *x)
{
    if (!x->search.accepted || explorer_awaits(x, JOB_SEARCH))
        return;
    history_add(x, x->search.from);
    x->search.from = history_here(x);
    x->search.accepted = false;
}

void search_accept(struct explorer *x)
{
    x->search.accepted = true;
    record_jump(x);
    if (x->search.not_found)
        search_complain(x);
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

void search_change(struct explorer *x, const char *text)
{
    free(x->search.text);
    x->search.text = xstrdup(text);
    x->search.direction = 0;
    x->search.not_found = false;
    x->search.matches = 0;
    explorer_want(x, JOB_SEARCH);
}

void search_cancel(struct explorer *x)
{
    history_recall(x, &x->search.from);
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
    x->search.accepted = true;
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
    x->focus = PANE_MAIN;
    begin(x);
    search_change(x, text);
}

/* A list is short enough to go round at once. NO_ROW if no item's name matches. */
static uint32_t find_in_list(struct explorer *x, struct list *list)
{
    size_t cursor = list->cursor, count = list->count;
    uint32_t found = NO_ROW;
    for (size_t i = x->search.direction != 0; count && i <= count && found == NO_ROW; i++) {
        list->cursor = (x->search.from.at.item + (x->search.direction < 0 ? count - i : i)) % count;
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
    job->item.id = x->search.from.at.tab == x->tab && x->search.from.at.item != NO_ROW
                       ? x->search.from.at.item
                       : job->item.id;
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

/* A text with a slash is looked for in a scope's whole path, and must reach into its last part. */
static bool line_matches(const struct job *job, uint32_t line, struct buf *scratch)
{
    const struct tree *tree = job->shown->result->tree;
    uint32_t row = job->shown->result->lines.v[line].row;
    if (!row || tree->key.view != VIEW_SCOPE || !strchr(job->text, '/'))
        return row && (search_in(tree->label[row], job->text) ||
                       (tree_title(tree, row, scratch) != tree->label[row] &&
                        search_in(tree_title(tree, row, scratch), job->text)));
    const char *name = tree_name(tree, row, scratch);
    size_t reach = strlen(tree->label[row]) + strlen(job->text), length = strlen(name);
    return search_in(name + (length > reach ? length - reach : 0), job->text);
}

/* Goes round the lines of the zoom. */
static bool find_line(struct job *job)
{
    size_t count = job->shown->result->lines.v[job->line].end - job->line,
           at = job->item.id - job->line;
    struct buf scratch = {0};
    bool found = false;
    for (size_t i = job->direction != 0; i <= count && !found && !job->progress.cancel; i++) {
        job->found = job->line + (job->direction < 0 ? at + count - i : at + i) % count;
        found = line_matches(job, job->found, &scratch);
    }
    buf_free(&scratch);
    return found;
}

/* `verdicts` holds, for each string, 0 if it is untried, 1 for no and 2 for yes. */
static bool event_matches(const struct job *job, const struct event *event, uint8_t *verdicts)
{
    if (!verdicts[event->name])
        verdicts[event->name] = 1 + !!search_in(profile_text(job->profile, event->name), job->text);
    return verdicts[event->name] == 2;
}

/* The nearest match in time on the cursor's rank, going round at the ends. */
static bool find_event(struct job *job)
{
    const struct profile *p = job->profile;
    const struct track *home;
    const struct event *from = profile_event(p, job->item.id, &home);
    uint8_t *verdicts = xcalloc(strtab_count(&p->strings), 1);
    uint64_t nearest = 0;
    job->found = 0;
    vec_each(track, &p->tracks) {
        for (size_t i = 0;
             track->rank == home->rank && i < track->events.n && !job->progress.cancel; i++) {
            const struct event *event = &track->events.v[i];
            if (!event_matches(job, event, verdicts))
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
        history_recall(x, &x->search.from);
    x->search.not_found = !job->ok && *job->text;
    if (job->ok) {
        go_to(x, job->found);
        explorer_want(x, JOB_MATCHES);
    } else if (x->search.not_found && x->prompt != PROMPT_SEARCH) {
        search_complain(x);
    }
    record_jump(x);
}

const struct job_type search_job = {QUEUE_OTHER,
                                    .interruptible = true,
                                    .needs_result = true,
                                    .doing = "searching…",
                                    .prepare = prepare_search,
                                    .run = run_search,
                                    .finish = finish_search};

/* Counting takes longer than finding, so it is a job of its own that no key waits for. It leaves
 * the number of matches in `found`, and in `direction` that of those up to the cursor. */
static void prepare_count(struct explorer *x, struct job *job)
{
    struct list *list = &x->panes[x->tab].list;
    size_t cursor = list->cursor;
    job->text = xstrdup(x->search.text);
    job->item = explorer_item(x, PANE_MAIN);
    job->item.event = list->count ? 0 : job->item.event;
    if ((job->shown = shown_hold(job->item.shown)))
        job->line = tree_pane_report(explorer_tree(x)).top;
    for (list->cursor = 0; !job->shown && list->cursor < list->count; list->cursor++) {
        const char *name = explorer_item(x, PANE_MAIN).name;
        job->found += name && search_in(name, job->text);
        job->direction = list->cursor == cursor ? (int)job->found : job->direction;
    }
    list->cursor = cursor;
}

static void count_events(struct job *job)
{
    const struct profile *p = job->profile;
    const struct track *home;
    const struct event *current = profile_event(p, job->item.event, &home);
    uint8_t *verdicts = xcalloc(strtab_count(&p->strings), 1);
    vec_each(track, &p->tracks) {
        for (size_t i = 0;
             track->rank == home->rank && i < track->events.n && !job->progress.cancel; i++) {
            const struct event *event = &track->events.v[i];
            if (!event_matches(job, event, verdicts))
                continue;
            job->found++;
            job->direction += event->start != current->start
                                  ? event->start < current->start
                                  : track->first_id + i <= job->item.event;
        }
    }
    free(verdicts);
}

static bool run_count(struct job *job)
{
    const struct line *lines = job->shown ? job->shown->result->lines.v : NULL;
    struct buf scratch = {0};
    for (uint32_t line = job->line; lines && line < lines[job->line].end && !job->progress.cancel;
         line++) {
        job->found += line_matches(job, line, &scratch);
        job->direction = lines[line].row == job->item.id ? (int)job->found : job->direction;
    }
    buf_free(&scratch);
    if (job->item.event)
        count_events(job);
    return true;
}

static void finish_count(struct explorer *x, struct job *job)
{
    x->search.match = job->item.id;
    x->search.number = job->direction;
    x->search.matches = *x->search.text && !strcmp(x->search.text, job->text) ? job->found : 0;
}

const struct job_type matches_job = {QUEUE_OTHER,          .interruptible = true,
                                     .needs_result = true, .prepare = prepare_count,
                                     .run = run_count,     .finish = finish_count};

void search_describe(struct explorer *x, struct buf *out)
{
    const struct search *s = &x->search;
    if (s->matches && *s->text && s->from.at.tab == x->tab &&
        s->match == explorer_item(x, PANE_MAIN).id)
        buf_printf(out, "match %s of %s", units_grouped(s->number).text,
                   units_grouped(s->matches).text);
}
