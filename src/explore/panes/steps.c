#include "explore/panes/steps.h"

#include <inttypes.h>

#include "explore/jobs.h"

static const struct breakdown *current_row(const struct pane *pane)
{
    return &((const struct steps_tab *)pane->state)->rows[pane->list.cursor];
}

static void follow_step(struct explorer *x, struct pane *pane)
{
    const struct steps_tab *tab = pane->state;
    uint32_t step = profile_find_step(x->profile, x->query.step);
    bool found = false;
    for (size_t i = 0; i < pane->list.count; i++) {
        const struct breakdown *row = &tab->rows[i];
        bool suits = x->query.rank == RANK_ALL
                         ? row->straggler
                         : x->profile->ranks.v[row->rank].number == x->query.rank;
        if (row->step == step && (suits || !found))
            pane->list.cursor = i;
        found |= row->step == step;
    }
}

static bool run_steps(struct job *job)
{
    struct slice all = {job->profile, .rank = RANK_ALL, .peaks = job->query.peaks.peaks};
    job->made = rates_mfu_by_breakdown(&all);
    return true;
}

static void finish_steps(struct explorer *x, struct job *job)
{
    struct steps_tab *tab = job->pane->state;
    const breakdown_vec *rows = breakdown_of(x->profile);
    tab->rows = rows->v;
    free(tab->mfu);
    tab->mfu = job_take(job, NULL);
    tab->has_mfu = false;
    job->pane->list.count = rows->n;
    vec_each(row, rows) {
        if (row->wall > tab->longest && (row->outlier || row->straggler))
            job->pane->list.cursor = row - rows->v;
        tab->longest = MAX(tab->longest, row->wall);
        tab->has_mfu |= tab->mfu[row - rows->v] > 0;
    }
    follow_step(x, job->pane);
}

static const struct job_type steps_job = {QUEUE_OTHER, .run = run_steps, .finish = finish_steps,
                                          .discard = free};

static void update(struct explorer *x, struct pane *pane)
{
    struct steps_tab *tab = pane->state;
    if (strcmp(tab->peaks.text, x->query.peaks.text) != 0) {
        tab->peaks = x->query.peaks;
        pane->asked = false;
    }
}

static void release(struct pane *pane)
{
    free(((struct steps_tab *)pane->state)->mfu);
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    if (motion != MOTION_ENTER || !pane->list.count)
        return;
    x->query.step = x->profile->steps.v[current_row(pane)->step].number;
    if (x->profile->ranks.n > 1)
        x->query.rank = x->profile->ranks.v[current_row(pane)->rank].number;
    x->query.time_range = (struct interval){0};
    explorer_follow_step(x);
    explorer_show_tab(x, x->query.view);
}

static struct item item(struct explorer *x, struct pane *pane)
{
    (void)x;
    if (!pane->list.count)
        return (struct item){.id = NO_ROW};
    return (struct item){pane->list.cursor, .step = current_row(pane)->step,
                         .rank = current_row(pane)->rank};
}

static void describe(struct explorer *x, struct pane *pane, struct page *page)
{
    const struct profile *p = x->profile;
    const struct breakdown *row = current_row(pane);
    page_add(page, ENTRY_TITLE, "", "step %" PRId64 "%s%s", p->steps.v[row->step].number,
             p->ranks.n > 1 ? " on " : "",
             p->ranks.n > 1 ? profile_text(p, p->ranks.v[row->rank].name) : "");
    page_add(page, ENTRY_FACT, "wall", "%s", page_exact_time((double)row->wall).text);
    for (int part = 0; part < PART_COUNT; part++)
        page_add(page, ENTRY_LISTED, units_time((double)row->parts[part]).text, "%s",
                 part_names[part]);
    double mfu = ((const struct steps_tab *)pane->state)->mfu[pane->list.cursor];
    if (mfu > 0)
        page_add(page, ENTRY_FACT, "MFU", "%s of the FLOPs that the devices could do",
                 units_format(UNIT_PERCENT, mfu).text);
    for (uint32_t id = 1; id < p->devices.n; id++)
        if (p->devices.v[id].used && p->devices.v[id].rank == row->rank)
            page_add(page, ENTRY_FACT, "device", "%s %s", profile_text(p, p->devices.v[id].name),
                     profile_text(p, p->devices.v[id].model));
}

static bool write_file(struct job *job, FILE *out)
{
    struct slice slice;
    return slice_make(&slice, job->profile, STEP_ALL, RANK_ALL, 0, &job->error) &&
           write_steps(&slice, job->query.output.format, 0, out, &job->error);
}

const struct pane_type steps_pane_type = {.size = sizeof(struct steps_tab),

                                          .job = &steps_job,
                                          .release = release,
                                          .update = update,
                                          .follow_step = follow_step,
                                          .move = move,
                                          .item = item,
                                          .describe = describe,
                                          .formats = ~0U,
                                          .write = write_file};
