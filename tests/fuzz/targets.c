#include "fuzz.h"

#include <locale.h>

#include "base/text.h"

static const struct fuzz_target targets[] = {
    {"tfprof", fuzz_files, {"graph", "meta_graph", "run_meta", "op_log", "profile"}},
    {"text", fuzz_files, {"graph_text", "run_meta_text"}},
    {"trace", fuzz_files, {"trace"}},
    {"execution_trace", fuzz_files, {"trace"}},
    {"schedule", fuzz_schedule, {0}},
    {"xla", fuzz_files, {"xspace", "tpu_response", "tpu_trace", "op_profile"}},
    {"nsys", fuzz_files, {"nsys"}},
    {"rocpd", fuzz_files, {"rocpd"}},
    {"perfetto", fuzz_files, {"perfetto"}},
    {"summary", fuzz_summary, {0}},
    {"pickle", fuzz_files, {"torch_snapshot"}},
    {"jax_memory", fuzz_files, {"jax_memory"}},
    {"checkpoint", fuzz_checkpoint, {0}},
    {"grpc", fuzz_grpc, {0}},
    {"config", fuzz_config, {0}},
    {"language", fuzz_language, {0}},
    {"what_if", fuzz_what_if, {0}},
    {"peaks", fuzz_peaks, {0}},
};

FILE *fuzz_sink;

const struct fuzz_target *fuzz_start(const char *name)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    fuzz_sink = fopen("/dev/null", "we");
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (name && !strcmp(name, targets[i].name)) {
            fuzz_one_in = targets[i].run == fuzz_schedule ? 1 : 128;
            return &targets[i];
        }
    fputs("name one of these targets:", stderr);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fputc('\n', stderr);
    exit(STATUS_USAGE);
}

bool fuzz_next_part(struct bytes *input, struct bytes *part)
{
    if (!input->data)
        return false;
    const uint8_t *marker = memmem(input->data, input->size, FUZZ_MARKER, strlen(FUZZ_MARKER));
    *part = (struct bytes){input->data, marker ? (size_t)(marker - input->data) : input->size};
    input->data = marker ? marker + strlen(FUZZ_MARKER) : NULL;
    input->size = marker ? input->size - part->size - strlen(FUZZ_MARKER) : 0;
    return true;
}

void fuzz_write(const char *path, struct bytes content)
{
    FILE *out = fopen(path, "we");
    fuzz_require(out && fwrite(content.data, 1, content.size, out) == content.size && !fclose(out),
                 "a scratch file can be written");
}

void fuzz_require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "it does not hold that %s\n", what);
    abort();
}

void fuzz_check_error(const struct error *error)
{
    fuzz_require(error->text[0] && text_is_clean(error->text, strlen(error->text)),
                 "an error is one clean line");
}
