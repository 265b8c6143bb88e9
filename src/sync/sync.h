/* How the threads of a trace depend on each other: links, locks, and the gates that follow from both.
 *
 * Everything is tied to positions and not to times, so it holds on every schedule. Read-only once built. */
#pragma once

#include "base/sort.h"
#include "code/code.h"

typedef uint32_t LockId;
#define NO_LOCK UINT32_MAX

typedef enum { LINK_WAKE, LINK_SPAWN, LINK_EXIT, LINK_HAND_OFF } LinkKind;

/* Thread `to` could not go past its position until thread `from` had come to its own. */
typedef struct {
    uint64_t to_position, from_position;
    ThreadId to, from;
    LockId lock;     /* that the wait was on, or NO_LOCK */
    uint8_t kind;    /* LinkKind */
    bool certain;    /* no other pairing fits */
    bool hands_over; /* a held lock or a library's inner one, which another run could take in another order */
} Link;

typedef enum {
    LOCK_MUTEX,
    LOCK_READ_WRITE,
    LOCK_CONDITION,
    LOCK_SEMAPHORE,
    LOCK_BARRIER,
    LOCK_FUTEX
} LockKind;

/* Anything that threads wait on. LOCK_FUTEX is a word whose use fits none of the others. */
typedef struct {
    uint64_t address;
    ThreadId user; /* some thread of its process */
    LockKind kind;
    bool hand_made; /* known by its atomic instructions, and not by a library's functions */

    /* These are from name_locks(). */
    FunctionId taker;          /* the program's own that takes it most; or NO_FUNCTION */
    LockId family;             /* its first */
    uint32_t nth, family_size; /* from 1; only the first has the size */
} Lock;

static inline bool lock_is_held(LockKind kind) {
    return kind == LOCK_MUTEX || kind == LOCK_READ_WRITE;
}

/* One acquisition of a lock, or one wait on any other kind. */
typedef struct {
    uint64_t asked, taken, released; /* positions; the last two are equal unless the lock is held */
    uint64_t waited_us;              /* in futex waits, as recorded */
    LockId lock;
    NodeId node; /* the stack that asked */
    uint32_t waits;
    bool shared; /* as a reader */
} Use;

typedef enum { GATE_RELEASE, GATE_SIGNAL, GATE_AWAIT, GATE_ACQUIRE } GateKind;
typedef enum { CAUSE_LINK, CAUSE_LOCK, CAUSE_COUNT, CAUSE_BARRIER, CAUSE_END } GateCause;

/* What a thread has to do when it comes to a position: add 1 to a counter, wait for one to reach `count`, or
 * take or release a lock. */
typedef struct {
    uint64_t order;  /* four times the position, plus the GateKind */
    uint32_t object; /* the counter, or for a lock the place of the use among the thread's */
    uint32_t count;
    LockId lock; /* that it is there for, or NO_LOCK */
    GateCause cause;
} Gate;

typedef ARRAY(Gate) Gates;

static inline uint64_t gate_position(const Gate *gate) {
    return gate->order / 4;
}

static inline GateKind gate_kind(const Gate *gate) {
    return (GateKind)(gate->order % 4);
}

/* Each list is in order of position. */
typedef struct {
    ARRAY(Link) links;   /* into the thread */
    KeyedList links_out; /* by `from_position`; see link_out() */
    ARRAY(Use) uses;     /* by `asked` */
    Gates gates;
} ThreadSync;

typedef struct {
    const Trace *trace;
    const Code *code; /* NULL if the trace has none */
    ThreadSync *threads;
    Gate *all_gates; /* what the threads' lists borrow, unless they have their own */
    Keyed *all_links_out;
    ARRAY(Lock) locks;
    uint64_t link_count;
    uint32_t counter_count;
    Messages missing;  /* what the trace does not show */
    char *no_forecast; /* why that is too much to forecast from; or NULL */
} Sync;

/* Borrows the trace and the code, which may be NULL. NULL if cancelled. */
Sync *sync_new(const Trace *trace, const Code *code, Task *task, Error *error);
/* One with only the links from each thread's creator, which takes no time to speak of. */
Sync *sync_of_spawns(const Trace *trace, Task *task);
void sync_free(Sync *sync);

const char *link_kind_name(LinkKind kind);
const char *lock_kind_name(LockKind kind);

/* lock_names.c. The first comes once all uses are there. The caller frees each name: "table+0x40" and
 * "table", or "mutex in admit #2" and "mutex in admit", or else an address. */
void name_locks(Sync *sync);
char *lock_name(const Sync *sync, LockId id);
char *lock_family_name(const Sync *sync, LockId id);
/* A flag for each lock: whether its name, family or address is `name`. NULL with a usage error if none is. */
bool *locks_named(const Sync *sync, const char *name, Error *error);

/* The place of the thread's first link, or gate, at or after the position. */
size_t first_link_from(const ThreadSync *thread, uint64_t position);
size_t first_gate_from(const ThreadSync *thread, uint64_t position);

static inline const Link *link_out(const Sync *sync, const Keyed *entry) {
    return &sync->threads[entry->value >> 32].links.at[(uint32_t)entry->value];
}

/* Fills in `link_count` and each thread's `links_out`, once all links are there. */
void index_links(Sync *sync, Task *task);
