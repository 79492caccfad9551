#include "load/formats/xla/op_profile.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "load/formats/xla/hlo.h"
#include "proto/tpu_profile.fields.h"
#include "syntax/fields.h"
#include "syntax/json.h"

/* The fields of the messages, which the two syntaxes share. */
enum op_message { IN_PROFILE, IN_NODE, IN_METRICS, IN_INSTRUCTION };
enum op_action { TAKE_TREE, TAKE_DEVICE_TYPE, TAKE_CHILD, TAKE_MESSAGE, TAKE_TEXT, TAKE_FIGURE };

struct op_field {
    enum op_message in;
    uint32_t number;
    const char *name;
    enum op_action action;
    int target; /* an op_message, op_text or op_figure */
};

#define FIELD(message, name) F_##message##_##name, #name
/* Ends with a NULL name. The trees are in order of preference. */
static const struct op_field op_profile_fields[] = {
    {IN_PROFILE, FIELD(OpProfile, by_category), TAKE_TREE, 0},
    {IN_PROFILE, FIELD(OpProfile, by_program), TAKE_TREE, 0},
    {IN_PROFILE, FIELD(OpProfile, by_program_structure), TAKE_TREE, 0},
    {IN_PROFILE, FIELD(OpProfile, by_provenance), TAKE_TREE, 0},
    {IN_PROFILE, FIELD(OpProfile, by_category_exclude_idle), TAKE_TREE, 0},
    {IN_PROFILE, FIELD(OpProfile, by_program_exclude_idle), TAKE_TREE, 0},
    {IN_PROFILE, FIELD(OpProfile, by_provenance_exclude_idle), TAKE_TREE, 0},
    {IN_PROFILE, FIELD(OpProfile, device_type), TAKE_DEVICE_TYPE, 0},
    {IN_NODE, FIELD(OpNode, name), TAKE_TEXT, TEXT_NAME},
    {IN_NODE, FIELD(OpNode, metrics), TAKE_MESSAGE, IN_METRICS},
    {IN_NODE, FIELD(OpNode, children), TAKE_CHILD, 0},
    {IN_NODE, FIELD(OpNode, xla), TAKE_MESSAGE, IN_INSTRUCTION},
    {IN_METRICS, FIELD(OpMetrics, time), TAKE_FIGURE, FIGURE_TIME_SHARE},
    {IN_METRICS, FIELD(OpMetrics, flops), TAKE_FIGURE, FIGURE_FLOPS_SHARE},
    {IN_METRICS, FIELD(OpMetrics, raw_time), TAKE_FIGURE, FIGURE_PICOS},
    {IN_METRICS, FIELD(OpMetrics, raw_flops), TAKE_FIGURE, FIGURE_FLOPS},
    {IN_METRICS, FIELD(OpMetrics, raw_bytes_accessed), TAKE_FIGURE, FIGURE_BYTES},
    /* Its first item is the device's main memory. */
    {IN_METRICS, FIELD(OpMetrics, raw_bytes_accessed_array), TAKE_FIGURE, FIGURE_BYTES},
    {IN_METRICS, FIELD(OpMetrics, occurrences), TAKE_FIGURE, FIGURE_RUNS},
    {IN_INSTRUCTION, FIELD(OpInstruction, expression), TAKE_TEXT, TEXT_EXPRESSION},
    {IN_INSTRUCTION, FIELD(OpInstruction, provenance), TAKE_TEXT, TEXT_PROVENANCE},
    {IN_INSTRUCTION, FIELD(OpInstruction, category), TAKE_TEXT, TEXT_CATEGORY},
    {0},
};

static uint32_t op_profile_add_node(struct op_profile *profile, uint32_t parent)
{
    vec_push(&profile->nodes, (struct op_node){.parent = parent});
    return profile->nodes.n - 1;
}

static double figure_of(struct wire_field field)
{
    if (field.size >= sizeof(double))
        field.value = wire_little_endian(field.data, sizeof(double));
    return field.type == WIRE_VARINT ? (double)field.value : wire_double(&field);
}

