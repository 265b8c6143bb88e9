/* The input is snappy frames, which must give the same bytes however they are fed and drained. */
#include "exercise.h"

#include "base/checksum.h"
#include "trace/containers/codec.h"

typedef struct {
    uint32_t crc;
    CodecStatus status;
} Outcome;

static Outcome unpack(const uint8_t *data, size_t size, size_t in_step, size_t out_step) {
    uint8_t *buffer = NEW(uint8_t, out_step);
    void *state = CODEC_SNAPPY.start();
    Outcome outcome = {0};
    Bytes rest = {(uint8_t *)data, size};
    for (bool moved = true; moved && outcome.status != CODEC_CORRUPT;) {
        Bytes in = {rest.at, MIN(rest.left, in_step)}, out = {buffer, out_step};
        outcome.status = CODEC_SNAPPY.step(state, &in, &out);
        outcome.crc = checksum_crc32(outcome.crc, buffer, out_step - out.left);
        moved = in.at > rest.at || out.at > buffer;
        bytes_skip(&rest, (size_t)(in.at - rest.at));
    }
    REQUIRE(rest.left == 0 || outcome.status == CODEC_CORRUPT);
    CODEC_SNAPPY.end(state);
    free(buffer);
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Outcome at_once = unpack(data, size, size, 1 << 16);
    const Outcome in_pieces = unpack(data, size, 1 + size % 13, 1 + size % 509);
    REQUIRE(at_once.crc == in_pieces.crc && at_once.status == in_pieces.status);
    return 0;
}
