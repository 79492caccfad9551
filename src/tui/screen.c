#include "tui/screen.h"

#include "base/text.h"
#include "explore/actions.h"
#include "report/cells.h"

enum {
    SIDEBAR_WIDTH = 33,
    LEAST_MAIN_WIDTH = 36,
    LEAST_MAIN_HEIGHT = 6,
    DETAILS_BESIDE_FROM = 150, /* columns left after the sidebar */
    LISTING_UNASKED_FROM = 24,
    DETAILS_UNASKED_FROM = 160,
    METERS_UNASKED_FROM = 30, /* lines */
    WIDEST_NOTICE = 64,
};

#define DRAWER(id, name, ...) [PANE_##id] = draw_##name,
static pane_drawer *const drawers[PANE_COUNT] = {TABS(DRAWER) PANELS(DRAWER)};

struct spot *screen_mark(struct screen *s, const struct pen *pen, int from, spot_handler *click,
                         size_t value)
{
    vec_push(&s->spots, (struct spot){{from, pen->y, pen->x - from, 1}, click, .value = value});
    return &vec_last(&s->spots);
}

void screen_hints(struct screen *s, const struct pane *pane, const char *hints)
{
    s->hints = pane == explorer_pane(s->x, s->x->focus) ? hints : s->hints;
}

struct pen screen_row(const struct screen *s, struct rect rect, int line, enum pane_id pane,
                      bool current)
{
    bool focused = s->x->focus == pane && !s->x->menu.title;
    return current ? pen_highlighting(rect, line, focused ? ROLE_CURSOR : ROLE_CURSOR_AWAY)
                   : pen_at(rect, line);
}

void screen_editor(struct screen *s, struct pen *pen, struct editor *editor)
{
    int cursor;
    const char *text = editor_window(editor, pen_room(pen), &cursor);
    if (pen_room(pen)) {
        s->cursor_x = pen->x + cursor;
        s->cursor_y = pen->y;
    }
    pen_put(pen, ROLE_TEXT, text);
}

void screen_scroll(size_t *scroll, size_t cursor, size_t count, int height)
{
    size_t lines = MAX(height, 1), margin = lines > 4;
    *scroll = MIN(*scroll, cursor - MIN(cursor, margin));
    *scroll = MAX(*scroll + lines, cursor + margin + 1) - lines;
    *scroll = MIN(*scroll, count - MIN(count, lines));
}

void draw_list(struct screen *s, struct rect rect, struct pane *pane,
               void (*draw_item)(struct screen *s, struct pen *pen, size_t index,
                                 const void *context),
               const void *context)
{
    struct list *list = &pane->list;
    screen_scroll(&list->scroll, list->cursor, list->count, rect.height);
    for (size_t i = list->scroll, y = 0; i < list->count && (int)y < rect.height; i++, y++) {
        struct pen pen = screen_row(s, rect, (int)y, MAX(pane->id, PANE_MAIN), i == list->cursor);
        screen_mark(s, &(struct pen){.x = pen.right, .y = pen.y}, rect.x, click_item, i);
        draw_item(s, &pen, i, context);
    }
}

