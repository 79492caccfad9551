#include "model/formulas.h"

#include "base/text.h"

/* No machine holds such a tensor, and no op does so much: it would take an H100 minutes. */
#define MOST_ELEMENTS (INT64_C(1) << 44)
#define MOST_WORK (INT64_C(1) << 57)

enum { UNKNOWN = -1, MOST_AXES = 64, MOST_CONVOLVED_AXES = 3 };

struct call {
    const struct formula *formula;
    const struct profile *profile;
    uint32_t inputs, settings;
};

struct formula {
    const char *names; /* less "aten::"; a * stands for any ending, and a ? for an optional _ */
    enum category category;
    struct work (*work)(const struct call *call);
    int first;   /* the slot of the first operand, after a bias or a gradient */
    int times;   /* how often that operand is read or written, or FLOPs for each of its elements */
    int setting; /* the slot of the causal flag, or of the result's type */
    bool is_linear, has_heads_last;
};

static const struct work unknown_work = {UNKNOWN, UNKNOWN};

/* In these, what is unknown or too large makes the result unknown. */
static int64_t plus(int64_t a, int64_t b)
{
    return a < 0 || b < 0 || sat_add(a, b) > MOST_WORK ? UNKNOWN : a + b;
}

static int64_t times(int64_t a, int64_t b)
{
    return a < 0 || b < 0 || sat_mul(a, b) > MOST_WORK ? UNKNOWN : a * b;
}

static const struct operand *input(const struct call *c, int slot)
{
    return shapes_at(c->profile, c->inputs, slot);
}

static int64_t count(const struct operand *o)
{
    int64_t n = o && o->rank <= MOST_AXES ? operand_count(o) : UNKNOWN;
    return n > MOST_ELEMENTS ? UNKNOWN : n;
}

/* A negative axis counts from the end. */
static int64_t size(const struct operand *o, int axis)
{
    axis += axis < 0 && o ? o->rank : 0;
    return count(o) >= 0 && axis >= 0 && axis < o->rank ? o->sizes[axis] : UNKNOWN;
}

/* The product of the sizes but for that of one axis. */
static int64_t count_without(const struct operand *o, int axis)
{
    return size(o, axis) > 0 ? count(o) / size(o, axis) : size(o, axis);
}

/* The bytes of one of a tensor's elements. */
static int64_t width(const struct operand *o)
{
    return o && elements[o->element].size ? elements[o->element].size : UNKNOWN;
}

/* An argument that is absent, or no tensor, has none. */
static int64_t bytes(const struct operand *o)
{
    return !o || (!o->element && (o->type || !o->rank)) ? 0 : times(count(o), width(o));
}

/* One number of a setting. A setting of one number serves every axis. */
static int64_t setting(const struct call *c, int slot, int index)
{
    const struct operand *o = shapes_at(c->profile, c->settings, slot);
    return !o || o->rank < 1 ? UNKNOWN
           : o->rank == 1    ? o->sizes[0]
           : index < o->rank ? o->sizes[index]
                             : UNKNOWN;
}

static bool is_true(const struct call *c, int slot, int index)
{
    return setting(c, slot, index) == 1 &&
           shapes_at(c->profile, c->settings, slot)->element == ELEMENT_BOOL;
}

/* From the code of a c10::ScalarType. */
static int64_t width_of_code(int64_t code)
{
    return code == 7                  ? 8
           : code == 6                ? 4
           : code == 5 || code == 15  ? 2
           : code >= 23 && code <= 26 ? 1
                                      : UNKNOWN;
}

