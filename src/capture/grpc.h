/* One unary gRPC call in clear text, on a connection of its own. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"

enum { ADDRESS_LIMIT = 256 }; /* in one capture; each takes a thread, a socket and a file */

struct address {
    char host[256], port[8];
    char text[272]; /* HOST:PORT, with brackets round an IPv6 host */
};

typedef VEC(struct address) address_vec;

/* Reads HOST:PORT[,HOST:PORT...], where `grpc://` may precede each. */
bool grpc_parse_addresses(const char *text, address_vec *addresses, struct error *error);

enum { GRPC_FRAME_HEADER = 5 };

/* Takes an answer's one message out of its frame, as the bytes arrive. Start with a zeroed one. */
struct grpc_frame {
    FILE *out; /* takes the message; may be NULL */
    uint8_t header[GRPC_FRAME_HEADER];
    uint64_t seen; /* bytes, with the header's */
};

bool grpc_frame_feed(struct grpc_frame *frame, const uint8_t *data, size_t size,
                     struct error *error);
bool grpc_frame_is_whole(const struct grpc_frame *frame);

enum grpc_status {
    GRPC_NO_STATUS = -1,
    GRPC_OK = 0,
    GRPC_DEADLINE_EXCEEDED = 4,
    GRPC_UNIMPLEMENTED = 12,
    GRPC_INTERNAL = 13,
    GRPC_UNAVAILABLE = 14,
};

struct grpc_call {
    const struct address *address;
    const char *method; /* "/package.Service/Method" */
    const ProtobufCMessage *request;
    int seconds; /* the deadline */
    /* Asked many times a second, on the caller's thread. False drops the call. */
    bool (*go_on)(const struct grpc_call *call);
    void *context;
    struct grpc_frame answer;

    bool connected; /* the server has greeted us */
    int status;
    char message[1024]; /* the server's own words, not cleaned */
};

/* Blocks, and returns true once the server has given a status, be it a failure. With GRPC_OK the
 * answer is whole. An error's text leaves out the address. */
bool grpc_call(struct grpc_call *call, struct error *error);
