/* The collectives view. Its bars set a member's mean wait beside the transfer. */
#include "explore/panes/collectives.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "model/collectives.h"
#include "tui/screen.h"

enum { LAST_WIDTH = 10, MOST_GROUP_WIDTH = 28, LEAST_BAR = 8 };
enum { SIZE, COUNT, TRANSFER, WAIT, BANDWIDTH, HIDDEN, FIGURES };

static const struct {
    const char *heading;
    enum unit unit;
    int width;
} figures[FIGURES] = {{"size", UNIT_BYTES, 8},    {"count", UNIT_COUNT, 6},
                      {"transfer", UNIT_TIME, 9}, {"wait", UNIT_TIME, 9},
                      {"GB/s", UNIT_COUNT, 6},    {"hidden", UNIT_PERCENT, 7}};

struct layout {
    const struct traffic_table *table;
    int group_width, kind_width, bar_width;
    double longest;
};

static double wait_of_each(const struct traffic_table *table, const struct traffic *row)
{
    return isnan(row->wait) ? 0
                            : row->wait / (table->slice.rank == RANK_ALL ? MAX(row->peers, 1) : 1);
}

static char *group_label(const struct profile *p, const struct exchange *x)
{
    return xasprintf("%s%s%s", profile_text(p, x->group), x->purpose && x->group ? " " : "",
                     profile_text(p, x->purpose));
}

static void draw_row(struct screen *s, struct pen *pen, size_t index, const void *layout)
{
    const struct layout *l = layout;
    const struct profile *p = s->x->profile;
    const struct traffic *row = &l->table->rows.v[index];
    char *group = group_label(p, row->exchange);
    pen->x++;
    pen_left(pen, ROLE_TEXT, collective_names[row->exchange->kind], l->kind_width);
    struct pen cut = {pen->x, pen->y, MIN(pen->x + l->group_width, pen->right), pen->highlight};
    pen_put(&cut, ROLE_TEXT, group);
    pen->x = cut.right;
    free(group);
    double values[FIGURES] = {
        (double)row->exchange->bytes, row->count,       row->transfer, row->wait,
        row->bandwidth / 1e9,         100 * row->hidden};
    for (int i = 0; i < FIGURES; i++)
        pen_right(pen, values[i] > 0 ? ROLE_TEXT : ROLE_FAINT,
                  values[i] > 0 ? units_format(figures[i].unit, values[i]).text : "·",
                  figures[i].width);
    char last[48] = "·";
    if (!isnan(row->last_share))
        snprintf(last, sizeof last, "%" PRId64 " %3.0f%%", p->ranks.v[row->last_rank].number,
                 100 * row->last_share);
    pen_right(pen, wait_of_each(l->table, row) > row->transfer / 4 ? ROLE_WARNING : ROLE_FAINT,
              last, LAST_WIDTH);
    int start = pen->x += 2;
    double cells = ratio(l->bar_width, l->longest);
    pen_repeat(pen, BAR | ROLE_COMMUNICATION, "▓", (int)lround(row->transfer * cells));
    int end = start + (int)lround((row->transfer + wait_of_each(l->table, row)) * cells);
    pen_repeat(pen, BAR | ROLE_IDLE, "░", end - pen->x);
}

static struct layout lay_out(const struct traffic_table *table, int width)
{
    struct layout l = {.table = table};
    vec_each(row, &table->rows) {
        char *group = group_label(table->slice.profile, row->exchange);
        l.group_width = MAX(l.group_width, text_width(group));
        l.kind_width = MAX(l.kind_width, (int)strlen(collective_names[row->exchange->kind]) + 1);
        l.longest = fmax(l.longest, row->transfer + wait_of_each(table, row));
        free(group);
    }
    int room = width - 1 - l.kind_width - LAST_WIDTH;
    for (int i = 0; i < FIGURES; i++)
        room -= figures[i].width;
    l.group_width = CLAMP(l.group_width, 0, MIN(room, MOST_GROUP_WIDTH));
    l.bar_width = room - l.group_width - 3;
    l.bar_width = l.bar_width < LEAST_BAR ? 0 : l.bar_width;
    return l;
}

void draw_collectives(struct screen *s, struct rect rect, struct pane *pane)
{
    const struct traffic_table *table = ((const struct collectives_tab *)pane->state)->table;
    screen_hints(s, pane, "help help,enter go to op,ranks ranks,next-step step,close quit");
    if (!pane->list.count) {
        draw_notice(rect, table ? "No collective ran in this step on this rank." : "Adding up…");
        return;
    }
    struct layout l = lay_out(table, rect.width);
    struct pen pen = pen_highlighting(rect_take_top(&rect, rect.height > 1), 0, ROLE_HEADING);
    pen.x++;
    pen_left(&pen, ROLE_HEADING, "kind", l.kind_width);
    pen_left(&pen, ROLE_HEADING, "group", l.group_width);
    for (int i = 0; i < FIGURES; i++)
        pen_right(&pen, ROLE_HEADING, figures[i].heading, figures[i].width);
    pen_right(&pen, ROLE_HEADING, "last rank", LAST_WIDTH);
    pen_put(&pen, ROLE_HEADING, l.bar_width >= 26 ? "  ▓ transfer ░ a rank's wait" : "");
    draw_list(s, rect, pane, draw_row, &l);
}
