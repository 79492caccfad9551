/* What an XSpace's event is, and an op's place in each view. */
#include <ctype.h>

#include "base/text.h"
#include "load/formats/args.h"
#include "load/formats/collective_args.h"
#include "load/formats/xla/xspace.h"
#include "model/shapes.h"
#include "proto/hlo.fields.h"
#include "syntax/fields.h"

/* Here a value is a detail's, so a NUL follows it. */

static void add_attr(struct recording *r, struct site *site, const char *key,
                     struct text_span value)
{
    char *text = xstrndup(value.text, value.size);
    if (*text)
        site->attrs = builder_attr(r->b, site->attrs, key, text);
    free(text);
}

/* Splits "file:line:column" or "file:line". */
static struct frame source_frame(struct recording *r, struct text_span text)
{
    const char *end = text.text + text.size;
    int32_t line = 0;
    for (int numbers = 0; numbers < 2; numbers++) {
        const char *digits = end;
        while (digits > text.text && isdigit((uint8_t)digits[-1]))
            digits--;
        if (digits == end || digits == text.text || digits[-1] != ':')
            break;
        line = (int32_t)strtol(digits, NULL, 10);
        end = digits - 1;
    }
    return (struct frame){.file = recording_text(r, span_between(text.text, end)), .line = line};
}

static bool same_line(const struct frame *a, const struct frame *b)
{
    return a->file == b->file && a->line == b->line;
}

/* Some versions list the frames innermost first. The stat `source` is the innermost. */
static uint32_t source_place(struct recording *r, const struct args *args)
{
    struct frame source = source_frame(r, args_get(args, ARG_SOURCE));
    VEC(struct frame) frames = {0};
    for (const char *at = args_get(args, ARG_SOURCE_STACK).text; *at; at += *at == '\n') {
        const char *end = strchrnul(at, '\n');
        if (end > at)
            vec_push(&frames, source_frame(r, span_between(at, end)));
        at = end;
    }
    if (!frames.n && source.file)
        vec_push(&frames, source);
    bool reversed =
        frames.n && same_line(frames.v, &source) && !same_line(&vec_last(&frames), &source);
    uint32_t place = 0;
    for (size_t i = 0; i < frames.n; i++) {
        place = recording_stack(r, place, &frames.v[reversed ? frames.n - 1 - i : i]);
    }
    vec_free(&frames);
    return place;
}

/* The stack that `opscope run` gives a TensorFlow op: a frame's name on each line. Inlining puts
 * its callers' names before the op's. */
static uint32_t recorded_place(struct xspace *x, struct text_span name)
{
    struct recording *r = x->r;
    uint32_t stack = 0;
    for (const char *part = name.text, *end = part + name.size;
         x->op_stacks.entries.n && !stack && part < end;) {
        str_id known = strtab_find(&r->b->profile->strings, part, end - part);
        stack = known ? map_get(&x->op_stacks, known) : 0;
        const char *slash = memchr(part, '/', end - part);
        part = slash ? slash + 1 : end;
    }
    const char *at = stack ? memo_item(&x->stacks, stack).text : "";
    uint32_t place = 0;
    for (const char *end; *at == '$'; at = end + (*end != 0)) {
        end = strchrnul(at, '\n');
        struct frame frame = frames_parse(r, span_between(at, end));
        place = frame.file ? recording_stack(r, place, &frame) : recording_gradients(r, place);
    }
    return place;
}

static uint32_t instruction_scope(struct recording *r, const struct args *args,
                                  struct text_span op_name, struct text_span module, str_id type)
{
    struct text_span tf_op = args_get(args, ARG_TF_OP);
    const char *colon = memrchr(tf_op.text, ':', tf_op.size);
    struct text_span names[] = {op_name, colon ? span_between(tf_op.text, colon) : tf_op,
                                args_get(args, ARG_LABEL)};
    for (const struct text_span *name = names; name < names + COUNT_OF(names); name++) {
        const char *end = memchr(name->text, ';', name->size);
        struct text_span path = end ? span_between(name->text, end) : *name;
        uint32_t scope = span_find(path, "/") ? recording_scope(r, 0, path) : 0;
        if (scope && r->b->profile->scopes.nodes.v[scope].parent)
            return scope;
    }
    uint32_t parent = module.size ? builder_scope(r->b, 0, recording_text(r, module)) : 0;
    return builder_scope(r->b, parent, type);
}

