/* Slow ways to train on several GPUs. */
#include "advise/checkers.h"

void check_data_parallel(struct review *r)
{
    bool wrapped = review_time(r, ROLE_DATA_PARALLEL) > 0;
    unsigned role = wrapped ? ROLE_DATA_PARALLEL : ROLE_HOST_COLLECTIVE;
    double time = review_time(r, role);
    if (time <= 0)
        return;
    const char *advice = "Use DistributedDataParallel with the NCCL backend.";
    struct finding *exposed = wrapped ? NULL : review_alarm(r, "exposed_communication");
    if (exposed) {
        review_extend(exposed, "It goes through the host, so try the NCCL backend first.");
        return;
    }
    double stake = review_stall(r, role);
    struct finding *finding =
        review_add(r, review_grade_pattern(r, stake), stake, "%s takes %s, %s. %s",
                   wrapped ? "DataParallel.forward" : "Communication without NCCL",
                   units_time(time).text, review_portion(r, time), advice);
    review_point_at_longest(r, finding, role);
}
