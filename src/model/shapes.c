#include "model/shapes.h"

#include <inttypes.h>

#include "base/text.h"

const struct element_info elements[] = {
    [ELEMENT_NONE] = {"",
                      0,
                      PEAK_NONE,
                      {"", "Scalar", "ScalarList", "TensorList", "GenericList", "Int", "Double",
                       "Bool"}},
    [ELEMENT_FP64] = {"fp64", 8, PEAK_FP64, {"double", "float64", "f64"}},
    [ELEMENT_FP32] = {"fp32", 4, PEAK_FP32, {"float", "float32", "f32"}},
    [ELEMENT_FP16] = {"fp16", 2, PEAK_FP16, {"c10::Half", "half", "float16", "f16"}},
    [ELEMENT_BF16] = {"bf16", 2, PEAK_BF16, {"c10::BFloat16", "bfloat16", "bf16"}},
    [ELEMENT_FP8] = {"fp8", 1, PEAK_FP8, {NULL}},
    [ELEMENT_I64] = {"i64", 8, PEAK_NONE, {"long int", "long", "int64", "s64"}},
    [ELEMENT_I32] = {"i32", 4, PEAK_NONE, {"int", "int32", "s32"}},
    [ELEMENT_I16] = {"i16", 2, PEAK_NONE, {"short int", "short", "int16", "s16"}},
    [ELEMENT_I8] = {"i8", 1, PEAK_NONE, {"signed char", "int8", "s8"}},
    [ELEMENT_U8] = {"u8", 1, PEAK_NONE, {"unsigned char", "uint8", "u8"}},
    [ELEMENT_BOOL] = {"bool", 1, PEAK_NONE, {"bool", "pred"}},
};

enum element element_of(const char *type)
{
    for (const struct element_info *e = elements; e < elements + ELEMENT_OTHER; e++)
        for (size_t i = 0; i < COUNT_OF(e->spellings) && e->spellings[i]; i++)
            if (*type == *e->spellings[i] && !strcmp(type, e->spellings[i]))
                return e - elements;
    return strcasestr(type, "float8") || text_starts(type, "f8e") ? ELEMENT_FP8 : ELEMENT_OTHER;
}

int element_bits(const char *type)
{
    static const struct {
        const char *word;
        int bits;
    } words[] = {{"complexdouble", 128},
                 {"complex<double", 128},
                 {"complexfloat", 64},
                 {"complex<float", 64},
                 {"double", 64},
                 {"long", 64},
                 {"short", 16},
                 {"half", 16},
                 {"char", 8},
                 {"byte", 8},
                 {"bool", 8},
                 {"pred", 8},
                 {"float", 32},
                 {"int", 32}};
    type += text_starts(type, "c10::") ? strlen("c10::") : 0;
    const char *digits = strpbrk(type, "123456789"); /* "bf16", "Float8_e4m3fn" */
    if (digits)
        return (int)MIN(strtol(digits, NULL, 10), 128);
    for (size_t i = 0; i < COUNT_OF(words) && !strcasestr(type, "list"); i++)
        if (strcasestr(type, words[i].word))
            return words[i].bits;
    return 0;
}

static size_t operand_size(const struct operand *operand)
{
    return sizeof *operand + MAX(operand->rank, 0) * sizeof(int64_t);
}

struct operand *shapes_add_copy(struct builder *b, const struct operand *operand)
{
    b->last_operand = b->operands.n;
    buf_add(&b->operands, operand, operand_size(operand));
    return (struct operand *)(b->operands.v + b->last_operand);
}

struct operand *shapes_add(struct builder *b, uint32_t slot, struct text_span type)
{
    struct operand operand = {.slot = slot, .type = builder_bytes(b, type.text, type.size)};
    operand.element = element_of(profile_text(b->profile, operand.type));
    return shapes_add_copy(b, &operand);
}

void shapes_add_size(struct builder *b, int64_t size)
{
    buf_add(&b->operands, &size, sizeof size);
    ((struct operand *)(b->operands.v + b->last_operand))->rank++;
}

