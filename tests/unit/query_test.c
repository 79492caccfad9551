#include "unit.h"

#include "base/text.h"
#include "model/builder.h"
#include "query/options.h"
#include "query/pattern.h"
#include "query/result.h"

/* Scopes under the root, "LABEL" each, whose times are 1, 2, 4... microseconds. */
static struct profile *profile_of(const char *const *labels)
{
    struct builder b;
    struct error error;
    builder_init(&b);
    builder_rank(&b, "");
    uint32_t step = builder_step(&b, 0);
    for (int i = 0; labels[i]; i++) {
        struct site site = {.type = builder_text(&b, labels[i]), .flags = SITE_OP};
        site.place[VIEW_SCOPE] = builder_scope(&b, 0, site.type);
        builder_add(&b, builder_site(&b, &site), step, METRIC_CPU_MICROS, PICOS_PER_MICRO << i);
    }
    return builder_finish(&b, &error);
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Checks the joined rows, each written as "MAIN=BASE". */
static void check_join(const char *const *main, const char *const *base, const char *wanted)
{
    struct profile *sides[] = {profile_of(main), profile_of(base)};
    struct tree *tree = tree_build(&(struct tree_key){{sides[0], sides[1]}, .view = VIEW_SCOPE});
    struct buf pairs = {0};
    for (uint32_t row = 1; row < tree->count; row++) {
        for (int side = 0; side < SIDE_COUNT; side++) {
            const struct groups *sites = &tree->sides[side].sites;
            buf_puts(&pairs, side ? "=" : row > 1 ? ", " : "");
            if (groups_size(sites, row))
                buf_puts(&pairs,
                         profile_text(sides[side],
                                      sides[side]->sites.v[*groups_items(sites, row)].type));
        }
    }
    assert_string_equal(buf_text(&pairs), wanted);
    buf_free(&pairs);
    tree_free(tree);
    profile_free(sides[0]);
    profile_free(sides[1]);
}

static void joins_despite_accidents(void **state)
{
    (void)state;
    check_join(LABELS("f at 0x7fa0"), LABELS("f at 0x55d1"), "f at 0x7fa0=f at 0x55d1");
    check_join(LABELS("jit_f(12)"), LABELS("jit_f(907)"), "jit_f(12)=jit_f(907)");
    check_join(LABELS("dot.9", "dot.10"), LABELS("dot.11", "dot.10"),
               "dot.10=dot.11, dot.9=dot.10");
    check_join(LABELS("a.py:14:f"), LABELS("a.py:10:f"), "a.py:14:f=a.py:10:f");
}

static void keeps_different_rows_apart(void **state)
{
    (void)state;
    check_join(LABELS("Linear_1"), LABELS("Linear_2"), "Linear_1=, =Linear_2");
    check_join(LABELS("a.py:3:f"), LABELS("a.py:3:g"), "a.py:3:f=, =a.py:3:g");
    check_join(LABELS("dot.1", "dot.2"), LABELS("dot.2"), "dot.1=, dot.2=dot.2");
}

static void check_round_trip(const char *name, const char *typed, const char *printed)
{
    struct query first, second;
    struct error error;
    struct buf text = {0}, again = {0};
    query_init(&first, DIALECT_NATIVE);
    query_init(&second, DIALECT_NATIVE);
    assert_true(query_set(&first, name, typed, &error));
    option_get(option_find(name), &first, &text);
    assert_string_equal(buf_text(&text), printed);
    assert_true(query_set(&second, name, printed, &error));
    option_get(option_find(name), &second, &again);
    assert_string_equal(buf_text(&again), printed);
    buf_free(&text);
    buf_free(&again);
}

static void options_round_trip(void **state)
{
    (void)state;
    for (const struct option *option = options; option->name; option++) {
        check_round_trip(option->name, option->initial, option->initial);
        for (size_t i = 0; option_word(option, i); i++)
            if (option->type != OPTION_OUTPUT || i != OUTPUT_FILE)
                check_round_trip(option->name, option_word(option, i), option_word(option, i));
    }
    check_round_trip("min_micros", "1.5 ms", "1500");
    check_round_trip("min-bytes", "2KiB", "2048");
    check_round_trip("min_params", "0.5%", "0.5%");
    check_round_trip("step", "-1", "mean");
    check_round_trip("select", "bytes,micros,bytes", "bytes,micros");
    check_round_trip("show_name_regexes", ",a,,b,", "a,b");
    check_round_trip("output", "csv:outfile=a:b.csv", "csv:outfile=a:b.csv");
    check_round_trip("fail_over", "2.5%", "2.5");
}

static void a_bad_value_changes_nothing(void **state)
{
    (void)state;
    static const char *const bad[][2] = {
        {"max_depth", "1.5"}, {"min_micros", "5MB"},      {"min_bytes", "nan"},
        {"step", "same"},     {"select", "micros,speed"}, {"hide_name_regexes", "a,("},
        {"output", "csv:x"},  {"fail_over", "-1"},        {"rank", "99999999999999999999"}};
    struct query query, before;
    query_init(&query, DIALECT_NATIVE);
    memcpy(&before, &query, sizeof query);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct error error;
        assert_false(query_set(&query, bad[i][0], bad[i][1], &error));
        assert_int_equal(error.status, STATUS_USAGE);
        assert_true(text_starts(error.text, bad[i][0]));
        assert_memory_equal(&query, &before, sizeof query);
    }
}

