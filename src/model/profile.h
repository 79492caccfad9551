/* The one model that every format is read into. It is read-only once built, so threads share it.
 *
 * Tables are indexed by 32-bit ids. In sites, devices, steps, graph nodes and the tries, entry 0 is
 * a blank that stands for "none", so a zeroed field means absent. */
#pragma once

#include "base/buf.h"
#include "base/groups.h"
#include "base/strtab.h"
#include "base/trie.h"
#include "base/units.h"
#include "model/digest.h"
#include "model/memory.h"
#include "model/metrics.h"

enum view { VIEW_SCOPE, VIEW_CODE, VIEW_GRAPH, VIEW_OP, VIEW_COUNT };
#define ALL_VIEWS (BIT(VIEW_COUNT) - 1)

enum site_flag {
    SITE_OP = BIT(0),             /* has a place in the op view, under its type */
    SITE_PART = BIT(1),           /* more figures of its parent op, such as one kernel's time */
    SITE_HOST_SPAN = BIT(2),      /* counted only under the option host_spans */
    SITE_FLOPS_UNKNOWN = BIT(3),  /* does arithmetic that float_ops leaves out */
    SITE_PARAMS_UNKNOWN = BIT(4), /* a variable whose shape is not fully known */
    SITE_MEMORY = BIT(7),         /* holds live bytes alone, and is a row only beside those */
    SITE_CRITICAL_ONLY = BIT(8),  /* holds critical time alone, and is a row only beside that */
};

/* Something that costs: a graph node, an op in one context, a Python frame, a module. Ranks share
 * it, and its samples say whose they are. */
struct site {
    str_id name;     /* the node's name, where the format has one */
    str_id type;     /* the op */
    uint32_t tags;   /* further types, as a path in profile.lists */
    uint32_t attrs;  /* "key=value" texts, as a path in profile.lists */
    uint32_t shape;  /* a variable's own shape, and */
    uint32_t inputs; /* an op's operands, as lists in profile.shapes */
    str_id kernel;   /* the kernel whose time this site holds */
    uint32_t device; /* where it ran; of ranks' devices with one name and model, the first */
    uint32_t parent; /* the op that it ran inside; always a lower id */
    /* Its place in profile.scopes, profile.stacks and profile.nodes. */
    uint32_t place[VIEW_OP];
    uint32_t flags;
};

/* Part of a site's figure for one metric in one step. Several may name the same site. It counts
 * only in `views`, because an op's own time differs between views in a PyTorch trace. */
struct __attribute__((packed, aligned(4))) sample {
    uint32_t site : 28, views : VIEW_COUNT;
    int64_t value;
};

typedef VEC(struct sample) sample_vec;

/* In place of a step: figures that count the same in every step, such as parameters. */
#define STEP_FIXED UINT32_MAX

/* The samples of one rank in one step. */
struct sample_set {
    uint32_t rank, step;
    sample_vec samples[METRIC_COUNT];
};

/* Steps are in order of number. Step 0 holds what happened outside every step. */
struct step {
    int64_t number;
    picos wall;   /* its longest window */
    bool is_stub; /* on every rank, so that means leave it out */
};

/* When a step ran on one rank. */
struct window {
    uint32_t step, rank;
    picos start, end;
    picos time;   /* its true time, if the profile has critical time: see window_time */
    picos onset;  /* when the critical path comes to it */
    bool is_stub; /* the profiler opened it as the loop ended, and no op ran in it */
};

/* One process or host. Its clock is never compared with another rank's. */
struct rank {
    str_id name;           /* "rank3", a host name or "file1" */
    int64_t number;        /* what --rank selects */
    uint32_t place;        /* from 1, among the ranks that its file was split into; else 0 */
    bool is_numbered;      /* by its file, and not merely by its place among the files */
    int64_t origin_micros; /* the file's own time at which this rank's picoseconds are 0 */
    picos start, end;      /* the extent of its events */
    int64_t world_size;    /* how many ranks its job has; 0 if unknown */
    uint64_t process;      /* stands for its pid; 0 if unknown */
    /* Only ranks of one cohort do like work, and are compared. A front end has its own, and so has
     * each stage that the ranks recorded apart with no steps. */
    uint32_t cohort;
};

