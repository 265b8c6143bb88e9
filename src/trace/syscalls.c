#include "trace/syscalls.h"

#include "trace/index/history.h"
#include "trace/syscall_names.h"

#include <inttypes.h>

static const struct {
    const char *name;
    uint64_t type_bit, futex;
    const char *const *syscall_names;
} ARCHITECTURES[] = {
    [ARCH_UNKNOWN] = {"unknown", 0, 0, NULL},
    [ARCH_X86_64] = {"x86-64", FILE_TYPE_X86_64, 202, SYSCALL_NAMES_X86_64},
    [ARCH_X86] = {"x86", FILE_TYPE_X86, 240, SYSCALL_NAMES_X86},
    [ARCH_AARCH64] = {"AArch64", FILE_TYPE_AARCH64, 98, SYSCALL_NAMES_AARCH64},
    [ARCH_ARM] = {"ARM", FILE_TYPE_ARM, 240, NULL},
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

Word syscall_name(Architecture architecture, uint64_t number) {
    const char *const *names = ARCHITECTURES[architecture].syscall_names;
    if (number == NO_NUMBER)
        return format_word("system call");
    if (names && number < SYSCALL_NAME_COUNT && names[number])
        return format_word("%s", names[number]);
    return format_word("syscall %" PRIu64, number);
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

bool syscall_is_futex(Architecture architecture, uint64_t number) {
    /* Public traces hide the architecture, but futex is the only call whose arguments they keep. */
    if (architecture == ARCH_UNKNOWN)
        return number == ARCHITECTURES[ARCH_X86_64].futex || number == ARCHITECTURES[ARCH_AARCH64].futex;
    return number == ARCHITECTURES[architecture].futex;
}

bool futex_operation_waits(uint64_t operation) {
    enum { WAIT = 0, LOCK_PI = 6, TRYLOCK_PI = 8, WAIT_BITSET = 9, WAIT_REQUEUE_PI = 11, LOCK_PI2 = 13 };
    const uint64_t waits =
        BIT(WAIT) | BIT(LOCK_PI) | BIT(TRYLOCK_PI) | BIT(WAIT_BITSET) | BIT(WAIT_REQUEUE_PI) | BIT(LOCK_PI2);
    return waits >> (operation & 0x3f) & 1;
}
