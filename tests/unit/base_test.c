#include "unit.h"

#include <locale.h>

#include "base/hash.h"
#include "base/sort.h"
#include "base/spill.h"
#include "base/strtab.h"
#include "base/text.h"
#include "base/units.h"
#include "syntax/wire.h"

static void interning_cleans_text(void **state)
{
    (void)state;
    struct strtab table = {0};
    const char raw[] = "a long name \x1b[2J\xff gr\xc3\xb6\xc3\x9f\xe2\x80\xae";
    str_id id = strtab_add(&table, raw, sizeof raw - 1);
    assert_string_equal(strtab_text(&table, id),
                        "a long name \\x1b[2J\\xff gr\xc3\xb6\xc3\x9f\\xe2\\x80\\xae");
    assert_int_equal(strtab_add(&table, raw, sizeof raw - 1), id);
    assert_int_equal(strtab_find(&table, "other", 5), 0);
    assert_false(text_is_clean("12345678\x7f-------", 16));
    strtab_free(&table);
}

static void numbers_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(units_time(96.24e9).text, "96.2 ms");
    assert_string_equal(units_time(999.6e6).text, "1.00 ms");
    assert_string_equal(units_bytes(512).text, "512 B");
    assert_string_equal(units_change(UNIT_COUNT, 39060).text, "+39.1k");
    assert_string_equal(units_grouped(-123456).text, "-123,456");
    assert_string_equal(units_grouped(-1234567).text, "-1,234,567");
    assert_string_equal(units_plain(UNIT_TIME, 8138421000).text, "8138.421");
    assert_string_equal(units_plain(UNIT_COUNT, 100).text, "100");
    assert_string_equal(units_plain(UNIT_TIME, -1).text, "0");
}

static void long_names_lose_their_middle(void **state)
{
    (void)state;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    struct buf out = {0};
    text_fit(&out, "abcdefghijkl", 7, "~");
    assert_string_equal(buf_text(&out), "abc~jkl");
    for (int width = 0; width < 14; width++) {
        out.n = 0;
        text_fit(&out, "\u6a21\u578b\u6a21\u578b\u6a21\u578b", width, "~");
        assert_in_range(text_width(buf_text(&out)), 0, width);
    }
    buf_free(&out);
}

static int by_tens(const void *context, uint32_t a, uint32_t b)
{
    const uint32_t *items = context;
    return COMPARE(items[a] % 10, items[b] % 10);
}

static void sorting_is_stable(void **state)
{
    (void)state;
    id_vec items = {0};
    for (uint32_t i = 0; i < 1000; i++)
        vec_push(&items, i);
    vec_sort_stable(&items, by_tens);
    for (uint32_t i = 0; i < 1000; i++)
        assert_int_equal(items.v[i], i % 100 * 10 + i / 100);
    vec_free(&items);
}

static void a_spilled_vector_grows_and_sorts(void **state)
{
    (void)state;
    enum { COUNT = 300000 };
    id_vec items = {spill_alloc(COUNT, sizeof *items.v), 0, COUNT};
    assert_int_equal(spill_size(items.v), COUNT * sizeof *items.v);
    for (uint32_t i = 0; i < 2 * COUNT; i++)
        vec_push(&items, i);
    vec_sort_stable(&items, by_tens);
    spill_stop_trimming();
    assert_int_equal(spill_size(items.v), items.n * sizeof *items.v);
    for (uint32_t i = 0, each = items.n / 10; i < items.n; i++)
        assert_int_equal(items.v[i], i % each * 10 + i / each);
    vec_free(&items);
}

static void with_no_room_for_a_file_it_is_in_memory(void **state)
{
    (void)state;
    setenv("TMPDIR", "/dev/null", true);
    void *memory = spill_alloc(1, 4 << 20);
    unsetenv("TMPDIR");
    assert_int_equal(spill_size(memory), 0);
    spill_free(memory);
}

static void maps_grow(void **state)
{
    (void)state;
    struct map map = {0};
    for (uint32_t i = 0; i < 5000; i++)
        *map_at(&map, map_pair(i, 7)) = i + 1;
    assert_int_equal(map_get(&map, map_pair(4321, 7)), 4322);
    assert_int_equal(map_get(&map, map_pair(7, 4321)), 0);
    map_free(&map);
}

static void wire_lengths_are_checked(void **state)
{
    (void)state;
    struct wire w = wire_over("\x08\x96\x01\x12\x05xy", 7);
    struct wire_field field = {0};
    assert_true(wire_next(&w, &field));
    assert_int_equal(field.value, 150);
    assert_false(wire_next(&w, &field));
    assert_true(w.bad);
}

static void sums_saturate(void **state)
{
    (void)state;
    assert_true(sat_add(INT64_MAX, 1) == INT64_MAX);
    assert_true(sat_sub(INT64_MIN, 1) == INT64_MIN);
    assert_true(sat_mul(4000000000, -4000000000) == INT64_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interning_cleans_text),
        cmocka_unit_test(numbers_have_three_digits),
        cmocka_unit_test(long_names_lose_their_middle),
        cmocka_unit_test(sorting_is_stable),
        cmocka_unit_test(a_spilled_vector_grows_and_sorts),
        cmocka_unit_test(with_no_room_for_a_file_it_is_in_memory),
        cmocka_unit_test(maps_grow),
        cmocka_unit_test(wire_lengths_are_checked),
        cmocka_unit_test(sums_saturate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
