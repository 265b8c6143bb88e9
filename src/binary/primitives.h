/* The library functions that threads synchronise with, by name. */
#pragma once

typedef enum {
    PRIMITIVE_NONE,
    PRIMITIVE_LOCK,
    PRIMITIVE_TRY_LOCK, /* or one with a timeout: it may fail */
    PRIMITIVE_UNLOCK,
    PRIMITIVE_QUEUE_LOCK,   /* it may go on waiting after its last atomic access */
    PRIMITIVE_PLAIN_UNLOCK, /* it may be a plain store, and then does not show which lock */
    PRIMITIVE_READ_LOCK,
    PRIMITIVE_TRY_READ_LOCK,
    PRIMITIVE_WRITE_LOCK,
    PRIMITIVE_TRY_WRITE_LOCK,
    PRIMITIVE_READ_WRITE_UNLOCK,
    PRIMITIVE_CONDITION_WAIT,
    PRIMITIVE_CONDITION_SIGNAL,
    PRIMITIVE_SEMAPHORE_WAIT,
    PRIMITIVE_SEMAPHORE_POST,
    PRIMITIVE_BARRIER,
    PRIMITIVE_JOIN,
    PRIMITIVE_PARK,   /* Go leaves a goroutine's stack for the scheduler's */
    PRIMITIVE_SWITCH, /* it ends in a jump to another stack */
    PRIMITIVE_COUNT,
} Primitive;

Primitive primitive_named(const char *symbol);
