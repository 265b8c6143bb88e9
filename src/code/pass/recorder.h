/* Makes a thread's ThreadCode from its moves: drives the stacker, and keeps the blocks, the sites of the
 * thread's events and its synchronising operations. */
#pragma once

#include "code/pass/thread_code.h"

typedef struct Recorder Recorder;

/* `code` is empty. */
Recorder *recorder_new(Program *program, const Trace *trace, ThreadId id, ThreadCode *code);
void recorder_free(Recorder *recorder);

/* Before the moves of a scan that starts at the position. */
void recorder_restart(Recorder *recorder, uint64_t position);
void recorder_take(Recorder *recorder, const Move *moves, size_t count);
void recorder_finish(Recorder *recorder);
