/* The instruction sets that we know, and the bytes of one instruction. */
#pragma once

#include <stdint.h>

typedef enum { ARCH_UNKNOWN, ARCH_X86_64, ARCH_X86, ARCH_AARCH64, ARCH_ARM, ARCH_COUNT } Architecture;

enum { ENCODING_MOST_BYTES = 23 };

typedef struct {
    uint8_t size;
    uint8_t bytes[ENCODING_MOST_BYTES];
} Encoding;
