/* The target for what comes after reading: attribution, the critical path, its replay and the
 * advisor. Most changes to a trace's text only break it, so here each part of an input is a rank,
 * and every six bytes of it are an event of a trace that always parses. */
#include "fuzz.h"

#include <inttypes.h>

#include "base/buf.h"

struct record {
    uint8_t kind, name, place, gap, length, link;
};

#define NAMES(...)                                                                                 \
    (const char *const[])                                                                          \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

static const struct kind {
    const char *category;
    bool on_device;
    const char *const *names;
} kinds[] = {
    {"user_annotation", false, NAMES("ProfilerStep#")},
    {"cpu_op", false,
     NAMES("aten::mm", "aten::item", "aten::copy_", "aten::conv2d", "aten::zero_", "aten::select",
           "aten::sort", "record_param_comms", "autograd::engine::evaluate_function: MmBackward0",
           "aten::_scaled_dot_product_attention_math", "Torch-Compiled Region: 0/0",
           "TorchDynamo Cache Lookup", "c10d::allreduce_")},
    {"cuda_runtime", false,
     NAMES("cudaLaunchKernel", "cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaEventRecord",
           "cudaStreamWaitEvent", "cudaEventSynchronize", "cudaMemcpyAsync", "cudaMemcpy",
           "cudaGraphLaunch", "cudaFree", "cudaMalloc", "cuModuleLoad")},
    {"kernel", true,
     NAMES("sgemm", "elementwise_kernel", "ncclDevKernel_AllReduce_Sum_bf16_RING_LL", "nchwToNhwc",
           "ncclDevKernel_SendRecv")},
    {"user_annotation", false,
     NAMES("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "forward",
           "Optimizer.step#Adam.step", "Optimizer.zero_grad#Adam.zero_grad", "gloo:all_reduce",
           "backend_compile", "DataParallel.forward", "Activity Buffer Request")},
    {"python_function", false,
     NAMES("train.py(3): main", "nn.Module: Linear_0", "<built-in function collect>",
           "torch/optim/adam.py(9): _single_tensor_adam")},
    {"gpu_memcpy", true, NAMES("Memcpy HtoD (Pageable -> Device)", "Memcpy DtoH")},
    {"cuda_sync", true, NAMES("Stream Wait Event", "Event Sync", "Stream Sync", "Context Sync")},
    {"gpu_user_annotation", true, NAMES("ProfilerStep#", "forward")},
    {"cpu_instant_event", false, NAMES("[memory]", "[OutOfMemory]")},
};

/* Small bytes stand for themselves, and the others for powers of two, up to 2^63. */
static uint64_t amount(uint8_t byte)
{
    return byte < 128 ? byte : (UINT64_C(1) << (byte - 128) / 2) - byte % 2;
}

static void put_args(struct buf *out, const struct kind *kind, const char *name, struct record r)
{
    uint64_t size = amount(r.name ^ r.link);
    if (*name == '[')
        buf_printf(out, "\"Bytes\":%s%" PRIu64 ",\"Addr\":%d,\"Device Type\":1,\"Device Id\":0",
                   r.link % 2 ? "-" : "", amount(r.length), r.link / 2);
    else if (!strcmp(kind->category, "cpu_op"))
        buf_printf(out,
                   "\"Sequence number\":%d,\"Fwd thread id\":%d,\"Input type\":[\"float\","
                   "\"float\"],\"Input Dims\":[[8,%" PRIu64 "],[%" PRIu64 ",%d]]",
                   r.link, name[1] == 'u', size, size, r.link);
    else
        buf_printf(out, "\"correlation\":%d,\"bytes\":%" PRIu64, r.link, size);
    if (!strcmp(kind->category, "cuda_sync"))
        buf_printf(out, ",\"wait_on_stream\":%d,\"wait_on_cuda_event_record_corr_id\":%d",
                   7 + r.length % 4, r.link - 1 - r.length / 4);
    if (strstr(name, "nccl") || strstr(name, "comms"))
        buf_printf(out,
                   ",\"Collective name\":\"allreduce\",\"dtype\":\"Float\",\"Group size\":2,"
                   "\"Process Group Name\":\"%d\",\"In msg nelems\":%" PRIu64,
                   r.place / 64, size);
}

/* An event starts a gap after the one before it, or with the kind's top bit a gap before. */
static void put_trace(struct buf *out, struct bytes part, size_t rank)
{
    uint64_t now = UINT64_C(1712000000000000);
    buf_printf(out, "{\"distributedInfo\":{\"rank\":%zu},\"traceEvents\":[", rank);
    for (size_t at = 0; at + sizeof(struct record) <= part.size; at += sizeof(struct record)) {
        struct record r;
        memcpy(&r, part.data + at, sizeof r);
        const struct kind *kind = &kinds[r.kind % 128 % COUNT_OF(kinds)];
        size_t names = 1;
        while (kind->names[names])
            names++;
        const char *name = kind->names[r.name % names];
        now += r.kind < 128 ? amount(r.gap) : -amount(r.gap);
        buf_printf(out, "%s{\"ph\":\"%c\",\"cat\":\"%s\",\"name\":\"%s", at ? "," : "",
                   *name == '[' ? 'i' : 'X', kind->category, name);
        if (name[strlen(name) - 1] == '#')
            buf_printf(out, "%d", r.link);
        buf_printf(
            out, "\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ",\"dur\":%" PRIu64 ",\"args\":{",
            kind->on_device ? r.place / 4 % 2 : 9, 7 + r.place % 4, (int64_t)now, amount(r.length));
        put_args(out, kind, name, r);
        buf_puts(out, "}}");
    }
    buf_puts(out, "]}");
}

void fuzz_schedule(const struct fuzz_target *target, struct bytes input)
{
    struct buf traces = {0};
    struct bytes part;
    for (size_t rank = 0; rank < FUZZ_MOST_PARTS && fuzz_next_part(&input, &part); rank++) {
        buf_puts(&traces, rank ? FUZZ_MARKER : "");
        put_trace(&traces, part, rank);
    }
    fuzz_files(target, (struct bytes){(const uint8_t *)traces.v, traces.n});
    buf_free(&traces);
}
