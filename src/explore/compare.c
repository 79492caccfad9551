/* Choosing what to compare with. */
#include <inttypes.h>

#include "base/text.h"
#include "explore/actions.h"
#include "query/options.h"

enum { MOST_LISTED = 100 };

/* Each step's time, by id. The caller frees the array. */
static picos *step_times(const struct explorer *x)
{
    return slice_walls_by_step(&(struct slice){.profile = x->profile, .rank = RANK_ALL});
}

/* The step that a comparison would be about: the one in hand, or else the slowest. */
static uint32_t step_in_question(struct explorer *x)
{
    const struct profile *p = x->profile;
    uint32_t step = profile_find_step(p, x->query.step), slowest = 1;
    if (explorer_item(x, PANE_MAIN).step)
        return explorer_item(x, PANE_MAIN).step;
    picos *times = step_times(x);
    for (uint32_t i = 2; i < p->steps.n; i++)
        slowest = times[i] > times[slowest] ? i : slowest;
    free(times);
    return step ? step : slowest;
}

static void offer_step(struct explorer *x, uint32_t step, const char *label, const char *base)
{
    const struct step *s = &x->profile->steps.v[step];
    picos *times = step_times(x);
    menu_add(x,
             xasprintf("step %" PRId64 " (%s) against %s", s->number,
                       units_time((double)times[step]).text, label),
             xasprintf("set step %" PRId64 "\ncompare %s", s->number, base), false);
    free(times);
}

static void offer_single_steps(struct explorer *x, uint32_t step)
{
    const struct profile *p = x->profile;
    picos *times = step_times(x);
    uint32_t first = step > MOST_LISTED / 2 ? step - MOST_LISTED / 2 : 1;
    for (uint32_t other = first; other < MIN(p->steps.n, first + MOST_LISTED); other++) {
        char base[40], label[96];
        snprintf(base, sizeof base, "step %" PRId64, p->steps.v[other].number);
        snprintf(label, sizeof label, "%s (%s)", base, units_time((double)times[other]).text);
        if (other != step)
            offer_step(x, step, label, base);
    }
    free(times);
}

static void offer_ranks(struct explorer *x)
{
    const struct profile *p = x->profile;
    const struct rank *rank = &vec_last(&p->ranks);
    vec_each(other, &p->ranks)
        rank = other->number == x->query.rank ? other : rank;
    if (explorer_item(x, PANE_MAIN).step)
        rank = &p->ranks.v[explorer_item(x, PANE_MAIN).rank];
    for (const struct rank *other = p->ranks.v; other < p->ranks.v + MIN(p->ranks.n, MOST_LISTED);
         other++)
        if (other != rank)
            menu_add(x,
                     xasprintf("%s against %s", profile_text(p, rank->name),
                               profile_text(p, other->name)),
                     xasprintf("set rank %" PRId64 "\ncompare rank %" PRId64, rank->number,
                               other->number),
                     false);
}

/* The likeliest first. */
static void offer_bases(struct explorer *x)
{
    size_t steps = profile_step_count(x->profile);
    uint32_t step = steps > 1 ? step_in_question(x) : 0;
    bool ranks_first = x->query.rank != RANK_ALL || steps < 3;
    menu_open(x, "Compare");
    if (query_compares(&x->query))
        menu_add(x, xstrdup("stop comparing"), xstrdup("compare off"), false);
    if (ranks_first)
        offer_ranks(x);
    if (steps > 2) {
        offer_step(x, step, "the median of the others", "median");
        offer_step(x, step, "the mean of the others", "mean");
    }
    if (steps == 2)
        offer_single_steps(x, step);
    menu_add(x, xstrdup("against another file or folder..."), xstrdup("compare "), true);
    if (!ranks_first)
        offer_ranks(x);
    if (steps > 2)
        offer_single_steps(x, step);
}

void compare_clear(struct query *query)
{
    query->base[0] = query->what_if[0] = '\0';
    query->base_step = STEP_SAME;
    query->base_rank = RANK_SAME;
    query->base_at = AT_SAME;
    query->swap = false;
}

static bool choose_base(struct query *query, const char *what, struct error *error)
{
    compare_clear(query);
    query->order_by = ORDER_AUTO;
    if (!strcmp(what, "off"))
        return true;
    if (text_starts(what, "step ") || !strcmp(what, "mean") || !strcmp(what, "median"))
        return query_set(query, "base_step", what + (*what == 's' ? strlen("step ") : 0), error);
    if (text_starts(what, "rank "))
        return query_set(query, "base_rank", what + strlen("rank "), error);
    char *path = editor_typed_path(what);
    bool ok = query_set(query, "base", path, error);
    free(path);
    return ok;
}

void act_compare(struct explorer *x, char *what)
{
    struct query query = x->query;
    struct error error;
    if (!*what) {
        offer_bases(x);
    } else if (choose_base(&query, what, &error)) {
        x->query = query;
        explorer_show_tab(x, x->panes[x->tab].type->shows_tree ? (int)x->tab : (int)x->query.view);
    } else {
        explorer_complain(x, "%s", error.text);
    }
}

void act_swap(struct explorer *x)
{
    if (!query_compares(&x->query)) {
        explorer_say(x, "nothing is being compared");
        return;
    }
    x->query.swap ^= true;
    explorer_want(x, JOB_QUERY);
}