enum device_kind { DEVICE_CPU, DEVICE_GPU, DEVICE_TPU };

struct device {
    str_id name;  /* "cpu", "gpu:0", or TensorFlow 1's full name; also one of its sites' types */
    str_id model; /* "NVIDIA H100" */
    enum device_kind kind;
    uint32_t rank;
    bool used;  /* whether it has counted events */
    picos busy; /* their union over the whole recording */
    /* Each is 0 when unknown. */
    int capability; /* CUDA's major compute capability */
    int units;      /* multiprocessors */
    int64_t memory_bytes;
    double peak_flops, peak_bandwidth; /* per second */
    picos last_step_span; /* RunMetadata: its nodes' first start to last end, in the last step */
};

/* The rates at which a device can work. */
enum peak_rate {
    PEAK_NONE,
    PEAK_FP64,
    PEAK_FP32,
    PEAK_TF32,
    PEAK_FP16,
    PEAK_BF16,
    PEAK_FP8,
    PEAK_MEMORY,
    PEAK_COUNT
};

/* Device time of ops whose work is known, and its share of that work. The ops of one row are alike,
 * so that one of a device's peaks bounds them all. */
struct rated {
    uint32_t site, device;
    uint32_t step : 24, peak : 6;
    uint32_t multiplies : 1; /* its FLOPs are those of matrix products, which `peak` bounds */
    uint32_t crosses_to_host : 1;
    picos time;
    int64_t float_ops, bytes;
};

/* The source position behind a place in the code view. */
struct frame {
    str_id file, function; /* file is the full path as recorded; 0 for a label such as a module */
    int32_t line, function_line;
    bool gradient; /* the row holds the backward ops of this line */
};

/* A file of the program, as it was when the profile was made. */
struct source {
    str_id file;
    char *text; /* not cleaned */
};

struct edge {
    uint32_t consumer, source; /* graph nodes */
    int32_t slot;              /* the source's output, or -1 for a control input */
};

enum event_kind {
    EVENT_OP,         /* an op on the host */
    EVENT_CALL,       /* a call into the device's runtime, such as a launch */
    EVENT_KERNEL,     /* device work: a kernel, a TPU op, a memset */
    EVENT_COPY,       /* device work: a memory copy */
    EVENT_ANNOTATION, /* a range that the user or the framework named */
    EVENT_STEP,       /* a step's marker */
    EVENT_FRAME,      /* a Python call or a module */
    EVENT_SPAN,       /* anything else that is worth seeing but is not counted */
};

struct event {
    picos start, length;
    str_id name;
    uint32_t site;
    uint32_t link; /* device work: the id of its launch; a launch: the id of its first work */
    uint32_t step : 24, kind : 7;
    uint32_t is_critical : 1; /* some of its own time is on the critical path */
};

typedef VEC(struct event) event_vec;

/* The profiler says that this call waited, or had a stream wait, for this work. */
struct await {
    uint32_t call, work;
};

/* A thread or stream. Its events are in order of start, the longest first, and have consecutive
 * ids from `first_id`. No event has id 0. */
struct track {
    str_id name;
    uint32_t device, rank;
    uint32_t first_id;
    event_vec events;
};

/* Bytes that a site holds throughout, such as a variable's: its largest figure of any step. */
struct holding {
    uint32_t site;
    int64_t bytes;
};

/* A tensor sent between tasks. */
struct transfer {
    str_id name, from, to;
    uint32_t step;
    int64_t bytes;
    picos start, length;
};

enum collective_kind {
    COLLECTIVE_OTHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_ALL_TO_ALL,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_BARRIER,
    COLLECTIVE_SEND_RECV,
    COLLECTIVE_REDUCE,
    COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_KINDS
};