uint32_t shapes_finish(struct builder *b)
{
    size_t size = b->operands.n;
    b->operands.n = 0;
    return size ? memo_add(&b->profile->shapes, b->operands.v, size) : 0;
}

const struct operand *shapes_next(const struct profile *p, uint32_t list,
                                  const struct operand *after)
{
    struct text_span bytes = memo_item(&p->shapes, list);
    const char *next = after ? (const char *)after + operand_size(after) : bytes.text;
    return next < bytes.text + bytes.size ? (const struct operand *)next : NULL;
}

const struct operand *shapes_at(const struct profile *p, uint32_t list, uint32_t slot)
{
    const struct operand *o = NULL;
    while ((o = shapes_next(p, list, o)) && o->slot != slot)
        continue;
    return o;
}

bool shapes_any(const struct profile *p, uint32_t list)
{
    const struct operand *o = NULL;
    while ((o = shapes_next(p, list, o)) && !o->rank)
        continue;
    return o;
}

int64_t operand_count(const struct operand *operand)
{
    int64_t count = operand && operand->rank >= 0 && !operand->in_list ? 1 : -1;
    for (int32_t axis = 0; count >= 0 && axis < operand->rank; axis++)
        count = operand->sizes[axis] < 0 ? -1 : sat_mul(count, operand->sizes[axis]);
    return count;
}

void shapes_print(const struct profile *p, uint32_t list, bool slots, struct buf *out)
{
    for (const struct operand *o = NULL, *printed = NULL; (o = shapes_next(p, list, o));) {
        if (!o->rank)
            continue;
        if (printed && printed->slot == o->slot)
            buf_putc(out, ',');
        else if (slots)
            buf_printf(out, "%s%" PRIu32 ":", printed ? "|" : "", o->slot);
        buf_puts(out, o->rank < 0 ? "unknown" : "");
        for (int32_t axis = 0; axis < o->rank; axis++)
            buf_printf(out, o->sizes[axis] == SIZE_UNKNOWN ? "%s?" : "%s%" PRId64, axis ? "x" : "",
                       o->sizes[axis]);
        printed = o;
    }
}

str_id shapes_text(struct shape_texts *t, const struct profile *p, uint32_t list)
{
    str_id *known = map_at(&t->known, list);
    if (!*known && list) {
        struct buf text = {0};
        shapes_print(p, list, t->slots, &text);
        *known = strtab_add(&t->texts, text.v, text.n);
        buf_free(&text);
    }
    return *known;
}

void shape_texts_free(struct shape_texts *t)
{
    map_free(&t->known);
    strtab_free(&t->texts);
}

static const char *element_name(const struct profile *p, const struct operand *o)
{
    return o->element == ELEMENT_OTHER ? profile_text(p, o->type) : elements[o->element].name;
}

static void print_elements(const struct profile *p, uint32_t list, struct buf *out)
{
    struct map seen = {0};
    for (const struct operand *o = NULL; (o = shapes_next(p, list, o));) {
        uint64_t key = map_pair(o->element, o->element == ELEMENT_OTHER ? o->type : 0);
        if (o->rank && o->element && !(*map_at(&seen, key))++)
            buf_printf(out, "%s%s", seen.entries.n > 1 ? "," : " ", element_name(p, o));
    }
    map_free(&seen);
}

void shapes_print_op(const struct profile *p, const struct site *site, struct buf *out)
{
    buf_puts(out, profile_text(p, site->type));
    if (!shapes_any(p, site->inputs))
        return;
    buf_putc(out, ' ');
    shapes_print(p, site->inputs, true, out);
    print_elements(p, site->inputs, out);
}

void shapes_print_types(const struct profile *p, uint32_t list, struct buf *out)
{
    size_t start = out->n;
    bool any = false;
    for (const struct operand *o = NULL, *last = NULL; (o = shapes_next(p, list, o)); last = o) {
        if (!last || last->slot != o->slot)
            buf_printf(out, "%s%s", last ? "," : "", profile_text(p, o->type));
        any |= o->type != 0;
    }
    out->n = any ? out->n : start;
}
