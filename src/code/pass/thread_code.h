/* What the code pass keeps of one thread. It holds addresses and no names.
 *
 * The thread's instructions are cut into blocks, each with counts by node of the thread's call tree. Eight
 * blocks make one of the next level, so any range is a few dozen blocks and two ragged ends. The ends can be
 * estimated, or replayed from the last restart before them, which has the stacks as they were there. Most
 * ranges end where a thread synchronises, so the blocks with such a place keep their stints, while there is
 * room. */
#pragma once

#include "code/pass/fibers.h"
#include "code/pass/moves.h"
#include "code/profile/tree.h"
#include "trace/index/transfer.h"

typedef enum {
    ORIGIN_BINARY,  /* a binary gives its bounds */
    ORIGIN_CALLED,  /* the trace calls this address */
    ORIGIN_INSIDE,  /* the trace was first seen here, somewhere within it */
    ORIGIN_INLINED, /* it was inlined at this address, among others */
} Origin;

typedef struct {
    uint64_t address;
    uint64_t key;    /* if it is inlined, its SourceFunction's */
    uint32_t module; /* ModuleId */
    uint16_t origin; /* Origin */
    uint16_t is_own; /* 0 or 1: no library's */
} CodePlace;

typedef struct {
    uint64_t slot, return_address;
    NodeId node, parent;
    FunctionId function;
    uint32_t depth;
    NodeId leaf; /* `node`, or below it that of the inlined function that it has come to */
    uint32_t unused;
} Frame;

/* All about a stack but its frames. */
typedef struct {
    uint64_t highest_slot;     /* 0 until one is seen */
    uint32_t id, resumes;      /* the id of the stack that it interrupted, or 0 */
    uint32_t may_reveal;       /* how many more callers may turn up below it */
    uint32_t frame_count;      /* when saved */
    uint32_t spell, inherited; /* its place among the spells, plus 1; the frames that are from before that */
} StackFacts;

/* What a stacker remembers, beside its stacks and its tree. */
typedef struct {
    Move deferred;      /* a move whose target is still to come; MOVE_FALL if there is none */
    uint64_t called_at; /* the position of the latest move, if that was a call */
    uint32_t deferred_stack, next_stack_id;
    /* Each is 0 or 1. */
    uint16_t may_have_switched; /* an indirect jump has come since the last call */
    uint8_t ignores_slots;      /* Go moves its stacks */
    uint8_t has_resumed;        /* the latest move ended a handler */
    uint32_t next_adoption;
} StackerState;

typedef struct {
    uint64_t position;
    StackerState state;
    uint32_t functions, nodes;
    uint64_t first_stack, first_frame; /* in the saved ones; the current stack comes last */
    uint64_t stack_count;
} Restart;

/* A node may come more than once in a block, if its counts need more bits. */
typedef struct {
    NodeId node;
    uint32_t instrs, calls;
} BlockEntry;

typedef struct {
    uint64_t start, end; /* positions */
    uint64_t first_entry;
    uint32_t entry_count;
    NodeId heaviest;
} Block;

enum { BLOCK_FAN_OUT = 8 };

/* As a Stint of replay.h, with the thread's own node. */
typedef struct {
    uint64_t from;
    uint32_t instrs;
    uint32_t node : 31;
    uint32_t called : 1;
} KeptStint;

/* Where an event of the thread's history happened. */
typedef struct {
    uint64_t own_return_address; /* after the innermost call that the program's own code made; or 0 */
    NodeId node;
    uint32_t unused;
} EventSite;

/* A call of a synchronising function. */
typedef struct {
    uint64_t position;     /* before its first instruction */
    uint64_t address;      /* of its first atomic access; 0 if it made none */
    uint64_t last_address; /* of its last */
    uint32_t to_first, to_last,
        to_return; /* instructions up to and including those, and its function's return */
    uint32_t node : 24;
    uint32_t primitive : 8;
} Operation;

typedef struct {
    uint64_t module, fingerprint; /* of its binary; 0 for none */
} ModuleUse;

enum { LAST_ATOMICS = 6 };

typedef struct {
    uint64_t inputs;     /* a checksum of the thread's files and modules.log */
    uint64_t stacks_cut; /* 0 or 1: some stacks were too deep or too many to keep whole */
    uint64_t
        last_atomics[LAST_ATOMICS]; /* what its last ones outside any operation touched, in no order; or 0 */
} ThreadCodeFacts;

typedef struct {
    ThreadCodeFacts facts;
    ARRAY(CodePlace) functions;
    Nodes nodes;
    ARRAY(NodeId) bottoms; /* nodes of stacks that began in the middle, which nothing else shares */
    ARRAY(Block) blocks;   /* level by level, the finest first */
    ARRAY(uint64_t) level_ends;
    ARRAY(BlockEntry) entries;
    ARRAY(KeptStint) stints; /* in order; all of some of the finest blocks */
    ARRAY(Restart) restarts;
    ARRAY(StackFacts) saved_stacks;
    ARRAY(Frame) saved_frames;
    ARRAY(EventSite) sites; /* by event */
    ARRAY(Operation) operations;
    Fibers fibers;
    ARRAY(ModuleUse) modules;
    ARRAY(uint64_t) contradicted; /* fingerprints of binaries that are not this process's */
    ARRAY(Block)
    parts; /* only from a bundle: some of the finest blocks again, cut where threads synchronise */
} ThreadCode;

/* Writes or reads it. What is read borrows its arrays. */
void thread_code_transfer(Transfer *transfer, ThreadCode *code);
/* Whether every id and length in one from outside is within bounds. */
bool thread_code_is_sound(const ThreadCode *code, const Thread *thread, size_t module_count);
/* Leaves it zeroed. */
void thread_code_free(ThreadCode *code);

typedef struct {
    const Block *at;
    size_t count;
} Level;

static inline Level code_level(const ThreadCode *code, size_t level) {
    const size_t first = level ? code->level_ends.at[level - 1] : 0;
    return level < code->level_ends.count
               ? (Level){code->blocks.at + first, code->level_ends.at[level] - first}
               : (Level){0};
}

/* The place of the block with the instruction after the position; `count` past the end. */
size_t level_find(Level level, uint64_t position);
