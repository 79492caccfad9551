/* The real events of the rows shown, as Chrome trace JSON, with their launches and the markers of
 * their steps. A folded row brings the events of all that it stands for. Events are written as the
 * profile's own framework writes them, so that opscope reads the same op times back. */
#include <inttypes.h>

#include "base/text.h"
#include "load/load.h"
#include "model/events.h"
#include "query/pattern.h"
#include "report/report.h"
#include "report/sheet.h"
#include "syntax/json_writer.h"

enum { MOST_LANES = 256 };

/* A viewer's thread. TensorFlow 1 does not say on which thread a node ran, so nodes that overlap
 * take several. */
struct lane {
    uint32_t tid;
    picos end;
};

struct exporter {
    const struct profile *profile;
    const struct style *style;
    struct json_writer json;
    struct buf scratch;
    uint32_t threads;
    int64_t base_micros;   /* from which the times count */
    bool *chosen;          /* for each event's id */
    bool *named_processes; /* for each pid */
    VEC(struct lane) lanes;
};

/* One framework's way to write a trace. */
struct style {
    bool nests;
    /* Appends to the scratch buffer. */
    void (*name_process)(struct exporter *x, const struct device *device, bool on_device);
    /* Writes what follows the times, and leaves "args" open. `launch` is an id that joins two
     * events, or 0. */
    void (*describe)(struct exporter *x, const struct event *event, uint32_t launch);
};

static const char *text_of(const struct exporter *x, str_id id)
{
    return profile_text(x->profile, id);
}

static int64_t device_number(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? strtoll(colon + 1, NULL, 10) : 0;
}

static void describe_torch(struct exporter *x, const struct event *event, uint32_t launch)
{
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
    const struct profile *p = x->profile;
    json_put_text(&x->json, "cat", categories[event->kind]);
    json_open(&x->json, "args", '{');
    if (launch)
        json_put_integer(&x->json, "correlation", launch);
    if (event_on_device(event))
        json_put_integer(
            &x->json, "device",
            device_number(text_of(x, p->devices.v[p->sites.v[event->site].device].name)));
}

static void describe_tf1(struct exporter *x, const struct event *event, uint32_t launch)
{
    (void)launch;
    const struct site *site = &x->profile->sites.v[event->site];
    json_put_text(&x->json, "cat", "Op");
    json_open(&x->json, "args", '{');
    json_put_text(&x->json, "name", text_of(x, site->name));
    json_put_text(&x->json, "op", text_of(x, site->type));
}

static void put_scope(const struct profile *p, uint32_t place, struct buf *out)
{
    id_vec labels = {0};
    for (; place; place = p->scopes.nodes.v[place].parent)
        vec_push(&labels, p->scopes.nodes.v[place].label);
    while (labels.n)
        buf_join(out, "/", profile_text(p, vec_pop(&labels)));
    vec_free(&labels);
}

/* An HLO instruction is named after its type; any other node is "NODE:TYPE". */
static void describe_node(struct exporter *x, const struct site *site)
{
    const char *name = text_of(x, site->name), *type = text_of(x, site->type);
    x->scratch.n = 0;
    if (text_starts(name, type) && (!name[strlen(type)] || name[strlen(type)] == '.')) {
        json_put_text(&x->json, "hlo_op", name);
        put_scope(x->profile, site->place[VIEW_SCOPE], &x->scratch);
        buf_putc(&x->scratch, ':');
    } else {
        buf_printf(&x->scratch, "%s:%s", name, type);
    }
    json_put_text(&x->json, "tf_op", buf_text(&x->scratch));
}

static void describe_xspace(struct exporter *x, const struct event *event, uint32_t launch)
{
    const struct profile *p = x->profile;
    const struct site *site = &p->sites.v[event->site];
    json_open(&x->json, "args", '{');
    if (site->name && (event->kind == EVENT_OP || event_on_device(event)))
        describe_node(x, site);
    if (event->kind == EVENT_STEP)
        json_put_integer(&x->json, "step_num", p->steps.v[event->step].number);
    if (event->step && p->has_markers)
        json_put_integer(&x->json, "group_id", event->step);
    if (launch)
        json_put_integer(&x->json, "correlation_id", launch);
}

static void name_torch_process(struct exporter *x, const struct device *device, bool on_device)
{
    (void)on_device;
    buf_puts(&x->scratch, text_of(x, device->name));
}

static void name_tf1_process(struct exporter *x, const struct device *device, bool on_device)
{
    buf_printf(&x->scratch, "%s%s Compute", text_of(x, device->name),
               on_device ? "/stream:all" : "");
}

