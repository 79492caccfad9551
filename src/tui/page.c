/* Pages of text, and menus. */
#include "base/text.h"
#include "tui/screen.h"

enum { LABEL_WIDTH = 10, KEYS_WIDTH = 15, FIGURE_WIDTH = 8, HELP_COLUMN = 76 };

static void draw_keys(struct pen *pen, const struct entry *entry)
{
    const char *command = strstr(entry->text, "  :");
    pen_right(pen, ROLE_KEY, entry->label, KEYS_WIDTH - 2);
    pen_printf(pen, ROLE_TEXT, "  %.*s", command ? (int)(command - entry->text) : INT32_MAX,
               entry->text);
    if (command) {
        pen->x = MAX(pen->x, pen->right - text_width(command) - 1);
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
        pen_right(&pen, entry->style == ENTRY_CURRENT ? ROLE_HOT : ROLE_WARM, entry->label,
                  FIGURE_WIDTH);
        pen.x += LABEL_WIDTH - FIGURE_WIDTH;
        if (entry->style == ENTRY_SOURCE || entry->style == ENTRY_CURRENT)
            pen_put(&pen, role, entry->text);
        else
            pen_left(&pen, role, entry->text, pen_room(&pen));
        return 1;
    }
}

/* Draws from line `y`, in `count` columns that break at headings. Returns the height. */
static int draw_entries(struct rect rect, int y, const struct page *page, int count)
{
    int first = y, height = 0, column = 0, width = count > 1 ? HELP_COLUMN : rect.width;
    struct rect strip = rect_take_left(&rect, width);
    for (size_t i = 0; i < page->entries.n; i++) {
        const struct entry *entry = &page->entries.v[i];
        if (entry->style == ENTRY_HEADING && (i + 2) * count > page->entries.n * (column + 1) &&
            column + 1 < count) {
            column++;
            rect_take_left(&rect, 2);
            strip = rect_take_left(&rect, width);
            y = first;
        }
        y += entry->style == ENTRY_HEADING && y > first;
        y += draw_entry(strip, y, entry);
        height = MAX(height, y - first);
    }
    return height;
}

bool draw_page(struct rect rect, struct page *page)
{
    bool lists_keys = page->entries.n && vec_last(&page->entries).style == ENTRY_KEYS;
    int columns = lists_keys ? MAX((rect.width + 2) / (HELP_COLUMN + 2), 1) : 1;
    struct rect unseen = {.width = rect.width = lists_keys && columns == 1
                                                    ? MIN(rect.width, HELP_COLUMN + 3)
                                                    : rect.width};
    int hidden = MAX(draw_entries(unseen, 0, page, columns) - rect.height, 0);
    page->scroll = MIN(page->scroll, hidden);
    draw_entries(rect, -page->scroll, page, columns);
    return page->scroll < hidden;
}

void draw_menu(struct screen *s, struct rect rect)
{
    struct menu *menu = &s->x->menu;
    int width = text_width(menu->title) + 6;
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
    screen_scroll(&menu->scroll, menu->cursor, menu->items.n, inside.height);
    for (size_t i = menu->scroll, y = 0; i < menu->items.n && (int)y < inside.height; i++, y++) {
        struct pen pen = i == menu->cursor ? pen_highlighting(inside, (int)y, ROLE_CURSOR)
                                           : pen_at(inside, (int)y);
        pen_put(&pen, ROLE_TEXT, i == menu->cursor ? "▶" : " ");
        pen_left(&pen, ROLE_TEXT, menu->items.v[i].label, pen_room(&pen));
        screen_mark(s, &pen, inside.x, SPOT_MENU_ITEM, i);
    }
}
