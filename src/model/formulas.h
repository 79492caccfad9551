/* The arithmetic and the memory traffic that a PyTorch op's shapes imply. */
#pragma once

#include "model/kernel_names.h"
#include "model/shapes.h"

/* Each is -1 if an argument that it needs is missing or absurd. */
struct work {
    int64_t float_ops;
    int64_t bytes; /* the least traffic: each operand read once, and the result written */
};

enum { SIEVE_LETTERS = 32 };

/* NULL for an op that has none. */
const struct formula *formula_find(const char *type);
/* CATEGORY_NONE for no formula. */
enum category formula_category(const struct formula *formula, const char *type);
/* That of the first operand, which decides the peak rate. */
enum element formula_element(const struct formula *formula, const struct profile *p,
                             uint32_t inputs);
/* Whether it reads `settings`. */
bool formula_has_settings(const struct formula *formula);
/* The lengths of the names of such ops, as bits, for each last letter: a quick first test. */
void formula_sieve(uint64_t sieve[SIEVE_LETTERS]);

static inline bool formula_sieve_passes(const uint64_t *sieve, struct text_span name)
{
    return name.size &&
           sieve[(uint8_t)name.text[name.size - 1] % SIEVE_LETTERS] >> name.size % 64 & 1;
}

/* Both are lists of shapes. In `settings` an argument's numbers stand where sizes would, and True
 * and False are 1 and 0 of ELEMENT_BOOL. */
struct work formula_work(const struct formula *formula, const struct profile *p, uint32_t inputs,
                         uint32_t settings);
