/* The timeline view. Each cell is found by binary search, so a frame's cost follows the size of
 * the screen and not the number of events. */
#include "explore/panes/timeline.h"

#include <math.h>

#include "analysis/op_class.h"
#include "base/text.h"
#include "explore/actions.h"
#include "explore/search.h"
#include "tui/screen.h"

enum { TICK_SPACING = 9, SAMPLED_EVENTS = 6, GAUGE_HEIGHT = 2, MOST_GAUGES = 2 };

enum sort {
    SORT_COMPUTE,
    SORT_COLLECTIVE,
    SORT_COPY,
    SORT_INPUT,
    SORT_WAIT,
    SORT_PYTHON,
    SORT_OTHER
};

/* Each sort of event has a mark as well as a colour. The others have the colour of their kind. */
static const struct {
    const char *name, *mark;
    enum role role;
} sorts[] = {{"compute", "▏", ROLE_KERNEL}, {"collective", "⇄", ROLE_COMMUNICATION},
             {"copy", "»", ROLE_COPY},      {"input", "↓", ROLE_INPUT},
             {"wait", "~", ROLE_WAIT},      {"Python", "λ", ROLE_FRAME},
             {"other", "╎", ROLE_OP}};

struct painter {
    const struct op_classes *classes;
    struct screen *s;
    const struct timeline *t;
    const struct lane *lane;
    size_t level;
    const struct event *selected; /* NULL on the other strips */
    struct pen pen;
    int left;
    double cell; /* picoseconds */
};

static double column_of(const struct timeline *t, picos time)
{
    return (double)sat_sub(time, t->window.start) * t->columns / (double)timeline_width(t);
}

static enum sort sort_of(const struct painter *p, const struct event *event)
{
    const char *name = profile_text(p->t->profile, event->name);
    class_set classes = op_class_of_event(p->classes, event, p->t->rank);
    if (event->kind == EVENT_FRAME || *name == '$')
        return SORT_PYTHON;
    if (event->kind == EVENT_STEP)
        return SORT_OTHER;
    if ((classes | op_class_of_text(p->classes, event->name)) & CLASSES_COMMUNICATION)
        return SORT_COLLECTIVE;
    if (event->kind == EVENT_COPY)
        return SORT_COPY;
    if (classes & (CLASS(INPUT) | CLASS(BACKGROUND)))
        return SORT_INPUT;
    if (classes & (CLASS(SYNC) | CLASS(SCALAR_READ)) ||
        (event->kind == EVENT_SPAN &&
         (strcasestr(name, "wait") || strstr(name, "Sync") || strstr(name, "BlockUntil"))))
        return SORT_WAIT;
    return classes & CLASS(COMPUTE)                                ? SORT_COMPUTE
           : event->kind != EVENT_OP && strcasestr(name, "memcpy") ? SORT_COPY
                                                                   : SORT_OTHER;
}

static int role_of(const struct painter *p, const struct event *event, int solid)
{
    const char *search = p->s->x->search.text;
    if (event == p->selected)
        return solid | ROLE_CURSOR;
    if (search && *search && search_in(profile_text(p->t->profile, event->name), search))
        return ROLE_MATCH;
    enum sort sort = sort_of(p, event);
    return solid | (sort == SORT_OTHER ? ROLE_OP + event->kind : (int)sorts[sort].role);
}

/* An event that is at least a cell long. Returns the column after it. */
static int paint_block(struct painter *p, const struct event *event, int column)
{
    int end = (int)fmin(fmax(round(column_of(p->t, event_end(event))), column + 1), p->t->columns);
    int role = role_of(p, event, SOLID) | (event->is_critical ? UNDERLINED : 0),
        room = end - column - 1;
    enum sort sort = sort_of(p, event);
    bool cut = event->start < p->t->window.start;
    pen_put(&p->pen, role,
            event == p->selected                                  ? "▶"
            : cut && (sort == SORT_COMPUTE || sort == SORT_OTHER) ? "‹"
                                                                  : sorts[sort].mark);
    const char *name = profile_text(p->t->profile, event->name); /* XSpace marks Python by a $ */
    struct buf scratch = {0};
    draw_block_name(&p->pen, role, name_for_people(name + (*name == '$'), &scratch), room);
    buf_free(&scratch);
    return end;
}

