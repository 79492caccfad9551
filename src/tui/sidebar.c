/* The options sidebar. */
#include "explore/panes/sidebar.h"

#include "base/text.h"
#include "explore/actions.h"
#include "tui/screen.h"

enum { LABEL_WIDTH = 15, HELP_HEIGHT = 3 };

static void draw_box(const struct explorer *x, struct pen *pen, int column)
{
    bool empty = column < METRIC_COUNT && !(x->profile->metrics & BIT(column));
    pen_printf(pen, empty ? ROLE_FAINT : ROLE_TEXT, "   [%c] %s",
               query_selects(&x->query, column) ? 'x' : ' ', columns[column].name);
}

static void draw_field(struct screen *s, struct pen *pen, const struct option *option, bool current)
{
    struct explorer *x = s->x;
    struct buf value = {0};
    bool typed = current && x->focus == PANE_OPTIONS && sidebar_is_text(option);
    bool changed = !option_is_default(option, &x->query) && option->type != OPTION_SELECT;
    sidebar_value(option, &x->query, &value);
    pen->x++;
    pen_left(pen, changed ? ROLE_CHANGED : ROLE_TEXT, option->label ? option->label : option->name,
             LABEL_WIDTH);
    if (typed && x->panes[PANE_OPTIONS].typing) {
        pen->highlight = ROLE_TEXT;
        int start = pen->x;
        pen_left(pen, ROLE_FAINT, sidebar_of(x)->editor.text.n ? "" : buf_text(&value),
                 pen_room(pen));
        pen->x = start;
        screen_editor(s, pen, &sidebar_of(x)->editor);
    } else {
        if (option->type == OPTION_SELECT)
            pen_put(pen, ROLE_FAINT, sidebar_of(x)->boxes_open ? "▾ " : "▸ ");
        pen_left(pen, changed ? ROLE_CHANGED : ROLE_FAINT, buf_text(&value), pen_room(pen));
    }
    buf_free(&value);
}

static void click_field(struct explorer *x, const struct click *click)
{
    sidebar_go(x, click->value, true);
    if (!explorer_is_typing(x))
        act_move(x, MOTION_TOGGLE);
}

void draw_sidebar(struct screen *s, struct rect rect, struct pane *pane)
{
    struct list *list = &pane->list;
    screen_hints(s, pane,
                 explorer_is_typing(s->x) ? "enter done,escape tree"
                                          : "enter change,escape tree,options close,help help");
    struct field fields[MOST_FIELDS];
    size_t count = sidebar_fields(s->x, fields);
    const struct field *current = &fields[MIN(list->cursor, count - 1)];
    bool focused = s->x->focus == PANE_OPTIONS;
    struct rect help =
        rect_take_bottom(&rect, focused && rect.height > 3 * HELP_HEIGHT ? HELP_HEIGHT + 1 : 0);
    rect_take_left(&help, 1);
    if (current->option->type == OPTION_PATTERNS && !pane->typing)
        draw_wrapped(help, 0, ROLE_KEY, "Type, or leave by Up or Down");
    draw_wrapped(help, 1, ROLE_FAINT,
                 current->column < 0 ? current->option->help : columns[current->column].help);
    /* A problem pushes the fields below it down. */
    const char *problem = focused ? sidebar_of(s->x)->problem : NULL;
    struct rect inset = {rect.x + 1, rect.y, rect.width - 1, 0};
    int pushed = problem ? MIN(draw_wrapped(inset, 0, ROLE_ERROR, problem), rect.height / 2) : 0;
    screen_scroll(&list->scroll, list->cursor, count, rect.height - pushed);
    int y = 0;
    for (const struct field *field = fields + list->scroll;
         field < fields + count && y < rect.height; field++) {
        struct pen pen = screen_row(s, rect, y++, PANE_OPTIONS, field == current && focused);
        if (field->column >= 0)
            draw_box(s->x, &pen, field->column);
        else
            draw_field(s, &pen, field->option, field == current);
        pen.x = pen.right;
        screen_mark(s, &pen, rect.x, click_field, field - fields);
        if (field == current && problem) {
            draw_wrapped((struct rect){inset.x, rect.y + y, inset.width, pushed}, 0, ROLE_ERROR,
                         problem);
            y += pushed;
        }
    }
}
