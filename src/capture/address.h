/* The addresses of profiler servers. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum { ADDRESS_LIMIT = 256 }; /* in one capture; each takes a thread, a socket and a file */

struct address {
    char host[256], port[8];
    char text[272]; /* HOST:PORT, with brackets round an IPv6 host */
};

typedef VEC(struct address) address_vec;

/* Reads HOST:PORT[,HOST:PORT...], where `grpc://` may precede each. */
bool address_parse_list(const char *text, address_vec *addresses, struct error *error);
