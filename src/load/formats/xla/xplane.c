/* An XSpace on the wire. A plane's tables follow its lines, so the tables are read first. */
#include <inttypes.h>

#include "base/parallel.h"
#include "base/text.h"
#include "load/formats/xla/plane.h"
#include "proto/xplane.fields.h"
#include "syntax/fields.h"

enum { TYPICAL_EVENT_BYTES = 32, WORTH_A_THREAD = 1 << 20 };

struct line {
    const struct plane *plane;
    uint64_t start, end; /* in the file */
    struct thread thread;
    char *name;
    int64_t nanos;
    uint64_t id, events, damaged;
    bool unused, misplaced; /* misplaced: its time came after events that needed it */
};

/* Consecutive lines, which one thread reads. */
struct share {
    struct input *in;
    struct line *first, *end;
    pthread_mutex_t *lock;
    struct plane_reader reader;
};

static void take_field(struct share *s, struct line *line, const struct wire_field *field)
{
    if (field->number == F_XLine_events) {
        if (!line->events++ && !line->unused)
            vec_reserve(&line->thread.events, (line->end - line->start) / TYPICAL_EVENT_BYTES);
        if (!line->unused && !plane_read_event(&s->reader, &line->thread, line->nanos, field))
            line->damaged++;
    } else if (field->number == F_XLine_id) {
        line->id = field->value;
    } else if (field->number == F_XLine_timestamp_ns) {
        line->misplaced |= line->events && line->nanos != (int64_t)field->value;
        line->nanos = (int64_t)field->value;
    } else if (field->size && (field->number == F_XLine_name ||
                               (field->number == F_XLine_display_name && !line->name))) {
        free(line->name);
        line->name = xstrndup((const char *)field->data, field->size);
        line->unused = xspace_line_role(s->reader.plane->name, line->name) == LINE_UNUSED;
    }
}

static void read_line(struct share *s, struct line *line)
{
    struct input *in = s->in;
    uint64_t end = line->end;
    line->events = line->damaged = line->thread.events.n = line->thread.allocations.n = 0;
    input_seek(in, line->start);
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(in, end, &field)) == WIRE_FIELD &&
           (result = wire_stream_hold(in, &field)) == WIRE_FIELD) {
        /* Whatever else lies whole in the window needs no further reading. */
        struct wire w = wire_over(in->at, MIN((size_t)(in->end - in->at), end - input_offset(in)));
        do {
            in->at = w.at;
            take_field(s, line, &field);
        } while (wire_next(&w, &field));
    }
    line->damaged += result != WIRE_END;
}

static void read_share(void *shares, size_t index)
{
    struct share *s = (struct share *)shares + index;
    for (struct line *line = s->first; line < s->end; line++) {
        if (line == s->first || line[-1].plane != line->plane) {
            plane_reader_free(&s->reader);
            plane_reader_init(&s->reader, line->plane, s->lock);
        }
        read_line(s, line);
        if (line->misplaced)
            read_line(s, line);
    }
    plane_reader_free(&s->reader);
}

/* Each share has the lines whose middles lie in its part of them all. */
static void read_in_shares(struct input *in, struct line *lines, size_t count)
{
    uint64_t span = count ? lines[count - 1].end - lines[0].start : 0;
    size_t wanted = MIN(parallel_threads(), MIN(2 * span / WORTH_A_THREAD, count)), made = 1;
    struct input *copies = xcalloc(wanted + 1, sizeof *copies);
    while (made < wanted && input_duplicate(&copies[made], in))
        made++;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct share *shares = xcalloc(made, sizeof *shares);
    for (size_t i = 0, next = 0; i < made; i++) {
        shares[i] = (struct share){i ? &copies[i] : in, lines + next, .lock = &lock};
        while (next < count &&
               (i + 1 == made || (lines[next].start + lines[next].end) / 2 - lines[0].start <=
                                     span / made * (i + 1)))
            next++;
        shares[i].end = lines + next;
    }
    parallel_run(&(struct parallel_job){made, read_share, .context = shares});
    while (made--)
        input_close(&copies[made]);
    free(copies);
    free(shares);
}

struct space {
    struct recording r;
    struct xspace x;
    struct input *in;
    VEC(struct plane *) planes;
    VEC(struct line) lines;
};

static enum wire_result read_tables(struct space *s, struct plane *plane, uint64_t end)
{
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(s->in, end, &field)) == WIRE_FIELD) {
        if (field.number == F_XPlane_lines) {
            uint64_t start = input_offset(s->in);
            vec_push(&s->lines, (struct line){plane, start, .end = start + field.size});
            if (!input_skip(s->in, field.size))
                return WIRE_CUT;
        } else if ((result = wire_stream_hold(s->in, &field)) == WIRE_FIELD) {
            plane_add_field(plane, &field);
        } else {
            break;
        }
    }
    return result;
}

