#include "analysis/op_class.h"

#include "analysis/cache.h"
#include "base/text.h"

/* An op has these if the op around it does. */
#define INHERITED                                                                                  \
    (CLASS(INPUT) | CLASS(COLLECTIVE) | CLASS(BACKGROUND) | CLASS(COMPILE) | CLASS(DEBUG) |        \
     CLASS(SHUFFLE) | CLASS(MATMUL) | CLASS(CONVOLUTION) | CLASS(ZERO_GRAD) |                      \
     CLASS(COMPILED_REGION) | CLASS(COMPILED_BACKWARD) | CLASS(MATH_ATTENTION) | CLASS(OPTIMIZER))

/* Words are separated by "|". One that starts with "^" must start the name, one that ends with "$"
 * must end it, and any other may stand anywhere in it. */
static const struct rule {
    class_set classes;
    const char *words;
} rules[] = {
    {CLASS(INPUT), "^enumerate(DataLoader)|^enumerate(DataPipe)|^IteratorGetNext|^QueueDequeue|"
                   "^infeed|^InfeedDequeue|^Iterator::Root$|^Iterator::Model$|^$dataloader.py:"},
    {CLASS(SERIAL_LOADER), "^enumerate(DataLoader)#_SingleProcess"},
    {CLASS(BACKGROUND), "^Iterator::|^QueueEnqueue|^MultiDeviceIterator"},
    {CLASS(COLLECTIVE), "^nccl|^void nccl|^rccl|^void rccl|^msccl|^c10d::|^record_param_comms$|"
                        "^all-reduce|^all-gather|^all-to-all|^ragged-all-to-all|^reduce-scatter|"
                        "^collective-|^psum|^all_gather|^all_to_all|^ppermute|^reduce_scatter|"
                        "^Collective|^Nccl|^Horovod|^CrossReplicaSum|^AllToAll|cross_device_reduce|"
                        "deep_ep::|dpsk::ep::|all_reduce|allreduce"},
    {CLASS(COLLECTIVE) | CLASS(HOST_COLLECTIVE), "^gloo:|^mpi:"},
    {CLASS(BARRIER), "^barrier-cores"},
    {CLASS(CONTAINER), "^while$|^conditional$|^call$|^While$|^StatelessWhile$|^If$|^StatelessIf$|"
                       "^PartitionedCall$|^StatefulPartitionedCall$|^_Recv$|^_HostRecv$|^IDLE$"},
    {CLASS(LAUNCH), "^cudaLaunch|^cuLaunch|^hipLaunch|^hipExtLaunch|^hipModuleLaunch|"
                    "^hipExtModuleLaunch|^cudaGraphLaunch|^cuGraphLaunch|^hipGraphLaunch"},
    {CLASS(SYNC), "StreamSynchronize|SynchronizeStream|^urQueueFinish|^cudaMemcpy$|^hipMemcpy$|"
                  "^hipMemcpyWithStream$"},
    {CLASS(SYNC) | CLASS(DEVICE_SYNC), "DeviceSynchronize|SynchronizeDevice|CtxSynchronize"},
    {CLASS(SYNC) | CLASS(EVENT_SYNC), "EventSynchronize|SynchronizeEvent|^urEventWait"},
    {CLASS(FREE), "^cudaFree$|^cudaFreeHost$|^hipFree$|^hipHostFree$|^cuMemFree_v2$"},
    {CLASS(STREAM_MARK), "EventRecord"},
    {CLASS(STREAM_FENCE), "StreamWaitEvent"},
    {CLASS(SCALAR_READ), "^aten::item$|^aten::_local_scalar_dense$"},
    {CLASS(TO_DEVICE), "^Memcpy HtoD|^MEMCPYHtoD|^MemcpyH2D|^MemcpyHToD|^CopyHostToDevice"},
    {CLASS(TO_HOST), "^Memcpy DtoH|^MEMCPYDtoH|^MemcpyD2H|^MemcpyDToH|^CopyDeviceToHost"},
    {CLASS(COMPILE),
     "backend_compile|compile_inner|(dynamo_timed)$|^XlaCompile|^TfXlaCompile|"
     "Compiler::Compile|Client::Compile|Compiler::RunBackend|^trace_function|"
     "^dynamo$|^tf.function-graph_building|^lower_sharding_computation|^trace_to_jaxpr|"
     " trace_to_jaxpr_dynamic$| trace_to_jaxpr$| func_graph_from_py_func$"},
    {CLASS(DEBUG), "^debug_print|^debug_callback|^debug-print|^Print$|^PrintV2$"},
    {CLASS(SHUFFLE), "^aten::sort|^aten::argsort|^aten::topk|^aten::kthvalue|^aten::gather|"
                     "^aten::scatter|^aten::index$|^aten::index_select|^aten::index_put|"
                     "^aten::_index_put|^aten::index_add|^aten::take|^aten::_unique|^aten::unique|"
                     "^sort|^gather|^scatter|^topk|^top_k|^wrapped_sort|^wrapped_gather|"
                     "^wrapped_scatter|^TopK|^Gather|^ResourceGather|^Scatter|^ResourceScatter|"
                     "^TensorScatter|^Unique|^UnsortedSegment|^DynamicStitch|^DynamicPartition"},
    {CLASS(LAYOUT), "nchwToNhwc|nhwcToNchw|^batched_transpose|^transpose_NCHW|^transpose_CNHW|"
                    "SwapDimension"},
    {CLASS(MATMUL), "^aten::mm$|^aten::bmm$|^aten::addmm$|^aten::baddbmm$|^aten::_scaled_mm$|^dot$|"
                    "^MatMul$|^BatchMatMul|^_FusedMatMul$|^Einsum$|gemm|^Cijk_|^nvjet"},
    {CLASS(CONVOLUTION), "^aten::conv1d|^aten::conv2d|^aten::conv3d|^aten::convolution|"
                         "^aten::cudnn_convolution|^aten::miopen_convolution|^Conv2D|^Conv3D|"
                         "^_FusedConv2D|^convolution|^cudnn-conv|scudnn|^igemm_|^miopenSp3AsmConv"},
    {CLASS(16_BIT),
     "f16|fp16|F16|half|Half|h884|h1688|hgemm|fp8|e4m3|_HHS_|_BBS_|^nvjet_t|^nvjet_h"},
    {CLASS(32_BIT), "sgemm|scudnn|f32f32|tf32|_fp32_|_S_B_|_SB_"},
    {CLASS(TENSOR_CORE), "tf32|tensorop|s1688|^nvjet"},
    {CLASS(SINGLE_TENSOR), " _single_tensor_adam$| _single_tensor_adamw$| _single_tensor_sgd$"},
    {CLASS(ZERO_GRAD), "^Optimizer.zero_grad#"},
    {CLASS(FILL), "^aten::zero_$|^aten::fill_$|^aten::_foreach_zero_$|^aten::normal_$|"
                  "^aten::uniform_$|^aten::zeros$|^aten::ones$|^aten::full$|^aten::rand$|"
                  "^aten::randn$"},
    {CLASS(INDEX), "^aten::select$|^aten::index$|^aten::index_put_$"},
    {CLASS(DATA_PARALLEL), "^DataParallel.forward$|^nn.Module: DataParallel_"},
    {CLASS(OPTIMIZER), "^Optimizer.step#"},
    {CLASS(GARBAGE), "<built-in function collect>$|^$gc collect$|^Python GC|^gc.collect"},
    {CLASS(PROFILER), "^Activity Buffer Request|^Buffer Flush$|^Instrumentation$|^Resource$|"
                      "): _transit_action$| start_trace$| stop_trace$"},
    {CLASS(START_UP),
     "^cuInit$|^cuModuleLoad|^cuLibraryLoad|^hipModuleLoad|^cuDevicePrimaryCtxRetain|"
     "^Runtime Triggered Module Loading|^Lazy Function Loading"},
    {CLASS(EXECUTING),
     "(wait for completion)$|block_until_ready$|BlockHostUntilReady|Buffer::Await$"},
    {CLASS(COMPILED_REGION) | CLASS(GRAPH_GLUE), "^Torch-Compiled Region"},
    {CLASS(COMPILED_BACKWARD), "CompiledFunctionBackward$"},
    {CLASS(COMPILED_GRAPH), "^## Call CompiledFxGraph"},
    {CLASS(GRAPH_GLUE),
     "^TorchDynamo Cache Lookup|^Pregraph bytecode|^AOTDispatcher Runtime Wrapper"},
    {CLASS(MATH_ATTENTION), "^aten::_scaled_dot_product_attention_math"},
    {CLASS(ELEMENTWISE), "elementwise_kernel|CatArrayBatchedCopy|EigenMetaKernel"},
    {CLASS(COPY_WAIT),
     "^copy-done|^copy-start|^slice-done|^dynamic-slice-done|^dynamic-update-slice-done"},
};

