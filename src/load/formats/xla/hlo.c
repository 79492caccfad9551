#include "load/formats/xla/hlo.h"

#include <ctype.h>
#include <inttypes.h>

#include "model/shapes.h"
#include "proto/hlo.fields.h"
#include "syntax/fields.h"

struct text_span hlo_type(struct text_span name)
{
    const char *start = name.text + (name.size && *name.text == '%'), *end = name.text + name.size;
    for (;;) {
        const char *digits = end;
        while (digits > start && isdigit((uint8_t)digits[-1]))
            digits--;
        if (digits == end || digits <= start + 1 || digits[-1] != '.')
            return span_between(start, end);
        end = digits - 1;
    }
}

struct text_span hlo_module(struct text_span program)
{
    const char *bracket = memrchr(program.text, '(', program.size);
    return bracket ? span_between(program.text, bracket) : program;
}

void hlo_add(struct hlo *hlo, struct text_span name, struct text_span proto)
{
    struct hlo_program program = {.name = recording_text(hlo->r, name), .size = proto.size};
    program.bytes = memcpy(xmalloc(proto.size, 1), proto.text, proto.size);
    vec_push(&hlo->programs, program);
    *map_at(&hlo->by_name, recording_text(hlo->r, hlo_module(name))) = hlo->programs.n;
    *map_at(&hlo->by_name, program.name) = hlo->programs.n;
}

void hlo_free(struct hlo *hlo)
{
    vec_each(p, &hlo->programs) {
        void *tables[] = {p->bytes,       p->instructions.v, p->operands.v, p->files.v,
                          p->functions.v, p->locations.v,    p->frames.v,   p->places.v};
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            free(tables[i]);
        map_free(&p->by_name);
        map_free(&p->computations);
    }
    vec_free(&hlo->programs);
    map_free(&hlo->by_name);
    map_free(&hlo->wired);
}

/* Returns the instruction's id. */
static uint64_t add_instruction(struct hlo *hlo, struct hlo_program *p, struct text_span message)
{
    struct wire_field f[F_HloInstruction_id + 1];
    field_find_all(field_holding(message), f, COUNT_OF(f), NULL);
    struct hlo_instruction instruction = {
        .name = recording_text(hlo->r, field_span(&f[F_HloInstruction_name])),
        .opcode = field_span(&f[F_HloInstruction_opcode]),
        .shape = field_span(&f[F_HloInstruction_shape]),
        .metadata = field_span(&f[F_HloInstruction_metadata])};
    integer_vec called = {0};
    field_integers(field_holding(message), F_HloInstruction_called_computation_ids, &called, NULL);
    instruction.calls = called.n ? (uint64_t)called.v[0] + 1 : 0;
    instruction.computation = p->computations.entries.n;
    vec_free(&called);
    vec_push(&p->instructions, instruction);
    *map_at(&p->by_name, instruction.name) = p->instructions.n;
    return f[F_HloInstruction_id].value;
}

static void add_operands(struct hlo_program *p, size_t index, struct text_span message,
                         const struct map *ids)
{
    struct hlo_instruction *instruction = &p->instructions.v[index];
    integer_vec operands = {0};
    field_integers(field_holding(message), F_HloInstruction_operand_ids, &operands, NULL);
    instruction->first_operand = p->operands.n;
    vec_each(id, &operands)
        if (map_get(ids, *id))
            vec_push(&p->operands, map_get(ids, *id) - 1);
    vec_free(&operands);
    instruction->operand_count = p->operands.n - instruction->first_operand;
}

/* Ids are unique only within a computation. */
static void parse_computation(struct hlo *hlo, struct hlo_program *p, struct text_span computation)
{
    struct map ids = {0};
    size_t index = p->instructions.n;
    *map_at(&p->computations, field_number(computation, F_HloComputation_id)) = index + 1;
    field_each(field, field_holding(computation), F_HloComputation_instructions, NULL) {
        uint64_t id = add_instruction(hlo, p, field_span(&field));
        *map_at(&ids, id) = p->instructions.n;
    }
    field_each(field, field_holding(computation), F_HloComputation_instructions, NULL)
        add_operands(p, index++, field_span(&field), &ids);
    map_free(&ids);
}

static void parse_frame_index(struct hlo_program *p, struct text_span index)
{
    struct wire w = fields_of(index);
    for (struct wire_field field; wire_next(&w, &field);) {
        __typeof__(&p->files) table = field.number == F_HloFrameIndex_files       ? &p->files
                                      : field.number == F_HloFrameIndex_functions ? &p->functions
                                      : field.number == F_HloFrameIndex_locations ? &p->locations
                                      : field.number == F_HloFrameIndex_frames    ? &p->frames
                                                                                  : NULL;
        if (table)
            vec_push(table, field_span(&field));
    }
    vec_extend(&p->places, p->frames.n + 1);
}