static struct work product(const struct call *c)
{
    const struct formula *f = c->formula;
    const struct operand *a = input(c, f->first), *b = input(c, f->first + 1);
    const struct operand *bias = f->is_linear ? input(c, 2) : f->first ? input(c, 0) : NULL;
    int64_t columns = !f->is_linear ? size(b, -1) : count_without(b, -1);
    if (size(a, -1) < 0 || columns < 0)
        return unknown_work;
    int64_t code = f->setting ? setting(c, f->setting, 0) : UNKNOWN;
    int64_t result =
        times(times(count_without(a, -1), columns), code < 0 ? width(a) : width_of_code(code));
    return (struct work){times(2, times(count(a), columns)),
                         plus(plus(bytes(a), bytes(b)), plus(bytes(bias), result))};
}

static int64_t convolved_length(const struct call *c, int axis, bool transposed)
{
    int64_t length = size(input(c, 0), 2 + axis), filter = size(input(c, 1), 2 + axis);
    int64_t stride = setting(c, 3, axis), padding = times(2, setting(c, 4, axis));
    int64_t reach = plus(times(setting(c, 5, axis), filter - 1), 1);
    if (stride < 1 || padding < 0 || reach < 0)
        return UNKNOWN;
    if (transposed)
        return MAX(plus(plus(times(length - 1, stride), reach), setting(c, 7, axis)) - padding,
                   UNKNOWN);
    return plus(length, padding) < reach ? UNKNOWN : (length + padding - reach) / stride + 1;
}

/* Each element on the side that has w's first axis meets one filter. Groups are in w's shape. */
static int64_t convolution_flops(int64_t x, const struct operand *w, int64_t y, bool transposed)
{
    return times(2, times(transposed ? x : y, count_without(w, 0)));
}

static struct work convolution(const struct call *c)
{
    const struct operand *x = input(c, 0), *w = input(c, 1);
    if (size(x, 2) < 0 || count(w) < 0 || x->rank != w->rank || x->rank > 2 + MOST_CONVOLVED_AXES)
        return unknown_work;
    bool transposed = is_true(c, 6, 0);
    int64_t y = times(size(x, 0), transposed ? times(size(w, 1), setting(c, 8, 0)) : size(w, 0));
    for (int axis = 0; axis < x->rank - 2; axis++)
        y = times(y, convolved_length(c, axis, transposed));
    if (y < 0)
        return unknown_work;
    return (struct work){
        convolution_flops(count(x), w, y, transposed),
        plus(plus(bytes(x), bytes(w)), plus(bytes(input(c, 2)), times(y, width(x))))};
}

/* Only the gradients that were asked for are computed. */
static struct work convolution_backward(const struct call *c)
{
    enum { TRANSPOSED = 7, WANTED = 10 };
    const struct operand *y = input(c, 0), *x = input(c, 1), *w = input(c, 2);
    if (size(y, 2) < 0 || size(x, 2) < 0 || size(w, 2) < 0 || setting(c, TRANSPOSED, 0) < 0 ||
        setting(c, WANTED, 2) < 0)
        return unknown_work;
    int wanted = is_true(c, WANTED, 0) + is_true(c, WANTED, 1);
    int64_t bias = is_true(c, WANTED, 2) ? times(size(y, 1), width(y)) : 0;
    return (struct work){
        times(wanted, convolution_flops(count(x), w, count(y), is_true(c, TRANSPOSED, 0))),
        plus(plus(bytes(y), bias), times(wanted, plus(bytes(x), bytes(w))))};
}

/* Two products forward and five backward, of which a causal mask spares half. */
static struct work attention(const struct call *c)
{
    const struct formula *f = c->formula;
    const struct operand *q = input(c, f->first), *k = input(c, f->first + 1),
                         *v = input(c, f->first + 2);
    int along = f->has_heads_last ? -3 : -2;
    int64_t rows = count_without(q, -1), keys = size(k, along), d = size(q, -1), e = size(v, -1);
    if (rows < 0 || keys < 0 || e < 0 || setting(c, f->setting, 0) < 0)
        return unknown_work;
    bool backward = f->first, halved = is_true(c, f->setting, 0) && size(q, along) == keys;
    int64_t depth = backward ? plus(times(3, d), times(2, e)) : plus(d, e);
    int64_t operands = plus(plus(bytes(q), bytes(k)), bytes(v));
    return (struct work){times(halved ? 1 : 2, times(times(rows, keys), depth)),
                         backward ? plus(bytes(input(c, 0)), times(2, operands))
                                  : plus(operands, times(times(rows, e), width(q)))};
}

