/* The meters: a bar for each of the worst devices with its legend, and beside them the rest. */
#include "explore/panes/meters.h"

#include <math.h>

#include "base/text.h"
#include "tui/screen.h"

enum {
    SIDE_BY_SIDE_FROM = 130,
    SIDE_WIDTH = 48,
    SIDE_LABEL = 8,
    LONGEST_LABEL = 20,
    WIDEST_BAR = 72
};

/* The uses differ in texture as well as in colour. */
static const struct {
    enum role role;
    const char *texture, *limit;
} looks[USE_COUNT] = {[USE_COMPUTE] = {ROLE_COMPUTE, "▇", "the device"},
                      [USE_COPIES] = {ROLE_COPY, "▚", "copies"},
                      [USE_COMMUNICATION] = {ROLE_COMMUNICATION, "▓", "the network"},
                      [USE_INPUT] = {ROLE_INPUT, "▒", "input"},
                      [USE_IDLE] = {ROLE_IDLE, "░", "the host"}};

static const struct meters *meters_of(const struct explorer *x)
{
    return &((const struct meters_panel *)x->panes[PANE_METERS].state)->meters;
}

static int side_height(const struct meters *m)
{
    return !!m->memory_device + !!m->spark_count;
}

int meters_height(const struct explorer *x, int width)
{
    const struct meters *m = meters_of(x);
    int devices = (int)m->count + !!m->count;
    if (x->query.time_range.end) /* they are about whole steps */
        return 0;
    return width >= SIDE_BY_SIDE_FROM ? MAX(devices, side_height(m)) : devices + side_height(m);
}

static char *label_of(const struct profile *p, uint32_t rank, uint32_t device)
{
    return xasprintf("%s%s%s", p->ranks.n > 1 ? profile_text(p, p->ranks.v[rank].name) : "",
                     p->ranks.n > 1 ? " " : "", device ? short_device_name(p, device) : "cpu");
}

static char *name_of(const struct profile *p, const struct meter *meter)
{
    return meter->side ? xstrdup(meter->side) : label_of(p, meter->rank, meter->device);
}

static void draw_device(const struct profile *p, const struct meter *meter, struct pen pen,
                        int label_width)
{
    static const char widest[] = " limited by the network";
    char *label = name_of(p, meter);
    pen_left(&pen, ROLE_TITLE, label, label_width);
    free(label);
    int start = pen.x, width = CLAMP(pen_room(&pen) - (int)strlen(widest), 0, WIDEST_BAR),
        largest = 0;
    double sum = 0;
    for (int use = 0; use < USE_COUNT; use++) {
        sum += meter->shares[use];
        pen_repeat(&pen, looks[use].role, looks[use].texture,
                   start + (int)lround(sum * width) - pen.x);
        largest = meter->shares[use] > meter->shares[largest] ? use : largest;
    }
    pen_put(&pen, ROLE_FAINT, meter->straggles ? " " : " limited by ");
    pen_put(&pen, meter->straggles ? ROLE_WARNING : ROLE_TITLE,
            meter->straggles ? "the others wait for it"
            : meter->device || (largest != USE_COMPUTE && largest != USE_IDLE)
                ? looks[largest].limit
            : largest == USE_COMPUTE ? "its ops"
                                     : "other code");
}

/* The figures are those of the first meter, but for the MFU, which is that of all devices. */
static void draw_legend(const struct meters *m, struct pen pen, int label_width)
{
    char *count = m->of > m->count ? xasprintf("%zu of %zu", m->count, m->of) : xstrdup("");
    pen_left(&pen, ROLE_FAINT, count, label_width);
    free(count);
    for (int use = 0; use < USE_COUNT; use++) {
        double share = m->devices[0].shares[use], most = 0;
        for (size_t i = 0; i < m->count; i++)
            most = fmax(most, m->devices[i].shares[use]);
        if (most < 0.005)
            continue;
        pen_put(&pen, looks[use].role, looks[use].texture);
        pen_printf(&pen, ROLE_FAINT, " %s ",
                   use == USE_COMMUNICATION && pen_room(&pen) < 50 ? "comm" : use_names[use]);
        pen_printf(&pen, ROLE_TEXT, "%.*f%%  ", share > 0 && share < 0.0095, 100 * share);
    }
    struct number_text mfu = units_format(UNIT_PERCENT, m->mfu);
    const char *label = m->mfu_is_partial ? "MFU over " : "MFU ";
    if (m->mfu > 0 && pen_room(&pen) >= (int)(strlen(label) + strlen(mfu.text))) {
        pen_put(&pen, ROLE_FAINT, label);
        pen_put(&pen, ROLE_TEXT, mfu.text);
    }
}

