#include "capture/grpc.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <netdb.h>
#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/progress.h"
#include "base/text.h"

enum { GREETING_SECONDS = 10, TICK_MILLIS = 50, WINDOW_BYTES = 16 << 20 };

struct connection {
    struct grpc_call *call;
    struct error *error;
    int fd;
    double started;
    nghttp2_session *session;
    uint8_t *request;
    size_t request_size, request_sent;
    int64_t http_status;
    bool closed, answer_refused;
};

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

/* Addresses */

static bool parse_address(const char *text, struct address *address)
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

static bool add_address(const char *text, address_vec *addresses, struct error *error)
{
    struct address address;
    if (!parse_address(text, &address))
        return error_usage(error, "'%s' is not HOST:PORT, such as localhost:9012", text);
    vec_each(other, addresses)
        if (!strcmp(other->text, address.text))
            return error_usage(error, "%s is named twice", address.text);
    if (addresses->n == ADDRESS_LIMIT)
        return error_usage(error, "a capture takes at most %d hosts", ADDRESS_LIMIT);
    vec_push(addresses, address);
    return true;
}

bool grpc_parse_addresses(const char *text, address_vec *addresses, struct error *error)
{
    char *copy = xstrdup(text ? text : ""), *rest = NULL;
    bool ok = true;
    for (char *item = strtok_r(copy, ", ", &rest); ok && item; item = strtok_r(NULL, ", ", &rest))
        ok = add_address(item, addresses, error);
    free(copy);
    if (ok && !addresses->n)
        return error_usage(error, "capture needs the HOST:PORT of a job's profiler server");
    return ok;
}

/* Frames */

/* A header is a byte that says whether the message is compressed, and then its big-endian size. */
static uint64_t message_size(const struct grpc_frame *frame)
{
    uint32_t size;
    memcpy(&size, frame->header + 1, sizeof size);
    return ntohl(size);
}

bool grpc_frame_feed(struct grpc_frame *frame, const uint8_t *data, size_t size,
                     struct error *error)
{
    for (; size && frame->seen < GRPC_FRAME_HEADER; size--)
        frame->header[frame->seen++] = *data++;
    if (frame->seen < GRPC_FRAME_HEADER)
        return true;
    if (frame->header[0])
        return error_set(error, "the answer is compressed, which was not asked for");
    if (message_size(frame) > INT32_MAX) /* the most that a protobuf message may hold */
        return error_set(error, "the answer is over the limit of 2 GiB; lower --duration_ms");
    frame->seen += size;
    if (frame->seen > GRPC_FRAME_HEADER + message_size(frame))
        return error_set(error, "the answer is longer than its header says");
    if (frame->out && fwrite(data, 1, size, frame->out) != size)
        return error_system(error, "cannot save the answer");
    return true;
}

bool grpc_frame_is_whole(const struct grpc_frame *frame)
{
    return frame->seen == GRPC_FRAME_HEADER + message_size(frame);
}

/* The socket */

static bool in_time(const struct connection *c)
{
    double elapsed = progress_seconds() - c->started;
    if (!c->call->go_on(c->call))
        return error_set(c->error, "the capture was abandoned");
    if (!c->call->connected && elapsed > GREETING_SECONDS)
        return error_set(c->error,
                         "no answer in %d s; check the address, and reach a job behind a firewall "
                         "through ssh -L",
                         GREETING_SECONDS);
    if (elapsed > c->call->seconds)
        return error_set(c->error, "no profile came in %d s; lower --duration_ms",
                         c->call->seconds);
    return true;
}

static bool await(const struct connection *c, short events)
{
    struct pollfd watch = {c->fd, events, 0};
    while (in_time(c))
        if (poll(&watch, 1, TICK_MILLIS) > 0)
            return true;
    return false;
}

