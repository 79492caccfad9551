#include <inttypes.h>

#include "explore/actions.h"
#include "explore/dialogs.h"

enum { MOST_LISTED = 100 };

void menu_open(struct explorer *x, const char *title)
{
    menu_close(x);
    x->menu.title = title;
}

void menu_add(struct explorer *x, char *label, char *command, bool unfinished)
{
    vec_push(&x->menu.items, (struct menu_item){label, command, unfinished});
}

void menu_close(struct explorer *x)
{
    vec_each(item, &x->menu.items) {
        free(item->label);
        free(item->command);
    }
    vec_free(&x->menu.items);
    x->menu = (struct menu){0};
}

void menu_choose(struct explorer *x)
{
    const struct menu_item *item = &x->menu.items.v[x->menu.cursor];
    char *commands = xstrdup(item->command), *rest = commands;
    bool unfinished = item->unfinished;
    menu_close(x);
    if (unfinished)
        prompt_open(x, PROMPT_COMMAND, commands);
    else
        for (char *command; (command = strsep(&rest, "\n"));)
            action_run(x, command);
    free(commands);
}

/* The step that a comparison would be about: the one in hand, or else the slowest. */
static uint32_t step_in_question(const struct explorer *x)
{
    const struct profile *p = x->profile;
    uint32_t step = profile_find_step(p, x->query.step), slowest = 1;
    if (x->tab == TAB_STEPS && x->steps.rows.n)
        return x->steps.rows.v[x->steps.cursor].step;
    for (uint32_t i = 2; i < p->steps.n; i++)
        slowest = p->steps.v[i].wall > p->steps.v[slowest].wall ? i : slowest;
    return step ? step : slowest;
}

static void offer_step(struct explorer *x, uint32_t step, const char *label, const char *base)
{
    const struct step *s = &x->profile->steps.v[step];
    menu_add(x,
             xasprintf("step %" PRId64 " (%s) against %s", s->number,
                       units_time((double)s->wall).text, label),
             xasprintf("set step %" PRId64 "\ncompare %s", s->number, base), false);
}

static void offer_single_steps(struct explorer *x, uint32_t step)
{
    const struct profile *p = x->profile;
    uint32_t first = step > MOST_LISTED / 2 ? step - MOST_LISTED / 2 : 1;
    for (uint32_t other = first; other < MIN(p->steps.n, first + MOST_LISTED); other++) {
        char base[40], label[96];
        snprintf(base, sizeof base, "step %" PRId64, p->steps.v[other].number);
        snprintf(label, sizeof label, "%s (%s)", base,
                 units_time((double)p->steps.v[other].wall).text);
        if (other != step)
            offer_step(x, step, label, base);
    }
}

static void offer_ranks(struct explorer *x)
{
    const struct profile *p = x->profile;
    const struct rank *rank = &vec_last(&p->ranks);
    vec_each(other, &p->ranks)
        rank = other->number == x->query.rank ? other : rank;
    if (x->tab == TAB_STEPS && x->steps.rows.n)
        rank = &p->ranks.v[x->steps.rows.v[x->steps.cursor].rank];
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

void menu_open_compare(struct explorer *x)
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
