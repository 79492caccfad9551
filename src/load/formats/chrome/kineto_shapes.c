/* A PyTorch op's shapes and types, and the FLOPs that follow from them. */
#include "load/formats/chrome/profilers.h"
#include "model/formulas.h"
#include "model/shapes.h"
#include "syntax/json.h"

/* Reads "[2, 3]", "2", or a list of tensors, "[[2, 3], [4]]". */
static void read_operand(struct builder *b, uint32_t slot, struct text_span type,
                         struct text_span raw)
{
    struct operand *blank = shapes_add(b, slot, type);
    bool starts_tensor = false;
    for (const char *at = raw.text, *end = at + raw.size; at < end; at++) {
        const char *start = at;
        while (at < end && (*at == '-' || (*at >= '0' && *at <= '9')))
            at++;
        int64_t size;
        int32_t fraction;
        if (at > start && json_decimal(span_between(start, at), &size, &fraction)) {
            if (starts_tensor)
                (blank ? blank : shapes_add(b, slot, type))->in_list = true;
            shapes_add_size(b, size);
            blank = NULL;
            starts_tensor = false;
        }
        starts_tensor |= at < end && *at == '[' && at > raw.text;
    }
}

static bool next_item(struct json *list, bool *open, struct text_span *item)
{
    struct json_value value;
    *open = *open && json_element(list) && json_value(list, ']', &value);
    *item = *open ? value.raw : span_of("");
    return *open;
}

/* Each is text: "[2, 2]", "True", "[True, False]", or "" for none. */
static uint32_t read_settings(struct builder *b, struct text_span list)
{
    struct buf copy = {0};
    struct json j = json_over_copy(&copy, list);
    bool open = json_enter(&j, '[');
    struct text_span text;
    for (uint32_t slot = 0; next_item(&j, &open, &text); slot++) {
        bool flags = span_find(text, "True") || span_find(text, "False");
        read_operand(b, slot, span_of(flags ? "bool" : ""), flags ? span_of("") : text);
        for (size_t i = 0; flags && i < text.size; i++)
            if (text.text[i] == 'T' || text.text[i] == 'F')
                shapes_add_size(b, text.text[i] == 'T');
    }
    buf_free(&copy);
    return shapes_finish(b);
}

static uint32_t read_operands(struct builder *b, struct text_span sizes, struct text_span types)
{
    struct buf copies[2] = {0};
    struct json lists[] = {json_over_copy(&copies[0], sizes), json_over_copy(&copies[1], types)};
    bool open[] = {json_enter(&lists[0], '['), json_enter(&lists[1], '[')};
    for (uint32_t slot = 0;
         next_item(&lists[0], &open[0], &sizes) + next_item(&lists[1], &open[1], &types); slot++)
        read_operand(b, slot, types, sizes);
    buf_free(&copies[0]);
    buf_free(&copies[1]);
    return shapes_finish(b);
}

void kineto_read_shapes(struct recording *r, const struct args *args, struct meaning *op)
{
    const char *type = args_get(args, ARG_NAME).text;
    const struct formula *formula = op->kind == EVENT_OP ? formula_find(type) : NULL;
    op->site.inputs =
        read_operands(r->b, args_get(args, ARG_INPUT_DIMS), args_get(args, ARG_INPUT_TYPES));
    if (!formula)
        return;
    uint32_t settings = formula_has_settings(formula)
                            ? read_settings(r->b, args_get(args, ARG_CONCRETE_INPUTS))
                            : 0;
    struct work work = formula_work(formula, r->b->profile, op->site.inputs, settings);
    op->category = formula_category(formula, type);
    op->element = formula_element(formula, r->b->profile, op->site.inputs);
    op->float_ops = work.float_ops;
    op->bytes = work.bytes;
}
