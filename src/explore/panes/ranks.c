#include "explore/panes/ranks.h"

#include <inttypes.h>

#include "explore/actions.h"
#include "explore/jobs.h"

static const char *lacks(const struct profile *p)
{
    return p->metrics & BIT(METRIC_WAIT_MICROS)
               ? NULL
               : "no rank waits for another here: open the traces of all ranks together";
}

static const struct standing *current(const struct ranks_tab *tab)
{
    return tab->standings.n ? &tab->standings.v[tab->column] : NULL;
}

const struct lag *ranks_current_lag(const struct ranks_tab *tab)
{
    for (size_t i = 0; tab->step && i < tab->lags->rows.n; i++) {
        const struct lag *row = &tab->lags->rows.v[i];
        if (row->step == tab->step && tab->columns[row->rank] == tab->column)
            return row;
    }
    return NULL;
}

void ranks_select(struct ranks_tab *tab, size_t column, uint32_t step)
{
    size_t cell = column / tab->ranks_per_cell;
    tab->column = column;
    tab->step = step;
    for (size_t i = 0; !step && i < tab->standings.n; i++)
        if (i / tab->ranks_per_cell == cell && tab->standings.v[i].lead > current(tab)->lead)
            tab->column = i;
    const struct lag *best = NULL;
    for (size_t i = 0; step && i < tab->lags->rows.n; i++) {
        const struct lag *row = &tab->lags->rows.v[i];
        if (tab->columns[row->rank] / tab->ranks_per_cell != cell ||
            (row->step - 1) / tab->steps_per_line != (step - 1) / tab->steps_per_line ||
            (best && row->lead <= best->lead))
            continue;
        best = row;
        tab->column = tab->columns[row->rank];
        tab->step = row->step;
    }
}

static int by_number(const void *a, const void *b, void *ranks)
{
    return COMPARE(((const struct rank *)ranks)[((const struct standing *)a)->rank].number,
                   ((const struct rank *)ranks)[((const struct standing *)b)->rank].number);
}

static bool run_map(struct job *job)
{
    const struct profile *p = job->profile;
    struct ranks_tab *tab = job->made = xmalloc(1, sizeof *tab);
    *tab = (struct ranks_tab){lags_of(p), lags_standings(p, 1, p->steps.n),
                              xmalloc(p->ranks.n, sizeof *tab->columns), .ranks_per_cell = 1,
                              .steps_per_line = 1};
    uint32_t worst = tab->standings.n ? tab->standings.v->rank : 0;
    if (tab->standings.n)
        qsort_r(tab->standings.v, tab->standings.n, sizeof *tab->standings.v, by_number,
                p->ranks.v);
    memset(tab->columns, 0xff, p->ranks.n * sizeof *tab->columns);
    vec_each(standing, &tab->standings)
        tab->columns[standing->rank] = standing - tab->standings.v;
    for (size_t rank = 0; rank < p->ranks.n; rank++)
        tab->columns[rank] = tab->columns[tab->lags->firsts[rank]];
    tab->column = tab->standings.n ? tab->columns[worst] : 0;
    return true;
}

static void finish_map(struct explorer *x, struct job *job)
{
    (void)x;
    struct ranks_tab *tab = job->pane->state, *made = job->made, old = *tab;
    *tab = *made;
    *made = old;
}

static void empty(struct ranks_tab *tab)
{
    vec_free(&tab->standings);
    free(tab->columns);
}

static void discard(void *made)
{
    if (made)
        empty(made);
    free(made);
}

static const struct job_type map_job = {QUEUE_OTHER, .run = run_map, .finish = finish_map,
                                        .discard = discard};

/* The typical rank itself is set against its neighbour. */
static uint32_t counterpart(const struct ranks_tab *tab)
{
    const struct standing *own = current(tab);
    return own->typical != own->rank ? own->typical : own[tab->column ? -1 : 1].rank;
}

