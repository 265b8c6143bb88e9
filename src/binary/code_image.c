#include "binary/code_image.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Code is read as it is needed, since a program runs little of a large binary. The pieces overlap by more
 * than the longest block, so that each block lies within one. */
enum { PAGE_BYTES = 4096, PIECE_BYTES = 256 << 10, OVERLAP_BYTES = 64 << 10 };

typedef struct {
    uint64_t offset, bytes, file_offset;
} CodeSegment;

struct CodeImage {
    char *path;
    uint64_t stamp, modified_us, entry_offset, loaded_bytes;
    ARRAY(CodeSegment) segments;

    pthread_mutex_t lock;
    Map pieces; /* by the offset of their first byte */
    Map places; /* by offset: in `decoded`, plus 1 */
    ARRAY(DecodedInstr) decoded;
};

static uint64_t stamp_of(int descriptor, uint64_t *modified_us) {
    struct stat status = {0};
    fstat(descriptor, &status);
    const int64_t parts[] = {status.st_size,         (int64_t)status.st_ino, status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec, status.st_ctim.tv_sec,  status.st_ctim.tv_nsec};
    *modified_us = (uint64_t)status.st_mtim.tv_sec * 1000000 + (uint64_t)status.st_mtim.tv_nsec / 1000;
    return checksum_hash(0, parts, sizeof parts);
}

static bool read_headers(CodeImage *image, Elf *elf) {
    GElf_Ehdr file;
    GElf_Phdr header;
    uint64_t base = UINT64_MAX;
    if (!gelf_getehdr(elf, &file))
        return false;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        base = MIN(base, header.p_vaddr / PAGE_BYTES * PAGE_BYTES);
        image->loaded_bytes =
            (header.p_vaddr + header.p_memsz - base + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
        if (header.p_flags & PF_X)
            ARRAY_PUSH(&image->segments,
                       (CodeSegment){header.p_vaddr - base, header.p_filesz, header.p_offset});
    }
    image->entry_offset = file.e_entry - base;
    return true;
}

CodeImage *code_image_open(const char *path, Error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_set(error, ERROR_FAILED, "cannot read: %s", strerror(errno));
        return NULL;
    }
    CodeImage *image = NEW(CodeImage, 1);
    *image = (CodeImage){memory_format("%s", path), .lock = PTHREAD_MUTEX_INITIALIZER};
    image->stamp = stamp_of(descriptor, &image->modified_us);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    const bool ok = read_headers(image, elf) || FAIL(error, "it is no ELF file");
    elf_end(elf);
    close(descriptor);
    if (ok)
        return image;
    code_image_free(image);
    return NULL;
}

static uint8_t *piece_of(uint64_t value) {
    return (uint8_t *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr): a map holds only numbers */
}

void code_image_free(CodeImage *image) {
    if (!image)
        return;
    MAP_EACH (piece, &image->pieces)
        free(piece_of(piece->value));
    map_free(&image->pieces);
    map_free(&image->places);
    ARRAY_FREE(&image->decoded);
    ARRAY_FREE(&image->segments);
    free(image->path);
    free(image);
}

uint64_t code_image_stamp(const CodeImage *image) {
    return image->stamp;
}

uint64_t code_image_modified_us(const CodeImage *image) {
    return image->modified_us;
}

bool code_image_fits(const CodeImage *image, const Module *module) {
    return (!module->entry || module->entry - module->base == image->entry_offset) &&
           module->end - module->base == image->loaded_bytes;
}

static uint8_t *read_piece(const CodeImage *image, uint64_t file_offset, size_t bytes) {
    uint8_t *piece = memory_require(malloc(bytes));
    const int descriptor = open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool ok = descriptor >= 0 &&
                    pread(descriptor, piece, bytes, (off_t)file_offset) == (ssize_t)bytes &&
                    stamp_of(descriptor, &(uint64_t){0}) == image->stamp;
    if (descriptor >= 0)
        close(descriptor);
    if (ok)
        return piece;
    free(piece);
    return NULL;
}

static const uint8_t *bytes_at(CodeImage *image, uint64_t offset, size_t *left, Error *error) {
    ARRAY_EACH (segment, &image->segments) {
        if (offset - segment->offset >= segment->bytes)
            continue;
        const uint64_t within = (offset - segment->offset) % PIECE_BYTES,
                       start = offset - segment->offset - within;
        const size_t bytes = MIN(segment->bytes - start, PIECE_BYTES + OVERLAP_BYTES);
        uint64_t *piece = map_at(&image->pieces, offset - within);
        if (!*piece)
            *piece = (uintptr_t)read_piece(image, segment->file_offset + start, bytes);
        *left = bytes - within;
        if (*piece)
            return piece_of(*piece) + within;
        error_set(error, ERROR_FAILED, "is cut short, or has changed since the trace was opened");
        return NULL;
    }
    error_set(error, ERROR_FAILED, "has no code there");
    return NULL;
}

const uint8_t *code_image_decode(CodeImage *image, uint64_t offset, DecodedInstr *instrs, size_t count,
                                 Error *error) {
    pthread_mutex_lock(&image->lock);
    size_t left = 0, done = 0;
    const uint8_t *bytes = bytes_at(image, offset, &left, error);
    for (DecodedInstr *instr = instrs; bytes && instr < instrs + count; done += instr++->length) {
        uint64_t *place = map_at(&image->places, offset + done);
        if (!*place && decode_accesses(bytes + done, left - done, instr)) {
            ARRAY_PUSH(&image->decoded, *instr);
            *place = image->decoded.count;
        }
        if (!*place || image->decoded.at[*place - 1].length > left - done) {
            error_set(error, ERROR_FAILED, "has an instruction there that we do not know");
            bytes = NULL;
            break;
        }
        *instr = image->decoded.at[*place - 1];
    }
    pthread_mutex_unlock(&image->lock);
    return bytes;
}
