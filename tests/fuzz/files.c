/* Targets for the readers. */
#include "fuzz.h"

#include "advise/advise.h"
#include "load/formats/tf/bundle.h"
#include "load/formats/tf/checkpoint.h"
#include "load/reader.h"
#include "query/engine.h"
#include "syntax/wire.h"

static bool load_and_exercise(const struct load_request *request, uint32_t dice)
{
    struct error error = {0};
    static struct query query;
    query.skips_critical = !fuzz_is_chosen(dice);
    struct profile *profile = engine_load(*request, &query, &error);
    if (profile)
        fuzz_exercise(profile, dice);
    else
        fuzz_check_error(&error);
    return profile;
}

void fuzz_open(const char *path, struct bytes input)
{
    load_and_exercise(&(struct load_request){.paths = &path, .path_count = 1},
                      hash_bytes(input.data, input.size));
}

void fuzz_read(struct bytes file, const char *format)
{
    struct embedded files[] = {{"file", (const char *)file.data, file.size}, {0}};
    load_and_exercise(&(struct load_request){.memory = files, .format = format},
                      hash_bytes(file.data, file.size));
}

/* Whatever is summarized must open again. */
static void summarize(struct load_request request)
{
    static struct query query;
    struct error error = {0};
    struct buf summary = {0};
    text_vec warnings = {0};
    request.digest = advise_digest;
    if (engine_summarize(request, &query, &summary, &warnings, &error)) {
        struct embedded files[] = {{"summary", summary.v, summary.n}, {0}};
        struct profile *profile =
            engine_load((struct load_request){.memory = files}, &query, &error);
        fuzz_require(profile, error.text);
        profile_free(profile);
    } else {
        fuzz_check_error(&error);
    }
    text_vec_free(&warnings);
    buf_free(&summary);
}

/* Asking every reader whether a file is its own would take longer than reading it. */
static const char *likeliest(const char *const *formats, const struct embedded *file)
{
    if (!formats[0] || !formats[1] || !file->size)
        return formats[0];
    uint8_t *ended = memcpy(xcalloc(file->size + INPUT_PADDING, 1), file->data, file->size);
    struct head head = {ended, file->size, true, file->name};
    struct error error;
    size_t count = 0, best = 0;
    int most = SCORE_NO;
    for (; formats[count]; count++) {
        int score = readers_find(formats[count], &error)->score(&head);
        best = score > most ? count : best;
        most = MAX(most, score);
    }
    free(ended);
    return formats[most > SCORE_NO ? best : file->size % count];
}

void fuzz_files(const struct fuzz_target *target, struct bytes input)
{
    enum { SUMMARIZE_ONE_IN = 17 };
    static const char *const names[FUZZ_MOST_PARTS] = {"part0", "part1", "part2", "part3", "part4"};
    struct embedded files[FUZZ_MOST_PARTS + 1] = {0};
    struct bytes rest = input, part;
    for (size_t i = 0; i < FUZZ_MOST_PARTS && fuzz_next_part(&rest, &part); i++)
        files[i] = (struct embedded){names[i], (const char *)part.data, part.size};
    struct load_request request = {.memory = files};
    uint32_t dice = hash_bytes(input.data, input.size);
    if (!files[1].name && !fuzz_is_chosen(dice))
        request.format = likeliest(target->formats, files);
    if (load_and_exercise(&request, dice) &&
        (fuzz_thorough || (fuzz_is_chosen(dice) && dice % SUMMARIZE_ONE_IN == 0)))
        summarize(request);
}

enum { FOOTER_BYTES = 48, TRAILER_BYTES = 5, CHECKSUM_BYTES = 4 };

/* Corrects the checksum of the block that a handle names, and returns the block. */
static struct wire seal_block(uint8_t *index, size_t room, struct wire *handle)
{
    uint64_t offset, size;
    if (!wire_varint(handle, &offset) || !wire_varint(handle, &size) || offset > room ||
        size > room || offset + size + TRAILER_BYTES > room)
        return wire_over(index, 0);
    uint32_t checksum = crc32c_mask(crc32c_extend(0, index + offset, size + 1));
    for (int i = 0; i < CHECKSUM_BYTES; i++)
        index[offset + size + 1 + i] = checksum >> 8 * i;
    return wire_over(index + offset, size);
}

/* Without this, hardly any changed index would get past its checksums. */
static void seal_index(uint8_t *index, size_t room)
{
    if (room < FOOTER_BYTES)
        return;
    struct wire footer = wire_over(index + room - FOOTER_BYTES, FOOTER_BYTES);
    uint64_t unused; /* the handle of the filters' block comes first */
    wire_varint(&footer, &unused);
    wire_varint(&footer, &unused);
    struct wire handles = seal_block(index, room, &footer);
    /* The list of restarts that follows the entries reads as one of size 0. */
    for (uint64_t shared, key, size; wire_varint(&handles, &shared) &&
                                     wire_varint(&handles, &key) && wire_varint(&handles, &size) &&
                                     size && key < (size_t)(handles.end - handles.at);) {
        handles.at += key;
        seal_block(index, room, &handles);
    }
}

static void read_tensors(const struct checkpoint *checkpoint)
{
    for (str_id id = 1; id < strtab_count(&checkpoint->names); id++) {
        const char *name = strtab_text(&checkpoint->names, id);
        struct buf text = {0};
        struct tensor_summary summary;
        struct error error = {0};
        if (!checkpoint_text(checkpoint, name, &text, &error))
            fuzz_check_error(&error);
        if (!checkpoint_summarize(checkpoint, name, NULL, &summary, &error))
            fuzz_check_error(&error);
        buf_free(&text);
    }
}

/* The parts are an index and its data. */
void fuzz_checkpoint(const struct fuzz_target *target, struct bytes input)
{
    (void)target;
    struct bytes rest = input, index, data = {input.data, 0};
    fuzz_next_part(&rest, &index);
    fuzz_next_part(&rest, &data);
    uint8_t *sealed = memcpy(xmalloc(index.size, 1), index.data, index.size);
    seal_index(sealed, index.size);
    fuzz_write("model.index", (struct bytes){sealed, index.size});
    fuzz_write("model.data-00000-of-00001", data);
    free(sealed);
    struct error error = {0};
    struct profile *profile =
        load_profile(&(struct load_request){.flags[LOAD_CHECKPOINT] = "model"}, &error);
    if (!profile) {
        fuzz_check_error(&error);
        return;
    }
    if (profile->checkpoint)
        read_tensors(profile->checkpoint);
    fuzz_exercise(profile, hash_bytes(input.data, input.size));
}
