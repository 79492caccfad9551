#include "advise/roles.h"

#include <string.h>

/* Words are separated by "|". One that starts with "^" must start the name, one that ends with "$"
 * must end it, and any other may stand anywhere in it. */
static const struct rule {
    unsigned roles;
    const char *words;
} rules[] = {
    {ROLE_INPUT, "^enumerate(DataLoader)|^enumerate(DataPipe)|^IteratorGetNext|^QueueDequeue|"
                 "^infeed|^InfeedDequeue"},
    {ROLE_SERIAL_LOADER, "^enumerate(DataLoader)#_SingleProcess"},
    {ROLE_BACKGROUND, "^Iterator::|^QueueEnqueue|^MultiDeviceIterator"},
    {ROLE_COLLECTIVE, "^nccl|^void nccl|^rccl|^void rccl|^msccl|^c10d::|^record_param_comms$|"
                      "^all-reduce|^all-gather|^all-to-all|^ragged-all-to-all|^reduce-scatter|"
                      "^collective-|^psum|^all_gather|^all_to_all|^ppermute|^reduce_scatter|"
                      "^Collective|^Nccl|^Horovod|^CrossReplicaSum|^AllToAll|cross_device_reduce"},
    {ROLE_COLLECTIVE | ROLE_HOST_COLLECTIVE, "^gloo:|^mpi:"},
    {ROLE_BARRIER, "^barrier-cores"},
    {ROLE_CONTAINER, "^while$|^conditional$|^call$|^While$|^StatelessWhile$|^If$|^StatelessIf$|"
                     "^PartitionedCall$|^StatefulPartitionedCall$|^_Recv$|^_HostRecv$|^IDLE$"},
    {ROLE_LAUNCH, "^cudaLaunch|^cuLaunch|^hipLaunch|^hipExtLaunch|^hipModuleLaunch|"
                  "^hipExtModuleLaunch|^cudaGraphLaunch|^cuGraphLaunch|^hipGraphLaunch"},
    {ROLE_SYNC, "^cudaDeviceSynchronize|^cudaStreamSynchronize|^cudaEventSynchronize|^cudaMemcpy$|"
                "^hipDeviceSynchronize|^hipStreamSynchronize|^hipEventSynchronize|^hipMemcpy$|"
                "^hipMemcpyWithStream$|^cuCtxSynchronize|^cuStreamSynchronize"},
    {ROLE_SCALAR_READ, "^aten::item$|^aten::_local_scalar_dense$"},
    {ROLE_TO_DEVICE, "^Memcpy HtoD|^MEMCPYHtoD|^MemcpyH2D|^MemcpyHToD|^CopyHostToDevice"},
    {ROLE_TO_HOST, "^Memcpy DtoH|^MEMCPYDtoH|^MemcpyD2H|^MemcpyDToH|^CopyDeviceToHost"},
    {ROLE_COMPILE, "backend_compile|compile_inner|(dynamo_timed)$|^XlaCompile|^TfXlaCompile|"
                   "Compiler::Compile|Client::Compile|Compiler::RunBackend|^trace_function"},
    {ROLE_DEBUG, "^debug_print|^debug_callback|^debug-print|^Print$|^PrintV2$"},
    {ROLE_SHUFFLE, "^aten::sort|^aten::argsort|^aten::topk|^aten::kthvalue|^aten::gather|"
                   "^aten::scatter|^aten::index$|^aten::index_select|^aten::index_put|"
                   "^aten::_index_put|^aten::index_add|^aten::take|^aten::_unique|^aten::unique|"
                   "^sort|^gather|^scatter|^topk|^top_k|^wrapped_sort|^wrapped_gather|"
                   "^wrapped_scatter|^TopK|^Gather|^ResourceGather|^Scatter|^ResourceScatter|"
                   "^TensorScatter|^Unique|^UnsortedSegment|^DynamicStitch|^DynamicPartition"},
    {ROLE_LAYOUT, "nchwToNhwc|nhwcToNchw|^batched_transpose|^transpose_NCHW|^transpose_CNHW|"
                  "SwapDimension"},
    {ROLE_MATMUL, "^aten::mm$|^aten::bmm$|^aten::addmm$|^aten::baddbmm$|^aten::_scaled_mm$|^dot$|"
                  "^MatMul$|^BatchMatMul|^_FusedMatMul$|^Einsum$|gemm|^Cijk_|^nvjet"},
    {ROLE_CONVOLUTION, "^aten::conv1d|^aten::conv2d|^aten::conv3d|^aten::convolution|"
                       "^aten::cudnn_convolution|^aten::miopen_convolution|^Conv2D|^Conv3D|"
                       "^_FusedConv2D|^convolution|^cudnn-conv|scudnn|^igemm_|^miopenSp3AsmConv"},
    {ROLE_16_BIT, "f16|fp16|F16|half|Half|h884|h1688|hgemm|fp8|e4m3|_HHS_|_BBS_|^nvjet_t|^nvjet_h"},
    {ROLE_32_BIT, "sgemm|scudnn|f32f32|tf32|_fp32_|_S_B_|_SB_"},
    {ROLE_TENSOR_CORE, "tf32|tensorop|s1688|^nvjet"},
    {ROLE_SINGLE_TENSOR, " _single_tensor_adam$| _single_tensor_adamw$| _single_tensor_sgd$"},
    {ROLE_ZERO_GRAD, "^Optimizer.zero_grad#"},
    {ROLE_FILL, "^aten::zero_$|^aten::fill_$|^aten::_foreach_zero_$|^aten::normal_$|"
                "^aten::uniform_$|^aten::zeros$|^aten::ones$|^aten::full$|^aten::rand$|"
                "^aten::randn$"},
    {ROLE_INDEX, "^aten::select$|^aten::index$|^aten::index_put_$"},
    {ROLE_DATA_PARALLEL, "^DataParallel.forward$|^nn.Module: DataParallel_"},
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

unsigned roles_of_name(const char *name)
{
    size_t length = strlen(name);
    unsigned roles = 0;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        for (const char *word = rule->words, *end; *word; word = end + (*end != '\0')) {
            end = strchrnul(word, '|');
            roles |= has_word(name, length, word, end) ? rule->roles : 0;
        }
    }
    return roles;
}
