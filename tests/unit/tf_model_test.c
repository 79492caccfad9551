/* What tfprof's readers put in the model that no report prints. */
#include <stdio.h>
#include <unistd.h>

#include "load/formats/tf/bundle.h"
#include "load/formats/tf/checkpoint.h"
#include "load/reader.h"
#include "unit.h"

static const char graph[] = "node { name: 'conv' op: 'Conv2D'"
                            "  attr { key: 'T' value { type: DT_HALF } }"
                            "  attr { key: 'strides' value { list { i: [1, 2, 2, 1] } } }"
                            "  attr { key: '_class' value { s: 'hidden' } }"
                            "  attr { key: '_output_shapes' value { list { shape { dim { size: -1 "
                            "} dim { size: 4 } } } } } }";

static const char step[] =
    "step_stats { dev_stats { device: '/device:GPU:1/stream:all'"
    "  node_stats { node_name: 'conv:Conv2D' all_start_micros: 1020 op_end_rel_micros: 30 }"
    "  node_stats { node_name: 'conv:Conv2D' all_start_micros: 1110 op_end_rel_micros: 40 } }"
    "dev_stats { device: '/job:w/device:GPU:1'"
    "  node_stats { node_name: 'conv' all_start_micros: 1100 op_end_rel_micros: 5 }"
    "  node_stats { node_name: 'conv' all_start_micros: 1000 op_end_rel_micros: 5 }"
    "  node_stats { node_name: 'RecvTensor' all_start_micros: 900 op_end_rel_micros: 70"
    "    timeline_label: '[1.5MB] [96.0Mb/s] edge_1_w from /job:ps/cpu:0 to /job:w/gpu:1' } } }";

static void read_text(struct load *load, const struct reader *reader, const char *text)
{
    struct input in;
    struct error error;
    input_open_memory(&in, "text", text, strlen(text));
    assert_true(reader->read(load, &in, &error));
    input_close(&in);
}

static int load_model(void **state)
{
    struct load load = {0};
    struct error error;
    builder_init(&load.builder);
    read_text(&load, &reader_graph_text, graph);
    read_text(&load, &reader_run_meta_text, step);
    tf_finish(&load);
    return !(*state = builder_finish(&load.builder, &error));
}

static int free_model(void **state)
{
    profile_free(*state);
    return 0;
}

static void attributes(void **state)
{
    const struct profile *p = *state;
    assert_string_equal(profile_attr(p, &p->sites.v[1], "T"), "float16");
    assert_string_equal(profile_attr(p, &p->sites.v[1], "strides"), "1,2,2,1");
    assert_string_equal(profile_attr(p, &p->sites.v[1], "output_shapes"), "-1x4");
    assert_null(profile_attr(p, &p->sites.v[1], "class"));
}

static void kernels_link_to_their_runs(void **state)
{
    const struct profile *p = *state;
    const struct track *ops = &p->tracks.v[0], *kernels = &p->tracks.v[1];
    assert_int_equal(kernels->device, ops->device);
    for (uint32_t i = 0; i < 2; i++) {
        assert_int_equal(kernels->events.v[i].link, ops->first_id + i);
        assert_int_equal(ops->events.v[i].link, kernels->first_id + i);
    }
    assert_int_equal(p->devices.v[ops->device].last_step_span, 150 * PICOS_PER_MICRO);
}

static void transfers(void **state)
{
    const struct profile *p = *state;
    assert_int_equal(p->transfers.n, 1);
    assert_string_equal(profile_text(p, p->transfers.v->name), "edge_1_w");
    assert_string_equal(profile_text(p, p->transfers.v->from), "/job:ps/cpu:0");
    assert_string_equal(profile_text(p, p->transfers.v->to), "/job:w/gpu:1");
    assert_int_equal(p->transfers.v->bytes, 3 << 19);
    assert_int_equal(p->transfers.v->length, 70 * PICOS_PER_MICRO);
}

static void checksum(void **state)
{
    (void)state;
    assert_int_equal(crc32c_extend(0, "123456789", 9), 0xe3069283);
    assert_int_equal(crc32c_extend(crc32c_extend(0, "123", 3), "456789", 6), 0xe3069283);
}

static void summary(void **state)
{
    (void)state;
    static const uint8_t halves[] = {0, 0xc0, 0, 0x7e, 0, 0x46}; /* -2, NaN, 6 */
    char folder[] = "/tmp/opscope-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct tensor tensor = {1, dtype_find(19), 1, .size = sizeof halves,
                            .checksum = crc32c_mask(crc32c_extend(0, halves, sizeof halves))};
    struct checkpoint checkpoint = {xasprintf("%s/c", folder), 1, .tensors.v = &tensor,
                                    .numbers.v = &(int64_t){3}, .tensor_of_name.v = &(uint32_t){0}};
    strtab_add(&checkpoint.names, "v", 1);
    char *path = bundle_shard_path(&checkpoint, 0);
    FILE *data = fopen(path, "w");
    fwrite(halves, 1, sizeof halves, data);
    fclose(data);

    struct tensor_summary found;
    struct error error;
    assert_true(checkpoint_summarize(&checkpoint, "v", NULL, &found, &error));
    assert_string_equal(found.dtype, "float16");
    assert_true(found.numeric && found.count == 3 && found.nans == 1);
    assert_true(found.min == -2 && found.max == 6 && found.mean == 2);
    atomic_bool cancel = true;
    assert_false(checkpoint_summarize(&checkpoint, "v", &cancel, &found, &error));

    unlink(path);
    rmdir(folder);
    free(path);
    free(checkpoint.prefix);
    strtab_free(&checkpoint.names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes), cmocka_unit_test(kernels_link_to_their_runs),
        cmocka_unit_test(transfers),  cmocka_unit_test(checksum),
        cmocka_unit_test(summary),
    };
    return cmocka_run_group_tests(tests, load_model, free_model);
}
