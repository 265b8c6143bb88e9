/* What the index keeps of one thread: its sightings and its events. */
#pragma once

#include "trace/counts.h"
#include "trace/index/column.h"

/* A sighting's `place`: its CPU, and what is known of the span that starts there. */
typedef enum {
    PLACE_CPU_MASK = 0xfff,
    PLACE_CALL = 0x1000,           /* the span holds a system call */
    PLACE_AFTER_UNTRACED = 0x2000, /* untraced time lies just before this sighting */
} PlaceBit;

typedef enum {
    EVENT_CALL,     /* `number`, `flags`; for a futex, `value` is its address, and otherwise any recorded
                       descriptor plus 1 */
    EVENT_HAND_OFF, /* to tid `value` */
    EVENT_PARK,
    EVENT_UNPARK,       /* tid `value` */
    EVENT_TIMEOUT,      /* `value` microseconds, for the hand-off or parking that follows */
    EVENT_KERNEL_ENTER, /* both: `number` is a KernelCause, `value` the kernel instructions so far */
    EVENT_KERNEL_LEAVE,
    EVENT_SIGNAL,      /* `number` */
    EVENT_WINDOW,      /* the thread is first seen in window `value` */
    EVENT_HOLE,        /* the thread is first seen after chunks that are missing */
    EVENT_WOKE,        /* the futex call before it woke or moved `value` waiters, and not just one */
    EVENT_SECOND_WORD, /* it woke `number` at most on its own word, and the rest on `value`; with
                          CALL_FUTEX_WAIT, moved them there */
    EVENT_EXEC,        /* the thread goes on in another program */
    EVENT_KIND_COUNT,
} EventKind;

typedef enum { KERNEL_CALL, KERNEL_SWITCH, KERNEL_INTERRUPT } KernelCause;

typedef enum {
    CALL_COUNTED = 1, /* had a system-call marker, which public traces leave out */
    CALL_MAY_BLOCK = 2,
    CALL_FAILED = 4,
    CALL_FUTEX_WAIT = 8,
    CALL_FUTEX_WAKE = 16,
    CALL_WOKE_NOBODY = 32,
    CALL_FUTEX_SHARED = 64, /* not private to the process */
    CALL_TIMED_OUT = 128,
} CallFlag;

typedef enum {
    KERNEL_FOR_CALL = 64, /* the cause is KERNEL_CALL */
    KERNEL_FOLLOWS = 128, /* the next instruction is the kernel's, for this cause or one around it */
} KernelFlag;

enum { NO_NUMBER = UINT16_MAX };

typedef struct {
    uint64_t instrs; /* of the thread, before the event */
    uint64_t value;
    uint32_t sightings; /* sightings before the event */
    uint16_t number;
    uint8_t kind;  /* EventKind */
    uint8_t flags; /* CallFlag, or for kernel code KernelFlag */
} Event;

typedef struct {
    uint64_t tid, pid;
    Counts total;
    uint64_t syscalls, maybe_blocking, kernel_instrs;
    uint64_t unfiltered_instrs;         /* what a filtered thread really ran; 0 if it does not say */
    uint64_t first_window, last_window; /* plus 1; 0 without windows */
    uint32_t workload;                  /* from the upper bits of the thread record */
    uint8_t has_cpu, exited, starts_in_kernel, unused; /* 0 or 1 */
} HistoryFacts;

enum { HISTORY_COLUMNS = 1 + COUNTER_COUNT };

typedef struct {
    HistoryFacts facts;
    union {
        struct {
            Column timestamp_us;
            COUNTERS(COUNTER_MEMBER, Column) /* the counts before each sighting */
        };
        Column columns[HISTORY_COLUMNS]; /* the same, for whatever treats them all alike */
    };
    ARRAY(uint16_t) place;
    ARRAY(Event) events;
} History;

static inline size_t history_sightings(const History *history) {
    return history->place.count;
}

#define COUNTER_AT(name, types, sizeless, sighting) column_get(&history->name, sighting),

static inline Counts history_counts(const History *history, size_t sighting) {
    return (Counts){COUNTERS(COUNTER_AT, sighting)};
}

void history_add_sighting(History *history, uint64_t timestamp_us, Counts before, uint16_t place);
/* Drops this sighting and everything after it. */
void history_cut(History *history, size_t sighting);
/* Counts the calls and kernel instructions in the events into `facts`. */
void history_sum_events(History *history);
/* A copy that shares the owner's arrays, and does not free them. */
History history_borrow(const History *owner);
void history_free(History *history);