/* A cell of short events, drawn as full as they make it. A few of them stand for the rest. */
static void paint_crowd(struct painter *p, int column)
{
    static const char *const eighths[] = {"▏", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "▉"};
    picos from = timeline_time(p->t, column), to = timeline_time(p->t, column + 1);
    size_t first = lane_find(p->lane, p->level, from), end = lane_find(p->lane, p->level, to);
    end += end < p->lane->levels.v[p->level].n && lane_event(p->lane, p->level, end)->start < to;
    size_t count = end - first, sampled = MIN(count, SAMPLED_EVENTS);
    const struct event *longest = NULL;
    double covered = 0;
    for (size_t i = 0; i < sampled; i++) {
        const struct event *event = lane_event(p->lane, p->level, first + i * count / sampled);
        longest = !longest || event->length > longest->length ? event : longest;
        covered += (double)sat_sub(MIN(event_end(event), to), MAX(event->start, from));
    }
    enum sort sort = longest ? sort_of(p, longest) : SORT_OTHER;
    double share = fmin(fmax(ratio(covered * (double)count, p->cell * (double)sampled), 0), 1);
    if (p->selected && (double)p->selected->length < p->cell && p->selected->start >= from &&
        p->selected->start < to)
        pen_put(&p->pen, ROLE_CURSOR, "▶");
    else if (longest && longest != p->selected &&
             (share >= 0.1 || (double)longest->length < p->cell))
        pen_put(&p->pen, role_of(p, longest, 0) | (longest->is_critical ? UNDERLINED : 0),
                sort > SORT_COMPUTE && sort < SORT_PYTHON ? sorts[sort].mark
                                                          : eighths[lround(share * 8)]);
}

static void paint_strip(struct painter *p)
{
    size_t count = p->lane->levels.v[p->level].n;
    for (int column = 0; column < p->t->columns;) {
        picos middle = timeline_time(p->t, column + 0.5);
        size_t index = lane_find(p->lane, p->level, middle);
        const struct event *event = index < count ? lane_event(p->lane, p->level, index) : NULL;
        p->pen.x = p->left + column;
        if (event && event->start <= middle && (double)event->length >= p->cell)
            column = paint_block(p, event, column);
        else
            paint_crowd(p, column++);
    }
}

static void draw_track_name(struct pen *pen, const struct profile *p, const struct track *track)
{
    const struct device *device = &p->devices.v[track->device];
    const char *name = profile_text(p, track->name),
               *short_name = short_device_name(p, track->device);
    if (text_starts(name, "/job:localhost/"))
        name = short_name;
    else if (text_starts(name, "/device:"))
        name += strlen("/device:");
    else if (device->kind != DEVICE_CPU && !strcasestr(name, short_name))
        pen_printf(pen, ROLE_TEXT, "%s ", short_name);
    pen_left(pen, ROLE_TEXT, name, pen_room(pen));
}

static void click_lane(struct explorer *x, const struct click *click)
{
    struct timeline *t = x->panes[PANE_TIMELINE].state;
    timeline_select(t, click->value, t->at);
    timeline_toggle_lane(t);
}

static void point_at_strip(struct explorer *x, const struct click *click)
{
    struct timeline *t = x->panes[PANE_TIMELINE].state;
    uint32_t before = timeline_event_id(t);
    timeline_select(t, click->value, timeline_time(t, click->column + 0.5));
    if (click->type != KEY_CLICK) {
        timeline_scale(t, click->type == KEY_WHEEL_UP ? 0.8 : 1.25);
    } else if (!t->choosing) {
        t->pressed_again = timeline_event_id(t) == before;
        t->anchor =
            (struct interval){timeline_time(t, click->column), timeline_time(t, click->column + 1)};
    }
}

/* A drag chooses a range, and a click on the selected event zooms. */
static void drag_range(struct explorer *x, const struct click *click)
{
    struct timeline *t = x->panes[PANE_TIMELINE].state;
    int column = CLAMP(click->column, 0, t->columns - 1);
    if (x->tab != PANE_TIMELINE || !t->strips.n || t->choosing == CHOOSING_BY_KEYS)
        return;
    t->reach = (struct interval){timeline_time(t, column), timeline_time(t, column + 1)};
    t->choosing = t->reach.start != t->anchor.start ? CHOOSING_BY_MOUSE : t->choosing;
    if (click->type == KEY_RELEASE && t->choosing)
        timeline_keep_range(x, t);
    else if (click->type == KEY_RELEASE && t->pressed_again)
        action_run(x, "enter");
}

