/* CRC-32C. */
#include "load/formats/tf/bundle.h"

#include <pthread.h>

/* tables[n][b] is the checksum of the byte b and then n zero bytes, to take eight bytes a turn. */
static uint32_t tables[8][256];

static void fill_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (size_t n = 0; n < COUNT_OF(tables); n++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78u : 0);
            tables[n][byte] = crc;
        }
    }
}

uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    const uint8_t *at = data;
    for (crc = ~crc; size >= 8; size -= 8, at += 8)
        crc = tables[7][at[0] ^ (crc & 0xff)] ^ tables[6][at[1] ^ (crc >> 8 & 0xff)] ^
              tables[5][at[2] ^ (crc >> 16 & 0xff)] ^ tables[4][at[3] ^ crc >> 24] ^
              tables[3][at[4]] ^ tables[2][at[5]] ^ tables[1][at[6]] ^ tables[0][at[7]];
    while (size--)
        crc = tables[0][*at++ ^ (crc & 0xff)] ^ crc >> 8;
    return ~crc;
}
