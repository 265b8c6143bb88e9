#include "trace/raw/entries.h"

#include "base/memory.h"

#include <lz4.h>
#include <pthread.h>
#include <string.h>

enum { MOST_PIECES = 4 };

typedef struct {
    uint8_t *space;
    uint8_t *at; /* after its window, and placed so that entries are aligned */
    size_t bytes;
    PackedPlace place;
    uint64_t end_file_offset;
    bool is_resumable;
    StreamStatus status;
    Error error;
} Piece;

/* Without a helper one piece is used again and again, and stays in the processor's cache. With one, the
 * pieces are a ring: the reader has `current`, and `ready` more follow it. */
struct Pieces {
    Unpacker *unpacker;
    Piece ring[MOST_PIECES];
    size_t current, ready;
    ARRAY(char) packed_window;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_helper, is_unpacking, is_closing;
};

static uint8_t *start_of(const Pieces *pieces, Piece *piece, uint64_t plain_offset) {
    if (!piece->space)
        piece->space = memory_require(
            malloc(WINDOW_BYTES + sizeof(Entry) + unpacker_most_piece_bytes(pieces->unpacker)));
    return piece->space + WINDOW_BYTES + plain_offset % sizeof(Entry);
}

/* The two may be the same. Called with the lock, which it gives up meanwhile. */
static void unpack_after(Pieces *pieces, const Piece *before, Piece *piece) {
    pieces->is_unpacking = true;
    pthread_mutex_unlock(&pieces->lock);
    const uint8_t *window = before->at + before->bytes - WINDOW_BYTES;
    piece->is_resumable = unpacker_place(pieces->unpacker, &piece->place);
    piece->at = start_of(pieces, piece, piece->place.plain_offset);
    memmove(piece->at - WINDOW_BYTES, window, WINDOW_BYTES);
    piece->status = unpacker_next(pieces->unpacker, piece->at, &piece->bytes, &piece->error);
    PackedPlace end;
    unpacker_place(pieces->unpacker, &end);
    piece->end_file_offset = end.file_offset;
    if (piece->status == STREAM_END && end.plain_offset % sizeof(Entry)) {
        piece->status = STREAM_CUT_SHORT;
        error_set(&piece->error, ERROR_FAILED, "it ends in the middle of an entry");
    }
    pthread_mutex_lock(&pieces->lock);
    pieces->is_unpacking = false;
}

static void show_piece(Entries *entries, const Piece *piece, uint64_t ordinal) {
    const uint64_t end_offset = piece->place.plain_offset + piece->bytes;
    entries->end = (const Entry *)(const void *)(piece->at + piece->bytes - end_offset % sizeof(Entry));
    entries->end_ordinal = end_offset / sizeof(Entry);
    entries->at = entries->end - (entries->end_ordinal - ordinal);
    entries->file_offset = piece->end_file_offset;
    entries->status = piece->status;
    if (piece->status != STREAM_OK)
        entries->error = piece->error;
}

static const Piece *next_piece(Pieces *pieces) {
    pthread_mutex_lock(&pieces->lock);
    while (pieces->has_helper && !pieces->ready)
        pthread_cond_wait(&pieces->changed, &pieces->lock);
    if (pieces->ready) {
        pieces->current = (pieces->current + 1) % MOST_PIECES;
        pieces->ready--;
    } else {
        unpack_after(pieces, &pieces->ring[pieces->current], &pieces->ring[pieces->current]);
    }
    const Piece *piece = &pieces->ring[pieces->current];
    pthread_cond_broadcast(&pieces->changed);
    pthread_mutex_unlock(&pieces->lock);
    return piece;
}

/* The entries that are left lie in the next piece's window. */
void entries_fetch(Entries *entries) {
    const uint64_t ordinal = entries_ordinal(entries);
    show_piece(entries, next_piece(entries->pieces), ordinal);
}

void entries_expect_help(Entries *entries) {
    pthread_mutex_lock(&entries->pieces->lock);
    entries->pieces->has_helper = true;
    pthread_mutex_unlock(&entries->pieces->lock);
}

