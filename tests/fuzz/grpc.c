/* The target for a server's answer, from its gRPC frame to the files that it is saved as. */
#include "fuzz.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/grpc.h"
#include "capture/response.h"

#define FOLDER "answer"
#define STEM FOLDER "/host"

static void remove_saved(void)
{
    glob_t found;
    if (!glob(STEM ".*", 0, NULL, &found))
        for (size_t i = 0; i < found.gl_pathc; i++)
            unlink(found.gl_pathv[i]);
    globfree(&found);
    fuzz_require(!rmdir(FOLDER), "every saved file is named after the host");
}

static void save_and_open(struct bytes message)
{
    struct response response;
    struct error error = {0};
    if (!response_parse(&response, message.data, message.size, &error)) {
        fuzz_check_error(&error);
    } else if (fuzz_is_chosen(hash_bytes(message.data, message.size))) {
        mkdir(FOLDER, S_IRWXU);
        if (response_save(&response, STEM, &error))
            fuzz_open(FOLDER, message);
        else
            fuzz_check_error(&error);
        remove_saved();
    }
}

void fuzz_grpc(const struct fuzz_target *target, struct bytes input)
{
    (void)target;
    char *message;
    size_t size;
    struct grpc_frame frame = {.out = open_memstream(&message, &size)};
    struct error error;
    bool ok = true;
    for (size_t at = 0, piece = 1; ok && at < input.size; at += piece, piece *= 3)
        ok = grpc_frame_feed(&frame, input.data + at, MIN(piece, input.size - at), &error);
    fclose(frame.out);
    if (ok && grpc_frame_is_whole(&frame))
        fuzz_require(size + GRPC_FRAME_HEADER == input.size &&
                         !memcmp(message, input.data + GRPC_FRAME_HEADER, size),
                     "a frame gives its message unchanged");
    free(message);
    if (input.size >=
        GRPC_FRAME_HEADER) /* whatever the header says, or few changes would get here */
        save_and_open(
            (struct bytes){input.data + GRPC_FRAME_HEADER, input.size - GRPC_FRAME_HEADER});
}