/* What a collective does. Each field is 0 when unknown. */
struct exchange {
    int64_t bytes;         /* of the whole buffer */
    str_id group, purpose; /* "3", "tensor_parallel" */
    uint32_t members;
    uint16_t kind, on_host;
};

enum { HIDDEN_WHOLLY = UINT16_MAX };

/* One member's part in one collective. Its wait, peers and is_last come from collectives_match. */
struct collective {
    picos length, wait;
    uint32_t site, exchange;
    uint32_t step : 24;
    uint32_t is_last : 1; /* it came last, and so took the least time */
    uint16_t peers;       /* how many members' calls were matched, or 0 */
    uint16_t hidden;      /* the share of its length in which its device computed too */
};

/* A device in one group, with its calls there in order of time. */
struct member {
    uint32_t rank;
    str_id channel; /* the same on all members of the group; 0 if those are unknown */
    VEC(struct collective) calls;
    id_vec sequences; /* each call's number, if all have one */
    VEC(picos) ends;  /* of the first few calls, to align clocks by */
};

/* Whose ops these are, and whose API advice speaks of. */
enum framework { FRAMEWORK_ANY, FRAMEWORK_TORCH, FRAMEWORK_TF1 };
/* How an exported trace must be written for it to read back with the same op times. */
enum trace_style { TRACE_STYLE_XLA, TRACE_STYLE_TORCH, TRACE_STYLE_TF1 };

/* What a reader states about its format. Later layers ask this, never the format's name. */
struct conventions {
    enum framework framework;
    enum trace_style trace_style;
    /* The sites are a declared graph's nodes: they keep their order, and their rows when idle. */
    bool declared_nodes;
    /* No op runs inside another, and each is filed whole, host time too, under its one device. */
    bool flat_ops;
    bool whole_figures; /* times are whole microseconds, and means round down per site */
    bool only_memory;   /* it holds blocks of memory and no times */
    /* It was recorded from outside the framework, whose own profiler has more to give. */
    bool is_system_trace;
    bool totals_only; /* figures come from totals, and any events are merely for the timeline */
    bool states_work; /* the file gives the work of device ops, so all their time is rated */
};

struct profile {
    const char *format; /* to show: "kineto", "xspace", "tfprof", ... */
    str_id title;       /* what the user opened, in short */
    struct conventions conventions;
    uint64_t event_count; /* what the files hold, used or not */
    struct strtab strings;

    VEC(struct site) sites;
    VEC(struct step) steps;
    VEC(struct sample_set) sample_sets; /* by rank, then step */
    unsigned metrics;                   /* a bit for each metric that has a figure other than 0 */
    unsigned views;                     /* a bit for each view in which a site has a place */
    VEC(struct window) windows;         /* by rank, then start */
    bool has_markers;                   /* false if the one step is merely the whole recording */
    bool counts_steps;                  /* their numbers are merely their order in the file */
    str_id step_marker;                 /* the regex by which the user chose them, if any */
    str_id marker_hint;                 /* with no markers, a regex for something that repeats */
    bool is_prediction;                 /* its times are those of a what-if */
    VEC(struct rank) ranks;
    VEC(struct device) devices;

    struct trie scopes, stacks, lists; /* labels are str_ids */
    struct memo shapes;                /* see shapes.h */
    VEC(struct frame) frames;          /* for each node of `stacks` */
    VEC(struct source) sources;
    bool has_exact_lines; /* a frame is the line that was running, not its function's first */
    VEC(str_id) nodes;    /* the names of the graph's nodes */
    VEC(struct edge) edges;
    struct groups inputs; /* the edges of each consumer, in order */

    VEC(struct track) tracks; /* in order of first_id */
    VEC(struct rated) rated;
    VEC(struct await) awaits;
    VEC(struct pool) pools;
    VEC(struct holding) holdings;
    VEC(struct transfer) transfers;
    VEC(struct exchange) exchanges;
    VEC(struct member) members; /* by rank */

