/* What each thread is for: the function that the program started it on. */
#pragma once

#include "code/code.h"

/* The last step of loading. */
void assign_roles(Code *code);
/* Its second half: sets each thread's `role_size`. */
void count_roles(Code *code);

/* "worker"; empty if the thread runs no code. */
const char *thread_role(const Code *code, ThreadId thread);
/* What to write beside a thread: its name where names tell threads apart, or else its role. `code` may be
 * NULL. */
const char *thread_caption(const Trace *trace, const Code *code, ThreadId thread);
/* Appends "main, logger, worker ×8": each role once, in the order of its first thread. */
void describe_roles(const Code *code, Text *text);
