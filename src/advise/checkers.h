/* The table of checkers. A row names the function check_NAME, in checkers/, and what it needs.
 *
 * They run in this order, each taking its part of the critical path, so a cause comes before its
 * symptoms. Findings with equal stakes keep this order too. */
#pragma once

#include "advise/cause.h"

enum need {
    /* Without one of these a checker does not apply, and nothing is said. */
    FOR_COMPARISON = BIT(0),
    FOR_TORCH = BIT(1),
    FOR_GRAPH_DEF = BIT(2),
    /* Without one of these it is skipped, and the user is told what to record. */
    NEED_TIMES = BIT(3),
    NEED_ACCELERATOR = BIT(4),
    NEED_STEPS = BIT(5),
    NEED_STACKS = BIT(6),
    NEED_SHAPES = BIT(7),
    NEED_MEMORY = BIT(8),
    NEED_GRAPH = BIT(9),
    NEED_PEAKS = BIT(10),
};

#define CHECKERS(X)                                                                                \
    X(regression, FOR_COMPARISON | NEED_TIMES)                                                     \
    X(unblocked_steps, NEED_TIMES)                                                                 \
    X(profiler_overhead, NEED_TIMES)                                                               \
    X(start_up, NEED_TIMES)                                                                        \
    X(unrecorded_work, NEED_TIMES)                                                                 \
    X(compilation, NEED_TIMES)                                                                     \
    X(warm_up, NEED_TIMES)                                                                         \
    X(input_wait, NEED_TIMES)                                                                      \
    X(garbage_collection, NEED_TIMES)                                                              \
    X(debug_output, NEED_TIMES)                                                                    \
    X(barrier_wait, NEED_TIMES)                                                                    \
    X(straggler, NEED_TIMES)                                                                       \
    X(exposed_communication, NEED_TIMES)                                                           \
    X(communication, NEED_TIMES)                                                                   \
    X(transfers, NEED_TIMES)                                                                       \
    X(data_parallel, FOR_TORCH | NEED_ACCELERATOR)                                                 \
    X(single_tensor_optimizer, FOR_TORCH | NEED_STACKS)                                            \
    X(indexing_loop, FOR_TORCH)                                                                    \
    X(host_fill, FOR_TORCH | NEED_ACCELERATOR)                                                     \
    X(graph_breaks, FOR_TORCH)                                                                     \
    X(python_time, NEED_TIMES)                                                                     \
    X(idle_gaps, NEED_TIMES | NEED_ACCELERATOR)                                                    \
    X(math_attention, FOR_TORCH)                                                                   \
    X(slow_step, NEED_TIMES | NEED_STEPS)                                                          \
    X(gradients_zeroed, FOR_TORCH)                                                                 \
    X(synchronization, NEED_TIMES | NEED_ACCELERATOR)                                              \
    X(host_copies, NEED_TIMES | NEED_ACCELERATOR)                                                  \
    X(copy_wait, NEED_TIMES)                                                                       \
    X(slow_launch, NEED_TIMES | NEED_ACCELERATOR)                                                  \
    X(launch_overhead, NEED_TIMES | NEED_ACCELERATOR)                                              \
    X(idle_between_ops, NEED_TIMES | NEED_ACCELERATOR)                                             \
    X(low_utilization, NEED_TIMES | NEED_ACCELERATOR)                                              \
    X(tiny_ops, NEED_TIMES)                                                                        \
    X(data_shuffling, NEED_TIMES)                                                                  \
    X(layout_changes, NEED_TIMES | NEED_ACCELERATOR)                                               \
    X(tf32_off, FOR_TORCH | NEED_ACCELERATOR)                                                      \
    X(mixed_precision, NEED_TIMES | NEED_ACCELERATOR)                                              \
    X(unaligned_matmul, FOR_TORCH | NEED_ACCELERATOR | NEED_SHAPES)                                \
    X(unfused_elementwise, NEED_TIMES | NEED_ACCELERATOR)                                          \
    X(tensor_copies, FOR_TORCH)                                                                    \
    X(slow_kernels, NEED_TIMES | NEED_ACCELERATOR | NEED_PEAKS)                                    \
    X(costliest_ops, NEED_TIMES)                                                                   \
    X(costliest_lines, NEED_TIMES | NEED_STACKS)                                                   \
    X(costliest_nodes, NEED_TIMES)                                                                 \
    X(roofline, NEED_TIMES | NEED_ACCELERATOR | NEED_PEAKS)                                        \
    X(out_of_memory, 0)                                                                            \
    X(memory_leak, 0)                                                                              \
    X(memory_fragmentation, 0)                                                                     \
    X(memory_full, NEED_ACCELERATOR | NEED_MEMORY)                                                 \
    X(peak_memory, NEED_MEMORY)                                                                    \
    X(critical_path, NEED_TIMES | NEED_GRAPH)                                                      \
    X(nhwc_on_gpu, FOR_GRAPH_DEF)                                                                  \
    X(unfused_batch_norm, 0)                                                                       \
    X(serial_loader, FOR_TORCH)                                                                    \
    X(bias_before_norm, FOR_TORCH | NEED_SHAPES)

#define DECLARE_CHECKER(name, needs) void check_##name(struct advisor *a);
CHECKERS(DECLARE_CHECKER)
