/* libFuzzer's entry points. The environment variable FUZZ_TARGET names the target. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_target *target;
    if (!target)
        target = fuzz_start(getenv("FUZZ_TARGET"));
    target->run(target, (struct bytes){data, size});
    return 0;
}