static void name_xspace_process(struct exporter *x, const struct device *device, bool on_device)
{
    (void)on_device;
    if (device->kind == DEVICE_CPU)
        buf_puts(&x->scratch, "/host:CPU");
    else
        buf_printf(&x->scratch, "/device:%s:%" PRId64, device->kind == DEVICE_GPU ? "GPU" : "TPU",
                   device_number(text_of(x, device->name)));
}

static const struct style styles[] = {
    [TRACE_STYLE_XLA] = {true, name_xspace_process, describe_xspace},
    [TRACE_STYLE_TORCH] = {true, name_torch_process, describe_torch},
    [TRACE_STYLE_TF1] = {false, name_tf1_process, describe_tf1},
};

static bool is_shown(const struct report *report, const struct event *event)
{
    const struct result *result = report->result;
    uint32_t row = result->tree->sides[SIDE_MAIN].site_row[event->site];
    /* In the code view an op whose time is its frame's has no figure to be accounted. */
    bool in_frame = result->query.view == VIEW_CODE && row != NO_ROW &&
                    pattern_matches_all(result->query.patterns[PATTERN_ACCOUNT]);
    if (!result->accounted[SIDE_MAIN][event->site] && !in_frame)
        return false;
    return result->line_of[row] >= report->top &&
           result->line_of[row] < result->lines.v[report->top].end;
}

static bool *choose_events(const struct report *report)
{
    const struct slice *slice = &report->result->slices[SIDE_MAIN];
    const struct track *last = &vec_last(&slice->profile->tracks);
    bool *chosen = xcalloc(last->first_id + last->events.n, sizeof *chosen);
    vec_each(track, &slice->profile->tracks) {
        for (size_t i = 0; i < track->events.n && slice_has_rank(slice, track->rank); i++) {
            const struct event *event = &track->events.v[i];
            if (!slice_has_event(slice, track->rank, event) ||
                (event->kind != EVENT_STEP && !is_shown(report, event)))
                continue;
            chosen[track->first_id + i] = true;
            if (event->link && event_on_device(event))
                chosen[event->link] = true;
        }
    }
    return chosen;
}

static void put_time(struct json_writer *w, const char *key, int64_t micros, picos time)
{
    picos fraction = (time % PICOS_PER_MICRO + PICOS_PER_MICRO) % PICOS_PER_MICRO;
    micros = sat_add(micros, time / PICOS_PER_MICRO - (time % PICOS_PER_MICRO < 0));
    if (micros < 0 && fraction) {
        json_put_literal(w, key, "-");
        buf_printf(&w->text, "%" PRId64 ".%06" PRId64, -(micros + 1), PICOS_PER_MICRO - fraction);
        return;
    }
    json_put_integer(w, key, micros);
    if (fraction)
        buf_printf(&w->text, ".%06" PRId64, fraction);
    while (fraction && vec_last(&w->text) == '0')
        w->text.n--;
}

static void begin(struct exporter *x, const char *phase, const char *name, uint32_t pid,
                  uint32_t tid)
{
    json_open_line(&x->json, "\n");
    json_put_text(&x->json, "ph", phase);
    json_put_integer(&x->json, "pid", pid);
    json_put_integer(&x->json, "tid", tid);
    json_put_text(&x->json, "name", name);
}

static void put_name(struct exporter *x, const char *what, uint32_t pid, uint32_t tid,
                     const char *name)
{
    begin(x, "M", what, pid, tid);
    json_open(&x->json, "args", '{');
    json_put_text(&x->json, "name", name);
    json_close(&x->json, "}}");
}

static uint32_t process_of(struct exporter *x, const struct track *track, const struct event *event)
{
    const struct profile *p = x->profile;
    bool apart = !x->style->nests && event_on_device(event);
    /* A host that only launches is no device, and has a pid after those of the devices. */
    uint32_t pid = 2 * (track->device ? track->device : p->devices.n + track->rank) + apart;
    if (!x->named_processes[pid]) {
        x->scratch.n = 0;
        if (profile_names_ranks(p))
            buf_printf(&x->scratch, "%s ", text_of(x, p->ranks.v[track->rank].name));
        x->style->name_process(x, &p->devices.v[track->device], apart);
        put_name(x, "process_name", pid, 0, buf_text(&x->scratch));
        x->named_processes[pid] = true;
    }
    return pid;
}

static uint32_t thread_of(struct exporter *x, const struct track *track, const struct event *event,
                          uint32_t pid)
{
    size_t lane = 0;
    while (!x->style->nests && lane < MIN(x->lanes.n, MOST_LANES - 1) &&
           x->lanes.v[lane].end > event->start)
        lane++;
    if (lane == x->lanes.n) {
        vec_push(&x->lanes, (struct lane){.tid = ++x->threads});
        put_name(x, "thread_name", pid, x->threads, text_of(x, track->name));
    }
    x->lanes.v[lane].end = event_end(event);
    return x->lanes.v[lane].tid;
}

