#include "syntax/json.h"
#include "unit.h"

static struct buf copy;

static struct json scanner(const char *text, bool wary)
{
    copy.n = 0;
    struct json j = json_over_copy(&copy, span_of(text));
    j.wary = wary;
    return j;
}

static void reads_decimals_exactly(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t whole;
        int32_t millionths;
    } cases[] = {
        {"1712195495519689.047", 1712195495519689, 47000},
        {"0.12345678", 0, 123456},
        {"7.8e-05", 0, 78},
        {"1.5E+3", 1500, 0},
        {"-2.25", -3, 750000},
        {"-7", -7, 0},
        {"1e999", INT64_MAX, 0},
        {"1e-999", 0, 0},
        {"99999999999999999999", INT64_MAX, 0},
    };
    int64_t whole;
    int32_t millionths;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(json_decimal(span_of(cases[i].text), &whole, &millionths));
        assert_int_equal(whole, cases[i].whole);
        assert_int_equal(millionths, cases[i].millionths);
    }
    static const char *const wrong[] = {"", "-", "nan", "1e", "1x", ".5", "1.2.3"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(json_decimal(span_of(wrong[i]), &whole, &millionths));
}

static void tells_values_apart(void **state)
{
    (void)state;
    static const struct {
        enum json_type type;
        const char *raw;
    } wanted[] = {{JSON_STRING, "a"},  {JSON_ESCAPED_STRING, "\\\""},
                  {JSON_WORD, "-1.5"}, {JSON_NULL, "null"},
                  {JSON_NULL, "N/A"},  {JSON_CONTAINER, "{\"k\": [\"]\"]}"}};
    for (int wary = 0; wary < 2; wary++) {
        struct json j = scanner("[\"a\", \"\\\"\" ,-1.5 ,null,N/A,{\"k\": [\"]\"]}]", wary);
        struct json_value value = {0};
        assert_true(json_enter(&j, '['));
        for (size_t i = 0; i < COUNT_OF(wanted); i++) {
            assert_true(json_element(&j) && json_value(&j, ']', &value));
            assert_int_equal(value.type, wanted[i].type);
            assert_true(span_is(value.raw, wanted[i].raw));
        }
        assert_false(json_element(&j));
        assert_int_equal(j.fault, JSON_FINE);
        assert_int_equal(j.repairs, JSON_BARE_WORDS);
    }
}

static void repairs_quotes_only_when_wary(void **state)
{
    (void)state;
    const char *text = "\"join \"a\", \"b\" on id\", \"pid\": 1}";
    struct json_value value;
    struct json j = scanner(text, false);
    assert_false(json_value(&j, '}', &value));
    assert_int_equal(j.fault, JSON_BROKEN);
    j = scanner(text, true);
    assert_true(json_value(&j, '}', &value));
    assert_true(span_is(value.raw, "join \"a\", \"b\" on id"));
    assert_int_equal(j.repairs, JSON_QUOTES);
}

static int first_letter(struct text_span name)
{
    return *name.text - 'a';
}

/* Keys that were learnt from the whole text must not hide that a later one is cut. */
static void every_beginning_is_cut_and_not_broken(void **state)
{
    (void)state;
    const char *text = "{\"a\": \"x\\\\\", \"b\": [1, {\"c\": \"d\"}],\n \"f\": [[1], [\"]\"]], "
                       "\"e\": 12.5, \"g\": 1 }";
    static struct json_keys keys = {.find = first_letter, .plain_keys = 26};
    for (size_t size = strlen(text); size > 0; size--) {
        char *part = xstrndup(text, size);
        struct json j = scanner(part, false);
        struct text_span values[26];
        uint64_t present = 0;
        struct json_object object = {&keys, &keys.start, values, &present};
        struct json_value value;
        json_enter(&j, '{');
        while (json_gather(&j, &object) != JSON_NO_MORE && json_value(&j, '}', &value))
            continue;
        assert_int_equal(j.fault, size == strlen(text) ? JSON_FINE : JSON_CUT);
        assert_true(!(present & BIT('e' - 'a')) || span_is(values['e' - 'a'], "12.5"));
        assert_true(!(present & BIT('f' - 'a')) || span_is(values['f' - 'a'], "[[1], [\"]\"]]"));
        free(part);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_decimals_exactly),
        cmocka_unit_test(tells_values_apart),
        cmocka_unit_test(repairs_quotes_only_when_wary),
        cmocka_unit_test(every_beginning_is_cut_and_not_broken),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    buf_free(&copy);
    return failures;
}