struct hlo_program *hlo_program(struct hlo *hlo, str_id name)
{
    uint32_t found = map_get(&hlo->by_name, name);
    struct hlo_program *p = found ? &hlo->programs.v[found - 1] : NULL;
    if (!p || p->parsed)
        return p;
    p->parsed = true;
    struct wire w =
        fields_of(field_bytes((struct text_span){p->bytes, p->size}, F_HloProto_module));
    for (struct wire_field field; wire_next(&w, &field);) {
        if (field.number == F_HloModule_computations)
            parse_computation(hlo, p, field_span(&field));
        else if (field.number == F_HloModule_frame_index)
            parse_frame_index(p, field_span(&field));
    }
    return p;
}

const struct hlo_instruction *hlo_instruction(const struct hlo_program *program, str_id name)
{
    uint32_t found = program ? map_get(&program->by_name, name) : 0;
    return found ? &program->instructions.v[found - 1] : NULL;
}

static struct text_span entry(const struct text_span *table, size_t count, uint64_t id)
{
    return id - 1 < count ? table[id - 1] : span_of("");
}

static uint32_t frame_place(struct hlo *hlo, const struct hlo_program *p, uint32_t parent,
                            uint32_t id)
{
    uint64_t location_id = field_number(p->frames.v[id - 1], F_HloFrame_location_id);
    struct text_span location = entry(p->locations.v, p->locations.n, location_id);
    uint64_t file = field_number(location, F_HloLocation_file_id);
    uint64_t function = field_number(location, F_HloLocation_function_id);
    struct frame frame = {
        .file = recording_text(hlo->r, entry(p->files.v, p->files.n, file)),
        .function = recording_text(hlo->r, entry(p->functions.v, p->functions.n, function)),
        .line = (int32_t)field_number(location, F_HloLocation_line)};
    return builder_stack(hlo->r->b, parent, builder_frame_label(hlo->r->b, &frame), &frame);
}

static uint32_t stack_place(struct hlo *hlo, struct hlo_program *p, uint64_t id)
{
    const uint32_t on_the_way = UINT32_MAX; /* so that a loop of frames ends */
    id_vec unplaced = {0};
    for (; id - 1 < p->frames.n && !p->places.v[id];
         id = field_number(p->frames.v[id - 1], F_HloFrame_parent_id)) {
        p->places.v[id] = on_the_way;
        vec_push(&unplaced, id);
    }
    uint32_t place = id - 1 < p->frames.n && p->places.v[id] != on_the_way ? p->places.v[id] : 0;
    while (unplaced.n) {
        id = vec_pop(&unplaced);
        place = p->places.v[id] = frame_place(hlo, p, place, id);
    }
    vec_free(&unplaced);
    return place;
}

uint32_t hlo_stack(struct hlo *hlo, struct hlo_program *program,
                   const struct hlo_instruction *instruction)
{
    struct text_span metadata = instruction->metadata;
    uint32_t place =
        stack_place(hlo, program, field_number(metadata, F_HloMetadata_stack_frame_id));
    struct frame frame = {
        .file = recording_text(hlo->r, field_bytes(metadata, F_HloMetadata_source_file)),
        .line = (int32_t)field_number(metadata, F_HloMetadata_source_line)};
    return place || !frame.file ? place : recording_stack(hlo->r, 0, &frame);
}

static uint32_t node_named(struct hlo *hlo, str_id program, struct text_span name)
{
    struct builder *b = hlo->r->b;
    struct buf full = {0};
    if (program)
        buf_printf(&full, "%s/", profile_text(b->profile, program));
    buf_add(&full, name.text, name.size);
    uint32_t node = builder_node(b, builder_bytes(b, full.v, full.n));
    buf_free(&full);
    return node;
}

static uint32_t node_of(struct hlo *hlo, const struct hlo_program *p, uint32_t index)
{
    const char *name = profile_text(hlo->r->b->profile, p->instructions.v[index].name);
    return node_named(hlo, p->name, span_of(name));
}

/* True the first time that it is asked about a node. */
static bool needs_inputs(struct hlo *hlo, uint32_t node)
{
    return !(*map_at(&hlo->wired, node))++;
}

uint32_t hlo_graph(struct hlo *hlo, const struct hlo_program *program,
                   const struct hlo_instruction *instruction)
{
    uint32_t first = instruction - program->instructions.v, result = node_of(hlo, program, first);
    id_vec waiting = {0};
    if (needs_inputs(hlo, result))
        vec_push(&waiting, first);
    while (waiting.n) {
        uint32_t index = vec_pop(&waiting), consumer = node_of(hlo, program, index);
        instruction = &program->instructions.v[index];
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            uint32_t operand = program->operands.v[instruction->first_operand + i];
            struct edge edge = {.consumer = consumer, .source = node_of(hlo, program, operand)};
            vec_push(&hlo->r->b->profile->edges, edge);
            if (needs_inputs(hlo, edge.source))
                vec_push(&waiting, operand);
        }
    }
    vec_free(&waiting);
    return result;
}

