/* The checksum of checkpoints: CRC-32C, which zlib lacks. */
#pragma once

#include "base/util.h"

/* Start with a `crc` of 0. */
uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size);

/* The form in which files hold it. */
static inline uint32_t crc32c_mask(uint32_t crc)
{
    return (crc >> 15 | crc << 17) + 0xa282ead8u;
}
