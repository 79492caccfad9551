#include "explore/panes/collectives.h"

#include <inttypes.h>
#include <math.h>

#include "explore/jobs.h"
#include "explore/navigate.h"
#include "model/collectives.h"
#include "report/collectives.h"

static const struct traffic *current_row(const struct pane *pane)
{
    return &((const struct collectives_tab *)pane->state)->table->rows.v[pane->list.cursor];
}

static const char *lacks(const struct profile *p)
{
    return p->members.n ? NULL : "this profile has no collectives";
}

static bool run_sum(struct job *job)
{
    struct traffic_table *table = job->made = xcalloc(1, sizeof *table);
    if (slice_make(&table->slice, job->profile, job->query.step, job->query.rank, 0, &job->error))
        table->rows = traffic_sum(&table->slice);
    return true;
}

static void finish_sum(struct explorer *x, struct job *job)
{
    (void)x;
    struct collectives_tab *tab = job->pane->state;
    struct list *list = &job->pane->list;
    tab->table = job_take(job, tab->table);
    list->count = tab->table->rows.n;
    list->cursor = MIN(list->cursor, MAX(list->count, 1) - 1);
}

static void discard(void *made)
{
    struct traffic_table *table = made;
    if (table)
        vec_free(&table->rows);
    free(table);
}

static const struct job_type sum_job = {QUEUE_OTHER, .run = run_sum, .finish = finish_sum,
                                        .discard = discard};

static void follow_step(struct explorer *x, struct pane *pane)
{
    (void)x;
    pane->asked = false;
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    if (motion == MOTION_ENTER && pane->list.count &&
        !navigate_to(x, PANE_SCOPE, (struct destination){.site = current_row(pane)->site}))
        navigate_to(x, PANE_OP, (struct destination){.site = current_row(pane)->site});
}

static struct item item(struct explorer *x, struct pane *pane)
{
    (void)x;
    if (!pane->list.count)
        return (struct item){.id = NO_ROW};
    const struct traffic *row = current_row(pane);
    return (struct item){pane->list.cursor, .name = collective_names[row->exchange->kind],
                         .site = row->site, .rank = row->last_rank};
}

static void describe(struct explorer *x, struct pane *pane, struct page *page)
{
    const struct profile *p = x->profile;
    const struct traffic *row = current_row(pane);
    const struct exchange *exchange = row->exchange;
    page_add(page, ENTRY_TITLE, "", "%s", collective_names[exchange->kind]);
    if (exchange->group)
        page_add(page, ENTRY_FACT, "group", "%s %s", profile_text(p, exchange->group),
                 profile_text(p, exchange->purpose));
    if (exchange->bytes)
        page_add(page, ENTRY_FACT, "size", "%s bytes", units_grouped(exchange->bytes).text);
    page_add(page, ENTRY_FACT, "transfer", "%s each",
             page_exact_time(ratio(row->transfer, row->count)).text);
    if (isnan(row->wait))
        page_add(page, ENTRY_FACT, "wait",
                 "unknown, and part of the transfer: no other member's "
                 "call is matched");
    else
        page_add(page, ENTRY_FACT, "wait", "%s, summed over the ranks",
                 page_exact_time(row->wait).text);
    if (!isnan(row->last_share))
        page_add(page, ENTRY_FACT, "last", "rank %" PRId64 ", in %s of them",
                 p->ranks.v[row->last_rank].number,
                 units_format(UNIT_PERCENT, 100 * row->last_share).text);
}

static void tabulate(struct explorer *x, struct pane *pane, struct sheet *sheet)
{
    (void)x;
    const struct traffic_table *table = ((struct collectives_tab *)pane->state)->table;
    if (table)
        tabulate_collectives(&table->slice, &table->rows, sheet);
}

static void release(struct pane *pane)
{
    discard(((struct collectives_tab *)pane->state)->table);
}

const struct pane_type collectives_pane_type = {.size = sizeof(struct collectives_tab),
                                                .release = release,
                                                .job = &sum_job,
                                                .lacks = lacks,
                                                .follow_step = follow_step,
                                                .move = move,
                                                .item = item,
                                                .describe = describe,
                                                .tabulate = tabulate};
