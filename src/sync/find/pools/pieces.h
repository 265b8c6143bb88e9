/* A thread, cut where it looks at a scheduler's words and where it idles. */
#pragma once

#include "sync/find/pools/looks.h"

/* A spin, yield, sleep or wait that is not for a held lock; or the thread's end. */
typedef struct {
    uint64_t from, to;
    const Event *call; /* or NULL */
} Idling;

typedef ARRAY(Idling) Idlings;

/* In order. */
Idlings idlings_of(const Finder *finder, ThreadId id);

typedef enum {
    PIECE_OWN,  /* work that only this thread would have done */
    PIECE_JOB,  /* work that follows a look */
    PIECE_IDLE, /* from the look that found nothing */
} PieceKind;

typedef struct {
    uint64_t arrived; /* where the work before it ended */
    uint64_t from;    /* up to the next piece's */
    Look look;        /* the last before its work or its idling; zeroed if there is none */
    NodeId work;      /* of a job, or the first piece: a stack that it mostly runs */
    NodeId frame;     /* the stack that both made that look and called that work */
    NodeId callee;    /* what that called, if it is a library calling the program; or ROOT_NODE */
    PieceKind kind;
} Piece;

/* The first is the thread's own, and the last is idle. */
typedef ARRAY(Piece) Pieces;

/* The looks are the thread's, in order. */
Pieces pieces_of(const Finder *finder, const Look *looks, size_t count, const Idlings *idlings);

/* The one with the instruction after the position, or that the thread is then on its way to. */
static inline const Piece *piece_at(const Pieces *pieces, uint64_t position) {
    size_t next;
    BISECT(next, i, 1, pieces->count, pieces->at[i].arrived <= position);
    return &pieces->at[next - 1];
}

/* The position before the outermost short hold that one is in, or else that one. */
uint64_t outside_holds(const Finder *finder, Point point);