static struct work binary(const struct call *c)
{
    const struct operand *a = input(c, 0), *b = input(c, 1);
    struct work work = {times(count(a), c->formula->times), UNKNOWN};
    if (count(a) < 0 || count(b) < 0)
        return work;
    int64_t result = 1;
    for (int axis = -1; axis >= -MAX(a->rank, b->rank); axis--)
        result = times(result, size(a, axis) == 1 || size(a, axis) < 0 ? llabs(size(b, axis))
                                                                       : size(a, axis));
    /* An operand with no axes never widens the result. */
    int64_t widest = !b->rank && a->element ? width(a)
                     : !a->rank             ? width(b)
                                            : MAX(width(a), width(b));
    work.bytes = plus(plus(bytes(a), bytes(b)), times(result, widest));
    return work;
}

static struct work passes(const struct call *c)
{
    return (struct work){0,
                         times(times(count(input(c, 0)), width(input(c, 0))), c->formula->times)};
}

static struct work copy(const struct call *c)
{
    return (struct work){0, input(c, 1) && input(c, 0)->element
                                ? plus(bytes(input(c, 0)), bytes(input(c, 1)))
                                : UNKNOWN};
}

/* A compiled kernel's outputs are among its arguments. */
static struct work fused(const struct call *c)
{
    int64_t sum = 0;
    for (const struct operand *o = NULL; (o = shapes_next(c->profile, c->inputs, o));)
        sum = plus(sum, bytes(o));
    return (struct work){0, sum ? sum : UNKNOWN};
}

#define SDPA "_scaled_dot_product_"

static const struct formula formulas[] = {
    {"mm bmm", CATEGORY_MATMUL, product, .first = 0},
    {"_scaled_mm", CATEGORY_MATMUL, product, .setting = 6},
    {"addmm? baddbmm? _addmm_activation", CATEGORY_MATMUL, product, .first = 1},
    {"linear", CATEGORY_MATMUL, product, .is_linear = true},
    {"convolution _convolution conv1d conv2d conv3d", CATEGORY_CONVOLUTION, convolution,
     .first = 0},
    {"convolution_backward", CATEGORY_CONVOLUTION, convolution_backward, .first = 0},
    {"scaled_dot_product_attention", CATEGORY_ATTENTION, attention, .setting = 5},
    {SDPA "flash_attention", CATEGORY_ATTENTION, attention, .setting = 4},
    {SDPA "flash_attention_backward", CATEGORY_ATTENTION, attention, 1, .setting = 11},
    {SDPA "flash_attention_for_cpu", CATEGORY_ATTENTION, attention, .setting = 4},
    {SDPA "flash_attention_for_cpu_backward", CATEGORY_ATTENTION, attention, 1, .setting = 7},
    {SDPA "efficient_attention", CATEGORY_ATTENTION, attention, .setting = 6},
    {SDPA "efficient_attention_backward", CATEGORY_ATTENTION, attention, 1, .setting = 11},
    {SDPA "cudnn_attention", CATEGORY_ATTENTION, attention, .setting = 6},
    {SDPA "cudnn_attention_backward", CATEGORY_ATTENTION, attention, 1, .setting = 14},
    {SDPA "fused_attention_overrideable", CATEGORY_ATTENTION, attention, .setting = 5},
    {SDPA "fused_attention_overrideable_backward", CATEGORY_ATTENTION, attention, 1, .setting = 13},
    {"flash_attn::_flash_attn_forward", CATEGORY_ATTENTION, attention, .setting = 5,
     .has_heads_last = true},
    {"flash_attn::_flash_attn_backward", CATEGORY_ATTENTION, attention, 1, .setting = 11,
     .has_heads_last = true},
    /* PyTorch's own table counts FLOPs for these two alone. */
    {"add mul", CATEGORY_ELEMENTWISE, binary, .times = 1},
    {"add_ mul_ sub? div? pow? threshold_backward? gelu_backward? silu_backward? sigmoid_backward? "
     "tanh_backward?",
     CATEGORY_ELEMENTWISE, binary, .times = 0},
    {"relu? clamp? clamp_min? gelu? silu? sigmoid? tanh? neg? exp? log? sqrt? rsqrt? sin? cos?",
     CATEGORY_ELEMENTWISE, passes, .times = 2},
    {"fill?", CATEGORY_ELEMENTWISE, passes, .times = 1},
    {"copy?", CATEGORY_COPY, copy, .first = 0},
    {"sum mean amax amin argmax argmin", CATEGORY_REDUCTION, passes, .times = 1},
    {"_softmax _log_softmax native_layer_norm native_group_norm native_batch_norm cudnn_batch_norm "
     "miopen_batch_norm _fused_rms_norm",
     CATEGORY_NORMALIZATION, passes, .times = 2},
    {"_softmax_backward_data _log_softmax_backward_data native_layer_norm_backward "
     "native_group_norm_backward native_batch_norm_backward cudnn_batch_norm_backward "
     "miopen_batch_norm_backward _fused_rms_norm_backward",
     CATEGORY_NORMALIZATION, passes, .times = 3},
    {"triton_poi_* triton_red_* triton_per_*", CATEGORY_NONE, fused, .first = 0},
};

