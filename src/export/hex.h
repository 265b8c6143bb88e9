/* Addresses by the gigabyte. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Spreads the eight nibbles over eight bytes, the highest first in memory, and makes digits of them all. */
static inline uint64_t hex_digits(uint32_t value) {
    uint64_t nibbles = value;
    nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
    nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
    nibbles = (nibbles | nibbles << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    const uint64_t each = UINT64_C(0x0101010101010101), letters = (nibbles + 6 * each) >> 4 & each;
    return __builtin_bswap64(nibbles + '0' * each + letters * ('a' - '9' - 1));
}

/* Returns the end of the digits, but always stores 16 bytes. */
static inline char *put_hex(char *at, uint64_t value) {
    const int zeros = __builtin_clzll(value | 1) / 4;
    value <<= 4 * zeros;
    const uint64_t digits[2] = {hex_digits((uint32_t)(value >> 32)), hex_digits((uint32_t)value)};
    memcpy(at, digits, sizeof digits);
    return at + sizeof digits - zeros;
}
