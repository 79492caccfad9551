/* A cause is a part of the critical path that one finding answers for. Each moment can be taken
 * once, so no two findings claim the same time, and what a cause leaves is for later checkers. */
#pragma once

#include "advise/advisor.h"

struct cause {
    enum limit limit; /* what its time counts for in the verdict */
    double time;
    struct tally *sites, *steps;
    float *shares; /* for each site, how much of its time is the cause's doing */
    struct stint longest;
};

/* When a cause is an alarm, and what curing it is worth. */
struct rule {
    double limit, high;  /* shares of the step */
    double saving;       /* the share of the cause's time that the cure removes; 0 stands for all */
    const char *assumed; /* with a saving: "fusion halves it" */
    bool is_pattern;     /* worth a word even under the limit */
};

/* The share of a site's time that belongs to a cause. */
typedef double site_judge(const struct advisor *a, uint32_t site, const void *context);

struct cause cause_new(struct advisor *a, enum limit limit);
/* Takes this share of what is left of one stint. */
void cause_take_stint(struct advisor *a, struct cause *cause, struct stint *stint, double share);
void cause_take_sites(struct advisor *a, struct cause *cause, site_judge *judge,
                      const void *context);
/* The sites with any of the classes. */
void cause_take_class(struct advisor *a, struct cause *cause, class_set classes);
/* What sites with any of the classes `of` take of a stretch of a rank's time. */
void cause_take_between(struct advisor *a, struct cause *cause, uint32_t rank, struct interval when,
                        class_set of);
/* The same, for whenever an event with any of the classes is under way, on any thread. */
void cause_take_during(struct advisor *a, struct cause *cause, class_set classes, class_set of);
/* A new cause: the sites with any of the classes, and the time in no op during their events. */
struct cause cause_of_class(struct advisor *a, enum limit limit, class_set classes);

/* The site that has most of the cause's time, or 0. */
uint32_t cause_site(const struct cause *cause);
/* The one step that has nearly all of its time, out of several; or 0. */
uint32_t cause_step(const struct advisor *a, const struct cause *cause);
/* " at train.py:32:forward" or " in encoder/Linear_0": the deepest place that holds most of it, in
 * the user's own code if possible; or "". */
const char *cause_where(struct advisor *a, const struct cause *cause);
/* "aten::mul, aten::add and aten::cat": the ops, as the user called them, that take most of it. */
const char *cause_ops(struct advisor *a, const struct cause *cause);
/* Whether cause_report would say anything. */
bool cause_matters(const struct advisor *a, const struct cause *cause, const struct rule *rule);
/* Adds the finding "SUBJECT 34% of the step (limit 5%)DETAIL. The gain. CURE", which points at the
 * cause's place. Returns NULL if it is too small to matter. */
struct finding *cause_report(struct advisor *a, const struct cause *cause, const struct rule *rule,
                             const char *subject, const char *detail, const char *cure);
/* Gives a finding the scales that remove a share of the cause. */
void cause_cure(struct advisor *a, const struct cause *cause, double saving,
                struct finding *finding);
/* Points at that place, or else at the cause's largest site or its longest moment. */
void cause_point_at(struct advisor *a, const struct cause *cause, struct finding *finding);
