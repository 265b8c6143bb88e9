/* Unpacks a raw stream a piece at a time, in such a way that it can later start again at a piece.
 *
 * lz4 and deflate copy from the 64 kB that came before, so each piece is written just behind those bytes, its
 * window. To start again takes the piece's place in the file, and that window. */
#pragma once

#include "trace/containers/stream.h"

enum { WINDOW_BYTES = 64 << 10 };

typedef struct Unpacker Unpacker;

/* Anything but STREAM_OK sets `error` and leaves `*unpacker` NULL. */
StreamStatus unpacker_open(const char *path, Unpacker **opened, Error *error);
void unpacker_free(Unpacker *unpacker);
Container unpacker_container(const Unpacker *unpacker);
size_t unpacker_most_piece_bytes(const Unpacker *unpacker);

/* Where the next piece starts. False if there is no starting again from there. */
bool unpacker_place(const Unpacker *unpacker, PackedPlace *place);
/* A zeroed place is the file's start. */
void unpacker_go_to(Unpacker *unpacker, PackedPlace place, const uint8_t *window);
/* There may be a piece with any status. STREAM_END also stands for a file that stops between two of its
 * container's blocks, as it does when the tracer is cut off. */
StreamStatus unpacker_next(Unpacker *unpacker, uint8_t *piece, size_t *bytes, Error *error);