    /* Of a profile that was merged, or came from a summary. */
    VEC(struct provenance) origins; /* by rank */
    VEC(struct kept_step) kept_steps;
    VEC(struct kept_advice) kept_advice;
    bool lacks_other_ranks; /* their files were there, and were not read */
    bool lacks_events;      /* there are no tracks, though the recordings had them */

    VEC(str_id) warnings;          /* what went wrong while reading */
    VEC(str_id) lacks;             /* what the files lack, and how to record it */
    str_id view_hints[VIEW_COUNT]; /* what to record to fill a view that is empty */

    struct checkpoint *checkpoint; /* tensor values, read on demand: load/formats/tf/checkpoint.h */
    void (*close_checkpoint)(struct checkpoint *);
    struct cached_analysis *analyses; /* the only part that changes: analysis/cache.h */
    void (*release_analyses)(struct cached_analysis *);
};

extern const char *const view_names[VIEW_COUNT + 1];
extern const char *const device_kind_names[];

void profile_free(struct profile *profile);
void profile_drop_events(struct profile *profile);

static inline const char *profile_text(const struct profile *profile, str_id id)
{
    return strtab_text(&profile->strings, id);
}

static inline size_t profile_step_count(const struct profile *profile)
{
    return profile->steps.n - 1;
}

/* Whether what belongs to a rank is shown with that rank's name. */
static inline bool profile_names_ranks(const struct profile *profile)
{
    return profile->ranks.n > 1 || profile->lacks_other_ranks;
}

static inline bool site_in_view(const struct site *site, enum view view)
{
    return view == VIEW_OP ? site->flags & SITE_OP : site->place[view] != 0;
}

/* A step's time on a rank is the critical time that belongs to it, where that is known. Of several
 * windows of one step and rank, the first has it all. */
static inline picos window_time(const struct profile *profile, const struct window *window)
{
    return profile->metrics & BIT(METRIC_CRITICAL_MICROS) ? window->time
                                                          : sat_sub(window->end, window->start);
}

/* The window as the run was held by it, which on a device may be long after its marker. */
static inline struct window window_held(const struct profile *profile, struct window window)
{
    if (profile->metrics & BIT(METRIC_CRITICAL_MICROS) && !profile->conventions.totals_only) {
        window.start = window.time ? window.onset : window.start;
        window.end = sat_add(window.start, window.time);
    }
    return window;
}

static inline picos event_end(const struct event *event)
{
    return sat_add(event->start, event->length);
}

static inline bool event_on_device(const struct event *event)
{
    return event->kind == EVENT_KERNEL || event->kind == EVENT_COPY;
}

/* The most ranks that any recording says its job has; 0 if none says. */
int64_t profile_world_size(const struct profile *profile);
/* Appends, as "ranks 2, 5-7", the ranks of its job that the profile lacks, or only those of them
 * that `other` has. Returns how many they are. */
int64_t profile_missing_ranks(const struct profile *profile, const struct profile *other,
                              struct buf *out);
/* The step with this number, or 0. */
uint32_t profile_find_step(const struct profile *profile, int64_t number);
/* The event with this id, which must exist. Sets *track unless that is NULL. */
const struct event *profile_event(const struct profile *profile, uint32_t id,
                                  const struct track **track);
/* The value of a site's attribute, or NULL. */
const char *profile_attr(const struct profile *profile, const struct site *site, const char *key);
/* Appends the site's types: its op, its tags and its device. */
void profile_site_types(const struct profile *profile, const struct site *site, id_vec *types);
/* A device's name, after its rank's if there are several ranks. The caller frees it. */
char *profile_device_name(const struct profile *profile, uint32_t device);
/* Whether the frame is in a framework or the standard library rather than the user's code. */
bool profile_is_library(const struct profile *profile, const struct frame *frame);
bool profile_is_library_file(const char *file);
