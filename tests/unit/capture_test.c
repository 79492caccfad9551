#include "capture/grpc.h"
#include "capture/response.h"
#include "unit.h"

static void addresses(void **state)
{
    (void)state;
    address_vec list = {0};
    struct error error;
    assert_true(grpc_parse_addresses("grpc://tpu-0:8466, [::1]:9012,", &list, &error));
    assert_int_equal(list.n, 2);
    assert_string_equal(list.v[0].text, "tpu-0:8466");
    assert_string_equal(list.v[1].host, "::1");
    assert_string_equal(list.v[1].port, "9012");
    assert_string_equal(list.v[1].text, "[::1]:9012");

    const char *bad[] = {NULL, "", ",", ":1", "a", "a:", "a:0", "a:1x", "::1:1", "[a:1", "a/b:1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        list.n = 0;
        assert_false(grpc_parse_addresses(bad[i], &list, &error));
        assert_int_equal(error.status, STATUS_USAGE);
    }
    vec_free(&list);
}

static void frame_in_any_pieces(void **state)
{
    (void)state;
    const uint8_t bytes[] = {0, 0, 0, 0, 3, 'a', 'b', 'c'};
    for (size_t cut = 0; cut < sizeof bytes; cut++) {
        char message[8] = {0};
        struct grpc_frame frame = {.out = fmemopen(message, sizeof message, "w")};
        struct error error;
        assert_true(grpc_frame_feed(&frame, bytes, cut, &error));
        assert_false(grpc_frame_is_whole(&frame));
        assert_true(grpc_frame_feed(&frame, bytes + cut, sizeof bytes - cut, &error));
        assert_true(grpc_frame_is_whole(&frame));
        fclose(frame.out);
        assert_string_equal(message, "abc");
    }
}

static void frames_refused(void **state)
{
    (void)state;
    const struct {
        uint8_t bytes[6];
        const char *cause;
    } cases[] = {
        {{1, 0, 0, 0, 1, 0}, "compressed"},
        {{0, 0x80, 0, 0, 0, 0}, "limit of 2 GiB"},
        {{0, 0, 0, 0, 0, 0}, "longer than"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_false(grpc_frame_feed(&(struct grpc_frame){0}, cases[i].bytes, 6, &error));
        assert_non_null(strstr(error.text, cases[i].cause));
    }
}

static void responses(void **state)
{
    (void)state;
    struct response response;
    struct error error;
    assert_true(response_parse(&response, "\x38\x01\x42\x02xs", 6, &error));
    assert_true(response.empty_trace);
    assert_int_equal(response.xspace.size, 2);
    assert_memory_equal(response.xspace.data, "xs", 2);
    assert_false(response_parse(&response, "\x42\x02x", 3, &error));
    assert_false(response_parse(&response, "\x32\x01\x0a", 3, &error)); /* inside a tool's data */

    uint8_t tools[2 * (RESPONSE_TOOL_LIMIT + 1)] = {0};
    for (size_t i = 0; i < sizeof tools; i += 2)
        tools[i] = 0x32;
    assert_true(response_parse(&response, tools, sizeof tools - 2, &error));
    assert_false(response_parse(&response, tools, sizeof tools, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses),
        cmocka_unit_test(frame_in_any_pieces),
        cmocka_unit_test(frames_refused),
        cmocka_unit_test(responses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
