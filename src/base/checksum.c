#include "base/checksum.h"

#include <string.h>

#ifdef HAVE_ISAL
#include <isa-l/crc.h>

uint32_t checksum_crc32(uint32_t crc, const void *bytes, size_t size) {
    return size ? crc32_gzip_refl(crc, bytes, size) : crc;
}

uint32_t checksum_crc32c(const void *bytes, size_t size) {
    return ~crc32_iscsi((unsigned char *)bytes, (int)size, UINT32_MAX);
}

#else
#include <zlib.h>

uint32_t checksum_crc32(uint32_t crc, const void *bytes, size_t size) {
    return size ? (uint32_t)crc32_z(crc, bytes, size) : crc;
}

/* Neither zlib nor snappy exports this one. */
uint32_t checksum_crc32c(const void *bytes, size_t size) {
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? UINT32_C(0x82f63b78) : 0);
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ ((const uint8_t *)bytes)[i]) & 0xff];
    return ~crc;
}
#endif

uint64_t checksum_hash(uint64_t hash, const void *bytes, size_t size) {
    hash ^= UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t checksum_hash_text(uint64_t hash, const char *text) {
    return checksum_hash(hash, text, strlen(text) + 1);
}