void entries_help(Entries *entries) {
    Pieces *pieces = entries->pieces;
    pthread_mutex_lock(&pieces->lock);
    while (!pieces->is_closing) {
        const size_t latest = (pieces->current + pieces->ready) % MOST_PIECES;
        if (pieces->is_unpacking || pieces->ready + 1 == MOST_PIECES) {
            pthread_cond_wait(&pieces->changed, &pieces->lock);
            continue;
        }
        if (pieces->ring[latest].status != STREAM_OK)
            break;
        unpack_after(pieces, &pieces->ring[latest], &pieces->ring[(latest + 1) % MOST_PIECES]);
        pieces->ready++;
        pthread_cond_broadcast(&pieces->changed);
    }
    pieces->has_helper = false;
    pthread_cond_broadcast(&pieces->changed);
    pthread_mutex_unlock(&pieces->lock);
}

bool entries_mark(Entries *entries, ResumePoint *point, const uint8_t **window) {
    Pieces *pieces = entries->pieces;
    const Piece *piece = &pieces->ring[pieces->current];
    if (!piece->is_resumable)
        return false;
    ARRAY_RESERVE(&pieces->packed_window, LZ4_COMPRESSBOUND(WINDOW_BYTES));
    point->place = piece->place;
    point->entry = entries_ordinal(entries);
    point->window_bytes =
        (uint64_t)LZ4_compress_default((const char *)piece->at - WINDOW_BYTES, pieces->packed_window.at,
                                       WINDOW_BYTES, LZ4_COMPRESSBOUND(WINDOW_BYTES));
    *window = (const uint8_t *)pieces->packed_window.at;
    return true;
}

void entries_resume(Entries *entries, const ResumePoint *point, const uint8_t *window) {
    Pieces *pieces = entries->pieces;
    Piece *piece = &pieces->ring[pieces->current];
    assert(!pieces->has_helper && !pieces->ready);
    *piece = (Piece){piece->space, .place = point->place};
    piece->at = start_of(pieces, piece, point->place.plain_offset);
    memset(piece->at - WINDOW_BYTES, 0, WINDOW_BYTES);
    if (point->window_bytes)
        LZ4_decompress_safe((const char *)window, (char *)piece->at - WINDOW_BYTES, (int)point->window_bytes,
                            WINDOW_BYTES);
    unpacker_go_to(pieces->unpacker, point->place, piece->at - WINDOW_BYTES);
    piece = (Piece *)next_piece(pieces);
    const uint64_t first = point->place.plain_offset / sizeof(Entry),
                   end = (point->place.plain_offset + piece->bytes) / sizeof(Entry);
    const bool is_there = point->entry + ENTRIES_IN_SIGHT >= first && point->entry <= end;
    show_piece(entries, piece, is_there ? point->entry : end);
    if (!is_there) {
        entries->status = STREAM_CORRUPT;
        error_set(&entries->error, ERROR_FAILED, "it ends before the place that its index gives");
    }
}

StreamStatus entries_open(Entries *entries, const char *path, Error *error) {
    *entries = (Entries){.pieces = NEW(Pieces, 1)};
    *entries->pieces = (Pieces){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    const StreamStatus status = unpacker_open(path, &entries->pieces->unpacker, error);
    if (status != STREAM_OK)
        return status;
    entries->container = unpacker_container(entries->pieces->unpacker);
    entries_resume(entries, &(ResumePoint){0}, NULL);
    return STREAM_OK;
}

void entries_free(Entries *entries) {
    Pieces *pieces = entries->pieces;
    pthread_mutex_lock(&pieces->lock);
    pieces->is_closing = true;
    pthread_cond_broadcast(&pieces->changed);
    while (pieces->has_helper)
        pthread_cond_wait(&pieces->changed, &pieces->lock);
    pthread_mutex_unlock(&pieces->lock);
    for (size_t i = 0; i < MOST_PIECES; i++)
        free(pieces->ring[i].space);
    unpacker_free(pieces->unpacker);
    ARRAY_FREE(&pieces->packed_window);
    free(pieces);
}
