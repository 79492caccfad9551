/* What an op, kernel, call or frame is for, as far as its name and its place tell. */
#pragma once

#include <stdatomic.h>

#include "model/profile.h"

enum op_class {
    CLASS_INPUT,         /* the step waits here for its next batch */
    CLASS_SERIAL_LOADER, /* and the batch is made in the training process */
    CLASS_COLLECTIVE,
    CLASS_HOST_COLLECTIVE, /* it runs on the host, even beside an accelerator */
    CLASS_BARRIER,
    CLASS_BACKGROUND, /* prepares later batches */
    CLASS_CONTAINER,  /* only holds other ops, or waits for them */
    CLASS_LAUNCH,
    CLASS_SYNC,
    CLASS_DEVICE_SYNC, /* for every stream */
    CLASS_EVENT_SYNC,  /* for a mark in one */
    CLASS_FREE,        /* waits for the device, and then has work of its own */
    CLASS_STREAM_MARK,
    CLASS_STREAM_FENCE, /* tells a stream to wait for a mark */
    CLASS_SCALAR_READ,
    CLASS_TO_DEVICE,
    CLASS_TO_HOST,
    CLASS_COMPILE,
    CLASS_DEBUG,
    CLASS_SHUFFLE,
    CLASS_LAYOUT,
    CLASS_MATMUL,
    CLASS_CONVOLUTION,
    CLASS_16_BIT, /* or fewer */
    CLASS_32_BIT,
    CLASS_TENSOR_CORE,
    CLASS_SINGLE_TENSOR,
    CLASS_ZERO_GRAD,
    CLASS_FILL,
    CLASS_INDEX,
    CLASS_DATA_PARALLEL,
    CLASS_OPTIMIZER,
    CLASS_GARBAGE,         /* Python's collector */
    CLASS_PROFILER,        /* the profiler's own work */
    CLASS_START_UP,        /* of the device's runtime */
    CLASS_EXECUTING,       /* lasts while a program's ops run on other threads */
    CLASS_COMPILED_REGION, /* code that torch.compile has taken over */
    CLASS_COMPILED_GRAPH,  /* its generated code: work, although no op is recorded inside */
    CLASS_COMPILED_BACKWARD,
    CLASS_GRAPH_GLUE,     /* what it does to enter and leave a graph */
    CLASS_MATH_ATTENTION, /* attention as separate matrix products and a softmax */
    CLASS_ELEMENTWISE,    /* a kernel that one eager op launches */
    CLASS_COPY_WAIT,      /* a TPU waits for an asynchronous copy */

    /* No name gives these. */
    CLASS_TRANSFER, /* a tensor on its way between tasks */
    CLASS_ON_DEVICE,
    CLASS_COMPUTE, /* real work on the accelerator, or on the host if there is none */
    /* The advisor gives each site one of these, or CLASS_ON_DEVICE. */
    CLASS_HOST_OP,
    CLASS_HOST_CALL,
    CLASS_TINY,       /* with CLASS_HOST_OP: it does less work than it takes to call it */
    CLASS_DEVICE_GAP, /* the device waits, and the host is not why */
    CLASS_NO_OP,      /* Python, or the framework, between ops */
    CLASS_COUNT
};

typedef uint64_t class_set;
_Static_assert(CLASS_COUNT < 64, "a class_set has a bit for each class, and one to spare");

#define CLASS(name) ((class_set)1 << CLASS_##name)
#define CLASSES_COMMUNICATION (CLASS(COLLECTIVE) | CLASS(BARRIER) | CLASS(TRANSFER))
#define CLASSES_HOST (CLASS(HOST_OP) | CLASS(HOST_CALL) | CLASS(NO_OP))
#define CLASSES_HOST_COPY (CLASS(TO_DEVICE) | CLASS(TO_HOST))

/* The kind of an event that stands for one of profile.transfers. */
enum { EVENT_TRANSFER = EVENT_SPAN + 1 };

struct op_classes {
    const struct profile *profile;
    class_set any;            /* those that any event has */
    class_set *sites;         /* by its type and kernel, and by the ops around it */
    class_set *tracks;        /* those that any of its events has */
    uint8_t *site_kinds;      /* a bit for each kind of event that the site has */
    bool *accelerated;        /* for each rank, whether it has device work */
    _Atomic class_set *texts; /* filled on demand */
};

const struct op_classes *op_classes_of(const struct profile *profile);
class_set op_class_of_name(const char *name);
class_set op_class_of_text(const struct op_classes *classes, str_id name);
class_set op_class_of_event(const struct op_classes *classes, const struct event *event,
                            uint32_t rank);
/* The classes with CLASS(COMPUTE), unless they say that the op only waits, prepares or sends. */
class_set op_class_as_work(class_set classes);