static bool is_named(const char *names, const char *name)
{
    for (const char *at = names; *at; at += strcspn(at, " "), at += *at == ' ') {
        const char *rest = name;
        for (; *rest && *at == *rest && *at != ' '; at++)
            rest++;
        if (*at == '*' || (!*rest && (!*at || *at == ' ')) || (*at == '?' && !rest[*rest == '_']))
            return true;
    }
    return false;
}

const struct formula *formula_find(const char *type)
{
    bool is_aten = text_starts(type, "aten::");
    /* Any other op has a library's name in its own, which a user's annotation "linear" lacks. */
    if (!is_aten && !strstr(type, "::") && !text_starts(type, "triton_"))
        return NULL;
    for (const struct formula *f = formulas; f < formulas + COUNT_OF(formulas); f++)
        if (is_named(f->names, type + (is_aten ? strlen("aten::") : 0)))
            return f;
    return NULL;
}

enum category formula_category(const struct formula *formula, const char *type)
{
    return !formula            ? CATEGORY_NONE
           : formula->category ? formula->category
                               : category_of_name(type);
}

bool formula_has_settings(const struct formula *formula)
{
    return formula->setting || formula->category == CATEGORY_CONVOLUTION;
}

/* No name of an op with settings has a * or a ?. */
void formula_sieve(uint64_t sieve[SIEVE_LETTERS])
{
    for (const struct formula *f = formulas; f < formulas + COUNT_OF(formulas); f++) {
        for (const char *at = f->names; *at && formula_has_settings(f); at += *at == ' ') {
            size_t length = strcspn(at, " ");
            size_t whole = length + (memchr(at, ':', length) ? 0 : strlen("aten::"));
            at += length;
            sieve[(uint8_t)at[-1] % SIEVE_LETTERS] |= UINT64_C(1) << whole % 64;
        }
    }
}

struct work formula_work(const struct formula *formula, const struct profile *p, uint32_t inputs,
                         uint32_t settings)
{
    return formula->work(&(struct call){formula, p, inputs, settings});
}

enum element formula_element(const struct formula *formula, const struct profile *p,
                             uint32_t inputs)
{
    const struct operand *first = shapes_at(p, inputs, formula->first);
    return first ? first->element : ELEMENT_NONE;
}