uint32_t hlo_graph_from_text(struct hlo *hlo, str_id program, struct text_span name,
                             struct text_span text)
{
    uint32_t node = node_named(hlo, program, name);
    if (!needs_inputs(hlo, node))
        return node;
    const char *end = text.text + text.size;
    for (const char *at = text.text; (at = memchr(at, '%', end - at));) {
        bool is_operand = at > text.text && (at[-1] == ' ' || at[-1] == '(');
        const char *start = ++at;
        while (at < end && (isalnum((uint8_t)*at) || *at == '_' || *at == '.' || *at == '-'))
            at++;
        if (is_operand && at > start && at < end && (*at == ',' || *at == ')')) {
            struct edge edge = {node, node_named(hlo, program, span_between(start, at)), 0};
            vec_push(&hlo->r->b->profile->edges, edge);
        }
    }
    return node;
}

static const char *element_type(struct text_span shape)
{
    static const char *const names[] = {
        "",           "pred",       "s8",       "s16",      "s32",    "s64",
        "u8",         "u16",        "u32",      "u64",      "f16",    "f32",
        "f64",        "tuple",      "opaque",   "c64",      "bf16",   "token",
        "c128",       "f8e5m2",     "f8e4m3fn", "s4",       "u4",     "f8e4m3b11fnuz",
        "f8e5m2fnuz", "f8e4m3fnuz", "s2",       "u2",       "f8e4m3", "f8e3m4",
        "s1",         "u1",         "f4e2m1fn", "f8e8m0fnu"};
    uint64_t type = field_number(shape, F_HloShape_element_type);
    return type < COUNT_OF(names) ? names[type] : "other";
}

static void put_shape(struct buf *out, struct text_span shape)
{
    integer_vec sizes = {0};
    buf_printf(out, "%s[", element_type(shape));
    field_integers(field_holding(shape), F_HloShape_dimensions, &sizes, NULL);
    vec_each(size, &sizes)
        buf_printf(out, "%s%" PRId64, size == sizes.v ? "" : ",", *size);
    buf_putc(out, ']');
    vec_free(&sizes);
}

/* As XLA prints it, less layouts and attributes. */
static void put_expression(struct buf *out, const struct profile *p,
                           const struct hlo_program *program,
                           const struct hlo_instruction *instruction)
{
    enum { MOST_OPERANDS = 12 };
    buf_printf(out, "%%%s = ", profile_text(p, instruction->name));
    put_shape(out, instruction->shape);
    buf_printf(out, " %.*s(", (int)instruction->opcode.size, instruction->opcode.text);
    for (uint32_t i = 0; i < MIN(instruction->operand_count, MOST_OPERANDS); i++) {
        const struct hlo_instruction *operand =
            &program->instructions.v[program->operands.v[instruction->first_operand + i]];
        buf_puts(out, i ? ", " : "");
        put_shape(out, operand->shape);
        buf_printf(out, " %%%s", profile_text(p, operand->name));
    }
    buf_puts(out, instruction->operand_count > MOST_OPERANDS ? ", ...)" : ")");
}

/* The instructions of a fusion's computation, each with the op that it came from, joined by "; ".
 */
static void put_fused(struct buf *out, const struct hlo_program *program,
                      const struct hlo_instruction *fusion)
{
    enum { MOST_FUSED = 16 };
    uint32_t first = fusion->calls && span_is(fusion->opcode, "fusion")
                         ? map_get(&program->computations, fusion->calls - 1)
                         : 0,
             count = 0;
    const struct hlo_instruction *all = program->instructions.v;
    for (uint32_t i = first - 1;
         first && i < program->instructions.n && all[i].computation == all[first - 1].computation;
         i++) {
        struct text_span op = field_bytes(all[i].metadata, F_HloMetadata_op_name);
        if (span_is(all[i].opcode, "parameter") || span_is(all[i].opcode, "constant") ||
            count++ >= MOST_FUSED)
            continue;
        buf_printf(out, "%s%.*s", out->n ? "; " : "", (int)all[i].opcode.size, all[i].opcode.text);
        if (op.size)
            buf_printf(out, " of %.*s", (int)op.size, op.text);
    }
    if (count > MOST_FUSED)
        buf_printf(out, "; and %u more", count - MOST_FUSED);
}

void hlo_describe(struct hlo *hlo, const struct hlo_program *program,
                  const struct hlo_instruction *instruction, struct site *site)
{
    struct builder *b = hlo->r->b;
    integer_vec sizes = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++, sizes.n = 0) {
        uint32_t operand = program->operands.v[instruction->first_operand + i];
        struct text_span shape = program->instructions.v[operand].shape;
        shapes_add(b, i, span_of(element_type(shape)));
        field_integers(field_holding(shape), F_HloShape_dimensions, &sizes, NULL);
        vec_each(size, &sizes)
            shapes_add_size(b, *size);
    }
    site->inputs = shapes_finish(b);
    struct buf text = {0};
    put_shape(&text, instruction->shape);
    if (instruction->shape.size)
        site->attrs = builder_attr(b, site->attrs, "shape", buf_text(&text));
    text.n = 0;
    put_expression(&text, b->profile, program, instruction);
    site->attrs = builder_attr(b, site->attrs, "expression", buf_text(&text));
    text.n = 0;
    put_fused(&text, program, instruction);
    if (text.n)
        site->attrs = builder_attr(b, site->attrs, "fused", buf_text(&text));
    buf_free(&text);
    vec_free(&sizes);
}
