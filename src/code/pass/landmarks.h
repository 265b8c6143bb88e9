/* The places in a thread that the index and the code pass know to matter: where it waits, signals, or calls a
 * synchronising function. */
#pragma once

#include "code/pass/thread_code.h"

typedef enum {
    LANDMARK_RETURN, /* from an operation */
    LANDMARK_IDLE,   /* a sleep or a yield */
    LANDMARK_BLOCK,  /* a futex wait outside any operation */
    LANDMARK_WAKE,   /* likewise */
    LANDMARK_CALL,   /* an operation */
} LandmarkKind;

typedef struct {
    uint64_t position;
    uint32_t operation; /* its place, for a call or a return */
    LandmarkKind kind;
} Landmark;

typedef ARRAY(Landmark) Landmarks;

/* In order, and with a last one that is never reached. An operation that began earlier has its call at the
 * start. */
Landmarks landmarks_of(const Thread *thread, const ThreadCode *own, InstrRange range);
