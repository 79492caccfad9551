/* What an op, kernel, call or frame is for, as far as its name tells. */
#pragma once

#include "base/util.h"

enum role {
    ROLE_INPUT = BIT(0),         /* the step waits here for its next batch */
    ROLE_SERIAL_LOADER = BIT(1), /* and the batch is made in the training process */
    ROLE_COLLECTIVE = BIT(2),
    ROLE_HOST_COLLECTIVE = BIT(3), /* it runs on the host, even beside an accelerator */
    ROLE_BARRIER = BIT(4),
    ROLE_BACKGROUND = BIT(5), /* prepares later batches */
    ROLE_CONTAINER = BIT(6),  /* only holds other ops, or waits for them */
    ROLE_LAUNCH = BIT(7),
    ROLE_SYNC = BIT(8),
    ROLE_SCALAR_READ = BIT(9),
    ROLE_TO_DEVICE = BIT(10),
    ROLE_TO_HOST = BIT(11),
    ROLE_COMPILE = BIT(12),
    ROLE_DEBUG = BIT(13),
    ROLE_SHUFFLE = BIT(14),
    ROLE_LAYOUT = BIT(15),
    ROLE_MATMUL = BIT(16),
    ROLE_CONVOLUTION = BIT(17),
    ROLE_16_BIT = BIT(18), /* or fewer */
    ROLE_32_BIT = BIT(19),
    ROLE_TENSOR_CORE = BIT(20),
    ROLE_SINGLE_TENSOR = BIT(21),
    ROLE_ZERO_GRAD = BIT(22),
    ROLE_FILL = BIT(23),
    ROLE_INDEX = BIT(24),
    ROLE_DATA_PARALLEL = BIT(25),

    /* No name gives these. */
    ROLE_TRANSFER = BIT(26), /* a tensor on its way between tasks */
    ROLE_ON_DEVICE = BIT(27),
    ROLE_COMPUTE = BIT(28), /* real work on the accelerator, or on the host if there is none */

    ROLES_COMMUNICATION = ROLE_COLLECTIVE | ROLE_BARRIER | ROLE_TRANSFER,
    ROLES_HOST_COPY = ROLE_TO_DEVICE | ROLE_TO_HOST,
    /* An op has these if the op around it does. */
    ROLES_INHERITED = ROLE_INPUT | ROLE_COLLECTIVE | ROLE_BACKGROUND | ROLE_COMPILE | ROLE_DEBUG |
                      ROLE_SHUFFLE | ROLE_MATMUL | ROLE_CONVOLUTION | ROLE_ZERO_GRAD,
};

unsigned roles_of_name(const char *name);
