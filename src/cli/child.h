/* Runs a program as the shell would have, standing between the two unnoticed. */
#pragma once

#include "base/error.h"

/* Waits for the program, and passes on each signal that is sent to this process alone. With a
 * `request_fd` that is not -1, SIGUSR1 adds a byte to that file instead. Sets *ending as waitpid
 * does. False, with the shell's status in the error, if the program could not be started. */
bool child_run(char *const *argv, int request_fd, int *ending, struct error *error);
/* Ends this process as the program ended. */
_Noreturn void child_end_alike(int ending);
