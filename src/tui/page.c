/* Pages of text, and menus. */
#include "base/text.h"
#include "tui/screen.h"

enum { LABEL_WIDTH = 10, FIGURE_WIDTH = 8 };
/* A column of help names each command only when it is wide. */
enum { KEYS_WIDTH = 14, COMMAND_AT = 39, NARROW_HELP = 38, WIDE_HELP = 56, MOST_COLUMNS = 4 };

static void draw_keys(struct pen *pen, const struct entry *entry)
{
    const char *command = strstr(entry->text, "  :");
    int left = pen->x, width = pen_room(pen);
    pen_right(pen, ROLE_KEY, entry->label, MAX(KEYS_WIDTH - 2, text_width(entry->label)));
    pen_printf(pen, ROLE_TEXT, "  %.*s", command ? (int)(command - entry->text) : INT32_MAX,
               entry->text);
    if (command && width >= WIDE_HELP) {
        pen->x = MAX(pen->x, left + COMMAND_AT);
        pen_put(pen, ROLE_FAINT, command);
    }
}

/* Returns how many lines it takes. `y` may be outside the rectangle. */
static int draw_entry(struct rect rect, int y, const struct entry *entry)
{
    struct pen pen = pen_at(rect, y);
    int role = entry->style == ENTRY_CURRENT ? ROLE_TITLE
               : entry->style == ENTRY_FAINT ? ROLE_FAINT
                                             : ROLE_TEXT;
    switch (entry->style) {
    case ENTRY_TITLE:
    case ENTRY_HEADING:
        return draw_wrapped(rect, y, ROLE_TITLE, entry->text);
    case ENTRY_FACT:
        pen_put(&pen, ROLE_FAINT, entry->label);
        rect_take_left(&rect, *entry->label ? MAX(LABEL_WIDTH, text_width(entry->label) + 1) : 0);
        return draw_wrapped(rect, y, ROLE_TEXT, entry->text);
    case ENTRY_KEYS:
        draw_keys(&pen, entry);
        return 1;
    default:
        pen_right(&pen, entry->style >= ENTRY_HOTTEST ? ROLE_HOT : ROLE_WARM, entry->label,
                  FIGURE_WIDTH);
        pen.x += LABEL_WIDTH - FIGURE_WIDTH;
        if (entry->style >= ENTRY_SOURCE)
            pen_put(&pen, role, entry->text);
        else
            draw_name_fitted(&pen, role, entry->text, pen_room(&pen));
        return 1;
    }
}

/* Draws from line `first` in several columns: each heading starts in the shortest so far, so that
 * what comes first stands highest. Returns the height. */
static int draw_entries(struct rect rect, int first, const struct page *page, int columns)
{
    int heights[MOST_COLUMNS] = {0}, column = 0, tallest = 0, width = rect.width / columns;
    vec_each(entry, &page->entries) {
        for (int other = columns; entry->style == ENTRY_HEADING && other--;)
            column = heights[other] <= heights[column] ? other : column;
        int *height = &heights[column];
        *height += entry->style == ENTRY_HEADING && *height;
        *height += draw_entry((struct rect){rect.x + column * width, rect.y,
                                            width - (entry->style == ENTRY_FACT && columns > 1),
                                            rect.height},
                              first + *height, entry);
        tallest = MAX(tallest, *height);
    }
    return tallest;
}

bool draw_page(struct rect rect, struct page *page)
{
    bool lists_keys = page->entries.n > 1 && page->entries.v[1].style == ENTRY_KEYS;
    int columns = !lists_keys || rect.width < 2 * NARROW_HELP
                      ? 1
                      : CLAMP(rect.width / WIDE_HELP, 2, MOST_COLUMNS);
    int hidden =
        MAX(draw_entries((struct rect){.width = rect.width}, 0, page, columns) - rect.height, 0);
    if (page->in_sight) {
        struct page start = *page;
        start.entries.n = page->in_sight;
        page->scroll =
            MAX(draw_entries((struct rect){.width = rect.width}, 0, &start, 1) - rect.height, 0);
        page->in_sight = 0;
    }
    page->scroll = MIN(page->scroll, hidden);
    draw_entries(rect, -page->scroll, page, columns);
    return page->scroll < hidden;
}

void draw_menu(struct screen *s, struct rect rect)
{
    struct menu *menu = &s->x->menu;
    int width = text_width(menu->title) + 6;
    s->spots.n = 0; /* a click anywhere else closes it */
    s->hints = "enter choose,escape cancel";
    vec_each(item, &menu->items)
        width = MAX(width, text_width(item->label) + 4);
    int height = MIN((int)menu->items.n + 2, MAX(rect.height - 2, MIN(rect.height, 3)));
    rect_take_left(&rect, (rect.width - width) / 2);
    rect_take_top(&rect, (rect.height - height) / 3);
    rect = rect_take_left(&rect, width);
    rect = rect_take_top(&rect, height);
    for (int y = 0; y < rect.height; y++) {
        bool edge = !y || y == rect.height - 1;
        struct pen pen = pen_at(rect, y);
        pen_put(&pen, ROLE_FOCUS, !y ? "┌─ " : edge ? "└" : "│");
        if (!y)
            pen_printf(&pen, ROLE_FOCUS, "%s ", menu->title);
        pen_repeat(&pen, edge ? ROLE_FOCUS : ROLE_TEXT, edge ? "─" : " ", pen_room(&pen) - 1);
        pen_put(&pen, ROLE_FOCUS, !y ? "┐" : edge ? "┘" : "│");
    }
    struct rect inside = {rect.x + 1, rect.y + 1, MAX(rect.width - 2, 0), rect.height - 2};
    s->x->page_height = inside.height;
    screen_scroll(&menu->list.scroll, menu->list.cursor, menu->items.n, inside.height);
    for (size_t i = menu->list.scroll, y = 0; i < menu->items.n && (int)y < inside.height;
         i++, y++) {
        struct pen pen = i == menu->list.cursor ? pen_highlighting(inside, (int)y, ROLE_CURSOR)
                                                : pen_at(inside, (int)y);
        pen_put(&pen, ROLE_TEXT, i == menu->list.cursor ? "▶" : " ");
        pen_left(&pen, ROLE_TEXT, menu->items.v[i].label, pen_room(&pen));
        screen_mark(s, &pen, inside.x, click_item, i);
    }
}
