/* An XSpace on the wire. A plane's tables follow its lines, so the tables are read first. */
#include <inttypes.h>

#include "base/text.h"
#include "load/formats/xla/lines.h"
#include "proto/xplane.fields.h"
#include "syntax/fields.h"

struct space {
    struct recording r;
    struct xspace x;
    struct input *in;
    VEC(struct plane *) planes;
    VEC(struct line_extent) lines;
};

static enum wire_result read_tables(struct space *s, struct plane *plane, uint64_t end)
{
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(s->in, end, &field)) == WIRE_FIELD) {
        if (field.number == F_XPlane_lines) {
            uint64_t start = input_offset(s->in);
            vec_push(&s->lines, (struct line_extent){plane, start, start + field.size});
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

static void read_lines(struct space *s)
{
    uint64_t damaged = lines_read(&s->r, s->in, s->lines.v, s->lines.n);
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
