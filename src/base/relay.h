/* Splits a reader in two. One thread decodes records and defers an action for each. A second runs
 * the actions in order, each with a name that it has interned. */
#pragma once

#include "base/strtab.h"

typedef void relay_action(void *context, str_id name, const void *data);

/* From a relay_defer to the next relay_settle, `strings` and whatever the actions change belong to
 * the second thread. It starts only once there is enough to do. If no action has a name, `strings`
 * may be NULL. */
struct relay *relay_new(struct strtab *strings, void *context);
/* The name and the data are copied. */
void relay_defer(struct relay *relay, relay_action *action, struct text_span name, const void *data,
                 size_t size);
/* Returns when all that was deferred is done. If little was, the caller does it itself. */
void relay_settle(struct relay *relay);
/* It must be settled. */
void relay_free(struct relay *relay);
