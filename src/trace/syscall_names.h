/* The names in Linux 6.1's system call tables, by number. NULL where a number is unused. */
#pragma once

enum { SYSCALL_NAME_COUNT = 451 };

extern const char *const SYSCALL_NAMES_X86_64[SYSCALL_NAME_COUNT];
extern const char *const SYSCALL_NAMES_X86[SYSCALL_NAME_COUNT];
extern const char *const SYSCALL_NAMES_AARCH64[SYSCALL_NAME_COUNT];
extern const char *const SYSCALL_NAMES_ARM[SYSCALL_NAME_COUNT];