static bool matches(const char *list, const char *name)
{
    struct error error;
    struct pattern *pattern = pattern_compile(list, &error);
    bool found = pattern_matches(pattern, name, strlen(name));
    assert_true(pattern_check(pattern, &error));
    pattern_free(pattern);
    return found;
}

static void patterns_match_whole_names_or_anywhere(void **state)
{
    (void)state;
    assert_true(matches("x,a|ab", "ab"));
    assert_false(matches("conv", "a/conv"));
    assert_true(matches(".*conv.*", "a/conv/b"));
    assert_false(matches(".*conv.*", "a/Conv/b"));
    assert_true(matches(".*a|b", "xa"));
    assert_false(matches(".*a|b", "xb"));
    assert_true(matches("\\Qa.*", "a.*"));
    assert_false(matches(".*conv", "a/conv/b"));
    assert_false(matches("conv.*", "a/conv"));
    assert_false(matches("conv\\.*", "conv/b"));
    assert_false(matches(".*+conv", "a/conv"));
    assert_false(matches(".*\\(|b.*", "ab"));
    assert_true(matches("~conv", "a/Conv/b"));
    assert_false(matches("~Conv", "a/conv/b"));
    assert_true(matches("caf.", "caf\xc3\xa9"));
}

static void a_catastrophic_pattern_gets_its_answer(void **state)
{
    (void)state;
    const char *name = "tower_0/encoder_layer_11/self_attention/query_projection/MatMul";
    assert_false(matches("(\\w+/?)*[XZ]\\d", name));
    assert_true(matches("(\\w+/?)*\\W\\W|.*MatMul", name));
    struct error error;
    struct pattern *pattern = pattern_compile("(\\w+/?)*\\1\\W\\W", &error);
    pattern_matches(pattern, name, strlen(name));
    assert_false(pattern_check(pattern, &error));
    pattern_free(pattern);
}

static void a_result_outlives_later_queries(void **state)
{
    (void)state;
    struct profile *profile = profile_of(LABELS("a", "b", "c"));
    struct engine *engine = engine_new(profile);
    struct query query;
    struct error error;
    query_init(&query, DIALECT_NATIVE);
    struct result *all = engine_run(engine, &query, NULL, &error);
    query_set(&query, "account_type_regexes", "a,b", &error);
    struct result *some = engine_run(engine, &query, NULL, &error);
    assert_int_equal(result_value(all, SIDE_MAIN, METRIC_MICROS, FIGURE_TOTAL, 0), 7000000);
    assert_int_equal(result_value(some, SIDE_MAIN, METRIC_MICROS, FIGURE_TOTAL, 0), 3000000);
    assert_string_equal(all->tree->label[all->lines.v[1].row], "c");
    atomic_bool cancel = true;
    assert_null(engine_run(engine, &query, &cancel, &error));
    result_free(all);
    result_free(some);
    engine_free(engine);
    profile_free(profile);
}

static void opening_reports_a_missing_base(void **state)
{
    (void)state;
    static const char trace[] = "[{\"ph\":\"X\",\"name\":\"a\",\"ts\":1,\"dur\":2}]";
    struct load_request request = {
        .memory = (struct embedded[]){{"trace", trace, sizeof trace - 1}, {0}}};
    struct query query;
    struct error error;
    query_init(&query, DIALECT_NATIVE);
    struct engine *engine = engine_open(&request, &query, &error);
    assert_int_equal(engine_profile(engine)->event_count, 1);
    engine_free(engine);
    query_set(&query, "base", "no/such/base", &error);
    assert_null(engine_open(&request, &query, &error));
    assert_true(text_starts(error.text, "no/such/base: "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_despite_accidents),
        cmocka_unit_test(keeps_different_rows_apart),
        cmocka_unit_test(options_round_trip),
        cmocka_unit_test(a_bad_value_changes_nothing),
        cmocka_unit_test(patterns_match_whole_names_or_anywhere),
        cmocka_unit_test(a_catastrophic_pattern_gets_its_answer),
        cmocka_unit_test(a_result_outlives_later_queries),
        cmocka_unit_test(opening_reports_a_missing_base),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
