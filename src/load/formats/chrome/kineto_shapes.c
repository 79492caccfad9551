/* A PyTorch op's shapes and types, and the FLOPs that follow from them. */
#include "load/formats/chrome/profilers.h"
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

static int64_t product_flops(const struct operand *left, const struct operand *right)
{
    if (operand_count(left) < 0 || operand_count(right) < 0 || !left->rank || !right->rank)
        return 0;
    return sat_mul(2, sat_mul(operand_count(left), right->sizes[right->rank - 1]));
}

static int64_t along(const struct operand *setting, size_t axis)
{
    return setting->sizes[setting->rank > 1 ? axis : 0];
}

static int64_t convolution_flops(struct builder *b, uint32_t inputs, const struct args *args)
{
    const struct profile *p = b->profile;
    uint32_t settings = read_operands(b, args_get(args, ARG_CONCRETE_INPUTS), span_of(""));
    const struct operand *x = shapes_at(p, inputs, 0), *w = shapes_at(p, inputs, 1),
                         *stride = shapes_at(p, settings, 3), *padding = shapes_at(p, settings, 4),
                         *dilation = shapes_at(p, settings, 5);
    if (operand_count(w) < 0 || !dilation || x->rank != 4 || w->rank != 4 || !stride->rank ||
        !padding->rank || !dilation->rank)
        return 0;
    int64_t flops = sat_mul(sat_mul(2, x->sizes[0]), operand_count(w));
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t padded = sat_add(x->sizes[2 + axis], sat_mul(2, along(padding, axis)));
        int64_t reach = sat_mul(along(dilation, axis), sat_sub(w->sizes[2 + axis], 1));
        int64_t room = sat_sub(sat_sub(padded, reach), 1);
        if (room < 0 || along(stride, axis) <= 0)
            return 0;
        flops = sat_mul(flops, sat_add(room / along(stride, axis), 1));
    }
    return flops;
}

/* -1 for an op that has no formula. */
static int64_t count_flops(struct builder *b, uint32_t inputs, const struct args *args)
{
    struct text_span name = args_get(args, ARG_NAME);
    bool biased = span_is(name, "aten::addmm") || span_is(name, "aten::baddbmm");
    if (biased || span_is(name, "aten::mm") || span_is(name, "aten::bmm"))
        return product_flops(shapes_at(b->profile, inputs, biased),
                             shapes_at(b->profile, inputs, biased + 1));
    return span_is(name, "aten::conv2d") ? convolution_flops(b, inputs, args) : -1;
}

static bool does_uncounted_work(struct text_span name)
{
    static const char *const ops[] = {"aten::convolution_backward", "aten::conv1d", "aten::conv3d",
                                      "aten::conv_transpose2d", "aten::_scaled_mm"};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (span_is(name, ops[i]))
            return true;
    return span_find(name, "aten::_scaled_dot_product_") && !span_find(name, "_math");
}

void kineto_read_shapes(struct recording *r, const struct args *args, struct meaning *op)
{
    uint32_t inputs = op->site.inputs =
        read_operands(r->b, args_get(args, ARG_INPUT_DIMS), args_get(args, ARG_INPUT_TYPES));
    struct text_span name = args_get(args, ARG_NAME);
    int64_t flops = count_flops(r->b, inputs, args);
    op->site.flags |= !flops || does_uncounted_work(name) ? SITE_FLOPS_UNKNOWN : 0;
    if (span_is(name, "aten::add") || span_is(name, "aten::mul"))
        flops = operand_count(shapes_at(r->b->profile, inputs, 0));
    op->float_ops = MAX(flops, 0);
}