static void draw_lane_name(struct screen *s, struct pen *pen, size_t index, bool first_on_screen)
{
    const struct timeline *t = s->x->panes[PANE_TIMELINE].state;
    struct strip strip = t->strips.v[index];
    const struct lane *lane = &t->lanes->lanes.v[strip.lane];
    int from = pen->x;
    if (!strip.level || first_on_screen) {
        pen_put(pen, ROLE_FAINT, lane->levels.n == 1 ? "  " : t->folded[strip.lane] ? "▸ " : "▾ ");
        if (t->excerpt && t->excerpt->ranks.n > 1)
            pen_printf(pen, ROLE_TITLE, "%lld ",
                       (long long)t->profile->ranks.v[lane->track->rank].number);
        if (lane->python && strip.lane && lane[-1].track == lane->track)
            pen_put(pen, ROLE_FAINT, "its Python calls");
        else
            draw_track_name(pen, t->profile, lane->track);
    }
    pen->x = pen->right;
    screen_mark(s, pen, from, click_lane, index);
}

/* Ticks are at round times from the rank's start. Far from it they count from the first tick,
 * whose time stands in the margin. */
static void draw_axis(const struct timeline *t, struct rect margin, struct rect rect)
{
    double least = (double)timeline_width(t) * TICK_SPACING / t->columns,
           step = pow(10, floor(log10(least)));
    step *= least > 5 * step ? 10 : least > 2 * step ? 5 : least > step ? 2 : 1;
    picos origin = t->profile->ranks.v[t->rank].start;
    double start = (double)sat_sub(t->window.start, origin), first = ceil(start / step) * step;
    double base = first > 50 * step ? first : 0;
    struct pen pen = pen_highlighting(margin, 0, ROLE_HEADING);
    if (base > 0)
        pen_printf(&pen, ROLE_HEADING, " %s", page_exact_time(base).text);
    pen = pen_highlighting(rect, 0, ROLE_HEADING);
    for (int tick = 0; tick < t->columns; tick++) {
        double time = first + tick * step;
        struct number_text label = (base > 0 ? units_change : units_format)(UNIT_TIME, time - base);
        pen.x =
            rect.x + (int)fmin((time - start) * t->columns / (double)timeline_width(t), t->columns);
        if (pen_room(&pen) > text_width(label.text))
            pen_printf(&pen, ROLE_HEADING, "▏%s", label.text);
    }
}

/* The stretch that a finding is about, in a line of its own while it is in sight. */
static void draw_moment(const struct timeline *t, struct rect *margin, struct rect *rect)
{
    double from = column_of(t, t->moment.start), to = column_of(t, t->moment.end);
    if (to <= from || to <= 0 || from >= t->columns || rect->height < 3)
        return;
    struct pen pen = pen_at(rect_take_top(margin, 1), 0);
    pen_printf(&pen, ROLE_WARNING, "  finding: %s",
               units_time((double)sat_sub(t->moment.end, t->moment.start)).text);
    pen = pen_at(rect_take_top(rect, 1), 0);
    pen.x += (int)fmax(from, 0);
    pen_repeat(&pen, ROLE_WARNING, "▂", (int)ceil(fmin(to, t->columns) - fmax(from, 0)));
}

static void draw_gauge(const struct timeline *t, const struct gauge *gauge, struct rect margin,
                       struct rect rect)
{
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct profile *p = t->profile;
    double most = (double)gauge_peak(gauge, t->window);
    struct pen pen = pen_at(margin, 0);
    pen_printf(&pen, ROLE_TEXT, "  %s memory", short_device_name(p, gauge->pool->device));
    pen = pen_at(margin, 1);
    pen_printf(&pen, ROLE_FAINT, "  %s peak", units_bytes(most).text);
    for (int column = 0; column < t->columns; column++) {
        struct interval stretch = {timeline_time(t, column), timeline_time(t, column + 1)};
        int height = (int)ceil(ratio((double)gauge_peak(gauge, stretch), most) * 8 * rect.height);
        for (int line = 0; line < rect.height; line++) {
            pen = pen_at(rect, rect.height - 1 - line);
            pen.x += column;
            pen_put(&pen, ROLE_MEMORY, eighths[CLAMP(height - 8 * line, 0, 8)]);
        }
    }
}

