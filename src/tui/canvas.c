#include "tui/canvas.h"

#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <wchar.h>

#include "base/text.h"
#include "tui/keyboard.h"

enum { BAR_ROLES = ROLE_IDLE - ROLE_COOL + 1 };

static attr_t attributes[ROLE_COUNT];
static attr_t bars_under_cursor[2][BAR_ROLES]; /* and under one that is away; 0 without colours */
static bool has_utf8;

static short usable(struct colour colour)
{
    return COLORS == 256 ? colour.rich : colour.basic; /* above that, numbers mean RGB */
}

/* A bar in the cursor's own colour would look like a hole in it. */
static void make_bars_under_cursor(const struct theme *theme)
{
    short pair = ROLE_COUNT;
    for (int away = 0; away < 2; away++) {
        short behind = usable(theme->looks[ROLE_CURSOR + away].background);
        for (int i = 0; i < BAR_ROLES; i++) {
            short colour = usable(theme->looks[ROLE_COOL + i].foreground);
            bool stands_out = colour >= 0 && behind >= 0 && colour != behind;
            init_pair(++pair, colour, behind);
            bars_under_cursor[away][i] = stands_out ? COLOR_PAIR(pair) : 0;
        }
    }
}

void canvas_set_theme(const struct theme *theme, bool insists)
{
    static const attr_t curses_attributes[] = {A_BOLD, A_DIM, A_REVERSE, A_UNDERLINE};
    const char *no_color = getenv("NO_COLOR");
    bool coloured =
        (insists || !no_color || !*no_color) && has_colors() && start_color() == OK && COLORS >= 8;
    struct theme mono;
    theme_built_in(&mono, "mono");
    if (coloured) {
        use_default_colors();
        make_bars_under_cursor(theme);
    }
    for (int role = 0; role < ROLE_COUNT; role++) {
        const struct look *look = &(coloured ? theme : &mono)->looks[role];
        attributes[role] = coloured ? COLOR_PAIR(role + 1) : 0;
        if (coloured)
            init_pair((short)(role + 1), usable(look->foreground), usable(look->background));
        for (size_t i = 0; i < COUNT_OF(curses_attributes); i++)
            attributes[role] |= look->attributes & BIT(i) ? curses_attributes[i] : 0;
    }
    has_utf8 = locale_is_utf8();
    bkgdset(' ' | (attributes[ROLE_TEXT] & A_COLOR));
    clearok(curscr, TRUE);
}

struct rect canvas_extent(void)
{
    return (struct rect){0, 0, COLS, LINES};
}

struct rect canvas_begin(void)
{
    erase();
    return canvas_extent();
}

void canvas_show(int cursor_x, int cursor_y)
{
    leaveok(stdscr, cursor_x < 0);
    curs_set(cursor_x >= 0);
    if (cursor_x >= 0)
        move(cursor_y, cursor_x);
    refresh();
}

void canvas_dump(FILE *out)
{
    wchar_t *cells = xcalloc(CCHARW_MAX * COLS + 1, sizeof *cells);
    struct buf line = {0};
    for (int y = 0; y < LINES; y++) {
        line.n = 0;
        int count = mvinnwstr(y, 0, cells, CCHARW_MAX * COLS);
        for (int i = 0; i < count; i++)
            text_encode(&line, cells[i]);
        while (line.n && vec_last(&line) == ' ')
            line.n--;
        fprintf(out, "%s\n", buf_text(&line));
    }
    buf_free(&line);
    free(cells);
}

static wchar_t in_ascii(wchar_t c)
{
    static const wchar_t glyphs[] = L"━┄╎▔▚⇄»↓λ▸▾▼▲▶›‹·…─│┴┬╷┌┐└┘●○→↪×█▉▊▋▌▐▍▎▏▓▒░▇▆▅▄▃▂▁";
    static const char plain[] = "=.:^%&>vP+-v^>><.~-|++|++++*o>>x######|||=+.##==-__";
    const wchar_t *found = wcschr(glyphs, c);
    return found ? plain[found - glyphs] : '?';
}

