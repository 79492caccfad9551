/* A list of regexes, joined by commas, of which one must match a whole name. After a leading
 * PATTERN_ANYWHERE they match any part of it instead, in either case unless they hold a capital. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

#define PATTERN_ANYWHERE '~'

struct pattern *pattern_compile(const char *list, struct error *error);
/* One regex for a whole name, whatever commas it holds. */
struct pattern *pattern_compile_one(const char *regex, struct error *error);
/* Matches any name that holds the text as it is. */
struct pattern *pattern_literal(const char *text);
/* Starts a run of matches on this thread. The pattern gives up once *cancel is set, or when it has
 * taken far longer than the length of the names explains. */
void pattern_watch(struct pattern *pattern, const atomic_bool *cancel);
void pattern_free(struct pattern *pattern);

/* The name must be valid UTF-8. */
bool pattern_matches(struct pattern *pattern, const char *name, size_t length);
/* False if some name was too much for the matcher, so that an answer may have been wrong. */
bool pattern_check(const struct pattern *pattern, struct error *error);

/* Whether the list can be judged without running it. */
bool pattern_matches_all(const char *list);
bool pattern_is_empty(const char *list);