static void put_event(struct exporter *x, const struct track *track, const struct event *event)
{
    int64_t origin = sat_sub(x->profile->ranks.v[track->rank].origin_micros, x->base_micros);
    uint32_t pid = process_of(x, track, event), tid = thread_of(x, track, event, pid);
    uint32_t id = track->first_id + (event - track->events.v);
    uint32_t launch = event_on_device(event) || !event->link ? event->link : id;
    begin(x, "X", text_of(x, event->name), pid, tid);
    put_time(&x->json, "ts", origin, event->start);
    put_time(&x->json, "dur", 0, event->length);
    x->style->describe(x, event, launch);
    json_close(&x->json, "}}");
    if (!launch || !x->chosen[event->link])
        return;
    begin(x, event_on_device(event) ? "f" : "s", "ac2g", pid, tid);
    json_put_text(&x->json, "cat", "ac2g");
    json_put_text(&x->json, "bp", "e");
    json_put_integer(&x->json, "id", launch);
    put_time(&x->json, "ts", origin, event->start);
    json_close(&x->json, "}");
}

/* Viewers hold times as doubles, which at today's date in microseconds are too coarse to nest. */
static int64_t choose_base(const struct profile *p)
{
    int64_t base = INT64_MAX;
    vec_each(track, &p->tracks)
        base = MIN(base, p->ranks.v[track->rank].origin_micros);
    return CLAMP(base, INT64_MIN / 1000, INT64_MAX / 1000);
}

/* Writes the chosen events, and frees the array. */
static void put_trace(const struct profile *p, bool *chosen, FILE *out)
{
    struct exporter x = {p, &styles[p->conventions.trace_style], .json.out = out, .chosen = chosen,
                         .named_processes = xcalloc(2 * (p->devices.n + p->ranks.n), sizeof(bool))};
    buf_puts(&x.json.text, LOAD_EXPORT_START);
    json_put_text(&x.json, "displayTimeUnit", "ms");
    x.base_micros = choose_base(p);
    json_put_integer(&x.json, "baseTimeNanoseconds", x.base_micros * 1000);
    json_open(&x.json, "traceEvents", '[');
    vec_each(track, &p->tracks) {
        x.lanes.n = 0;
        for (size_t i = 0; i < track->events.n && !ferror(out); i++)
            if (x.chosen[track->first_id + i])
                put_event(&x, track, &track->events.v[i]);
    }
    json_finish(&x.json, "\n]}\n");
    vec_free(&x.lanes);
    buf_free(&x.scratch);
    free(x.chosen);
    free(x.named_processes);
}

static bool has_events(const struct profile *p, struct error *error)
{
    return p->tracks.n ||
           error_set(error, "%s: holds no timed events for a timeline", profile_text(p, p->title));
}

bool write_timeline(const struct report *report, FILE *out, struct error *error)
{
    const struct profile *p = report->result->slices[SIDE_MAIN].profile;
    if (!has_events(p, error))
        return false;
    put_trace(p, choose_events(report), out);
    return true;
}

static bool list_events(const struct profile *p, const bool *chosen, enum output_format format,
                        FILE *out, struct error *error)
{
    struct sheet sheet = {.name = "events"};
    sheet_column(&sheet, "track", "lane", SHEET_TEXT);
    sheet_column(&sheet, "start_micros", "start", SHEET_TIME);
    sheet_column(&sheet, "micros", "length", SHEET_TIME);
    sheet_column(&sheet, "name", "name", SHEET_TEXT);
    vec_each(track, &p->tracks) {
        vec_each(event, &track->events) {
            if (!chosen[track->first_id + (event - track->events.v)])
                continue;
            sheet_text(&sheet, profile_text(p, track->name));
            sheet_number(&sheet, (double)sat_sub(event->start, p->ranks.v[track->rank].start));
            sheet_number(&sheet, (double)event->length);
            sheet_text(&sheet, profile_text(p, event->name));
        }
    }
    bool ok = sheet_put(&sheet, format, 0, out, error);
    sheet_free(&sheet);
    return ok;
}

bool write_window(const struct profile *p, uint32_t rank, struct interval window,
                  enum output_format format, FILE *out, struct error *error)
{
    if (!has_events(p, error))
        return false;
    bool *chosen =
        xcalloc(vec_last(&p->tracks).first_id + vec_last(&p->tracks).events.n, sizeof *chosen);
    vec_each(track, &p->tracks)
        for (size_t i = 0;
             track->rank == rank && i < track->events.n && track->events.v[i].start <= window.end;
             i++)
            chosen[track->first_id + i] = event_end(&track->events.v[i]) >= window.start;
    if (format == OUTPUT_TIMELINE) {
        put_trace(p, chosen, out);
        return true;
    }
    bool ok = list_events(p, chosen, format, out, error);
    free(chosen);
    return ok;
}
