/* A PyTorch op's shapes and types, and the FLOPs that follow from them. */
#include <inttypes.h>

#include "load/formats/chrome/kineto.h"
#include "syntax/json.h"

enum { MOST_SHAPES = 6, MOST_DIMS = 4 };

struct shape {
    int64_t dims[MOST_DIMS], last, elements;
    size_t rank;
};

/* Reads "[2, 3]" or "2", and returns it as "2x3" in `text`. A list of tensors has no shape. */
static struct shape read_shape(struct text_span raw, struct buf *text)
{
    struct shape shape = {.elements = 1};
    bool is_list = false, starts_tensor = false;
    for (const char *at = raw.text, *end = at + raw.size; at < end; at++) {
        const char *start = at;
        while (at < end && (*at == '-' || (*at >= '0' && *at <= '9')))
            at++;
        int32_t fraction;
        if (at > start && json_decimal(span_between(start, at), &shape.last, &fraction)) {
            buf_printf(text, "%s%" PRId64,
                       !shape.rank     ? ""
                       : starts_tensor ? ","
                                       : "x",
                       shape.last);
            if (shape.rank < MOST_DIMS)
                shape.dims[shape.rank] = shape.last;
            shape.rank++;
            shape.elements = sat_mul(shape.elements, MAX(shape.last, 0));
            starts_tensor = false;
        }
        if (at < end && *at == '[' && at > raw.text)
            is_list = starts_tensor = true;
    }
    return is_list ? (struct shape){0} : shape;
}

/* Keeps the first shapes of a list, and describes all as "0:8x16|2:16". Returns their number. */
static size_t read_shapes(struct text_span list, struct shape *shapes, struct buf *text)
{
    struct buf copy = {0};
    struct json j = json_over_copy(&copy, list);
    struct json_value item;
    struct buf one = {0};
    size_t count = 0;
    for (bool open = json_enter(&j, '['); open && json_element(&j) && json_value(&j, ']', &item);) {
        one.n = 0;
        struct shape shape = read_shape(item.raw, &one);
        if (one.n)
            buf_printf(text, "%s%zu:%s", text->n ? "|" : "", count, buf_text(&one));
        if (count < MOST_SHAPES)
            shapes[count] = shape;
        count++;
    }
    buf_free(&one);
    buf_free(&copy);
    return count;
}

static int64_t product_flops(const struct shape *left, const struct shape *right)
{
    return left->rank && right->rank ? sat_mul(2, sat_mul(left->elements, right->last)) : 0;
}

static int64_t along(const struct shape *setting, size_t axis)
{
    return setting->dims[setting->rank > 1 ? axis : 0];
}

static int64_t convolution_flops(const struct shape *d, const struct args *args)
{
    struct shape settings[MOST_SHAPES] = {0};
    struct buf unused = {0};
    read_shapes(args_get(args, ARG_CONCRETE_INPUTS), settings, &unused);
    buf_free(&unused);
    const struct shape *stride = &settings[3], *padding = &settings[4], *dilation = &settings[5];
    if (d[0].rank != 4 || d[1].rank != 4 || !stride->rank || !padding->rank || !dilation->rank)
        return 0;
    int64_t flops = sat_mul(sat_mul(2, d[0].dims[0]), d[1].elements);
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t padded = sat_add(d[0].dims[2 + axis], sat_mul(2, along(padding, axis)));
        int64_t reach = sat_mul(along(dilation, axis), sat_sub(d[1].dims[2 + axis], 1));
        int64_t room = sat_sub(sat_sub(padded, reach), 1);
        if (room < 0 || along(stride, axis) <= 0)
            return 0;
        flops = sat_mul(flops, sat_add(room / along(stride, axis), 1));
    }
    return flops;
}

/* -1 for an op that has no formula. */
static int64_t count_flops(const struct args *args, const struct shape *d)
{
    struct text_span name = args_get(args, ARG_NAME);
    if (span_is(name, "aten::mm") || span_is(name, "aten::bmm"))
        return product_flops(&d[0], &d[1]);
    if (span_is(name, "aten::addmm") || span_is(name, "aten::baddbmm"))
        return product_flops(&d[1], &d[2]);
    if (span_is(name, "aten::conv2d"))
        return convolution_flops(d, args);
    return -1;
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

static uint32_t read_types(struct recording *r, struct text_span list)
{
    struct buf copy = {0};
    struct json j = json_over_copy(&copy, list);
    struct json_value item;
    struct buf types = {0};
    size_t count = 0;
    for (bool open = json_enter(&j, '['); open && json_element(&j) && json_value(&j, ']', &item);) {
        if (count++)
            buf_putc(&types, ',');
        buf_add(&types, item.raw.text, item.raw.size);
    }
    uint32_t attrs =
        types.n >= count && count ? builder_attr(r->b, 0, "dtypes", buf_text(&types)) : 0;
    buf_free(&types);
    buf_free(&copy);
    return attrs;
}

void kineto_read_shapes(struct recording *r, const struct args *args, struct meaning *op)
{
    struct shape shapes[MOST_SHAPES] = {0};
    struct buf text = {0};
    read_shapes(args_get(args, ARG_INPUT_DIMS), shapes, &text);
    op->site.inputs = builder_bytes(r->b, text.v, text.n);
    buf_free(&text);
    op->site.attrs = read_types(r, args_get(args, ARG_INPUT_TYPES));
    struct text_span name = args_get(args, ARG_NAME);
    int64_t flops = count_flops(args, shapes);
    op->site.flags |= !flops || does_uncounted_work(name) ? SITE_FLOPS_UNKNOWN : 0;
    bool elementwise = span_is(name, "aten::add") || span_is(name, "aten::mul");
    op->float_ops = elementwise ? shapes[0].elements : MAX(flops, 0);
}
