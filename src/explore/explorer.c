#include "explore/explorer.h"

#include <stdarg.h>

#include "base/text.h"

static void free_places(place_vec *places)
{
    vec_each(place, places)
        free(place->bookmark);
    vec_free(places);
}

void explorer_unload(struct explorer *x)
{
    for (struct pane *pane = x->panes; pane < x->panes + PANE_COUNT; pane++) {
        if (pane->type->release)
            pane->type->release(pane);
        memset(pane->state, 0, pane->type->size);
        pane->list = (struct list){0};
        pane->asked = pane->typing = false;
    }
    engine_free(x->engine);
    profile_free(x->profile);
    vec_push(&x->history.back, x->history.destination);
    vec_push(&x->history.forward, x->search.from);
    free_places(&x->history.back);
    free_places(&x->history.forward);
    x->history = (struct history){0};
    x->search = (struct search){x->search.text, .from.at.item = NO_ROW};
    x->followed_site = 0;
    x->engine = NULL;
    x->profile = NULL;
}

void explorer_tell(struct explorer *x, enum telling telling, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct buf clean = {0};
    text_clean(&clean, text, strlen(text));
    if (telling == TELL_WARNING) {
        vec_push(&x->messages, buf_take(&clean));
        x->warnings++;
        return;
    }
    buf_free(&x->notice);
    x->notice = clean;
    x->notice_is_error = telling == TELL_ERROR;
}

struct binding *explorer_binding(const struct explorer *x, const char *key)
{
    vec_each(binding, &x->bindings)
        if (!strcmp(binding->key, key))
            return binding;
    return NULL;
}

const char *explorer_key_for(const struct explorer *x, const char *command)
{
    vec_each(binding, &x->bindings)
        if (!strcmp(binding->command, command) && binding_key(binding) == binding->key)
            return binding->key;
    return NULL;
}

bool explorer_offers(const struct explorer *x, enum pane_id tab)
{
    const struct pane_type *type = x->panes[tab].type;
    return !type->lacks || (x->profile && !type->lacks(x->profile));
}

void explorer_show_tab(struct explorer *x, int tab)
{
    struct pane *pane = &x->panes[tab];
    if (x->profile && !explorer_offers(x, tab)) {
        explorer_say(x, "%s", pane->type->lacks(x->profile));
        return;
    }
    x->tab = tab;
    x->tab_chosen = true;
    if (pane->type->show)
        pane->type->show(x, pane);
}

void explorer_focus(struct explorer *x, enum pane_id id)
{
    struct pane *pane = &x->panes[id];
    x->focus = id;
    pane->open = true;
    if (pane->type->show)
        pane->type->show(x, pane);
}

/* Steps are found as a profile loads, and a what-if needs the events that a large job drops. */
static void load_if_needed(struct explorer *x)
{
    bool has_other_steps =
        strcmp(x->query.step_marker, profile_text(x->profile, x->profile->step_marker)) != 0;
    if (explorer_awaits(x, JOB_LOAD) ||
        !(has_other_steps || (x->query.what_if[0] && x->profile->lacks_events)))
        return;
    x->query.step = has_other_steps ? STEP_MEAN : x->query.step;
    x->query.base_step = has_other_steps ? STEP_SAME : x->query.base_step;
    explorer_want(x, JOB_LOAD);
}

void explorer_update(struct explorer *x)
{
    struct pane *tab = &x->panes[x->tab];
    if (!x->profile)
        return;
    load_if_needed(x);
    for (struct pane *pane = x->panes; pane < x->panes + PANE_COUNT; pane++)
        if (pane->type->update)
            pane->type->update(x, pane);
    if (tab->type->job && !tab->asked)
        explorer_want(x, JOB_PANE + x->tab);
    tab->asked = true;
}

void explorer_follow_step(struct explorer *x)
{
    for (struct pane *pane = x->panes; x->profile && pane < x->panes + PANE_COUNT; pane++)
        if (pane->type->follow_step)
            pane->type->follow_step(x, pane);
}

struct item explorer_item(struct explorer *x, enum pane_id id)
{
    struct pane *pane = explorer_pane(x, id);
    const struct tree_pane *tree = pane->type->shows_tree ? explorer_tree(x) : NULL;
    if (tree)
        return (struct item){.id = tree_pane_line(tree)->row, .shown = tree->shown};
    return pane->type->item ? pane->type->item(x, pane) : (struct item){.id = NO_ROW};
}

void explorer_move(struct explorer *x, enum pane_id id, enum motion motion)
{
    struct pane *pane = explorer_pane(x, id);
    if (pane->list.count)
        pane->list.cursor = motion_in_list(x, motion, pane->list.cursor, pane->list.count);
    if (pane->type->move)
        pane->type->move(x, pane, motion);
}

int motion_lines(const struct explorer *x, enum motion motion)
{
    const int sizes[] = {1, MAX(x->page_height - 1, 1), MAX(x->page_height / 2, 1), INT32_MAX};
    return motion > MOTION_LAST ? 0 : motion % 2 ? sizes[motion / 2] : -sizes[motion / 2];
}

size_t motion_in_list(const struct explorer *x, enum motion motion, size_t cursor, size_t count)
{
    return CLAMP((int64_t)cursor + motion_lines(x, motion), 0, (int64_t)count - 1);
}

void prompt_open(struct explorer *x, enum prompt_kind kind, const char *text)
{
    menu_close(x);
    x->prompt = kind;
    editor_set(&x->editors[kind], text);
}

void menu_open(struct explorer *x, const char *title)
{
    menu_close(x);
    x->menu.title = title;
}

void menu_add(struct explorer *x, char *label, char *command, bool unfinished)
{
    vec_push(&x->menu.items, (struct menu_item){label, command, unfinished});
    x->menu.list.count++;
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

struct page *explorer_open_pager(struct explorer *x, const char *title)
{
    menu_close(x);
    page_free(&x->pager);
    x->pager_title = title;
    return &x->pager;
}