static bool has_word(const char *name, size_t length, const char *word, const char *end)
{
    bool starts = *word == '^', ends = end[-1] == '$';
    word += starts;
    size_t size = end - ends - word;
    if (size > length || (starts && (*name != *word || (ends && size != length))))
        return false;
    if (starts || ends)
        return !memcmp(starts ? name : name + length - size, word, size);
    return memmem(name, length, word, size);
}

class_set op_class_of_name(const char *name)
{
    size_t length = strlen(name);
    class_set classes = 0;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        for (const char *word = rule->words, *end; *word; word = end + (*end != '\0')) {
            end = strchrnul(word, '|');
            classes |= has_word(name, length, word, end) ? rule->classes : 0;
        }
    }
    return classes;
}

class_set op_class_of_text(const struct op_classes *c, str_id name)
{
    const class_set known = CLASS(COUNT);
    class_set classes = atomic_load_explicit(&c->texts[name], memory_order_relaxed);
    if (!classes) {
        classes = known | op_class_of_name(profile_text(c->profile, name));
        atomic_store_explicit(&c->texts[name], classes, memory_order_relaxed);
    }
    return classes & ~known;
}

static class_set named_classes(const struct op_classes *c, const struct event *event)
{
    if (!event->site || event->kind == EVENT_CALL || event->kind >= EVENT_FRAME)
        return op_class_of_text(c, event->name);
    class_set classes = c->sites[event->site];
    /* A graph node's name is the user's choice, and tells nothing. */
    if (event_on_device(event) && event->name != c->profile->sites.v[event->site].name)
        classes |= op_class_of_text(c, event->name);
    return classes;
}