static void draw_peak(const struct profile *p, const struct meters *m, struct pen pen,
                      int label_width)
{
    enum { BAR_WIDTH = 12 };
    const struct device *device = &p->devices.v[m->memory_device];
    double share = ratio((double)m->memory_peak, (double)device->memory_bytes);
    int filled = (int)ceil(fmin(share, 1) * BAR_WIDTH);
    char *label = label_of(p, device->rank, m->memory_device);
    pen_left(&pen, ROLE_TITLE, "memory", label_width);
    if (device->memory_bytes) {
        pen_repeat(&pen, share > 0.9 ? ROLE_HOT : ROLE_MEMORY, "▇", filled);
        pen_repeat(&pen, ROLE_IDLE, "░", BAR_WIDTH - filled);
        pen.x++;
    }
    pen_put(&pen, ROLE_TEXT, units_bytes((double)m->memory_peak).text);
    if (device->memory_bytes)
        pen_printf(&pen, ROLE_FAINT, " of %s", units_bytes((double)device->memory_bytes).text);
    else
        pen_put(&pen, ROLE_FAINT, " at the peak");
    if (pen_room(&pen) >= text_width(label) + (int)strlen(" on "))
        pen_printf(&pen, ROLE_FAINT, " on %s", label);
    free(label);
}

static void draw_sparks(const struct meters *m, struct pen pen, int label_width)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const int top = COUNT_OF(levels) - 1;
    char *range = xasprintf(" %s to %s", units_time((double)m->quickest).text,
                            units_time((double)m->slowest).text);
    pen_left(&pen, ROLE_TITLE, "steps", label_width);
    size_t cells = CLAMP(pen_room(&pen) - text_width(range), 1, (int)m->spark_count);
    for (size_t cell = 0; cell < cells; cell++) {
        struct spark most = {0};
        for (size_t i = cell * m->spark_count / cells; i < (cell + 1) * m->spark_count / cells; i++)
            most = (struct spark){MAX(most.wall, m->sparks[i].wall),
                                  most.chosen || m->sparks[i].chosen,
                                  most.outlier || m->sparks[i].outlier};
        pen_put(&pen,
                most.chosen    ? ROLE_KEY
                : most.outlier ? ROLE_HOT
                               : ROLE_COOL,
                levels[lround(ratio((double)most.wall, (double)m->slowest) * top)]);
    }
    pen_put(&pen, ROLE_FAINT, range);
    free(range);
}

void draw_meters(struct screen *s, struct rect rect, struct pane *pane)
{
    const struct profile *p = s->x->profile;
    const struct meters *m = &((const struct meters_panel *)pane->state)->meters;
    bool beside = rect.width >= SIDE_BY_SIDE_FROM && m->count;
    int label_width = m->of > m->count ? SIDE_LABEL + 2 : SIDE_LABEL, line = 0;
    vec_push(&s->spots, (struct spot){rect, click_command, .command = "steps"});
    rect_take_left(&rect, 1);
    for (size_t i = 0; i < m->count; i++) {
        char *label = name_of(p, &m->devices[i]);
        label_width = MAX(label_width, MIN(text_width(label) + 1, LONGEST_LABEL));
        free(label);
    }
    struct rect devices =
        beside ? rect_take_left(&rect, MIN(rect.width - SIDE_WIDTH, rect.width * 3 / 5))
               : rect_take_top(&rect, (int)m->count + !!m->count);
    rect_take_right(&devices, beside ? 2 : 0);
    for (size_t i = 0; i < m->count; i++)
        draw_device(p, &m->devices[i], pen_at(devices, (int)i), label_width);
    if (m->count)
        draw_legend(m, pen_at(devices, (int)m->count), label_width);
    label_width = beside ? SIDE_LABEL : label_width;
    if (m->spark_count)
        draw_sparks(m, pen_at(rect, line++), label_width);
    if (m->memory_device)
        draw_peak(p, m, pen_at(rect, line), label_width);
}