static bool parse_message(struct op_profile *profile, struct recording *r, struct text_span message,
                          enum op_message in, uint32_t node, int depth)
{
    struct wire w = fields_of(message);
    bool ok = depth < LIMIT_SYNTAX_DEPTH;
    for (struct wire_field field; ok && wire_next(&w, &field);) {
        const struct op_field *known = op_profile_fields;
        while (known->name && (known->in != in || known->number != field.number))
            known++;
        struct text_span content = field_span(&field);
        if (known->action == TAKE_TEXT)
            profile->nodes.v[node].texts[known->target] = recording_text(r, content);
        else if (known->action == TAKE_FIGURE && !profile->nodes.v[node].figures[known->target])
            profile->nodes.v[node].figures[known->target] = figure_of(field);
        else if (known->action == TAKE_MESSAGE)
            ok = parse_message(profile, r, content, known->target, node, depth + 1);
        else if (known->action == TAKE_CHILD)
            ok = parse_message(profile, r, content, IN_NODE, op_profile_add_node(profile, node),
                               depth + 1);
    }
    return ok && !w.bad;
}

bool op_profile_has_time(const struct op_profile *profile)
{
    for (size_t i = 1; i < profile->nodes.n; i++) {
        const double *figures = profile->nodes.v[i].figures;
        if (figures[FIGURE_PICOS] > 0 || figures[FIGURE_TIME_SHARE] > 0)
            return true;
    }
    return false;
}

bool op_profile_parse(struct op_profile *profile, struct recording *r, struct text_span message)
{
    profile->device_type = recording_text(r, field_bytes(message, F_OpProfile_device_type));
    for (const struct op_field *tree = op_profile_fields;
         tree->action == TAKE_TREE && !op_profile_has_time(profile); tree++) {
        profile->nodes.n = 0;
        uint32_t root = op_profile_add_node(profile, 0);
        if (!parse_message(profile, r, field_bytes(message, tree->number), IN_NODE, root, 0))
            return false;
    }
    return true;
}

/* A node's figures as the model has them. */
enum { OWN_TIME, OWN_UTILIZATION, OWN_FLOPS, OWN_BYTES, OWN_COUNT };
static const enum metric own_metrics[OWN_COUNT] = {METRIC_ACCELERATOR_MICROS, METRIC_UTILIZATION,
                                                   METRIC_FLOAT_OPS, METRIC_ACCESSED_BYTES};

struct share {
    double own[OWN_COUNT];
    uint32_t site;
    bool has_children;
};

/* How long the whole program took, going by the first node that has both a time and a share. */
static double whole_time(const struct op_profile *profile, struct recording *r)
{
    bool has_picos = false;
    for (size_t i = 0; i < profile->nodes.n; i++) {
        const double *figures = profile->nodes.v[i].figures;
        if (figures[FIGURE_PICOS] > 0 && figures[FIGURE_TIME_SHARE] > 0)
            return figures[FIGURE_PICOS] / figures[FIGURE_TIME_SHARE];
        has_picos |= figures[FIGURE_PICOS] > 0;
    }
    if (!has_picos)
        builder_warn(r->b,
                     "%s: the op profile has only fractions, so its times are scaled to one second",
                     r->path);
    return PICOS_PER_SECOND;
}

static double sane(double figure)
{
    return figure > 0 && isfinite(figure) ? figure : 0;
}

/* A node's own figure is its total less its children's. One with no total is just their sum. */
static struct share *share_out(const struct op_profile *profile, double whole)
{
    struct share *shares = xcalloc(profile->nodes.n, sizeof *shares);
    for (size_t i = profile->nodes.n; i--;) {
        const struct op_node *node = &profile->nodes.v[i];
        const double *f = node->figures;
        double time = sane(f[FIGURE_PICOS]) ? f[FIGURE_PICOS] : f[FIGURE_TIME_SHARE] * whole;
        /* Since the share of time was retired, `flops` is a share of the node's own time. */
        double utilized = f[FIGURE_FLOPS_SHARE] * (f[FIGURE_TIME_SHARE] > 0 ? whole : time);
        double totals[OWN_COUNT] = {time, utilized, f[FIGURE_FLOPS], f[FIGURE_BYTES]};
        for (int figure = 0; figure < OWN_COUNT; figure++) {
            double children = shares[i].own[figure], total = fmax(sane(totals[figure]), children);
            shares[i].own[figure] = total - children;
            if (i)
                shares[node->parent].own[figure] += total;
        }
        shares[node->parent].has_children |= time > 0;
    }
    return shares;
}

