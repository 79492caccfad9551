/* Protobuf messages that follow each other merge, so each item is written at once, as a Profile
 * that holds nothing else. */
#include "report/pprof_file.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/buf.h"
#include "base/hash.h"
#include "base/strtab.h"
#include "proto/pprof.pb-c.h"

enum { BATCH = 64 << 10, GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };

struct pprof_file {
    FILE *out;
    z_stream zlib;
    struct buf pending;
    struct strtab strings; /* its ids are the indexes of the string table */
    struct map sources;    /* numbers each pair of a function's name and path */
    struct map functions;
    uint32_t locations;
};

static void flush(struct pprof_file *file, int mode)
{
    uint8_t packed[BATCH];
    file->zlib.next_in = (const uint8_t *)file->pending.v;
    file->zlib.avail_in = file->pending.n;
    do {
        file->zlib.next_out = packed;
        file->zlib.avail_out = sizeof packed;
        deflate(&file->zlib, mode);
        fwrite(packed, 1, sizeof packed - file->zlib.avail_out, file->out);
    } while (!file->zlib.avail_out);
    file->pending.n = 0;
}

static void put(struct pprof_file *file, Pprof__Profile part)
{
    part.base.descriptor = &pprof__profile__descriptor;
    vec_reserve(&file->pending, file->pending.n + pprof__profile__get_packed_size(&part));
    file->pending.n += pprof__profile__pack(&part, (uint8_t *)file->pending.v + file->pending.n);
    if (file->pending.n >= BATCH)
        flush(file, Z_NO_FLUSH);
}

static str_id string(struct pprof_file *file, const char *text)
{
    return strtab_add(&file->strings, text, strlen(text));
}

struct pprof_file *pprof_open(FILE *out)
{
    struct pprof_file *file = xcalloc(1, sizeof *file);
    file->out = out;
    if (deflateInit2(&file->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        alloc_failed();
    return file;
}

void pprof_close(struct pprof_file *file)
{
    for (str_id id = 0; id < strtab_count(&file->strings); id++) {
        char *text = (char *)strtab_text(&file->strings, id);
        put(file, (Pprof__Profile){.n_string_table = 1, .string_table = &text});
    }
    flush(file, Z_FINISH);
    deflateEnd(&file->zlib);
    buf_free(&file->pending);
    strtab_free(&file->strings);
    map_free(&file->sources);
    map_free(&file->functions);
    free(file);
}

void pprof_add_type(struct pprof_file *file, const char *type, const char *unit)
{
    Pprof__ValueType value_type = PPROF__VALUE_TYPE__INIT, *list = &value_type;
    value_type.type = string(file, type);
    value_type.unit = string(file, unit);
    put(file, (Pprof__Profile){.n_sample_type = 1, .sample_type = &list});
}

void pprof_add_comment(struct pprof_file *file, const char *text)
{
    int64_t comment = string(file, text);
    put(file, (Pprof__Profile){.n_comment = 1, .comment = &comment});
}

static uint32_t function_id(struct pprof_file *file, str_id name, str_id path, int start_line)
{
    uint32_t *source = map_at(&file->sources, map_pair(name, path));
    *source = *source ? *source : file->sources.entries.n;
    uint32_t *id = map_at(&file->functions, map_pair(*source, start_line));
    if (!*id) {
        Pprof__Function function = PPROF__FUNCTION__INIT, *list = &function;
        function.id = *id = file->functions.entries.n;
        function.name = name;
        function.filename = path;
        function.start_line = start_line;
        put(file, (Pprof__Profile){.n_function = 1, .function = &list});
    }
    return *id;
}

uint32_t pprof_add_location(struct pprof_file *file, const char *function, const char *path,
                            int function_line, int line)
{
    Pprof__Line position = PPROF__LINE__INIT, *positions = &position;
    position.function_id =
        function_id(file, string(file, function), string(file, path), function_line);
    position.line = line;
    Pprof__Location location = PPROF__LOCATION__INIT, *list = &location;
    location.id = ++file->locations;
    location.n_line = 1;
    location.line = &positions;
    put(file, (Pprof__Profile){.n_location = 1, .location = &list});
    return file->locations;
}

void pprof_add_sample(struct pprof_file *file, const struct pprof_sample *given)
{
    Pprof__Label label = PPROF__LABEL__INIT, *labels = &label;
    Pprof__Sample sample = PPROF__SAMPLE__INIT, *list = &sample;
    sample.n_location_id = given->depth;
    sample.location_id = given->locations;
    sample.n_value = given->value_count;
    sample.value = given->values;
    if (given->label) {
        label.key = string(file, given->label_key);
        label.str = string(file, given->label);
        sample.n_label = 1;
        sample.label = &labels;
    }
    put(file, (Pprof__Profile){.n_sample = 1, .sample = &list});
}
