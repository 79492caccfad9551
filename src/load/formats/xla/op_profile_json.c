/* op_profile.json: the op profile in protobuf's JSON form. */
#include <ctype.h>

#include "base/bounds.h"
#include "base/text.h"
#include "load/formats/xla/op_profile.h"
#include "syntax/json.h"

struct parser {
    struct json j;
    struct recording *r;
    struct op_profile *profile;
    struct buf text;
};

/* A key may be spelled by_category or byCategory. */
static bool spells(struct text_span key, const char *name)
{
    for (const char *at = key.text; at < key.text + key.size; at++) {
        name += *name == '_' && *at != '_';
        if (!*name || tolower((uint8_t)*at) != *name++)
            return false;
    }
    return !*name;
}

static const struct op_field *find_field(enum op_message in, struct text_span key)
{
    const struct op_field *field = op_profile_fields;
    while (field->name && (field->in != in || !spells(key, field->name)))
        field++;
    return field;
}

static str_id text_of(struct parser *p, const struct json_value *value)
{
    p->text.n = 0;
    json_unescape(&p->text, value->raw);
    return builder_bytes(p->r->b, p->text.v, p->text.n);
}

static void parse_object(struct parser *p, enum op_message in, uint32_t node, int depth);

static void parse_children(struct parser *p, uint32_t node, int depth)
{
    struct json_value other;
    while (json_element(&p->j)) {
        if (json_enter(&p->j, '{'))
            parse_object(p, IN_NODE, op_profile_add_node(p->profile, node), depth);
        else
            json_value(&p->j, ']', &other);
    }
}

/* Reads the rest of an object whose opening brace is behind. */
static void parse_object(struct parser *p, enum op_message in, uint32_t node, int depth)
{
    if (depth >= LIMIT_SYNTAX_DEPTH)
        p->j.fault = JSON_TOO_DEEP;
    struct json_value value;
    for (struct text_span key; json_member(&p->j, &key);) {
        const struct op_field *field = find_field(in, key);
        if (field->action == TAKE_CHILD && json_enter(&p->j, '['))
            parse_children(p, node, depth + 2);
        else if (field->action == TAKE_MESSAGE && json_enter(&p->j, '{'))
            parse_object(p, field->target, node, depth + 1);
        else if (!json_value(&p->j, '}', &value) || value.type == JSON_NULL)
            continue;
        else if (field->action == TAKE_TEXT)
            p->profile->nodes.v[node].texts[field->target] = text_of(p, &value);
        else if (field->action == TAKE_FIGURE && !p->profile->nodes.v[node].figures[field->target])
            p->profile->nodes.v[node].figures[field->target] =
                strtod(value.raw.text + (*value.raw.text == '['), NULL);
    }
}

/* Keeps the best tree, even if the text ends inside it. */
static void parse_profile(struct parser *p, struct op_profile *best)
{
    const struct op_field *best_field = NULL;
    struct json_value value;
    struct text_span key;
    for (bool open = json_enter(&p->j, '{'); open && json_member(&p->j, &key);) {
        const struct op_field *field = find_field(IN_PROFILE, key);
        if (field->name && field->action == TAKE_TREE && (!best_field || field < best_field) &&
            json_enter(&p->j, '{')) {
            struct op_profile tree = {.device_type = best->device_type};
            p->profile = &tree;
            parse_object(p, IN_NODE, op_profile_add_node(&tree, 0), 1);
            p->profile = NULL;
            if (op_profile_has_time(&tree) && !(best_field && p->j.fault)) {
                vec_free(&best->nodes);
                *best = tree;
                best_field = field;
            } else {
                vec_free(&tree.nodes);
            }
        } else if (json_value(&p->j, '}', &value) && field->action == TAKE_DEVICE_TYPE) {
            best->device_type = text_of(p, &value);
        }
    }
}

static bool use_profile(struct parser *p, struct input *in, struct op_profile *profile,
                        struct error *error)
{
    struct recording *r = p->r;
    const char *fault = input_fault(in) ? input_fault(in) : json_fault_text(p->j.fault);
    size_t offset = p->j.at - (const char *)in->at;
    if (p->j.fault > JSON_BROKEN || (*fault && !profile->nodes.n))
        return error_set(error, "%s: byte %zu: %s", in->path, offset, fault);
    if (!profile->nodes.n)
        return recording_is_empty(r, error);
    if (*fault)
        builder_warn(r->b, "%s: byte %zu: %s; the ops before that are kept", in->path, offset,
                     fault);
    op_profile_apply(profile, r, &(struct map){0}, false);
    str_id hint = builder_text(
        r->b, "an op profile holds only totals: open the xplane.pb or the whole ProfileResponse");
    r->b->profile->view_hints[VIEW_CODE] = r->b->profile->view_hints[VIEW_GRAPH] = hint;
    builder_lacks(r->b, "steps and events: an op profile holds only totals");
    return true;
}

static bool read_file(struct load *load, struct input *in, struct error *error)
{
    if (input_fill(in, LIMIT_RECORD_BYTES + 1) > LIMIT_RECORD_BYTES)
        return error_set(error, "%s: an op profile is over the limit of 1 GiB", in->path);
    struct recording r;
    recording_init(&r, &load->builder, in->path);
    load->builder.profile->format = "op_profile";
    struct parser p = {.j = {.at = (const char *)in->at, .end = (const char *)in->end}, .r = &r};
    struct op_profile profile = {0};
    parse_profile(&p, &profile);
    bool ok = use_profile(&p, in, &profile, error);
    vec_free(&profile.nodes);
    buf_free(&p.text);
    recording_free(&r);
    return ok;
}

static int score(const struct head *head)
{
    const char *text = (const char *)head->data;
    struct json j = {.at = text, .end = (const char *)head->data + head->size};
    struct json_value value;
    struct text_span key;
    for (bool open = json_enter(&j, '{'); open && json_member(&j, &key);) {
        const struct op_field *field = find_field(IN_PROFILE, key);
        if (field->name && field->action == TAKE_TREE)
            return SCORE_SURE;
        json_value(&j, '}', &value);
    }
    return SCORE_NO;
}

const struct reader reader_op_profile_json = {"op_profile", STAGE_TRACE, score, read_file};
