/* The events of a Chrome trace: chrome_events.c, for chrome.c. */
#pragma once

#include "load/formats/chrome/tf_timeline.h"
#include "syntax/json_keys.h"

struct chrome {
    struct recording r;
    struct input *in;
    struct json json;
    struct json_keys event_keys, arg_keys;
    struct args args; /* of the event being read */
    uint64_t escaped; /* those of its values that hold escapes */
    struct buf unescaped;
    struct buf thread_key;    /* the last event's pid and tid */
    uint32_t thread;          /* and their number in `thread_ids` */
    struct memo thread_ids;   /* 1 + the index of each pid and tid's thread */
    struct map process_names; /* of each pid */
    struct details details;
    struct tensor_sizes tensor_sizes;
    uint64_t damaged, first_damage; /* how many events were skipped, and the first one's offset */
    bool has_schema;
};

/* Reads an array of events, from after its opening bracket. False, with c->json.fault, if the input
 * ends first or is past a limit. */
bool chrome_read_events(struct chrome *c);
/* Counts damage at the input's position. */
void chrome_note_damage(struct chrome *c);
