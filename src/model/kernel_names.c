#include "model/kernel_names.h"

#include <ctype.h>

#include "base/text.h"
#include "model/formulas.h"

#define DIGITS "0123456789"
#define NATIVE "at::native::"

/* Wrappers such as cutlass::Kernel<...> are taken off at most so often. */
enum { MOST_WRAPPERS = 8 };

/* ^ and $ anchor a word. */
static const struct {
    const char *name, *words;
} categories[CATEGORY_COUNT] = {
    [CATEGORY_NONE] = {"", ""},
    [CATEGORY_COLLECTIVE] =
        {"collective", "nccl rccl msccl all_reduce allreduce all_gather allgather reduce_scatter "
                       "reducescatter all_to_all alltoall ^collective cross_device_reduce"},
    [CATEGORY_ATTENTION] = {"attention", "attention attn fmha flash_fwd flash_bwd sdpa"},
    [CATEGORY_CONVOLUTION] = {"convolution",
                              "convol conv1d conv2d conv3d _conv_ _conv$ fprop dgrad wgrad scudnn "
                              "winograd ^igemm_ 2col col2im ^miopensp3"},
    [CATEGORY_MATMUL] = {"matmul", "gemm gemv matmul ^cijk_ ^nvjet ^bmm_ splitk ^triton_tem_ ^dot"},
    [CATEGORY_NORMALIZATION] = {"normalization",
                                "softmax layer_norm layernorm batch_norm batchnorm group_norm "
                                "groupnorm rms_norm rmsnorm ^bn_"},
    [CATEGORY_COPY] = {"copy", "^memcpy ^memset copy fillbuffer transpose nchwtonhwc nhwctonchw "
                               "indexselect ^index_ gather scatter"},
    [CATEGORY_REDUCTION] = {"reduction", "reduce scan"},
    [CATEGORY_ELEMENTWISE] =
        {"elementwise",
         "elementwise multi_tensor_apply ^subtensorop eigenmeta act_and_mul fusion ^wrapped_"},
    [CATEGORY_OTHER] = {"other", ""},
};

const char *category_name(enum category category)
{
    return categories[category].name;
}

/* `name` is in lower case, between a ^ and a $. */
static bool has_word(const struct buf *name, enum category category)
{
    for (const char *word = categories[category].words; *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");
        if (memmem(name->v, name->n, word, length))
            return true;
        word += length;
    }
    return false;
}

enum category category_of_name(const char *name)
{
    struct buf text = {0};
    buf_printf(&text, "^%s$", name);
    vec_each(c, &text)
        *c = (char)(*c == '-' ? '_' : tolower((unsigned char)*c));
    enum category category = CATEGORY_COLLECTIVE;
    /* Inductor's names list every op nearby, so only their beginnings can be trusted. */
    if (text_starts(name, "triton_poi_"))
        category = CATEGORY_ELEMENTWISE;
    else if (text_starts(name, "triton_red_") || text_starts(name, "triton_per_"))
        category =
            has_word(&text, CATEGORY_NORMALIZATION) ? CATEGORY_NORMALIZATION : CATEGORY_REDUCTION;
    else
        while (category < CATEGORY_OTHER && !has_word(&text, category))
            category++;
    buf_free(&text);
    return category;
}

static struct text_span last_part(struct text_span name)
{
    for (size_t at = name.size; at >= 2; at--)
        if (name.text[at - 1] == ':' && name.text[at - 2] == ':')
            return (struct text_span){name.text + at, name.size - at};
    return name;
}

enum category category_of_op(const char *type)
{
    enum category category = formula_category(formula_find(type), type);
    return category ? category : category_of_name(last_part(span_of(type)).text);
}

enum category category_under(enum category kernel, enum category op)
{
    bool run_as_product = kernel == CATEGORY_MATMUL && category_multiplies(op);
    return op && (kernel == CATEGORY_OTHER || run_as_product) ? op : kernel;
}

bool kernel_crosses_to_host(const char *name)
{
    static const char *const ways[] = {"HtoD", "DtoH",         "H2D",
                                       "D2H",  "HostToDevice", "DeviceToHost"};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (strstr(name, ways[i]))
            return strcasestr(name, "cpy") || strcasestr(name, "copy");
    return false;
}

/* The last of the names that follow each other here, each after its length. */
static struct text_span mangled_name(const char *at, bool only_first)
{
    struct text_span name = {at, 0};
    for (char *start; !(only_first && name.size); at = name.text + name.size) {
        at += strspn(at, "NL");
        size_t length = isdigit((unsigned char)*at) ? strtoul(at, &start, 10) : 0;
        if (!length || length > strnlen(start, length))
            break;
        name = (struct text_span){start, length};
    }
    return name;
}

static struct text_span demangled(const char *symbol)
{
    struct text_span name = mangled_name(symbol + strlen("_Z"), false);
    const char *inner = span_is(name, "kentry") ? strstr(symbol, "NS_") : NULL;
    struct text_span wrapped = inner ? mangled_name(inner + strlen("NS_"), true) : name;
    return wrapped.size ? wrapped : name;
}

/* What follows the character at `at`, or the whole bracket that it opens. Inside (), angle brackets
 * are comparisons. */