/* "MODULE(ID)", or as much of it as is known. */
static str_id program_name(struct xspace *x, const struct args *args, str_id otherwise)
{
    const char *module = args_get(args, ARG_HLO_MODULE).text;
    const char *id = args_get(args, ARG_PROGRAM_ID).text;
    str_id known = *id ? map_get(&x->programs, strtoull(id, NULL, 10)) : 0;
    if (!*module)
        return known ? known : otherwise;
    char *name = *id ? xasprintf("%s(%s)", module, id) : xstrdup(module);
    str_id result = builder_text(x->r->b, name);
    free(name);
    return result;
}

static bool multiplies_matrices(const char *type)
{
    static const char *const parts[] = {"MatMul", "Conv2D", "Conv3D",      "Einsum",    "matmul",
                                        "dot",    "gemm",   "convolution", "cudnn-conv"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(type, parts[i]))
            return true;
    return false;
}

static void describe_instruction(struct xspace *x, const struct args *args, struct text_span name,
                                 str_id program_id, struct site *site)
{
    struct recording *r = x->r;
    site->name = recording_text(r, name);
    site->type = recording_text(r, hlo_type(name));
    struct hlo_program *program = hlo_program(&x->hlo, program_id);
    const struct hlo_instruction *instruction = hlo_instruction(program, site->name);
    struct text_span module = hlo_module(span_of(profile_text(r->b->profile, program_id)));
    struct text_span op_name = span_of(""), category = args_get(args, ARG_HLO_CATEGORY);
    if (instruction) {
        op_name = field_bytes(instruction->metadata, F_HloMetadata_op_name);
        category = category.size ? category : instruction->opcode;
        site->place[VIEW_CODE] = recorded_place(x, op_name);
        if (!site->place[VIEW_CODE])
            site->place[VIEW_CODE] = hlo_stack(&x->hlo, program, instruction);
        site->place[VIEW_GRAPH] = hlo_graph(&x->hlo, program, instruction);
        hlo_describe(&x->hlo, program, instruction, site);
    } else {
        add_attr(r, site, "shape", args_get(args, ARG_OUTPUT_SHAPE));
    }
    site->place[VIEW_SCOPE] = instruction_scope(r, args, op_name, module, site->type);
    if (!site->place[VIEW_CODE])
        site->place[VIEW_CODE] = source_place(r, args);
    add_attr(r, site, "hlo_category", category);
    add_attr(r, site, "module", module);
    add_attr(r, site, "provenance", op_name);
}

static void describe_tpu_op(struct xspace *x, const struct args *args, struct text_span text,
                            str_id program, struct meaning *op)
{
    struct recording *r = x->r;
    struct text_span name = args_get(args, ARG_NAME);
    if (*name.text == '%')
        name = (struct text_span){name.text + 1, strcspn(name.text + 1, " ")};
    name = name.size ? name : span_of("(unnamed)");
    program = program_name(x, args, program);
    describe_instruction(x, args, name, program, &op->site);
    op->name = op->site.name;
    collective_args_read_hlo(r, profile_text(r->b->profile, op->site.type), text, op);
    uint32_t *node = &op->site.place[VIEW_GRAPH];
    if (x->is_tpu_trace)
        *node = map_get(&x->graph_nodes, op->name);
    else if (!*node)
        *node = hlo_graph_from_text(&x->hlo, program, name, text);
    if (span_find(text, " = "))
        add_attr(r, &op->site, "expression", text);
}

