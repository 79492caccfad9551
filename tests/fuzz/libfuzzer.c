/* libFuzzer's entry points. The environment variable FUZZ_TARGET names the target, and
 * FUZZ_SECONDS limits its processor time. libFuzzer's own limits count elapsed time, by which a
 * busy machine would cut a run short or see a hang. */
#include "fuzz.h"

#include <signal.h>
#include <sys/time.h>

enum { HANG_SECONDS = 20 };

static volatile sig_atomic_t seconds, input_began;

static void on_second(int signal)
{
    (void)signal;
    if (++seconds - input_began > HANG_SECONDS)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_target *target;
    static long limit;
    if (!target) {
        const char *given = getenv("FUZZ_SECONDS");
        target = fuzz_start(getenv("FUZZ_TARGET"));
        limit = given ? strtol(given, NULL, 10) : 0;
        sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_second, .sa_flags = SA_RESTART},
                  NULL);
        setitimer(ITIMER_PROF, &(struct itimerval){{.tv_sec = 1}, {.tv_sec = 1}}, NULL);
    }
    input_began = seconds;
    target->run(target, (struct bytes){data, size});
    if (limit && seconds >= limit)
        raise(SIGUSR1); /* libFuzzer prints its figures and ends */
    return 0;
}
