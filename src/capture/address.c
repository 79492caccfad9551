#include "capture/address.h"

#include <stdio.h>

#include "base/text.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static bool parse(const char *text, struct address *address)
{
    if (text_starts(text, "grpc://"))
        text += strlen("grpc://");
    bool bracket = *text == '[';
    const char *host = text + bracket;
    size_t length = strspn(host, bracket ? HOST_CHARACTERS ":%" : HOST_CHARACTERS);
    int64_t port;
    if (!length || length >= sizeof address->host ||
        !text_starts(host + length, bracket ? "]:" : ":") ||
        !text_to_int(host + length + bracket + 1, &port) || port < 1 || port > UINT16_MAX)
        return false;
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    snprintf(address->port, sizeof address->port, "%u", (uint16_t)port);
    snprintf(address->text, sizeof address->text, bracket ? "[%s]:%s" : "%s:%s", address->host,
             address->port);
    return true;
}

static bool add(const char *text, address_vec *addresses, struct error *error)
{
    struct address address;
    if (!parse(text, &address))
        return error_usage(error, "'%s' is not HOST:PORT, such as localhost:9012", text);
    vec_each(other, addresses)
        if (!strcmp(other->text, address.text))
            return error_usage(error, "%s is named twice", address.text);
    if (addresses->n == ADDRESS_LIMIT)
        return error_usage(error, "a capture takes at most %d hosts", ADDRESS_LIMIT);
    vec_push(addresses, address);
    return true;
}

bool address_parse_list(const char *text, address_vec *addresses, struct error *error)
{
    char *copy = xstrdup(text ? text : ""), *rest = NULL;
    bool ok = true;
    for (char *item = strtok_r(copy, ", ", &rest); ok && item; item = strtok_r(NULL, ", ", &rest))
        ok = add(item, addresses, error);
    free(copy);
    if (ok && !addresses->n)
        return error_usage(error, "capture needs the HOST:PORT of a job's profiler server");
    return ok;
}