/* Gives 0 once connected, the cause as an errno, or -1 when there is no point in trying on. */
static int connect_to(struct connection *c, const struct addrinfo *to)
{
    if (c->fd >= 0)
        close(c->fd);
    c->fd = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (c->fd < 0 || (connect(c->fd, to->ai_addr, to->ai_addrlen) && errno != EINPROGRESS))
        return errno;
    if (!await(c, POLLOUT))
        return -1;
    int cause = 0;
    getsockopt(c->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    return cause;
}

static bool dial(struct connection *c)
{
    const struct address *address = c->call->address;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int cause = getaddrinfo(address->host, address->port, &hints, &found);
    if (cause)
        return error_set(c->error, "cannot find the host: %s", gai_strerror(cause));
    bool refused = false;
    for (const struct addrinfo *to = found; to && (cause = connect_to(c, to)) > 0; to = to->ai_next)
        refused |= cause == ECONNREFUSED;
    freeaddrinfo(found);
    if (cause <= 0)
        return !cause;
    if (!refused)
        return error_set(c->error, "cannot connect: %s", strerror(cause));
    return error_set(c->error,
                     "nothing is listening; in the job, call "
                     "tf.profiler.experimental.server.start(%s) or jax.profiler.start_server(%s)",
                     address->port, address->port);
}

/* libnghttp2's callbacks */

#define UNUSED __attribute__((unused))

static ssize_t on_send(UNUSED nghttp2_session *session, const uint8_t *data, size_t size,
                       UNUSED int flags, void *context)
{
    const struct connection *c = context;
    ssize_t count = send(c->fd, data, size, MSG_NOSIGNAL);
    if (count >= 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? NGHTTP2_ERR_WOULDBLOCK
                                             : NGHTTP2_ERR_CALLBACK_FAILURE;
}

static ssize_t on_request(UNUSED nghttp2_session *session, UNUSED int32_t stream, uint8_t *to,
                          size_t room, uint32_t *flags, UNUSED nghttp2_data_source *source,
                          void *context)
{
    struct connection *c = context;
    size_t count = MIN(room, c->request_size - c->request_sent);
    memcpy(to, c->request + c->request_sent, count);
    c->request_sent += count;
    if (c->request_sent == c->request_size)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return count;
}

static int on_frame(UNUSED nghttp2_session *session, UNUSED const nghttp2_frame *frame,
                    void *context)
{
    struct connection *c = context;
    c->call->connected = true;
    return 0;
}

static void percent_decode(char *to, size_t room, const char *text)
{
    for (; *text && room > 1; room--) {
        bool escape = *text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
        *to++ = escape ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text;
        text += escape ? 3 : 1;
    }
    *to = '\0';
}

/* libnghttp2 ends names and values with a NUL. */
static int on_header(UNUSED nghttp2_session *session, UNUSED const nghttp2_frame *frame,
                     const uint8_t *name_bytes, UNUSED size_t name_size, const uint8_t *value_bytes,
                     UNUSED size_t value_size, UNUSED uint8_t flags, void *context)
{
    struct connection *c = context;
    const char *name = (const char *)name_bytes, *value = (const char *)value_bytes;
    int64_t number;
    if (!strcmp(name, "grpc-message"))
        percent_decode(c->call->message, sizeof c->call->message, value);
    else if (!strcmp(name, "grpc-status") && text_to_int(value, &number))
        c->call->status = CLAMP(number, GRPC_NO_STATUS, INT32_MAX);
    else if (!strcmp(name, ":status") && text_to_int(value, &number))
        c->http_status = number;
    return 0;
}

static int on_data(UNUSED nghttp2_session *session, UNUSED uint8_t flags, UNUSED int32_t stream,
                   const uint8_t *data, size_t size, void *context)
{
    struct connection *c = context;
    if (c->http_status != 200)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    c->answer_refused = !grpc_frame_feed(&c->call->answer, data, size, c->error);
    return c->answer_refused ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static int on_close(UNUSED nghttp2_session *session, UNUSED int32_t stream, UNUSED uint32_t code,
                    void *context)
{
    struct connection *c = context;
    c->closed = true;
    return 0;
}

/* The call */

static void open_session(struct connection *c)
{
    nghttp2_session_callbacks *callbacks;
    if (nghttp2_session_callbacks_new(&callbacks))
        alloc_failed();
    nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES},
    };
    if (nghttp2_session_client_new(&c->session, callbacks, c) ||
        nghttp2_submit_settings(c->session, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings)) ||
        nghttp2_session_set_local_window_size(c->session, NGHTTP2_FLAG_NONE, 0, WINDOW_BYTES))
        alloc_failed();
    nghttp2_session_callbacks_del(callbacks);
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static void submit(struct connection *c)
{
    const struct grpc_call *call = c->call;
    size_t size = protobuf_c_message_get_packed_size(call->request);
    c->request_size = GRPC_FRAME_HEADER + size;
    c->request = xcalloc(c->request_size, 1);
    memcpy(c->request + 1, &(uint32_t){htonl(size)}, sizeof(uint32_t));
    protobuf_c_message_pack(call->request, c->request + GRPC_FRAME_HEADER);

    char timeout[16];
    snprintf(timeout, sizeof timeout, "%dS", call->seconds);
    const nghttp2_nv headers[] = {
        header(":method", "POST"),
        header(":scheme", "http"),
        header(":path", call->method),
        header(":authority", call->address->text),
        header("content-type", "application/grpc"),
        header("te", "trailers"),
        header("grpc-timeout", timeout),
    };
    const nghttp2_data_provider body = {.read_callback = on_request};
    if (nghttp2_submit_request(c->session, NULL, headers, COUNT_OF(headers), &body, NULL) < 0)
        alloc_failed();
}

/* False when the connection is of no more use. */
static bool receive(struct connection *c)
{
    uint8_t data[1 << 16];
    ssize_t count = recv(c->fd, data, sizeof data, 0);
    if (count < 0)
        return errno == EAGAIN || errno == EINTR;
    return count && nghttp2_session_mem_recv(c->session, data, count) >= 0;
}

static bool judge(const struct connection *c)
{
    const struct grpc_call *call = c->call;
    if (c->answer_refused)
        return false;
    if (call->status == GRPC_OK && !grpc_frame_is_whole(&call->answer))
        return error_set(c->error, "the answer was cut short");
    if (call->status != GRPC_NO_STATUS)
        return true;
    if (!call->connected || (c->http_status && c->http_status != 200))
        return error_set(c->error, "no gRPC server answers here; check the port, or the far end "
                                   "of the tunnel");
    return error_set(c->error, "the job went away during the capture; check that it still runs, "
                               "and lower --duration_ms if it ran out of memory");
}

static bool converse(struct connection *c)
{
    open_session(c);
    submit(c);
    while (!c->closed && !nghttp2_session_send(c->session) &&
           nghttp2_session_want_read(c->session)) {
        if (!await(c, POLLIN | (nghttp2_session_want_write(c->session) ? POLLOUT : 0)))
            return false;
        if (!receive(c))
            break;
    }
    return judge(c);
}

bool grpc_call(struct grpc_call *call, struct error *error)
{
    struct connection c = {.call = call, .error = error, .fd = -1, .started = progress_seconds()};
    call->status = GRPC_NO_STATUS;
    bool ok = dial(&c) && converse(&c);
    nghttp2_session_del(c.session);
    free(c.request);
    if (c.fd >= 0)
        close(c.fd);
    return ok;
}
