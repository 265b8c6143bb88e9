#include "trace/syscalls.h"

#include "trace/index/history.h"
#include "trace/syscall_names.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <string.h>

enum { FUTEX_TIME64 = 422 };

static const struct {
    const char *name;
    uint64_t type_bit, futex;
    const char *const *syscall_names;
} ARCHITECTURES[] = {
    [ARCH_UNKNOWN] = {"unknown", 0, 0, NULL},
    [ARCH_X86_64] = {"x86-64", FILE_TYPE_X86_64, 202, SYSCALL_NAMES_X86_64},
    [ARCH_X86] = {"x86", FILE_TYPE_X86, 240, SYSCALL_NAMES_X86},
    [ARCH_AARCH64] = {"AArch64", FILE_TYPE_AARCH64, 98, SYSCALL_NAMES_AARCH64},
    [ARCH_ARM] = {"ARM", FILE_TYPE_ARM, 240, SYSCALL_NAMES_ARM},
};

Architecture architecture_of(uint64_t file_type_bits) {
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++)
        if (file_type_bits & ARCHITECTURES[i].type_bit)
            return (Architecture)i;
    return ARCH_UNKNOWN;
}

const char *architecture_name(Architecture architecture) {
    return ARCHITECTURES[architecture].name;
}

const char *syscall_known_name(Architecture architecture, uint64_t number) {
    const char *const *names = ARCHITECTURES[architecture].syscall_names;
    return names && number < SYSCALL_NAME_COUNT ? names[number] : NULL;
}

Word syscall_name(Architecture architecture, uint64_t number) {
    const char *name = syscall_known_name(architecture, number);
    if (number == NO_NUMBER)
        return format_word("system call");
    return name ? format_word("%s", name) : format_word("syscall %" PRIu64, number);
}

Word signal_name(uint64_t number) {
    static const char *const NAMES[] = {"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                        "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                        "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                        "XFSZ", "VTALRM", "PROF", "WINCH", "IO",   "PWR",  "SYS"};
    if (number >= 1 && number <= COUNT_OF(NAMES))
        return format_word("SIG%s", NAMES[number - 1]);
    return number == NO_NUMBER ? format_word("signal") : format_word("signal %" PRIu64, number);
}

bool syscall_may_block_x86_64(uint64_t number) {
    static const uint16_t NUMBERS[] = {0,   1,   2,   3,   7,   16,  17,  18,  19,  20,  23,  24,
                                       26,  34,  35,  43,  44,  45,  46,  47,  61,  64,  65,  66,
                                       69,  70,  72,  73,  74,  85,  181, 182, 202, 232, 240, 247,
                                       257, 270, 271, 281, 288, 295, 296, 299, 307, 324, 437, 441};
    size_t place;
    BISECT(place, i, 0, COUNT_OF(NUMBERS), NUMBERS[i] < number);
    return place < COUNT_OF(NUMBERS) && NUMBERS[place] == number;
}

bool syscall_is_futex(Architecture architecture, uint64_t number) {
    /* Public traces hide the architecture, but futex is the only call whose arguments they keep. */
    if (architecture == ARCH_UNKNOWN)
        return number == ARCHITECTURES[ARCH_X86_64].futex || number == ARCHITECTURES[ARCH_AARCH64].futex;
    const bool is_32_bit = architecture == ARCH_X86 || architecture == ARCH_ARM;
    return number == ARCHITECTURES[architecture].futex || (is_32_bit && number == FUTEX_TIME64);
}

bool syscall_creates(Architecture architecture, uint64_t number) {
    static const char *const CREATORS[] = {"clone", "clone3", "fork", "vfork", "execve", "execveat"};
    const char *name = syscall_known_name(architecture, number);
    for (size_t i = 0; name && i < COUNT_OF(CREATORS); i++)
        if (strcmp(name, CREATORS[i]) == 0)
            return true;
    return false;
}

FutexEffect futex_effect(uint64_t operation) {
    switch (operation & (uint32_t)FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2: return FUTEX_WAITS;
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_WAKE_OP:
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
    case FUTEX_CMP_REQUEUE_PI: return FUTEX_WAKES;
    case FUTEX_UNLOCK_PI: return FUTEX_HANDS_OVER;
    default: return FUTEX_DOES_NEITHER;
    }
}

bool futex_is_private(uint64_t operation) {
    return operation & FUTEX_PRIVATE_FLAG;
}

SecondWord futex_second_word(uint64_t operation) {
    switch (operation & (uint32_t)FUTEX_CMD_MASK) {
    case FUTEX_WAKE_OP: return SECOND_WORD_WOKEN;
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
    case FUTEX_CMP_REQUEUE_PI: return SECOND_WORD_MOVED_TO;
    default: return SECOND_WORD_NONE;
    }
}
