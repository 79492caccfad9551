/* libFuzzer's entry points. The environment variable FUZZ_TARGET names the target, and
 * FUZZ_SECONDS limits its CPU time, which libFuzzer's own options cannot. */
#include "fuzz.h"

#include <signal.h>
#include <time.h>

/* NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
int __llvm_profile_dump(void);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_target *target;
    static clock_t limit;
    if (!target) {
        const char *seconds = getenv("FUZZ_SECONDS");
        target = fuzz_start(getenv("FUZZ_TARGET"));
        limit = seconds ? strtol(seconds, NULL, 10) * CLOCKS_PER_SEC : 0;
    }
    target->run(target, (struct bytes){data, size});
    if (limit && clock() > limit) {
        limit = 0;
        __llvm_profile_dump(); /* libFuzzer answers the signal with _Exit */
        raise(SIGUSR1);
    }
    return 0;
}