static struct site make_site(struct recording *r, const struct op_node *node, uint32_t parent,
                             const struct map *graph_nodes)
{
    static const char *const keys[TEXT_COUNT] = {NULL, "expression", "provenance", "hlo_category"};
    const struct profile *p = r->b->profile;
    struct site site = {.parent = parent, .flags = SITE_OP};
    const char *name = profile_text(p, node->texts[TEXT_NAME]);
    name += *name == '%';
    name = *name ? name : "(unnamed)";
    site.name = builder_text(r->b, name);
    site.type = recording_text(r, hlo_type(span_of(name)));
    site.place[VIEW_SCOPE] = builder_scope(r->b, p->sites.v[parent].place[VIEW_SCOPE], site.name);
    site.place[VIEW_GRAPH] = map_get(graph_nodes, site.name);
    if (!site.place[VIEW_GRAPH])
        site.place[VIEW_GRAPH] = map_get(graph_nodes, node->texts[TEXT_PROVENANCE]);
    for (int text = TEXT_EXPRESSION; text < TEXT_COUNT; text++)
        if (node->texts[text])
            site.attrs =
                builder_attr(r->b, site.attrs, keys[text], profile_text(p, node->texts[text]));
    return site;
}

static uint32_t first_tpu(struct recording *r)
{
    const struct profile *p = r->b->profile;
    for (uint32_t id = r->cpu; id < p->devices.n; id++)
        if (p->devices.v[id].kind == DEVICE_TPU)
            return id;
    return recording_device(r, DEVICE_TPU, 0);
}

size_t op_profile_apply(struct op_profile *profile, struct recording *r,
                        const struct map *graph_nodes, bool has_events)
{
    struct profile *p = r->b->profile;
    p->conventions.totals_only = true;
    double whole = whole_time(profile, r);
    struct share *shares = share_out(profile, whole);
    uint32_t device = first_tpu(r), step = builder_step(r->b, 0);
    size_t in_graph = 0;
    picos total = 0, busy = 0;
    /* The root is no row, so what its children leave of it is one. */
    profile->nodes.v[0].texts[TEXT_NAME] = builder_text(r->b, "(other)");
    for (size_t i = shares[0].own[OWN_TIME] < whole * 1e-9; i < profile->nodes.n; i++) {
        const struct op_node *node = &profile->nodes.v[i];
        struct site site =
            make_site(r, node, node->parent ? shares[node->parent].site : 0, graph_nodes);
        site.device = device;
        shares[i].site = builder_site(r->b, &site);
        for (int figure = 0; figure < OWN_COUNT; figure++)
            builder_add(r->b, shares[i].site, step, own_metrics[figure],
                        sat_round(shares[i].own[figure]));
        /* A group is a row of the op view even if its children leave it no time of its own. */
        if (shares[i].has_children && i)
            vec_push(builder_samples(r->b, step, METRIC_ACCELERATOR_MICROS),
                     (struct sample){shares[i].site, ALL_VIEWS, 0});
        if (!shares[i].has_children)
            builder_add(r->b, shares[i].site, step, METRIC_RUN_COUNT,
                        sat_round(sane(node->figures[FIGURE_RUNS])));
        picos time = sat_round(shares[i].own[OWN_TIME]);
        total = sat_add(total, time);
        busy = sat_add(busy, strcmp(profile_text(p, site.name), "IDLE") ? time : 0);
        in_graph += site.place[VIEW_GRAPH] && time;
    }
    free(shares);
    p->devices.v[device].model = profile->device_type;
    if (!has_events) {
        p->devices.v[device].used = true;
        p->devices.v[device].busy = busy;
        vec_push(&p->windows, (struct window){step, r->rank, .end = total});
    }
    return in_graph;
}

/* op_profile.json: the same in protobuf's JSON form */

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
    load->builder.profile->conventions.states_work = true;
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
