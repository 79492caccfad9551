/* What the fuzz targets share. They work in the current folder, which seeds.py has laid out. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/vec.h"

struct engine;
struct profile;
struct query;

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct fuzz_target {
    const char *name;
    void (*run)(const struct fuzz_target *target, struct bytes input);
    const char *formats[6]; /* if any, an input of one file is mostly read as one of them */
};

/* Also readies the process. Exits if there is no such target. */
const struct fuzz_target *fuzz_start(const char *name);

/* Takes everything that is written. */
extern FILE *fuzz_sink;

/* An input holds several files, with a marker line between them. */
#define FUZZ_MARKER "\n--next file--\n"
enum { FUZZ_MOST_PARTS = 5 };
/* Splits off the next. */
bool fuzz_next_part(struct bytes *input, struct bytes *part);
void fuzz_write(const char *path, struct bytes content);
/* Aborts, so that the fuzzer keeps the input. */
void fuzz_require(bool holds, const char *what);
void fuzz_check_error(const struct error *error);

/* Loads and exercises a file or folder that was made from the input. */
void fuzz_open(const char *path, struct bytes input);
/* The same of one file in memory. */
void fuzz_read(struct bytes file, const char *format);

void fuzz_files(const struct fuzz_target *target, struct bytes input);
void fuzz_schedule(const struct fuzz_target *target, struct bytes input);
void fuzz_checkpoint(const struct fuzz_target *target, struct bytes input);
void fuzz_summary(const struct fuzz_target *target, struct bytes input);
void fuzz_grpc(const struct fuzz_target *target, struct bytes input);
void fuzz_config(const struct fuzz_target *target, struct bytes input);
void fuzz_language(const struct fuzz_target *target, struct bytes input);
void fuzz_what_if(const struct fuzz_target *target, struct bytes input);
void fuzz_peaks(const struct fuzz_target *target, struct bytes input);

/* Whether fuzz_exercise tries all its options, views and reports, or one that `dice` picks. */
extern bool fuzz_thorough;
/* A view costs more than many loads, so most targets take only one input in so many past its
 * parser. Which they are depends on `dice`, a hash of the input. */
extern uint32_t fuzz_one_in;
bool fuzz_is_chosen(uint32_t dice);
extern size_t fuzz_profiles_exercised;
/* Runs the views, the writers and the advisor on a profile, and frees it. */
void fuzz_exercise(struct profile *profile, uint32_t dice);
/* Runs one query and writes it in its format, to the sink. */
void fuzz_query(struct engine *engine, const struct query *query);
void fuzz_advise(struct engine *engine, const struct query *query);
