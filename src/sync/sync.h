/* How the threads of a trace depend on each other: links, locks, and the gates that follow from both.
 *
 * Everything is tied to positions and not to times, so it holds on every schedule. Read-only once built. */
#pragma once

#include "base/sort.h"
#include "sync/traffic/traffic.h"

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
    bool hands_over; /* a held lock, a library's inner one or a pool's job, which another run could take in
                        another order; or a wake for something else */
} Link;

typedef enum {
    LOCK_MUTEX,
    LOCK_READ_WRITE,
    LOCK_CONDITION,
    LOCK_SEMAPHORE,
    LOCK_BARRIER,
    LOCK_FUTEX,
    LOCK_FLAG
} LockKind;

/* Anything that threads wait on. A word whose use fits no other kind is a futex if threads blocked on it, and
 * a flag if they only spun. */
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
    uint64_t waited_us;              /* in futex waits or spinning, as recorded */
    LockId lock;
    NodeId node; /* the stack that asked */
    uint32_t waits;
    bool shared; /* as a reader */
    bool is_try; /* it would have gone on without the lock */
} Use;

/* Instructions that only wait for another thread. */
typedef struct {
    uint64_t from, to;
    LockId lock; /* or NO_LOCK */
    NodeId node;
    uint64_t earlier_instrs; /* of the thread's spins before it */
} Spin;

typedef enum {
    DOUBT_LOAD,  /* of what another thread stored, under no common lock */
    DOUBT_WAIT,  /* that does not show how much it needed */
    DOUBT_CALL,  /* a read or poll that ended after another thread's write */
    DOUBT_SHARE, /* how evenly a crew's scheduler could have shared its jobs */
} DoubtKind;

/* Exchanges between two places in the code, which may or may not have to keep their recorded order. */
typedef struct {
    uint64_t address; /* of one of them; 0 for a call */
    uint64_t count;
    ThreadId user;          /* of that one */
    NodeId node, from_node; /* the stacks of the later and the earlier */
    DoubtKind kind;
} Doubt;

typedef struct {
    ThreadId thread;
    uint32_t gate; /* the GATE_JOB that it starts at */
} Job;

/* Threads that take jobs from one place, so that any of them could have run any job. */
typedef struct {
    uint64_t address;
    LockId lock; /* or NO_LOCK, for a counter */
    ThreadId user;
    NodeId node; /* that takes them */
    uint32_t threads;
    uint64_t jobs, instrs, taking_instrs; /* the last are among the second */
    bool is_crew;                         /* its jobs are dealt only for the lower end of the range */
    uint16_t doubt;                       /* if so */
    ARRAY(Job) order; /* as they are dealt, with what each thread does after its last job */
} Pool;

/* At one position, they come in this order. */
typedef enum {
    GATE_RELEASE, /* a lock */
    GATE_SIGNAL,  /* add 1 to a counter */
    GATE_RESUME,  /* nothing: a spin ends */
    GATE_JOB,     /* one job of a pool ends, and another starts */
    GATE_AWAIT,   /* a counter's reaching `count` */
    GATE_ACQUIRE, /* a lock */
    GATE_SPIN,    /* the instructions up to the next gate take no time */
} GateKind;

/* A lock's gates exclude. The others order, and a doubt's only for the longest that the path may be. */
typedef enum {
    CAUSE_LINK,
    CAUSE_LOCK,
    CAUSE_COUNT,
    CAUSE_BARRIER,
    CAUSE_END,
    CAUSE_DOUBT,
    CAUSE_NONE,
    CAUSE_PERMIT /* the nth to come needs n less `count`; the next counter has n */
} GateCause;

enum { GATE_KIND_BITS = 3, MOST_DOUBTS = UINT16_MAX };

/* What a thread has to do when it comes to a position. */
typedef struct {
    uint64_t order;  /* the position, and below it the GateKind */
    uint32_t object; /* the counter or the pool; for a lock the place of the use among the thread's */
    uint32_t count;  /* for a job its place in the pool's order; for an arrival at a barrier, its round; for a
                        lock, 1 if it is only tried */
    LockId lock;     /* that it is there for, or NO_LOCK */
    uint16_t cause;  /* GateCause */
    uint16_t doubt;  /* if that is its cause */
} Gate;

typedef ARRAY(Gate) Gates;

static inline uint64_t gate_order(uint64_t position, GateKind kind) {
    return position << GATE_KIND_BITS | kind;
}

static inline uint64_t gate_position(const Gate *gate) {
    return gate->order >> GATE_KIND_BITS;
}

static inline GateKind gate_kind(const Gate *gate) {
    return (GateKind)(gate->order % BIT(GATE_KIND_BITS));
}

/* Whether a thread may have to wait there, as far as is known. */
static inline bool gate_blocks(const Gate *gate) {
    return gate_kind(gate) == GATE_ACQUIRE || (gate_kind(gate) == GATE_AWAIT && gate->cause != CAUSE_DOUBT);
}

static inline bool gate_is_arrival(const Gate *gate) {
    return gate->cause == CAUSE_BARRIER && gate_kind(gate) == GATE_SIGNAL;
}

/* Each list is in order of position. */
typedef struct {
    ARRAY(Link) links;   /* into the thread */
    KeyedList links_out; /* by `from_position`; see link_out() */
    ARRAY(Use) uses;     /* by `asked` */
    ARRAY(Spin) spins;   /* apart */
    Gates gates;
} ThreadSync;

typedef struct {
    const Trace *trace;
    const Code *code; /* NULL if the trace has none */
    ThreadSync *threads;
    Gate *all_gates; /* what the threads' lists borrow, unless they have their own */
    Keyed *all_links_out;
    ARRAY(Lock) locks;
    ARRAY(Doubt) doubts;
    ARRAY(Pool) pools;
    uint64_t link_count, spinning_instrs;
    uint32_t counter_count;
    Messages missing;   /* what the trace does not show */
    Map unlisted_waits; /* by word_key(): read by a wait's code, but not listed in the traffic */
    char *no_forecast;  /* why that is too much to forecast from; or NULL */
} Sync;

/* Borrows the trace and the code, which may be NULL. NULL if cancelled. */
Sync *sync_new(const Trace *trace, const Code *code, Task *task, Error *error);
/* The same, where the traffic is known. */
Sync *sync_of_traffic(const Trace *trace, const Code *code, const Traffic *traffic, Task *task, Error *error);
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
/* For the place after its last gate, the thread's end. */
static inline uint64_t position_of_gate(const Sync *sync, ThreadId id, size_t place) {
    const Gates *gates = &sync->threads[id].gates;
    return place < gates->count ? gate_position(&gates->at[place])
                                : thread_instrs(&sync->trace->threads.at[id]);
}

/* The place of its first spin that ends after the position. */
size_t first_spin_from(const ThreadSync *thread, uint64_t position);

/* How many of the range's instructions spin. */
uint64_t instrs_spinning(const Sync *sync, InstrRange range);

/* False for NO_LOCK. */
static inline bool lock_is(const Sync *sync, LockId lock, LockKind kind) {
    return lock != NO_LOCK && sync->locks.at[lock].kind == kind;
}

static inline const Link *link_out(const Sync *sync, const Keyed *entry) {
    return &sync->threads[entry->value >> 32].links.at[(uint32_t)entry->value];
}

/* Fills in `link_count` and each thread's `links_out`, once all links are there. */
void index_links(Sync *sync, Task *task);
/* Fills in the sums of spins and each pool's order, once all gates are there. False if the jobs are
 * misnumbered. */
bool index_gates(Sync *sync);