/* A plane that is damaged inside is passed over. */
static enum wire_result read_plane(struct space *s, uint64_t end)
{
    struct plane *plane = xmalloc(1, sizeof *plane);
    *plane = (struct plane){.x = &s->x, .name = ""};
    size_t first_line = s->lines.n;
    enum wire_result result = read_tables(s, plane, end);
    if (result == WIRE_END) {
        plane_use_tables(plane);
        vec_push(&s->planes, plane);
        return WIRE_FIELD;
    }
    s->lines.n = first_line;
    plane_free(plane);
    free(plane);
    if (result != WIRE_DAMAGED)
        return result;
    builder_warn(s->r.b, "%s: byte %" PRIu64 ": a damaged plane is skipped", s->in->path,
                 input_offset(s->in));
    return input_skip(s->in, end - input_offset(s->in)) ? WIRE_FIELD : WIRE_CUT;
}

/* Adds a thread to the recording for each line. */
static void read_lines(struct space *s)
{
    struct builder *b = s->r.b;
    uint64_t damaged = 0;
    vec_reserve(&s->lines, 1);
    read_in_shares(s->in, s->lines.v, s->lines.n);
    vec_each(line, &s->lines) {
        char *id = xasprintf("%" PRIu64, line->id);
        line->thread.tid = builder_text(b, id);
        line->thread.pid = line->thread.process = builder_text(b, line->plane->name);
        line->thread.name = builder_text(b, line->name ? line->name : "");
        vec_push(&s->r.threads, line->thread);
        b->profile->event_count += line->events;
        damaged += line->damaged;
        free(id);
        free(line->name);
    }
    if (damaged)
        builder_warn(s->r.b, "%s: damaged events skipped: %" PRIu64, s->in->path, damaged);
    vec_each(plane, &s->planes) {
        plane_free(*plane);
        free(*plane);
    }
    vec_free(&s->planes);
    vec_free(&s->lines);
}

static void take_note(struct space *s, const struct wire_field *field)
{
    struct profile *p = s->r.b->profile;
    str_id text = recording_text(&s->r, field_span(field));
    if (text && field->number == F_XSpace_hostnames)
        p->ranks.v[s->r.rank].name = text;
    else if (text && (field->number == F_XSpace_errors || field->number == F_XSpace_warnings))
        builder_warn(s->r.b, "%s: the profiler said: %s", s->in->path, profile_text(p, text));
}

static enum wire_result read_planes(struct space *s, uint64_t end)
{
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(s->in, end, &field)) == WIRE_FIELD) {
        if (field.number == F_XSpace_planes && field.type == WIRE_BYTES)
            result = read_plane(s, input_offset(s->in) + field.size);
        else if ((result = wire_stream_hold(s->in, &field)) == WIRE_FIELD)
            take_note(s, &field);
        if (result != WIRE_FIELD)
            break;
    }
    return result;
}

static bool read_space(struct space *s, uint64_t end, struct error *error)
{
    enum wire_result result = read_planes(s, end);
    struct error damage;
    if (result != WIRE_END) {
        wire_stream_error(s->in, result, &damage);
        builder_warn(s->r.b, "%s; every whole plane is kept", damage.text);
    }
    bool has_planes = s->planes.n;
    read_lines(s);
    recording_set_clock(&s->r, NULL, NULL);
    if (result != WIRE_TOO_LARGE && xspace_apply(&s->x, error))
        return true;
    if (result != WIRE_END)
        error_set(error, "%s, and no whole plane before it holds an op", damage.text);
    else if (!has_planes)
        error_set(error, "%s: the XSpace has no whole plane", s->in->path);
    return false;
}

bool xplane_read(struct load *load, struct input *in, uint64_t end, struct error *error)
{
    if (!input_make_seekable(in, error))
        return false;
    struct space s = {.in = in};
    load->builder.profile->format = "xspace";
    load->builder.profile->conventions.states_work = true;
    recording_init(&s.r, &load->builder, in->path);
    xspace_init(&s.x, &s.r);
    bool ok = read_space(&s, end, error);
    xspace_free(&s.x);
    recording_free(&s.r);
    return ok;
}

int xplane_score(struct text_span head)
{
    struct wire w = fields_of(head);
    struct wire_field first;
    if (!field_next_of_head(&w, &first) || first.type != WIRE_BYTES ||
        first.number > F_XSpace_hostnames)
        return SCORE_NO;
    struct text_span plane = field_of_head(head, F_XSpace_planes);
    struct text_span name = field_of_head(plane, F_XPlane_name);
    if (field_of_head(plane, F_XPlane_id).size || !name.size ||
        !text_is_clean(name.text, name.size))
        return SCORE_NO;
    if (span_find(name, "/host:") == name.text || span_find(name, "/device:") == name.text ||
        span_is(name, "Task Environment"))
        return SCORE_SURE;
    uint32_t delimited = BIT(F_XPlane_name) | BIT(F_XPlane_lines) | BIT(F_XPlane_event_metadata) |
                         BIT(F_XPlane_stat_metadata) | BIT(F_XPlane_stats);
    if (!fields_conform(plane, BIT(F_XPlane_id), delimited))
        return SCORE_NO;
    return span_find(head, "/host:") || span_find(head, "/device:") ? SCORE_LIKELY : SCORE_MAYBE;
}

static int score(const struct head *head)
{
    return xplane_score((struct text_span){(const char *)head->data, head->size});
}

static bool read_file(struct load *load, struct input *in, struct error *error)
{
    return xplane_read(load, in, WIRE_UNTIL_EOF, error);
}

const struct reader reader_xspace = {"xspace", STAGE_TRACE, score, read_file};