/* Those of the accelerators come first, as long as there is room. */
static void draw_gauges(const struct timeline *t, struct rect *margin, struct rect *rect)
{
    int left = MIN((rect->height + 4) / 14, MOST_GAUGES);
    for (int on_host = 0; on_host < 2; on_host++) {
        vec_each(gauge, &t->lanes->gauges) {
            const struct device *device = &t->profile->devices.v[gauge->pool->device];
            if (device->rank == t->rank && (device->kind == DEVICE_CPU) == on_host && left-- > 0)
                draw_gauge(t, gauge, rect_take_top(margin, GAUGE_HEIGHT),
                           rect_take_top(rect, GAUGE_HEIGHT));
        }
    }
}

static void draw_range(const struct explorer *x, const struct timeline *t, struct rect *margin,
                       struct rect *rect)
{
    struct interval range = timeline_range(x, t);
    if ((range.end <= range.start && !t->choosing) || rect->height < 3)
        return;
    double from = fmax(column_of(t, range.start), 0),
           to = fmin(column_of(t, range.end), t->columns);
    int line = (int)MIN(t->strips.n, (size_t)rect->height - 1); /* just below the strips */
    struct pen pen = pen_at(*margin, line);
    pen_printf(&pen, ROLE_KEY, "  range: %s",
               units_time((double)sat_sub(range.end, range.start)).text);
    pen = pen_at(*rect, line);
    margin->height--;
    rect->height--;
    pen.x += (int)fmin(from, t->columns);
    pen_repeat(&pen, ROLE_KEY, "▔", to < from ? 0 : MAX((int)ceil(to) - (int)from, 1));
}

/* The accelerator that holds the run up at a time, or 0. */
static uint32_t holder_at(const struct timeline *t, picos time)
{
    vec_each(lane, &t->lanes->lanes) {
        if (t->profile->devices.v[lane->track->device].kind == DEVICE_CPU)
            break;
        for (size_t level = 0; lane->track->rank == t->rank && level < lane->levels.n; level++) {
            size_t index = lane_find(lane, level, time);
            const struct event *event =
                index < lane->levels.v[level].n ? lane_event(lane, level, index) : NULL;
            /* The short gap before a kernel is its own too. */
            if (event && event->is_critical && event->start - 20 * PICOS_PER_MICRO <= time)
                return lane->track->device;
        }
    }
    return 0;
}

/* A line that says, beside an accelerator, where the critical path is. */
static void draw_path(const struct timeline *t, struct rect *margin, struct rect *rect)
{
    const struct profile *p = t->profile;
    const struct track *first = timeline_lane(t, 0)->track;
    if (p->devices.v[first->device].kind == DEVICE_CPU || p->conventions.totals_only ||
        !(p->metrics & BIT(METRIC_CRITICAL_MICROS)) || rect->height < 4)
        return;
    struct pen pen = pen_at(rect_take_top(margin, 1), 0);
    pen_put(&pen, ROLE_TITLE, "  held up by");
    pen = pen_at(rect_take_top(rect, 1), 0);
    for (int from = 0, to; from < t->columns; from = to) {
        uint32_t device = holder_at(t, timeline_time(t, from + 0.5));
        for (to = from + 1; to < t->columns && holder_at(t, timeline_time(t, to + 0.5)) == device;)
            to++;
        const char *name = device ? short_device_name(p, device) : "host",
                   *line = device ? "━" : "┄";
        int role = device ? ROLE_KERNEL : ROLE_FRAME, spare = to - from - text_width(name) - 2;
        pen_repeat(&pen, role, line, spare < 2 ? to - from : spare / 2);
        if (spare >= 2) {
            pen_printf(&pen, role, " %s ", name);
            pen_repeat(&pen, role, line, spare - spare / 2);
        }
    }
}

