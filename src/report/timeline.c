/* The real events of the rows shown, as Chrome trace JSON. A folded row brings the events of all
 * that it stands for. Categories are PyTorch's, so that opscope reads the result too. */
#include <inttypes.h>

#include "base/text.h"
#include "model/events.h"
#include "report/writers.h"

enum { MOST_LANES = 256 };

static const char *const categories[] = {
    [EVENT_OP] = "cpu_op",
    [EVENT_CALL] = "cuda_runtime",
    [EVENT_KERNEL] = "kernel",
    [EVENT_COPY] = "gpu_memcpy",
    [EVENT_ANNOTATION] = "user_annotation",
    [EVENT_STEP] = "user_annotation",
    [EVENT_FRAME] = "python_function",
    [EVENT_SPAN] = "span",
};

/* A viewer's thread, whose spans must nest. A track whose events overlap takes several. */
struct lane {
    uint32_t tid;
    VEC(const struct event *) open;
};

struct exporter {
    const struct report *report;
    const struct profile *profile;
    FILE *out;
    struct buf line;
    uint32_t threads;
    bool *named_devices;
    VEC(struct lane) lanes;
};

static bool is_exported(const struct exporter *x, const struct event *event)
{
    const struct result *result = x->report->result;
    if (!result->accounted[SIDE_MAIN][event->site] ||
        !slice_has_step(&result->slices[SIDE_MAIN], event->step))
        return false;
    uint32_t line = result->line_of[result->tree->sides[SIDE_MAIN].site_row[event->site]];
    return line >= x->report->top && line < result->lines.v[x->report->top].end;
}

static void put_time(struct buf *out, const char *key, int64_t micros, picos time)
{
    picos fraction = (time % PICOS_PER_MICRO + PICOS_PER_MICRO) % PICOS_PER_MICRO;
    micros = sat_add(micros, time / PICOS_PER_MICRO - (time % PICOS_PER_MICRO < 0));
    if (micros < 0 && fraction) {
        buf_printf(out, ",\"%s\":-%" PRId64 ".%06" PRId64, key, -(micros + 1),
                   PICOS_PER_MICRO - fraction);
        return;
    }
    buf_printf(out, ",\"%s\":%" PRId64, key, micros);
    if (fraction)
        buf_printf(out, ".%06" PRId64, fraction);
    while (fraction && vec_last(out) == '0')
        out->n--;
}

static void begin(struct exporter *x, char phase, const char *name, uint32_t pid, uint32_t tid)
{
    buf_printf(&x->line,
               "%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"name\":", x->threads ? "," : "", phase,
               pid, tid);
    text_quote_json(&x->line, name);
}

static void finish(struct exporter *x)
{
    fprintf(x->out, "%s}", buf_text(&x->line));
    x->line.n = 0;
}

static void put_name(struct exporter *x, const char *what, uint32_t pid, uint32_t tid,
                     const char *name)
{
    begin(x, 'M', what, pid, tid);
    buf_puts(&x->line, ",\"args\":{\"name\":");
    text_quote_json(&x->line, name);
    buf_putc(&x->line, '}');
    finish(x);
}

static struct lane *add_lane(struct exporter *x, const struct track *track)
{
    put_name(x, "thread_name", track->device, x->threads + 1,
             profile_text(x->profile, track->name));
    vec_push(&x->lanes, (struct lane){.tid = ++x->threads});
    if (!x->named_devices[track->device]) {
        char *name = profile_device_name(x->profile, track->device);
        put_name(x, "process_name", track->device, 0, name);
        free(name);
        x->named_devices[track->device] = true;
    }
    return &vec_last(&x->lanes);
}

static uint32_t choose_lane(struct exporter *x, const struct track *track,
                            const struct event *event)
{
    struct lane *found = NULL;
    for (size_t i = 0; i < x->lanes.n && !found; i++) {
        struct lane *lane = &x->lanes.v[i];
        while (lane->open.n && event_end(vec_last(&lane->open)) <= event->start)
            lane->open.n--;
        if (!lane->open.n || i + 1 == MOST_LANES ||
            (!x->profile->is_static_graph && event_holds(vec_last(&lane->open), event)))
            found = lane;
    }
    found = found ? found : add_lane(x, track);
    vec_push(&found->open, event);
    return found->tid;
}

static void put_event(struct exporter *x, const struct track *track, const struct event *event)
{
    const struct profile *p = x->profile;
    int64_t origin = p->ranks.v[track->rank].origin_micros;
    uint32_t tid = choose_lane(x, track, event), id = track->first_id + (event - track->events.v);
    uint32_t launch = event_on_device(event) ? event->link : id;
    begin(x, 'X', profile_text(p, event->name), track->device, tid);
    buf_printf(&x->line, ",\"cat\":\"%s\"", categories[event->kind]);
    put_time(&x->line, "ts", origin, event->start);
    put_time(&x->line, "dur", 0, event->length);
    buf_puts(&x->line, ",\"args\":{\"type\":");
    text_quote_json(&x->line, profile_text(p, p->sites.v[event->site].type));
    if (event->link)
        buf_printf(&x->line, ",\"correlation\":%u", launch);
    buf_putc(&x->line, '}');
    finish(x);
    if (!event->link || !is_exported(x, profile_event(p, event->link, NULL)))
        return;
    begin(x, event_on_device(event) ? 'f' : 's', "ac2g", track->device, tid);
    buf_printf(&x->line, ",\"cat\":\"ac2g\",\"bp\":\"e\",\"id\":%u", launch);
    put_time(&x->line, "ts", origin, event->start);
    finish(x);
}

bool write_timeline(const struct report *report, FILE *out, struct error *error)
{
    const struct profile *p = report->result->slices[SIDE_MAIN].profile;
    if (!p->tracks.n)
        return error_set(error, "%s holds no timed events for a timeline",
                         profile_text(p, p->title));
    struct exporter x = {report, p, out, .named_devices = xcalloc(p->devices.n, sizeof(bool))};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    vec_each(track, &p->tracks) {
        vec_each(event, &track->events)
            if (is_exported(&x, event))
                put_event(&x, track, event);
        vec_each(lane, &x.lanes)
            vec_free(&lane->open);
        x.lanes.n = 0;
    }
    fputs("\n]}\n", out);
    vec_free(&x.lanes);
    buf_free(&x.line);
    free(x.named_devices);
    return true;
}
