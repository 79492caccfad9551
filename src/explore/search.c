#include "explore/search.h"

#include <ctype.h>

#include "explore/actions.h"
#include "explore/jobs.h"

const char *search_in(const char *text, const char *wanted)
{
    for (const char *c = wanted; *c; c++)
        if (isupper((unsigned char)*c))
            return strstr(text, wanted);
    return strcasestr(text, wanted);
}

static uint32_t position(struct explorer *x)
{
    if (x->tab == TAB_TIMELINE)
        return timeline_event_id(&x->timeline);
    return explorer_tree(x) ? tree_pane_line(explorer_tree(x))->row : 0;
}

void search_begin(struct explorer *x)
{
    x->search.from = position(x);
    x->search.unfolded.n = 0;
    timeline_remember(&x->timeline);
}

static uint32_t starting_line(const struct explorer *x, const struct result *result)
{
    uint32_t row = x->search.from;
    return row < result->tree->count && result->line_of[row] != NO_LINE ? result->line_of[row] : 0;
}

static void go_back(struct explorer *x)
{
    struct tree_pane *pane = explorer_tree(x);
    if (x->tab == TAB_TIMELINE)
        timeline_recall(&x->timeline);
    if (x->tab >= VIEW_COUNT || !pane)
        return;
    while (x->search.unfolded.n)
        pane->open[vec_pop(&x->search.unfolded)] = false;
    tree_pane_go(pane, MAX(starting_line(x, tree_pane_result(pane)), tree_pane_report(pane).top));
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
    const struct tree_pane *pane = x->tab < VIEW_COUNT ? explorer_tree(x) : NULL;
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

void act_search_again(struct explorer *x, int direction, char *none)
{
    (void)none;
    if (!x->search.text || !*x->search.text) {
        explorer_say(x, "nothing has been searched for yet");
        return;
    }
    x->search.from = position(x);
    x->search.unfolded.n = 0;
    x->search.direction = direction;
    explorer_want(x, JOB_SEARCH);
}

static void prepare_search(struct explorer *x, struct job *job)
{
    const struct tree_pane *pane = x->tab < VIEW_COUNT ? explorer_tree(x) : NULL;
    job->text = xstrdup(x->search.text);
    job->direction = x->search.direction;
    job->subject = (struct subject){x->tab, x->results, x->search.from};
    if (pane) {
        job->shown = shown_hold(pane->shown);
        job->line = tree_pane_report(pane).top;
        job->subject.id = MAX(starting_line(x, pane->shown->result), job->line);
    }
}

/* Goes round the lines of the zoom. A text with a slash is looked for in a scope's whole path, and
 * must reach into its last part. */
static bool find_line(struct job *job)
{
    const struct result *result = job->shown->result;
    const struct tree *tree = result->tree;
    size_t count = result->lines.v[job->line].end - job->line, at = job->subject.id - job->line;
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
    const struct event *from = profile_event(p, job->subject.id, &home);
    uint8_t *verdicts = xcalloc(strtab_count(&p->strings), 1); /* 0 untried, 1 no, 2 yes */
    uint64_t nearest = 0;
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
            if (!distance && job->direction && COMPARE(id, job->subject.id) != job->direction)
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
    if (!*job->text)
        return false;
    return job->shown ? find_line(job)
                      : job->subject.tab == TAB_TIMELINE && job->subject.id && find_event(job);
}

static void go_to_match(struct explorer *x, struct tree_pane *pane, uint32_t line)
{
    const struct line *lines = tree_pane_result(pane)->lines.v;
    for (uint32_t at = line; at;)
        if (!pane->open[lines[at = lines[at].parent].row])
            vec_push(&x->search.unfolded, lines[at].row);
    tree_pane_go(pane, line);
}

static void finish_search(struct explorer *x, struct job *job)
{
    if (job->subject.tab != x->tab || (job->shown && job->shown != explorer_tree(x)->shown))
        return;
    if (!job->direction)
        go_back(x);
    x->search.not_found = !job->ok && *job->text;
    if (job->ok && job->shown)
        go_to_match(x, explorer_tree(x), job->found);
    else if (job->ok)
        timeline_show_event(&x->timeline, job->found);
    else if (x->search.not_found && x->prompt != PROMPT_SEARCH)
        search_complain(x);
}

const struct job_type search_job = {QUEUE_OTHER, true, prepare_search, run_search, finish_search};
