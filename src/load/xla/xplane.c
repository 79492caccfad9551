/* An XSpace on the wire. A plane's tables follow its lines, so each plane is read twice. */
#include <inttypes.h>

#include "base/text.h"
#include "load/xla/fields.h"
#include "load/xla/plane.h"
#include "proto/xplane.fields.h"

enum { TYPICAL_EVENT_BYTES = 32 };

struct space {
    struct recording r;
    struct xspace x;
    struct input *in;
    uint64_t planes, damaged;
};

struct extent {
    uint64_t start, end;
};

typedef VEC(struct extent) extent_vec;

static struct extent extent_of(const struct input *in, const struct wire_field *field)
{
    return (struct extent){input_offset(in), input_offset(in) + field->size};
}

struct line {
    struct thread thread;
    int64_t nanos;
    uint64_t size, id, events, damaged;
    str_id display_name;
    bool unused, misplaced; /* misplaced: its time came after events that needed it */
};

static void take_line_field(struct plane *plane, struct line *line, const struct wire_field *field)
{
    struct recording *r = plane->x->r;
    const struct profile *p = r->b->profile;
    if (field->number == F_XLine_events) {
        if (!line->events++ && !line->unused)
            recording_reserve(&line->thread.events, line->size / TYPICAL_EVENT_BYTES);
        if (!line->unused && !plane_add_event(plane, &line->thread, line->nanos, field))
            line->damaged++;
    } else if (field->number == F_XLine_id) {
        line->id = field->value;
    } else if (field->number == F_XLine_timestamp_ns) {
        line->misplaced |= line->events && line->nanos != (int64_t)field->value;
        line->nanos = (int64_t)field->value;
    } else if (field->number == F_XLine_name) {
        line->thread.name = recording_text(r, field_piece(field));
        line->unused = xspace_line_role(profile_text(p, plane->name),
                                        profile_text(p, line->thread.name)) == LINE_UNUSED;
    } else if (field->number == F_XLine_display_name) {
        line->display_name = recording_text(r, field_piece(field));
    }
}

static void walk_line(struct input *in, struct plane *plane, struct line *line,
                      struct extent extent)
{
    line->events = line->damaged = line->thread.events.n = line->thread.instants.n = 0;
    input_seek(in, extent.start);
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(in, extent.end, &field)) == WIRE_FIELD &&
           (result = wire_stream_hold(in, &field)) == WIRE_FIELD) {
        take_line_field(plane, line, &field);
        /* Whatever else lies whole in the window needs no further reading. */
        struct wire w =
            wire_over(in->at, MIN((size_t)(in->end - in->at), extent.end - input_offset(in)));
        for (; wire_next(&w, &field); in->at = w.at)
            take_line_field(plane, line, &field);
    }
    line->damaged += result != WIRE_END;
}

static void read_line(struct space *s, struct plane *plane, struct extent extent)
{
    struct line line = {.thread = {.pid = plane->name, .process = plane->name},
                        .size = extent.end - extent.start};
    walk_line(s->in, plane, &line, extent);
    if (line.misplaced)
        walk_line(s->in, plane, &line, extent);
    char *id = xasprintf("%" PRIu64, line.id);
    line.thread.tid = builder_text(s->r.b, id);
    free(id);
    if (!line.thread.name)
        line.thread.name = line.display_name;
    vec_push(&s->r.threads, line.thread);
    s->r.b->profile->event_count += line.events;
    s->damaged += line.damaged;
}

static enum wire_result read_tables(struct input *in, struct plane *plane, uint64_t end,
                                    extent_vec *lines)
{
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(in, end, &field)) == WIRE_FIELD) {
        if (field.number == F_XPlane_lines) {
            vec_push(lines, extent_of(in, &field));
            if (!input_skip(in, field.size))
                return WIRE_CUT;
        } else if ((result = wire_stream_hold(in, &field)) == WIRE_FIELD) {
            plane_add_field(plane, &field);
        } else {
            break;
        }
    }
    return result;
}

/* A plane that is damaged inside is passed over. */
static enum wire_result read_plane(struct space *s, struct extent extent)
{
    struct plane plane = {.x = &s->x};
    extent_vec lines = {0};
    enum wire_result result = read_tables(s->in, &plane, extent.end, &lines);
    if (result == WIRE_END) {
        s->planes++;
        plane_use_tables(&plane);
        vec_each(line, &lines)
            read_line(s, &plane, *line);
    } else if (result == WIRE_DAMAGED) {
        builder_warn(s->r.b, "%s: byte %" PRIu64 ": a damaged plane is skipped", s->in->path,
                     input_offset(s->in));
    }
    plane_free(&plane);
    vec_free(&lines);
    if (result != WIRE_END && result != WIRE_DAMAGED)
        return result;
    input_seek(s->in, extent.end - 1);
    return input_skip(s->in, 1) ? WIRE_FIELD : WIRE_CUT;
}

static void take_note(struct space *s, const struct wire_field *field)
{
    struct profile *p = s->r.b->profile;
    str_id text = recording_text(&s->r, field_piece(field));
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
            result = read_plane(s, extent_of(s->in, &field));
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
    if (s->damaged)
        builder_warn(s->r.b, "%s: damaged events skipped: %" PRIu64, s->in->path, s->damaged);
    recording_settle(&s->r);
    if (result != WIRE_TOO_LARGE && xspace_apply(&s->x, error))
        return true;
    if (result != WIRE_END)
        error_set(error, "%s, and no whole plane before it holds an op", damage.text);
    else if (!s->planes)
        error_set(error, "%s: the XSpace has no whole plane", s->in->path);
    return false;
}

bool xplane_read(struct load *load, struct input *in, uint64_t end, struct error *error)
{
    if (!input_make_seekable(in, error))
        return false;
    struct space s = {.in = in};
    load->builder.profile->format = "xspace";
    recording_init(&s.r, &load->builder, in->path);
    xspace_init(&s.x, &s.r);
    bool ok = read_space(&s, end, error);
    xspace_free(&s.x);
    recording_free(&s.r);
    return ok;
}

int xplane_score(struct piece head)
{
    struct wire w = fields_of(head);
    struct wire_field first;
    if (!field_next_of_head(&w, &first) || first.type != WIRE_BYTES ||
        first.number > F_XSpace_hostnames)
        return SCORE_NO;
    struct piece plane = field_of_head(head, F_XSpace_planes);
    struct piece name = field_of_head(plane, F_XPlane_name);
    if (field_of_head(plane, F_XPlane_id).size || !name.size ||
        !text_is_clean(name.text, name.size))
        return SCORE_NO;
    if (piece_find(name, "/host:") == name.text || piece_find(name, "/device:") == name.text ||
        piece_is(name, "Task Environment"))
        return SCORE_SURE;
    uint32_t delimited = BIT(F_XPlane_name) | BIT(F_XPlane_lines) | BIT(F_XPlane_event_metadata) |
                         BIT(F_XPlane_stat_metadata) | BIT(F_XPlane_stats);
    if (!fields_conform(plane, BIT(F_XPlane_id), delimited))
        return SCORE_NO;
    return piece_find(head, "/host:") || piece_find(head, "/device:") ? SCORE_LIKELY : SCORE_MAYBE;
}

static int score(const struct head *head)
{
    return xplane_score((struct piece){(const char *)head->data, head->size});
}

static bool read_file(struct load *load, struct input *in, struct error *error)
{
    return xplane_read(load, in, WIRE_UNTIL_EOF, error);
}

const struct reader reader_xspace = {"xspace", STAGE_TRACE, score, read_file};
