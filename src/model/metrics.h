/* The table of metrics. A row is all that a metric needs to be selected, sorted by, compared,
 * exported and listed in the help. After its id come the fields of a struct column_info
 * (query/query.h). Despite their names, which are the user's, times are in picoseconds. */
#pragma once

/* clang-format off */
#define METRICS(X) \
    X(PARAMS, "params", "params", UNIT_COUNT, "Number of elements in variables", .usual = 60) \
    X(FLOAT_OPS, "float_ops", "flops", UNIT_COUNT, \
      "Floating-point operations, of the ops whose count is known", .usual = 70) \
    X(BYTES, "bytes", "bytes", UNIT_BYTES, "Memory allocated", .usual = 50) \
    X(PEAK_BYTES, "peak_bytes", "peak", UNIT_BYTES, "Most memory held while an op ran") \
    X(RESIDUAL_BYTES, "residual_bytes", "residual", UNIT_BYTES, \
      "Memory still held when an op ended") \
    X(OUTPUT_BYTES, "output_bytes", "output", UNIT_BYTES, "Size of the tensors produced") \
    X(MICROS, "micros", "time", UNIT_TIME, "CPU time plus accelerator time", .usual = 10) \
    X(ACCELERATOR_MICROS, "accelerator_micros", "accel", UNIT_TIME, "Time on GPUs and TPUs", \
      .usual = 20) \
    X(CPU_MICROS, "cpu_micros", "cpu", UNIT_TIME, "Time on the host") \
    X(RUN_COUNT, "run_count", "runs", UNIT_COUNT, "Number of executions", .usual = 40) \
    X(ACCESSED_BYTES, "accessed_bytes", "accessed", UNIT_BYTES, "Device memory read and written") \
    /* Its samples, where a profile states peaks, are the time that the work would take at them. */ \
    X(UTILIZATION, "utilization", "util", UNIT_PERCENT, \
      "Percent of the device's peak FLOP rate reached", .usual = 30, \
      .scale = 100, .per = METRIC_RATED_MICROS, .derive = rates_derive) \
    X(LIVE_BYTES, "live_bytes", "live", UNIT_BYTES, \
      "Memory that is in use at one moment, by where it was allocated") \
    X(OCCURRENCE, "occurrence", "nodes", UNIT_COUNT, "Number of distinct nodes") \
    X(TFLOPS_PER_SECOND, "tflops_per_second", "TFLOP/s", UNIT_RATE, \
      "Arithmetic done in a second of rated time", \
      .scale = 1, .per = METRIC_RATED_MICROS, .derive = rates_derive) \
    X(GIGABYTES_PER_SECOND, "gigabytes_per_second", "GB/s", UNIT_RATE, \
      "Memory read and written in a second of rated time", \
      .scale = 1e3, .per = METRIC_RATED_MICROS, .derive = rates_derive) \
    X(ROOFLINE, "roofline", "roof", UNIT_PERCENT, \
      "Percent reached of what the device's FLOP rate and bandwidth allow", \
      .scale = 100, .per = METRIC_RATED_MICROS, .derive = rates_derive) \
    X(MFU, "mfu", "mfu", UNIT_PERCENT, "Percent of the FLOPs that the devices could do in a step", \
      .scale = 100, .whole = rates_capacity, .derive = rates_derive) \
    X(KERNEL_COUNT, "kernel_count", "kernels", UNIT_COUNT, "Number of kernels and copies on GPUs") \
    X(RATED_MICROS, "rated_micros", "rated", UNIT_TIME, \
      "Accelerator time of the ops whose work is known", .derive = rates_derive) \
    X(WAIT_MICROS, "wait_micros", "wait", UNIT_TIME, \
      "Time in collectives spent waiting for other ranks", .usual = 25) \
    X(CRITICAL_MICROS, "critical_micros", "critical", UNIT_TIME, \
      "Time for which it held the step up; the rows add up to the step", .usual = 5, \
      .is_mean_of_ranks = true)
/* clang-format on */

#define METRIC_ID(id, ...) METRIC_##id,
enum metric { METRICS(METRIC_ID) METRIC_COUNT };

_Static_assert(METRIC_COUNT <= 32, "a set of metrics is the bits of an unsigned");