/* Reads "(float[8,16];int32[])". */
static void describe_inputs(struct recording *r, const char *at, struct site *site)
{
    for (uint32_t slot = 0; *at == '(' || *at == ';'; slot++) {
        size_t length = strcspn(++at, "[;)");
        shapes_add(r->b, slot, (struct text_span){at, length});
        for (at += length;
             (*at == '[' || *at == ',') && (isdigit((uint8_t)at[1]) || at[1] == '?');) {
            shapes_add_size(r->b, *++at == '?' ? SIZE_UNKNOWN : strtoll(at, NULL, 10));
            at += strspn(at, "0123456789?");
        }
        at += strcspn(at, ";");
    }
    site->inputs = shapes_finish(r->b);
}

/* False unless the text is "NODE:TYPE". */
static bool describe_tf_op(struct xspace *x, const struct args *args, struct text_span text,
                           struct site *site)
{
    struct recording *r = x->r;
    const char *colon = args_tf_op_colon(text);
    if (!colon)
        return false;
    site->name = recording_text(r, span_between(text.text, colon));
    site->type = builder_text(r->b, colon + 1);
    site->place[VIEW_SCOPE] = recording_scope(r, 0, span_between(text.text, colon));
    site->place[VIEW_CODE] = recorded_place(x, span_between(text.text, colon));
    describe_inputs(r, args_get(args, ARG_INPUT_SHAPES).text, site);
    return true;
}

static void describe_iterator(struct recording *r, const char *name, struct site *site)
{
    site->name = builder_text(r->b, name);
    for (const char *end;; name = end + 2) {
        end = strstr(name, "::");
        str_id label = recording_text(r, end ? span_between(name, end) : span_of(name));
        if (label)
            site->place[VIEW_SCOPE] = builder_scope(r->b, site->place[VIEW_SCOPE], label);
        if (!end)
            break;
    }
    char *type = xasprintf("Iterator::%s", name);
    site->type = builder_text(r->b, type);
    free(type);
}

static enum event_kind describe_host_event(struct xspace *x, const struct args *args,
                                           struct text_span name, struct meaning *op)
{
    struct recording *r = x->r;
    struct site *site = &op->site;
    if (args_has(args, ARG_STEP_NUM))
        return EVENT_STEP;
    if (*name.text == '$') {
        frames_describe(r, op);
        return EVENT_FRAME;
    }
    if (args_get(args, ARG_HLO_OP).size) {
        describe_instruction(x, args, args_get(args, ARG_HLO_OP), program_name(x, args, 0), site);
    } else if (text_starts(name.text, "Iterator::")) {
        describe_iterator(r, name.text, site);
    } else if (args_get(args, ARG_EAGER_OP).size && !args_number(args, ARG_IS_FUNC, 1)) {
        op->name = site->name = site->type = args_text(r, args, ARG_EAGER_OP);
        site->place[VIEW_SCOPE] = builder_scope(r->b, 0, site->name);
    } else if (!describe_tf_op(x, args, name, site)) {
        site->type = op->name; /* its scope is its nesting */
        site->flags = SITE_HOST_SPAN;
        return EVENT_SPAN;
    }
    return EVENT_OP;
}

static bool is_command_buffer(const char *instruction)
{
    if (!text_starts(instruction, "command_buffer"))
        return false;
    instruction += strlen("command_buffer");
    return !instruction[strspn(instruction, "._0123456789")];
}

/* The instruction of a kernel that a command buffer replays. A fusion's kernel has its name, with
 * "_N" for a final ".N". The caller frees it. */
static char *replayed_name(struct xspace *x, str_id program, struct text_span kernel)
{
    char *name = xstrdup(kernel.size ? kernel.text : "(unnamed)"), *last = strrchr(name, '_');
    if (!last || !last[1] || last[1 + strspn(last + 1, "0123456789")])
        return name;
    *last = '.';
    if (!hlo_instruction(hlo_program(&x->hlo, program), builder_text(x->r->b, name)))
        *last = '_';
    return name;
}

