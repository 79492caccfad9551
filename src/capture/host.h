/* The capture from one host: finding its service, retrying, and saving what it gives. */
#pragma once

#include "capture/address.h"
#include "capture/request.h"

struct host {
    const struct address *address;
    ProfileRequest request;
    int64_t attempts;
    const char *folder; /* absolute; it exists */
    struct capture_control *control;

    /* The outcome. Texts leave out the address. */
    bool saved;
    struct error error; /* unless saved */
    const char *note;   /* may be NULL */
};

/* Blocks until the host is done with. */
void host_capture(struct host *host);
