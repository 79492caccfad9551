/* torch_npu's trace_view.json is PyTorch's, but for its device tasks: they have no category, and
 * are known by their process. Other processes repeat their time, and stay uncounted. */
#include "load/formats/chrome/profilers.h"

bool ascend_owns(const char *process)
{
    return text_starts(process, "Ascend Hardware");
}

void ascend_find_tasks(struct recording *r, struct details *details)
{
    struct map devices = {0}, tasks = {0}; /* by pid; by device and detail */
    struct args args = {0};
    vec_each(thread, &r->threads) {
        if (!ascend_owns(profile_text(r->b->profile, thread->process)))
            continue;
        uint32_t *device = map_at(&devices, thread->pid);
        *device = *device ? *device : devices.entries.n;
        struct number_text number = units_plain(UNIT_COUNT, *device - 1);
        vec_each(raw, &thread->events) {
            uint32_t *task = map_at(&tasks, map_pair(*device, raw->meaning));
            if (!*task) {
                details_load(details, raw->meaning, &args);
                args_set(&args, ARG_CATEGORY, span_of("kernel"));
                args_set(&args, ARG_DEVICE, span_of(number.text));
                *task = details_save(details, &args);
            }
            raw->meaning = *task;
        }
    }
    map_free(&devices);
    map_free(&tasks);
}