int draw_wrapped(struct rect rect, int line, int role, const char *text)
{
    int first = line;
    do {
        size_t length = *text ? text_wrap(text, MAX(rect.width, 1)) : 0;
        struct pen pen = pen_at(rect, line++);
        if (pen_room(&pen))
            pen_printf(&pen, role, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
    } while (*text);
    return line - first;
}

void draw_name_fitted(struct pen *pen, int role, const char *name, int width)
{
    struct buf fitted = {0};
    report_fit_name(&fitted, name, MAX(width, 1), "…");
    pen_put(pen, role, buf_text(&fitted));
    buf_free(&fitted);
}

void draw_block_name(struct pen *pen, int role, const char *name, int width)
{
    enum { SHORTEST = 3, NARROW = 20 };
    struct pen inside = {pen->x, pen->y, MIN(pen->right, pen->x + width), pen->highlight};
    if (width >= NARROW || text_width(name) <= width) {
        draw_name_fitted(&inside, role, name, width);
    } else if (width >= SHORTEST) { /* the start of the last part of aten::mm or dense/MatMul */
        const char *part = name + strcspn(name, "<(");
        while (part > name && part[-1] != '/' && !text_starts(MAX(part - 2, name), "::"))
            part--;
        pen_put(&inside, role, *part ? part : name);
    }
    pen_repeat(&inside, role, " ", pen_room(&inside));
    pen->x = inside.x;
}

void draw_caption(struct rect rect, const char *name, const char *figures)
{
    struct pen pen = pen_at(rect, 0);
    pen.x++;
    draw_name_fitted(&pen, ROLE_TITLE, name, rect.width - text_width(figures) - 2);
    pen_put(&pen, ROLE_TEXT, figures);
}

const char *short_device_name(const struct profile *profile, uint32_t device)
{
    const char *name = text_basename(profile_text(profile, profile->devices.v[device].name));
    return name + (text_starts(name, "device:") ? strlen("device:") : 0);
}

void draw_notice(struct rect rect, const char *text)
{
    int width = MIN(MIN(text_width(text), WIDEST_NOTICE), rect.width - 2);
    rect_take_top(&rect, rect.height / 3);
    rect_take_left(&rect, (rect.width - width) / 2);
    draw_wrapped(rect_take_left(&rect, width), 0, ROLE_TEXT, text);
}

static void draw_rule(struct rect rect, const char *title, bool focused, const char *note)
{
    struct pen pen = pen_at(rect, 0);
    int role = focused ? ROLE_FOCUS : ROLE_BORDER;
    pen_put(&pen, role, "─ ");
    pen_put(&pen, focused ? ROLE_FOCUS : ROLE_TITLE, title);
    pen_put(&pen, role, " ");
    pen_repeat(&pen, role, "─", pen_room(&pen) - (*note ? text_width(note) + 3 : 0));
    pen_printf(&pen, role, " %s ─", note);
}

static void draw_divider(struct rect *rect, bool focused)
{
    struct rect edge = rect_take_left(rect, 1);
    for (int line = 0; line < edge.height; line++) {
        struct pen pen = pen_at(edge, line);
        pen_put(&pen, focused ? ROLE_FOCUS : ROLE_BORDER, line ? "│" : "┌");
    }
}

static const char *draw_inset_page(struct rect rect, struct page *page)
{
    rect_take_left(&rect, 1);
    return draw_page(rect, page) ? "more ▼" : page->scroll ? "more ▲" : "";
}

void draw_details(struct screen *s, struct rect rect, struct pane *pane)
{
    screen_hints(s, pane, "escape tree,edit editor,details close,down scroll,help help");
    s->more = draw_inset_page(rect, pane->state);
}

static void claim(struct screen *s, struct rect rect, enum pane_id pane)
{
    vec_push(&s->spots, (struct spot){rect, .value = pane});
    if (s->x->focus == pane)
        s->x->page_height = rect.height - 1;
}

static void draw_panel(struct screen *s, struct rect rect, enum pane_id pane, bool beside)
{
    bool focused = s->x->focus == pane;
    claim(s, rect, pane);
    if (beside)
        draw_divider(&rect, focused);
    struct rect rule = rect_take_top(&rect, 1);
    s->more = "";
    drawers[pane](s, rect, &s->x->panes[pane]);
    draw_rule(rule, s->x->panes[pane].title, focused, s->more);
}

static void draw_main(struct screen *s, struct rect rect)
{
    struct explorer *x = s->x;
    const struct job *job = s->running[QUEUE_ENGINE];
    claim(s, rect, PANE_MAIN);
    if (job && job_is_loading_base(job))
        draw_progress(rect, job);
    else
        drawers[x->tab](s, rect, &x->panes[x->tab]);
}

/* A panel below the main pane. When room is short only one that has the focus is shown, and then
 * it takes all there is. */
static void stack_panel(struct screen *s, struct rect *rect, enum pane_id pane, int height)
{
    bool focused = s->x->focus == pane;
    height = MIN(height, rect->height - LEAST_MAIN_HEIGHT);
    if (height >= 3 || (height > 0 && focused && rect->height > 2 * LEAST_MAIN_HEIGHT))
        draw_panel(s, rect_take_bottom(rect, height), pane, false);
    else if (focused)
        draw_panel(s, rect_take_bottom(rect, rect->height), pane, false);
}

static int sidebar_width(const struct explorer *x, int width)
{
    return x->panes[PANE_OPTIONS].open ? SIDEBAR_WIDTH + (width > 120 ? 6 : 0) : 0;
}

static void draw_body(struct screen *s, struct rect rect)
{
    struct explorer *x = s->x;
    int side_width = sidebar_width(x, rect.width);
    bool details_beside = rect.width - side_width >= DETAILS_BESIDE_FROM;
    bool crowded = x->panes[PANE_DETAILS].open && !details_beside;
    if (x->panes[PANE_ADVISOR].open && (!crowded || x->focus == PANE_ADVISOR || rect.height > 30))
        stack_panel(s, &rect, PANE_ADVISOR,
                    MIN(advisor_height(x, rect.width) + 1, rect.height * (crowded ? 3 : 5) / 10));
    else if (rect.height > 2 * LEAST_MAIN_HEIGHT && !(crowded && rect.height < 26))
        draw_top_finding(s, rect_take_bottom(&rect, 1));
    if (side_width && rect.width - side_width >= LEAST_MAIN_WIDTH)
        draw_panel(s, rect_take_right(&rect, side_width), PANE_OPTIONS, true);
    else if (x->focus == PANE_OPTIONS)
        draw_panel(s, rect_take_right(&rect, rect.width), PANE_OPTIONS, false);
    if (x->panes[PANE_DETAILS].open && details_beside)
        draw_panel(s, rect_take_right(&rect, rect.width * 2 / 5), PANE_DETAILS, true);
    else if (x->panes[PANE_DETAILS].open)
        stack_panel(s, &rect, PANE_DETAILS, MIN(rect.height * 3 / 5, 20));
    x->tab_covered = rect.width <= 0 || rect.height <= 0;
    if (!x->tab_covered)
        draw_main(s, rect);
}

void screen_arrange(struct screen *s)
{
    struct explorer *x = s->x;
    struct rect all = canvas_extent();
    int width = all.width - sidebar_width(x, all.width);
    x->meters_shown = x->meters_chosen ? x->meters_shown : all.height >= METERS_UNASKED_FROM;
    if (x->details_chosen)
        return;
    bool lists_source = x->tab == PANE_CODE && x->profile && x->profile->has_exact_lines &&
                        all.height >= LISTING_UNASKED_FROM;
    x->panes[PANE_DETAILS].open = drawers[x->tab] == draw_tree && !x->flame &&
                                  (width >= DETAILS_UNASKED_FROM || lists_source);
    x->focus = x->panes[x->focus].open ? x->focus : PANE_MAIN;
}

void screen_draw(struct screen *s)
{
    struct explorer *x = s->x;
    struct rect rect = canvas_begin();
    s->spots.n = 0;
    s->cursor_x = -1;
    bool summarized = draw_header(s, rect_take_top(&rect, rect.height > 3));
    struct rect status = status_rect(x, &rect);
    s->hints = "close quit";
    if (x->completions.n) {
        struct rect unseen = {0, 0, rect.width, 0};
        int lines = draw_wrapped(unseen, 0, ROLE_TEXT, buf_text(&x->completions));
        draw_wrapped(rect_take_bottom(&rect, MIN(lines, rect.height / 2)), 0, ROLE_KEY,
                     buf_text(&x->completions));
    }
    if (x->pager_title) {
        x->page_height = rect.height - 1;
        struct rect rule = rect_take_top(&rect, 1);
        draw_rule(rule, x->pager_title, true, draw_inset_page(rect, &x->pager));
        s->hints = "close close,down scroll,page-down page,copy copy";
    } else if (explorer_awaits(x, JOB_LOAD) || !x->profile) {
        draw_progress(rect, s->running[QUEUE_ENGINE]);
    } else {
        int meters =
            x->meters_shown && drawers[x->tab] == draw_tree ? meters_height(x, rect.width) : 0;
        if (meters && rect.height - meters > 2 * LEAST_MAIN_HEIGHT)
            draw_meters(s, rect_take_top(&rect, meters), &x->panes[PANE_METERS]);
        draw_context(s, rect_take_top(&rect, rect.height > LEAST_MAIN_HEIGHT), !summarized);
        draw_body(s, rect);
        if (x->menu.title)
            draw_menu(s, rect);
    }
    draw_status(s, status);
    canvas_show(s->cursor_x, s->cursor_y);
}

/* Clicks and the wheel, on the spots that the last frame noted */

/* The topmost spot under the mouse: a pane, or else a thing in one. */
static const struct spot *spot_at(const struct screen *s, const struct key *key, bool pane)
{
    for (size_t i = s->spots.n; i--;) {
        const struct spot *spot = &s->spots.v[i];
        struct rect r = spot->rect;
        if (key->x >= r.x && key->x < r.x + r.width && key->y >= r.y && key->y < r.y + r.height &&
            !spot->click == pane)
            return spot;
    }
    return NULL;
}

void click_command(struct explorer *x, const struct click *click)
{
    action_run(x, click->command);
}

void click_item(struct explorer *x, const struct click *click)
{
    struct list *list = x->menu.title ? &x->menu.list : &explorer_pane(x, x->focus)->list;
    bool opens = list->cursor == click->value || x->menu.title;
    list->cursor = click->value;
    if (opens)
        action_run(x, "enter");
}

void screen_mouse(struct screen *s, const struct key *key)
{
    struct explorer *x = s->x;
    const struct spot *pane = spot_at(s, key, true), *spot = spot_at(s, key, false);
    struct click click = {0};
    if (spot)
        click = (struct click){key->type, spot->value, key->x - spot->rect.x, spot->command};
    if (key->type == KEY_DRAG || key->type == KEY_RELEASE) {
        if (s->held.drag && !x->prompt)
            s->held.drag(
                x, &(struct click){key->type, s->held.value, .column = key->x - s->held.rect.x});
        s->held.drag = key->type == KEY_DRAG ? s->held.drag : NULL;
        return;
    }
    if (x->prompt)
        return;
    s->held = key->type == KEY_CLICK && spot ? *spot : (struct spot){0};
    x->notice.n = 0;
    if (pane)
        x->focus = pane->value;
    if (key->type == KEY_CLICK && spot)
        spot->click(x, &click);
    else if (key->type == KEY_CLICK)
        menu_close(x);
    else if (spot && spot->wheel)
        spot->wheel(x, &click);
    else if (x->profile)
        for (int i = 0; i < (x->pager_title || x->focus == PANE_DETAILS ? WHEEL_LINES : 1); i++)
            act_move(x, key->type == KEY_WHEEL_UP ? MOTION_UP : MOTION_DOWN);
}
