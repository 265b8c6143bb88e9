#include "trace/index/transfer.h"

#include "base/checksum.h"

#include <string.h>

void *transfer_bytes(Transfer *transfer, void *bytes, size_t size) {
    static const uint8_t PADDING[8];
    const size_t padded = transfer_padded(size);
    if (transfer->out && size) {
        fwrite(bytes, 1, size, transfer->out);
        fwrite(PADDING, 1, padded - size, transfer->out);
        transfer->crc = checksum_crc32(checksum_crc32(transfer->crc, bytes, size), PADDING, padded - size);
    }
    if (transfer->out)
        return bytes;
    if (padded > transfer->left) {
        transfer->overran = true;
        return NULL;
    }
    transfer->at += padded;
    transfer->left -= padded;
    return transfer->at - padded;
}

void transfer_value(Transfer *transfer, void *value, size_t size) {
    const void *stored = transfer_bytes(transfer, value, size);
    if (stored && !transfer->out)
        memcpy(value, stored, size);
}

void *transfer_items(Transfer *transfer, void *items, size_t *count, size_t item_bytes) {
    uint64_t stored_count = *count;
    transfer_value(transfer, &stored_count, sizeof stored_count);
    transfer->overran |= !transfer->out && stored_count > transfer->left / item_bytes;
    *count = transfer->overran ? 0 : stored_count;
    return transfer_bytes(transfer, items, *count * item_bytes);
}