class_set op_class_as_work(class_set classes)
{
    const class_set other = CLASSES_COMMUNICATION | CLASS(INPUT) | CLASS(BACKGROUND) |
                            CLASS(CONTAINER) | CLASS(COMPILE);
    return classes | (classes & other ? 0 : CLASS(COMPUTE));
}

class_set op_class_of_event(const struct op_classes *c, const struct event *event, uint32_t rank)
{
    if (event->kind == EVENT_TRANSFER)
        return CLASS(TRANSFER);
    class_set classes = named_classes(c, event);
    if (event_on_device(event))
        return op_class_as_work(classes) | CLASS(ON_DEVICE);
    classes &= ~(CLASS(LAYOUT) | CLASSES_HOST_COPY);
    if (event->kind == EVENT_CALL && event->link && !(classes & CLASS(SYNC)) &&
        profile_event(c->profile, event->link, NULL)->kind == EVENT_KERNEL)
        classes |= CLASS(LAUNCH);
    if (!c->accelerated[rank] && (event->kind == EVENT_OP || classes & CLASS(COMPILED_GRAPH)))
        return op_class_as_work(classes);
    /* Beside an accelerator, the host's side of an op merely asks for the work. */
    bool asks = c->accelerated[rank] && !(classes & CLASS(HOST_COLLECTIVE));
    return classes & ~(CLASS(SHUFFLE) | (asks ? CLASS(COLLECTIVE) : 0));
}

static bool has_device_work(const struct profile *p, const struct track *track)
{
    if (p->devices.v[track->device].kind == DEVICE_CPU)
        return false;
    vec_each(event, &track->events)
        if (event_on_device(event))
            return true;
    return false;
}

static void *classify(const struct profile *p, uint64_t key)
{
    (void)key;
    struct op_classes *c = xmalloc(1, sizeof *c);
    *c = (struct op_classes){.profile = p,
                             .any = p->transfers.n ? CLASS(TRANSFER) : 0,
                             .sites = xcalloc(p->sites.n, sizeof *c->sites),
                             .tracks = xcalloc(p->tracks.n, sizeof *c->tracks),
                             .site_kinds = xcalloc(p->sites.n, sizeof *c->site_kinds),
                             .accelerated = xcalloc(p->ranks.n, sizeof *c->accelerated),
                             .texts = xcalloc(strtab_count(&p->strings), sizeof *c->texts)};
    vec_each(track, &p->tracks)
        c->accelerated[track->rank] = c->accelerated[track->rank] || has_device_work(p, track);
    /* An ordinary op is a part of the input pipeline if it runs on one of tf.data's threads. */
    vec_each(track, &p->tracks)
        if (text_starts(profile_text(p, track->name), "tf_data_"))
            vec_each(event, &track->events)
                c->sites[event->site] = event->site ? CLASS(BACKGROUND) : 0;
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        c->sites[id] |= op_class_of_text(c, site->type) | op_class_of_text(c, site->kernel) |
                        (c->sites[site->parent] & INHERITED);
        c->any |= p->tracks.n ? 0 : op_class_as_work(c->sites[id]);
    }
    vec_each(track, &p->tracks) {
        class_set classes = 0;
        vec_each(event, &track->events) {
            classes |= op_class_of_event(c, event, track->rank);
            c->site_kinds[event->site] |= event->kind <= EVENT_SPAN ? BIT(event->kind) : 0;
        }
        c->any |= c->tracks[track - p->tracks.v] = classes;
    }
    return c;
}

static void release(void *result)
{
    struct op_classes *c = result;
    void *tables[] = {c->sites, c->tracks, c->site_kinds, c->accelerated, (void *)c->texts, c};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
}

const struct op_classes *op_classes_of(const struct profile *profile)
{
    static const struct analysis analysis = {classify, release};
    return analysis_get(profile, &analysis, 0);
}
