/* The first half of the code pass: boils records down to the few that move the stack. stacker.h is the
 * second.
 *
 * Most instructions stay within the function, inlined or not, of the one before, which takes one comparison
 * to tell. The rest, and those after a call or a return, become notes. A scan keeps nothing from earlier
 * chunks, so the chunks of one thread are scanned in parallel. It also holds each new encoding against the
 * binaries. */
#pragma once

#include "code/names/program.h"
#include "trace/pass.h"
#include "trace/record_group.h"

typedef enum {
    MOVE_FALL, /* on to the next address, by a conditional branch, or from before the scan began */
    MOVE_JUMP,
    MOVE_INDIRECT_JUMP,
    MOVE_CALL,
    MOVE_RETURN,
    MOVE_SWITCH,    /* a jump to another stack, whose return address was loaded from near `slot` */
    MOVE_INTERRUPT, /* a signal handler or kernel code starts */
    MOVE_RESUME,    /* and ends */
    MOVE_BREAK,     /* instructions were left out here, so the stack is unknown */
    MOVE_INLINED,   /* to another scope of the function. It also follows any other move that leads into one */
    MOVE_ATOMIC,    /* no move: the instruction before `position` read and wrote `slot` in one step */
} MoveKind;

typedef struct {
    uint64_t position; /* of the instruction that it leads to */
    uint64_t from;     /* the address after the instruction that moved */
    uint64_t slot;     /* where a call or return keeps the return address; 0 if the trace does not say */
    uint64_t target;   /* 0 if the scan ended before it came */
    union {            /* these as in the target's CodeSpan */
        uint64_t function;
        const SourceScope *inlined;
    };
    ModuleId module;
    uint8_t primitive;
    uint8_t kind; /* MoveKind */
    uint32_t unused;
} Move;

typedef ARRAY(Move) Moves;
typedef ARRAY(RecordGroup) RecordGroups;

enum { SPANS_REMEMBERED = 4096 };

typedef struct {
    Program *program;
    const Thread *thread;
    uint64_t type_bits;
    bool skips_atomics; /* for a caller that has no use for MOVE_ATOMIC */
    Moves moves;
    RecordGroups groups; /* of the latest records */
    Map differing;       /* the fingerprints of binaries that the trace contradicts */

    CodeSpan span;         /* of the latest instruction; empty to force a note */
    uint64_t pc, next_pc;  /* its address, and the one after it */
    uint64_t access;       /* the latest address that was loaded or stored */
    uint8_t pending;       /* the MoveKind of the latest instruction */
    bool has_new_encoding; /* for the next instruction */
    bool aborting;         /* the next signal marker is only that of a restartable sequence */
    ModuleId preferred;
    CodeSpan *remembered; /* by a hash of the address */
} Scanner;

Scanner scanner_new(Program *program, const Trace *trace, ThreadId thread);
void scanner_free(Scanner *scanner);

/* At the start of each range. */
void scanner_enter(Scanner *scanner, const PassPlace *place);
/* Appends to `moves`, and returns the position after the records. The pass must follow the encodings. */
uint64_t scanner_take(Scanner *scanner, const PassPlace *place, const Record *records, size_t count);
/* Notes a move of the last instruction, whose target the next scan will find. */
void scanner_finish(Scanner *scanner, uint64_t position);

/* Whether instructions are missing just before the position: a window opens there, a hole ends, or a program
 * starts. */
static inline bool event_is_break(const Event *event) {
    return event->instrs > 0 &&
           (event->kind == EVENT_WINDOW || event->kind == EVENT_HOLE || event->kind == EVENT_EXEC);
}

/* Whether the trace's encodings are those of a real machine. */
static inline bool has_machine_code(uint64_t type_bits) {
    return type_bits & FILE_TYPE_ENCODINGS && !(type_bits & FILE_TYPE_SYNTHETIC_ISA);
}

static inline bool has_all_accesses(uint64_t type_bits) {
    return !(type_bits & (FILE_TYPE_NO_DATA | FILE_TYPE_FILTERED));
}

uint64_t thread_type_bits(const Trace *trace, const Thread *thread);

/* Where an instruction lies: without its tag, or Thumb's low bit. */
static inline uint64_t instruction_address(Architecture architecture, uint64_t value) {
    return address_untagged(architecture, value) & (architecture == ARCH_ARM ? ~UINT64_C(1) : UINT64_MAX);
}
