/* The XLA programs that an XSpace carries. Each is parsed when an op first asks for it. */
#pragma once

#include "load/attribute/recording.h"

struct hlo_instruction {
    str_id name;
    struct text_span opcode, shape, metadata;
    uint32_t computation; /* from 1, in the order of the file */
    uint64_t calls;       /* 1 + the id of the first computation that it calls, or 0 */
    uint32_t first_operand, operand_count; /* in the program's `operands` */
};

struct hlo_program {
    str_id name; /* "MODULE(ID)" */
    char *bytes;
    size_t size;
    bool parsed;
    VEC(struct hlo_instruction) instructions;
    id_vec operands;         /* indexes of instructions */
    struct map by_name;      /* 1 + the index */
    struct map computations; /* by id: 1 + the index of its first instruction */
    VEC(struct text_span) files, functions, locations, frames;
    id_vec places; /* of each frame, once it is known */
};

/* A zeroed one, with `r` set, is empty. */
struct hlo {
    struct recording *r;
    VEC(struct hlo_program) programs;
    struct map by_name; /* 1 + the index, for "MODULE(ID)" and for "MODULE" alone */
    struct map wired;   /* the graph nodes that have been given their inputs */
};

void hlo_add(struct hlo *hlo, struct text_span name, struct text_span proto);
void hlo_free(struct hlo *hlo);

/* These return NULL if there is none. */
struct hlo_program *hlo_program(struct hlo *hlo, str_id name);
const struct hlo_instruction *hlo_instruction(const struct hlo_program *program, str_id name);

/* The instruction's place in the code view, or 0. */
uint32_t hlo_stack(struct hlo *hlo, struct hlo_program *program,
                   const struct hlo_instruction *instruction);
/* Its graph node, which is added with all that it depends on. */
uint32_t hlo_graph(struct hlo *hlo, const struct hlo_program *program,
                   const struct hlo_instruction *instruction);
/* The same for an instruction that is known only by its text. `program` may be 0. */
uint32_t hlo_graph_from_text(struct hlo *hlo, str_id program, struct text_span name,
                             struct text_span text);
/* Fills in a site's `inputs`, and adds its output shape, its text and what was fused into it to
 * `attrs`. */
void hlo_describe(struct hlo *hlo, const struct hlo_program *program,
                  const struct hlo_instruction *instruction, struct site *site);

/* "fusion" for "%fusion.3.1". */
struct text_span hlo_type(struct text_span name);
/* "MODULE" for "MODULE(ID)". */
struct text_span hlo_module(struct text_span program);
