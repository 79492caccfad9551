#include "advise/advise.h"
#include "analysis/breakdown.h"
#include "analysis/op_class.h"
#include "model/builder.h"
#include "query/options.h"
#include "unit.h"

static void add_event(struct builder *b, uint32_t track, enum event_kind kind, const char *type,
                      picos start, picos length)
{
    struct track *t = &b->profile->tracks.v[track];
    struct site site = {.type = builder_text(b, type), .device = t->device, .flags = SITE_OP};
    vec_push(&t->events, (struct event){.start = start,
                                        .length = length,
                                        .name = site.type,
                                        .site = builder_site(b, &site),
                                        .kind = kind});
}

static uint32_t add_track(struct builder *b, uint32_t rank, enum device_kind kind)
{
    return builder_track(b, rank, builder_device(b, rank, device_kind_names[kind], kind), 0);
}

static void add_window(struct builder *b, int64_t number, uint32_t rank, picos start, picos end)
{
    vec_push(&b->profile->windows,
             (struct window){builder_step(b, number), rank, .start = start, .end = end});
}

static breakdown_vec break_down(struct builder *b)
{
    struct error error;
    struct profile *profile = builder_finish(b, &error);
    breakdown_vec rows = {0};
    vec_each(row, breakdown_of(profile))
        vec_push(&rows, *row);
    profile_free(profile);
    if (!rows.v)
        abort(); /* the analyzer does not know that cmocka's assertions end a test */
    return rows;
}

static void assert_parts(const struct breakdown *row, const picos expected[PART_COUNT])
{
    for (int part = 0; part < PART_COUNT; part++)
        assert_int_equal(row->parts[part], expected[part]);
}

static void each_moment_goes_to_one_part(void **state)
{
    (void)state;
    struct builder b;
    builder_init(&b);
    uint32_t rank = builder_rank(&b, ""), host = add_track(&b, rank, DEVICE_CPU);
    uint32_t compute = add_track(&b, rank, DEVICE_GPU), network = add_track(&b, rank, DEVICE_GPU);
    add_window(&b, 1, rank, 0, 100);
    add_window(&b, 2, rank, 100, 200);
    add_event(&b, host, EVENT_OP, "IteratorGetNext", 0, 30);
    add_event(&b, host, EVENT_OP, "c10d::allreduce_", 30, 70);
    add_event(&b, compute, EVENT_KERNEL, "gemm", 20, 30);
    add_event(&b, network, EVENT_KERNEL, "ncclKernel", 40, 25);
    add_event(&b, compute, EVENT_KERNEL, "gemm", 95, 15);
    breakdown_vec rows = break_down(&b);
    assert_int_equal(rows.n, 2);
    assert_parts(&rows.v[0], (picos[]){35, 15, 20, 30});
    assert_parts(&rows.v[1], (picos[]){10, 0, 0, 90});
    vec_free(&rows);
}

static void overlapping_and_repeated_windows(void **state)
{
    (void)state;
    struct builder b;
    builder_init(&b);
    uint32_t rank = builder_rank(&b, ""), host = add_track(&b, rank, DEVICE_CPU);
    add_window(&b, 1, rank, 0, 151);
    add_window(&b, 1, rank, 5, 10);
    add_window(&b, 2, rank, 20, 120);
    add_window(&b, 3, rank, 200, 300);
    add_event(&b, host, EVENT_OP, "MatMul", 10, 20);
    vec_push(&b.profile->transfers, (struct transfer){.step = 3, .start = 210, .length = 7});
    breakdown_vec rows = break_down(&b);
    assert_int_equal(rows.n, 3);
    assert_parts(&rows.v[0], (picos[]){20, 0, 0, 131});
    assert_parts(&rows.v[1], (picos[]){10, 0, 0, 90});
    assert_parts(&rows.v[2], (picos[]){0, 7, 0, 93});
    assert_true(rows.v[0].outlier && !rows.v[1].outlier);
    vec_free(&rows);
}

static void names_match_where_they_should(void **state)
{
    (void)state;
    assert_int_equal(op_class_of_name(""), 0);
    assert_int_equal(op_class_of_name("cudaMemcpy"), CLASS(SYNC));
    assert_int_equal(op_class_of_name("cudaMemcpyAsync"), 0);
    assert_int_equal(op_class_of_name("all-gather-start"), CLASS(COLLECTIVE));
    assert_int_equal(op_class_of_name("DistributedDataParallel.forward"), 0);
    assert_int_equal(op_class_of_name("volta_sgemm_nn"), CLASS(MATMUL) | CLASS(32_BIT));
}

static void cancelling_gives_no_advice(void **state)
{
    (void)state;
    struct builder b;
    struct error error;
    builder_init(&b);
    uint32_t rank = builder_rank(&b, "");
    add_window(&b, 1, rank, 0, 100);
    add_event(&b, add_track(&b, rank, DEVICE_GPU), EVENT_KERNEL, "gemm", 0, 10);
    struct profile *profile = builder_finish(&b, &error);
    struct engine *engine = engine_new(profile);
    static struct query query;
    query_init(&query, DIALECT_NATIVE);
    atomic_bool cancel = false;
    struct advice *advice = advise(engine, &query, &cancel, &error);
    assert_int_equal(advice->idlest, 1);
    advice_free(advice);
    cancel = true;
    assert_null(advise(engine, &query, &cancel, &error));
    engine_free(engine);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_moment_goes_to_one_part),
        cmocka_unit_test(overlapping_and_repeated_windows),
        cmocka_unit_test(names_match_where_they_should),
        cmocka_unit_test(cancelling_gives_no_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
