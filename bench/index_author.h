/* Writes one thread's index directly, with no trace behind it. */
#pragma once

#include "support/random.h"
#include "trace/trace.h"

enum { SYSCALL_WRITE = 1, SYSCALL_FUTEX = 202 };

typedef struct {
    Random random;
    History history;
    uint64_t time_us;
    uint16_t cpu;
} Author;

/* Moves the thread on by so many instructions, with their share of loads and stores. */
void author_work(Author *author, uint64_t instrs);
void author_sight(Author *author);
/* `flags` are CallFlags. `address` is 0 unless it is a futex. */
void author_call(Author *author, uint16_t number, uint8_t flags, uint64_t address);
/* The thread exits, and the index takes its history. */
FileIndex author_finish(Author *author, ThreadId id, uint32_t cpus);

/* For the caller to free. */
char *authored_path(const char *folder, ThreadId id);
/* Takes the index. */
void authored_add(Discovery *found, FileIndex index);
