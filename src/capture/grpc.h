/* One unary gRPC call in clear text, on a connection of its own. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "capture/address.h"
#include "capture/frame.h"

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
    struct frame answer;

    bool connected; /* the server has greeted us */
    int status;
    char message[1024]; /* the server's own words, not cleaned */
};

/* Blocks, and returns true once the server has given a status, be it a failure. With GRPC_OK the
 * answer is whole. An error's text leaves out the address. */
bool grpc_call(struct grpc_call *call, struct error *error);