struct pen pen_at(struct rect rect, int line)
{
    bool inside = line >= 0 && line < rect.height;
    return (struct pen){rect.x, rect.y + line, rect.x + (inside ? rect.width : 0), ROLE_TEXT};
}

struct pen pen_highlighting(struct rect rect, int line, enum role role)
{
    struct pen pen = pen_at(rect, line);
    pen.highlight = role;
    pen_repeat(&pen, role, " ", rect.width);
    pen.x = rect.x;
    return pen;
}

static attr_t look_of(const struct pen *pen, int role)
{
    int bar = role - BAR - ROLE_COOL, away = pen->highlight - ROLE_CURSOR;
    if (bar >= 0 && bar < BAR_ROLES && (away == 0 || away == 1) && bars_under_cursor[away][bar])
        return bars_under_cursor[away][bar];
    if (pen->highlight)
        return attributes[pen->highlight];
    attr_t look = attributes[role & ~(SOLID | BAR)];
    if (role == (SOLID | ROLE_CURSOR)) /* in reverse, it would look like every other block */
        return look & ~A_REVERSE;
    return role & SOLID ? (look | A_REVERSE) & ~A_DIM : look;
}

void pen_put(struct pen *pen, int role, const char *text)
{
    if (!pen_room(pen) || move(pen->y, pen->x) == ERR)
        return;
    attrset(look_of(pen, role & ~UNDERLINED) | (role & UNDERLINED ? A_UNDERLINE : 0));
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t decoded = text_decode(&text, end);
        wchar_t c = decoded == TEXT_INVALID || decoded < ' ' ? '?' : (wchar_t)decoded;
        if (c >= 0x7f && (!has_utf8 || wcwidth(c) < 0))
            c = in_ascii(c);
        int width = text_char_width(c);
        if (width > pen_room(pen))
            break;
        addnwstr(&c, 1);
        pen->x += width;
    }
}

void pen_printf(struct pen *pen, int role, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_put(pen, role, text);
}

void pen_repeat(struct pen *pen, int role, const char *glyph, int count)
{
    struct buf text = {0};
    for (count = MIN(count, pen_room(pen)); count > 0; count--)
        buf_puts(&text, glyph);
    if (text.n)
        pen_put(pen, role, buf_text(&text));
    buf_free(&text);
}

void pen_left(struct pen *pen, int role, const char *text, int width)
{
    struct buf fitted = {0};
    int end = pen->x + MIN(width, pen_room(pen));
    text_fit(&fitted, text, MAX(end - pen->x, 0), "…");
    pen_put(pen, role, buf_text(&fitted));
    pen_repeat(pen, role, " ", end - pen->x);
    buf_free(&fitted);
}

void pen_right(struct pen *pen, int role, const char *text, int width)
{
    int padding = MAX(width - text_width(text), 0);
    pen_repeat(pen, ROLE_TEXT, " ", padding);
    pen_left(pen, role, text, width - padding);
}

void pen_bar(struct pen *pen, int role, double share, int width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int filled = (int)lround(fmin(fmax(share, 0), 1) * width * 8), end = pen->x + width;
    pen_repeat(pen, BAR | role, "█", filled / 8);
    pen_put(pen, BAR | role, eighths[filled % 8]);
    pen_repeat(pen, role, " ", end - pen->x);
}

struct rect rect_take_top(struct rect *rect, int height)
{
    struct rect strip = {rect->x, rect->y, rect->width, CLAMP(height, 0, rect->height)};
    rect->y += strip.height;
    rect->height -= strip.height;
    return strip;
}

struct rect rect_take_bottom(struct rect *rect, int height)
{
    height = CLAMP(height, 0, rect->height);
    rect->height -= height;
    return (struct rect){rect->x, rect->y + rect->height, rect->width, height};
}

struct rect rect_take_left(struct rect *rect, int width)
{
    struct rect strip = {rect->x, rect->y, CLAMP(width, 0, rect->width), rect->height};
    rect->x += strip.width;
    rect->width -= strip.width;
    return strip;
}

struct rect rect_take_right(struct rect *rect, int width)
{
    width = CLAMP(width, 0, rect->width);
    rect->width -= width;
    return (struct rect){rect->x + rect->width, rect->y, width, rect->height};
}
