/* Allocation events, of PyTorch and of TensorFlow. */
#include "load/attribute/recording.h"
#include "syntax/json.h"

bool memory_is_event(struct text_span name)
{
    return span_is(name, "[memory]") || span_is(name, "MemoryAllocation") ||
           span_is(name, "MemoryDeallocation");
}

/* TensorFlow's allocator for the first GPU is GPU_0_bfc. The others hold the host's memory. */
static int32_t allocator_gpu(struct text_span name)
{
    int64_t number;
    int32_t fraction;
    const char *end = name.size > 4 ? memchr(name.text + 4, '_', name.size - 4) : NULL;
    bool on_gpu = end && !memcmp(name.text, "GPU_", 4) &&
                  json_decimal(span_between(name.text + 4, end), &number, &fraction);
    return on_gpu ? CLAMP(number, 0, INT32_MAX) : -1;
}

void memory_add(struct recording *r, struct thread *thread, struct moment time,
                const struct args *args)
{
    struct memory_note note = {.bytes = args_number(args, ARG_MEMORY_BYTES, 0),
                               .level = args_number(args, ARG_MEMORY_LEVEL, -1),
                               .address = args_number(args, ARG_MEMORY_ADDRESS, 0),
                               .accelerator = -1,
                               .on_tpu = args_has(args, ARG_TPU_INDEX)};
    if (note.on_tpu || args_has(args, ARG_REQUESTED_BYTES)) {
        bool freed = span_is(args_get(args, ARG_NAME), "MemoryDeallocation");
        note.bytes = sat_mul(args_number(args, ARG_REQUESTED_BYTES, 0), freed ? -1 : 1);
        int64_t tpu = args_number(args, ARG_TPU_INDEX, 0);
        note.accelerator =
            note.on_tpu ? CLAMP(tpu, 0, INT32_MAX) : allocator_gpu(args_get(args, ARG_ALLOCATOR));
        if (note.accelerator < 0)
            note.level = -1; /* it is one of several allocators' levels */
    } else if (args_number(args, ARG_MEMORY_DEVICE_TYPE, 0)) {
        int64_t id = args_number(args, ARG_MEMORY_DEVICE_ID, 0);
        note.accelerator = CLAMP(id, 0, INT32_MAX);
    }
    recording_add(&thread->instants, time, 0)->site = r->memory.n;
    vec_push(&r->memory, note);
}

int64_t memory_account(struct recording *r, const struct event *instant, uint32_t site)
{
    const struct memory_note *note = &r->memory.v[instant->site];
    enum device_kind kind = note->on_tpu ? DEVICE_TPU : DEVICE_GPU;
    uint32_t device = note->accelerator < 0 ? r->cpu : recording_device(r, kind, note->accelerator);
    uint32_t holder = note->bytes > 0 ? site : 0;
    if (note->address && note->bytes) {
        uint32_t *known = map_at(&r->holders, note->address ^ (uint64_t)device << 52);
        holder = note->bytes > 0 ? site : *known;
        *known = note->bytes > 0 ? site : 0;
    }
    struct pool *pool = builder_pool(r->b, device);
    vec_push(&pool->allocations,
             (struct allocation){instant->start, note->bytes, MAX(note->level, -1), holder,
                                 steps_at(r, instant->start)});
    return note->bytes;
}