static enum event_kind describe_gpu_work(struct xspace *x, const struct args *args,
                                         struct text_span name, struct meaning *op)
{
    struct recording *r = x->r;
    struct site *site = &op->site;
    op->kernel = op->name;
    struct text_span instruction = args_get(args, ARG_HLO_OP);
    if (instruction.size) {
        str_id program = program_name(x, args, 0);
        char *own = is_command_buffer(instruction.text) ? replayed_name(x, program, name) : NULL;
        describe_instruction(x, args, own ? span_of(own) : instruction, program, site);
        free(own);
        op->owner = OWNER_SITE;
    } else if (describe_tf_op(x, args, args_get(args, ARG_TF_OP), site) ||
               describe_tf_op(x, args, args_get(args, ARG_LEVEL), site)) {
        op->owner = OWNER_NODE;
    } else {
        op->owner = OWNER_SELF;
        site->kernel = site->type = op->name;
        uint32_t parent = builder_scope(r->b, 0, builder_text(r->b, "(device)"));
        site->place[VIEW_SCOPE] = builder_scope(r->b, parent, op->name);
    }
    const char *size = strstr(args_get(args, ARG_COPY_DETAILS).text, "size:");
    if (size)
        op->bytes = strtoll(size + strlen("size:"), NULL, 10);
    return size || text_starts(name.text, "Memcpy") ? EVENT_COPY : EVENT_KERNEL;
}

static int64_t trailing_number(struct text_span name)
{
    const char *digits = name.text + name.size;
    while (digits > name.text && isdigit((uint8_t)digits[-1]))
        digits--;
    return *digits ? strtoll(digits, NULL, 10) : -1;
}

static void note_program(struct xspace *x, struct text_span name, str_id id)
{
    const char *bracket = name.text + hlo_module(name).size;
    if (*bracket)
        *map_at(&x->programs, strtoull(bracket + 1, NULL, 10)) = id;
}

void xspace_count(struct xspace *x, struct meaning *op)
{
    const char *type = profile_text(x->r->b->profile, op->site.type);
    op->site.flags =
        SITE_OP | (op->float_ops <= 0 && multiplies_matrices(type) ? SITE_FLOPS_UNKNOWN : 0);
}

struct meaning xspace_describe(struct xspace *x, const struct args *args, enum line_role role,
                               str_id program)
{
    struct recording *r = x->r;
    struct text_span name =
        args_get(args, args_has(args, ARG_LONG_NAME) ? ARG_LONG_NAME : ARG_NAME);
    struct meaning op = {.name = recording_text(r, name.size ? name : span_of("(unnamed)")),
                         .kind = EVENT_SPAN,
                         .step_number = args_number(args, ARG_STEP_NUM, trailing_number(name)),
                         .float_ops =
                             args_number(args, ARG_FLOPS, args_number(args, ARG_MODEL_FLOPS, 0)),
                         .bytes = args_number(args, ARG_BYTES_ACCESSED, 0)};
    if (role == LINE_HOST) {
        op.kind = describe_host_event(x, args, name, &op);
    } else if (role == LINE_STREAM) {
        op.kind = describe_gpu_work(x, args, name, &op);
    } else if (role == LINE_TPU_OPS) {
        op.kind = EVENT_KERNEL;
        op.is_timed_apart = x->has_op_profile;
        describe_tpu_op(x, args, name, program, &op);
    } else if (role == LINE_STEPS) {
        op.kind = EVENT_STEP;
    } else if (role == LINE_MODULES) {
        note_program(x, name, op.name);
    } else if (args_get(args, ARG_NAME).size) {
        op.name = args_text(r, args, ARG_NAME);
    }
    /* An op profile's figures are for the whole recording. */
    if (op.kind == EVENT_STEP && x->has_op_profile)
        op.kind = EVENT_SPAN;
    if (op.kind == EVENT_OP || op.kind == EVENT_KERNEL || op.kind == EVENT_COPY)
        xspace_count(x, &op);
    return op;
}