static void draw_legend(struct rect rect)
{
    struct pen pen = pen_at(rect, 0);
    for (size_t sort = 0; sort < COUNT_OF(sorts); sort++) {
        pen.x++;
        pen_put(&pen, (int)(SOLID | sorts[sort].role), sorts[sort].mark);
        pen_printf(&pen, ROLE_FAINT, " %s ", sorts[sort].name);
    }
    if (pen_room(&pen) > (int)strlen(" on the critical path")) {
        pen.x++;
        pen_put(&pen, ROLE_FAINT | UNDERLINED, "on the critical path");
    }
}

static void describe_cursor(const struct timeline *t, struct rect rect)
{
    const struct event *event = timeline_event(t);
    const char *name = profile_text(t->profile, event->name);
    struct buf figures = {0};
    buf_printf(&figures, "  %s at %s", units_time((double)event->length).text,
               units_time((double)sat_sub(event->start, t->profile->ranks.v[t->rank].start)).text);
    if (event->step && t->profile->has_markers)
        buf_printf(&figures, " · step %lld", (long long)t->profile->steps.v[event->step].number);
    buf_puts(&figures, event->is_critical ? " · critical" : "");
    buf_puts(&figures, timeline_shows(t, event) ? "" : " · out of sight");
    draw_caption(rect, name, buf_text(&figures));
    buf_free(&figures);
}

static void describe_window(const struct screen *s, const struct timeline *t)
{
    const struct rank *rank = &t->profile->ranks.v[t->rank];
    const char *key = explorer_key_for(s->x, "next-rank");
    struct pen pen = pen_at(s->context, 0);
    if (t->profile->ranks.n > 1) {
        pen_printf(&pen, ROLE_TITLE, "%s ", profile_text(t->profile, rank->name));
        pen_printf(&pen, ROLE_FAINT, "(%s) ", key ? key : "next-rank");
    }
    pen_printf(&pen, ROLE_TEXT, "%s of %s", units_time((double)timeline_width(t)).text,
               units_time((double)sat_sub(rank->end, rank->start)).text);
}

void draw_timeline(struct screen *s, struct rect rect, struct pane *pane)
{
    struct timeline *t = pane->state;
    screen_hints(s, pane,
                 t->choosing ? "range done,escape cancel,right extend"
                             : "help help,closer in,farther out,enter fit,next-critical path,range "
                               "range,pan-left left,pan-right right,"
                               "next-view row,jump launch/kernel,toggle fold,search search");
    if (!t->strips.n) {
        draw_notice(rect, t->failure ? t->failure
                          : !t->lanes
                              ? "Laying out the events…"
                              : "This profile has no timed events. Open it with RunMetadata "
                                "files, or record a trace.");
        return;
    }
    describe_window(s, t);
    describe_cursor(t, rect_take_bottom(&rect, rect.height > 3));
    draw_legend(rect_take_bottom(&rect, rect.height > 10));
    struct rect margin = rect_take_left(&rect, MIN(rect.width / 4, 30));
    t->columns = MAX(rect.width, 1);
    int axis = rect.height > 1;
    draw_axis(t, rect_take_top(&margin, axis), rect_take_top(&rect, axis));
    draw_gauges(t, &margin, &rect);
    draw_moment(t, &margin, &rect);
    draw_path(t, &margin, &rect);
    draw_range(s->x, t, &margin, &rect);
    rect_take_right(&margin, 1);
    screen_scroll(&t->scroll, t->cursor, t->strips.n, rect.height);
    for (size_t i = t->scroll, y = 0; i < t->strips.n && (int)y < rect.height; i++, y++) {
        struct pen pen = screen_row(s, margin, (int)y, PANE_MAIN, i == t->cursor);
        draw_lane_name(s, &pen, i, !y);
        struct painter painter = {op_classes_of(t->profile),
                                  s,
                                  t,
                                  timeline_lane(t, i),
                                  t->strips.v[i].level,
                                  i == t->cursor ? timeline_event(t) : NULL,
                                  pen_at(rect, (int)y),
                                  rect.x,
                                  (double)timeline_width(t) / t->columns};
        paint_strip(&painter);
        painter.pen.x = painter.pen.right;
        struct spot *spot = screen_mark(s, &painter.pen, rect.x, point_at_strip, i);
        spot->wheel = point_at_strip;
        spot->drag = drag_range;
    }
}