static void compare_with_typical(struct explorer *x, const struct ranks_tab *tab)
{
    const struct profile *p = x->profile;
    char base[32];
    snprintf(base, sizeof base, "rank %" PRId64, p->ranks.v[counterpart(tab)].number);
    x->query.step = tab->step ? p->steps.v[tab->step].number : STEP_MEAN;
    x->query.rank = p->ranks.v[current(tab)->rank].number;
    act_compare(x, base);
    explorer_follow_step(x);
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    struct ranks_tab *tab = pane->state;
    if (tab->standings.n < 2)
        return;
    size_t steps = profile_step_count(x->profile), last = tab->standings.n - 1;
    if (motion <= MOTION_LAST) {
        size_t per = tab->steps_per_line, line = (tab->step + per - 1) / per;
        line = motion_in_list(x, motion, line, 1 + (steps + per - 1) / per);
        ranks_select(tab, tab->column, line ? (line - 1) * per + 1 : 0);
    } else if (motion == MOTION_LEFT || motion == MOTION_RIGHT) {
        size_t before = tab->column - MIN(tab->column, tab->ranks_per_cell);
        ranks_select(tab,
                     motion == MOTION_LEFT ? before : MIN(tab->column + tab->ranks_per_cell, last),
                     tab->step);
    } else if (motion == MOTION_PAN_LEFT || motion == MOTION_PAN_RIGHT) {
        tab->column =
            motion == MOTION_PAN_LEFT ? MAX(tab->column, 1) - 1 : MIN(tab->column + 1, last);
    } else if (motion == MOTION_CLOSER && tab->ranks_per_cell > 1) {
        tab->zoom++;
        tab->ranks_per_cell /= 2;
    } else if (motion == MOTION_FARTHER || motion == MOTION_BACK) {
        tab->zoom = motion == MOTION_BACK ? 0 : MAX(tab->zoom - 1, 0);
    } else if (motion == MOTION_TOGGLE) {
        act_pin_rank(x, (char[]){""});
    } else if (motion == MOTION_ENTER) {
        compare_with_typical(x, tab);
    }
}

static struct item item(struct explorer *x, struct pane *pane)
{
    const struct ranks_tab *tab = pane->state;
    if (!current(tab))
        return (struct item){.id = NO_ROW};
    uint32_t rank = current(tab)->rank;
    return (struct item){tab->step * tab->standings.n + tab->column,
                         .name = profile_text(x->profile, x->profile->ranks.v[rank].name),
                         .step = tab->step, .rank = rank};
}

static void describe(struct explorer *x, struct pane *pane, struct page *page)
{
    const struct profile *p = x->profile;
    const struct standing *s = current(pane->state);
    page_add(page, ENTRY_TITLE, "", "rank %" PRId64 ", over all steps", p->ranks.v[s->rank].number);
    page_add(page, ENTRY_FACT, "step", "%s", page_exact_time(s->wall).text);
    page_add(page, ENTRY_FACT, "waits", "%s; the typical rank, %" PRId64 ", waits %s",
             units_time(s->waiting).text, p->ranks.v[s->typical].number,
             units_time(s->waiting + s->lead).text);
    page_add(page, ENTRY_FACT, "straggles", "in %u of %u steps", s->steps_straggling, s->steps);
    vec_each(device, &p->devices)
        if (device->used && device->rank == s->rank)
            page_add(page, ENTRY_FACT, "device", "%s %s", profile_text(p, device->name),
                     profile_text(p, device->model));
}

static void tabulate(struct explorer *x, struct pane *pane, struct sheet *sheet)
{
    const struct profile *p = x->profile;
    const struct ranks_tab *tab = pane->state;
    sheet->name = "ranks";
    buf_printf(&sheet->title, "%s: how long each rank waits, and holds the others up",
               profile_text(p, p->title));
    sheet_column(sheet, "step", "step", SHEET_ID);
    sheet_column(sheet, "rank", "rank", SHEET_ID);
    sheet_column(sheet, "exposed_wait_micros", "waits", SHEET_TIME);
    sheet_column(sheet, "lead_micros", "holds up", SHEET_TIME);
    for (size_t i = 0; tab->lags && i < tab->lags->rows.n; i++) {
        const struct lag *row = &tab->lags->rows.v[i];
        sheet_number(sheet, (double)p->steps.v[row->step].number);
        sheet_number(sheet, (double)p->ranks.v[row->rank].number);
        sheet_number(sheet, (double)row->waiting);
        sheet_number(sheet, (double)MAX(row->lead, 0));
    }
}

static void release(struct pane *pane)
{
    empty(pane->state);
}

const struct pane_type ranks_pane_type = {.size = sizeof(struct ranks_tab),
                                          .release = release,
                                          .job = &map_job,
                                          .lacks = lacks,
                                          .move = move,
                                          .item = item,
                                          .describe = describe,
                                          .tabulate = tabulate};