static const char *after(const char *at, const char *end)
{
    size_t angles = 0, rounds = 0;
    do {
        rounds += (*at == '(') - (*at == ')' && rounds);
        angles += rounds ? 0 : (*at == '<') - (*at == '>' && angles);
    } while (++at < end && (angles || rounds));
    return at;
}

/* Sets `word` to the last word outside all brackets. Returns its template's arguments, if any. */
static struct text_span last_word(struct text_span text, struct buf *word)
{
    struct text_span arguments = {text.text, 0};
    bool ended = true;
    word->n = 0;
    for (const char *at = text.text, *end = at + text.size, *next; at < end; at = next) {
        next = after(at, end);
        if (*at == '<') {
            arguments = span_between(at + 1, next - (next[-1] == '>'));
        } else if (*at == ' ') {
            ended = true;
        } else if (*at != '(') {
            word->n = ended ? 0 : word->n;
            buf_putc(word, *at);
            arguments.size = ended = 0;
        }
    }
    return arguments;
}

static struct text_span first_type(struct text_span arguments)
{
    for (const char *at = arguments.text, *end = at + arguments.size, *start; at < end; at++) {
        while (at < end && *at == ' ')
            at++;
        for (start = at; at < end && *at != ',';)
            at = after(at, end);
        if (at > start && !strchr(DIGITS "-(", *start))
            return span_between(start, at);
    }
    return (struct text_span){arguments.text, 0};
}

static bool is_wrapper(struct text_span name)
{
    return span_is(name, "Kernel") || span_is(name, "Kernel2") || span_is(name, "device_kernel") ||
           span_is(name, "kentry") || span_find(name, "enable_sm") == name.text;
}

/* PyTorch has a few generic kernels, which are told apart by the function that they apply. */
static void put_functor(struct text_span arguments, struct buf *out)
{
    static const char *const adapters[] = {"AUnaryFunctor", "BUnaryFunctor", "BinaryFunctor",
                                           "ReduceOp", "func_wrapper_t"};
    const char *end = arguments.text + arguments.size;
    for (const char *at = arguments.text, *start;
         (start = span_find(span_between(at, end), NATIVE));) {
        for (at = start; at < end && (isalnum((unsigned char)*at) || *at == '_' || *at == ':');)
            at++;
        struct text_span name = last_part(span_between(start, at));
        bool passed = !name.size || span_find(name, "gpu_") == name.text ||
                      span_find(name, "Metadata") == at - strlen("Metadata");
        for (size_t i = 0; i < COUNT_OF(adapters); i++)
            passed |= span_is(name, adapters[i]);
        if (!passed) {
            buf_printf(out, "<%.*s>", (int)name.size, name.text);
            return;
        }
    }
}

/* AMD's matrix products go on for hundreds of settings after their tile's size. */
static size_t through_tile(const char *name)
{
    const char *tile = strstr(name, "_MT");
    return tile ? tile - name + strlen("_MT") + strspn(tile + strlen("_MT"), DIGITS "x")
                : strlen(name);
}

static void put_function(struct text_span text, struct buf *out)
{
    struct buf word = {0};
    struct text_span name, arguments, inner;
    for (int wrappers = 0;; wrappers++, text = inner) {
        arguments = last_word(text, &word);
        name = last_part(span_of(buf_text(&word)));
        inner = first_type(arguments);
        if (!is_wrapper(name) || !inner.size || wrappers == MOST_WRAPPERS)
            break;
    }
    if (span_is(name, "kernel") && name.text > word.v)
        name = span_of(last_part(span_between(word.v, name.text - strlen("::"))).text);
    buf_add(out, name.text, text_starts(name.text, "Cijk_") ? through_tile(name.text) : name.size);
    if (strstr(name.text, "elementwise") || span_is(name, "reduce_kernel") ||
        span_is(name, "multi_tensor_apply_kernel"))
        put_functor(arguments, out);
    buf_free(&word);
}

/* Such as "Memcpy HtoD (Pinned -> Device)" or "CUDA graph 1", rather than a signature. */
static bool is_phrase(const char *name)
{
    return text_starts(name, "Memcpy") || text_starts(name, "Memset") ||
           (strchr(name, ' ') && !strpbrk(name, "<(:[") && !text_starts(name, "void "));
}

void kernel_short_name(const char *name, struct buf *out)
{
    static const char anonymous[] = "(anonymous namespace)::";
    struct buf text = {0};
    const char *clone = strstr(name, " [clone ");
    const char *end =
        clone ? clone : name + strlen(name) - (text_ends(name, ".kd") ? strlen(".kd") : 0);
    for (const char *at = name; at < end;) {
        if (*at == '(' && text_starts(at, anonymous))
            at += strlen(anonymous);
        else
            buf_putc(&text, *at++);
    }
    size_t start = out->n;
    if (text_starts(name, "_Z")) {
        struct text_span plain = demangled(buf_text(&text));
        buf_add(out, plain.text, plain.size);
    } else if (!is_phrase(name)) {
        put_function(span_of(buf_text(&text)), out);
    }
    if (out->n == start)
        buf_puts(out, name);
    buf_free(&text);
}
