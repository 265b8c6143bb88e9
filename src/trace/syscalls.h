/* What differs between architectures, and Linux's system calls and signals by number. */
#pragma once

#include "base/units.h"
#include "binary/architecture.h"

Architecture architecture_of(uint64_t file_type_bits);
const char *architecture_name(Architecture architecture);

/* Without the tag that an address may carry in its top 16 bits, as DynamoRIO's tools give it. */
static inline uint64_t address_untagged(Architecture architecture, uint64_t address) {
    const uint64_t top_bits = UINT64_C(0xffff) << 48;
    const bool in_upper_half = address >> (architecture == ARCH_AARCH64 ? 55 : 47) & 1;
    return in_upper_half ? address | top_bits : address & ~top_bits;
}

/* NULL where it is not known. */
const char *syscall_known_name(Architecture architecture, uint64_t number);

/* "futex"; "syscall 451" where the name is not known; "system call" for NO_NUMBER. */
Word syscall_name(Architecture architecture, uint64_t number);
/* "SIGALRM"; "signal 40"; "signal" for NO_NUMBER. */
Word signal_name(uint64_t number);

/* By drraw2trace's list. */
bool syscall_may_block_x86_64(uint64_t number);
bool syscall_is_futex(Architecture architecture, uint64_t number);
/* Whether the call, if it succeeds, starts a thread, a process or another program. */
bool syscall_creates(Architecture architecture, uint64_t number);

typedef enum {
    FUTEX_DOES_NEITHER,
    FUTEX_WAITS,
    FUTEX_WAKES,     /* and returns how many it woke */
    FUTEX_HANDS_OVER /* wakes one, and returns 0 */
} FutexEffect;

/* `operation` is the call's second argument. */
FutexEffect futex_effect(uint64_t operation);

bool futex_is_private(uint64_t operation);

typedef enum { SECOND_WORD_NONE, SECOND_WORD_WOKEN, SECOND_WORD_MOVED_TO } SecondWord;

/* What the call does with its fifth argument. */
SecondWord futex_second_word(uint64_t operation);
