/* Input past one of these is refused. The manual's LIMITS section states them. */
#pragma once

enum {
    LIMIT_SYNTAX_DEPTH = 200,     /* brackets in JSON and text format; nested protobuf messages */
    LIMIT_NAME_BYTES = 16 << 20,  /* one string or token */
    LIMIT_RECORD_BYTES = 1 << 30, /* one protobuf record that has to be held whole */
    LIMIT_EVENTS = 2000000000,
    LIMIT_SITES = 250000000,
    LIMIT_STEPS = 10000000,
    LIMIT_TRACKS = 1000000,
    LIMIT_RANKS = 65535,
};
