#include "proto/tf_graph.pb-c.h"
#include "syntax/textproto.h"
#include "unit.h"

static struct error error;

/* Parses the text as a node, and has protobuf-c read the result back. NULL on an error. */
static Tf__NodeDef *parse(const char *text)
{
    struct input in;
    input_open_memory(&in, "text", text, strlen(text));
    struct textproto parser;
    textproto_start(&parser, &in, &tf__node_def__descriptor, &error);
    while (textproto_next(&parser))
        continue;
    Tf__NodeDef *node =
        parser.failed ? NULL : tf__node_def__unpack(NULL, parser.wire.n, (uint8_t *)parser.wire.v);
    buf_free(&parser.wire);
    input_close(&in);
    return node;
}

static void strings(void **state)
{
    (void)state;
    Tf__NodeDef *node =
        parse("\xef\xbb\xbf# note\r\nop: \"a\" 'b\"#'; name : '\\x41\\101\\n\\u00e9\\'',"
              "input: [] input: [\"x\", 'y'] input:'z'");
    assert_non_null(node);
    assert_string_equal(node->op, "ab\"#");
    assert_string_equal(node->name, "AA\n\xc3\xa9'");
    assert_int_equal(node->n_input, 3);
    assert_string_equal(node->input[1], "y");
    tf__node_def__free_unpacked(node, NULL);
}

static void scalars(void **state)
{
    (void)state;
    Tf__NodeDef *node =
        parse("name:'n' op:'o' attr: < value { f: -2.5e-1f b: True type: DT_HALF "
              "list: { i: [0x1F, 017, - 9223372036854775808] type: [3, DT_NEW] } } >");
    assert_non_null(node);
    const Tf__AttrValue *value = node->attr[0]->value;
    assert_true(value->f == -0.25f && value->b && value->type == TF__DATA_TYPE__DT_HALF);
    assert_memory_equal(value->list->i, ((int64_t[]){31, 15, INT64_MIN}), 3 * sizeof(int64_t));
    assert_int_equal(value->list->type[0], TF__DATA_TYPE__DT_INT32);
    assert_int_equal(value->list->type[1], TF__DATA_TYPE__DT_INVALID);
    tf__node_def__free_unpacked(node, NULL);
}

static void unknown_fields(void **state)
{
    (void)state;
    Tf__NodeDef *node =
        parse("name: 'n' new { name: 'inner }' f: [.5, -inf, nan, 1e+05] m [{}, <>] }"
              "[a.b/c.D] { x: 1 } op: 'o'");
    assert_non_null(node);
    assert_string_equal(node->name, "n");
    assert_string_equal(node->op, "o");
    tf__node_def__free_unpacked(node, NULL);
}

/* The padding moves each token across the end of the input's first window in turn. */
static void tokens_across_windows(void **state)
{
    (void)state;
    for (int padding = (256 << 10) - 48; padding <= 256 << 10; padding++) {
        char *text =
            xasprintf("%*s#c\nname: 'a\\101b' op: 'o' attr { value { i: 1234 } }", padding, "");
        Tf__NodeDef *node = parse(text);
        assert_non_null(node);
        assert_string_equal(node->name, "aAb");
        assert_int_equal(node->attr[0]->value->i, 1234);
        tf__node_def__free_unpacked(node, NULL);
        free(text);
    }
}

static void errors(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\n\nattr {", "text: line 3: the file ends where '}' should be"},
        {"attr { >", "text: line 1: expected a field's name, not '>'"},
        {"name 'a'", "text: line 1: expected ':' or '{', not '''"},
        {"name: 'a\nb'", "text: line 1: a string has no closing quote"},
        {"name: '\\q'", "text: line 1: expected an escape after the backslash, not 'q'"},
        {"name {}", "text: line 1: expected a plain value, not '{'"},
        {"attr: 1", "text: line 1: expected '{', not '1'"},
        {"input: ['a' b]", "text: line 1: expected ',' or ']', not 'b'"},
        {"attr { value { i: 1.5", "text: line 1: an integer is malformed"},
        {"attr { value { i: 9223372036854775808", "text: line 1: an integer does not fit 64 bits"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(parse(cases[i][0]));
        assert_string_equal(error.text, cases[i][1]);
    }
}

static void nesting_is_bounded(void **state)
{
    (void)state;
    struct buf text = {0};
    for (int i = 0; i < 100000; i++)
        buf_puts(&text, "a{");
    assert_null(parse(buf_text(&text)));
    assert_non_null(strstr(error.text, "limit of 200"));
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings),        cmocka_unit_test(scalars),
        cmocka_unit_test(unknown_fields), cmocka_unit_test(tokens_across_windows),
        cmocka_unit_test(errors),         cmocka_unit_test(nesting_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
