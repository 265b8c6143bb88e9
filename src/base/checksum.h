#pragma once

#include <stddef.h>
#include <stdint.h>

/* The CRC-32 of zip and gzip, continued from `crc` (0 at the start). */
uint32_t checksum_crc32(uint32_t crc, const void *bytes, size_t size);
/* FNV-1a, continued from `hash` (0 at the start). For keys, where 32 bits would now and then collide. */
uint64_t checksum_hash(uint64_t hash, const void *bytes, size_t size);
uint64_t checksum_hash_text(uint64_t hash, const char *text);
/* The Castagnoli CRC of snappy's framing, for at most 2 GB. */
uint32_t checksum_crc32c(const void *bytes, size_t size);
