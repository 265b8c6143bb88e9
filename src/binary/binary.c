#include "binary/binary.h"

#include "base/checksum.h"
#include "binary/elf_files.h"
#include "binary/elf_symbols.h"
#include "binary/names.h"

#include <gelf.h>
#include <string.h>

typedef struct {
    uint64_t address, size;
    const uint8_t *bytes;
} Contents;

struct Binary {
    ElfFile file, debug, mini; /* the last has symbols alone */
    uint64_t base, fingerprint;
    uint64_t entry, main; /* addresses, or 0 */
    bool is_go;
    ARRAY(Contents) segments;
    SymbolList functions, data;
    DebugInfo *debug_info;
};

/* Opening */

static bool read_segments(Binary *binary, Error *error) {
    size_t size, count = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(binary->file.elf, &size);
    uint32_t crc = 0;
    GElf_Ehdr file;
    GElf_Phdr header;
    elf_getphdrnum(binary->file.elf, &count);
    for (size_t i = 0; bytes && i < count && gelf_getphdr(binary->file.elf, (int)i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        if (header.p_offset > size || header.p_filesz > size - header.p_offset)
            return FAIL(error, "it is cut short");
        binary->base = binary->segments.count ? binary->base : header.p_vaddr & ~UINT64_C(0xfff);
        ARRAY_PUSH(&binary->segments, (Contents){header.p_vaddr, header.p_filesz, bytes + header.p_offset});
        crc = header.p_flags & PF_X ? checksum_crc32(crc, bytes + header.p_offset, header.p_filesz) : crc;
    }
    binary->entry = gelf_getehdr(binary->file.elf, &file) ? file.e_entry : 0;
    binary->fingerprint = (uint64_t)crc << 32;
    return binary->segments.count || FAIL(error, "it holds no code");
}

static void survey_functions(Binary *binary) {
    uint32_t crc = debug_info_fingerprint(binary->debug_info);
    ARRAY_EACH (symbol, &binary->functions) {
        crc =
            checksum_crc32(crc, (uint64_t[]){symbol->start, symbol->end, symbol->function, symbol->primitive},
                           4 * sizeof(uint64_t));
        binary->is_go |= symbol->primitive == PRIMITIVE_PARK;
        binary->main = symbol->name && strcmp(symbol->name, "main") == 0 ? symbol->start : binary->main;
    }
    binary->fingerprint |= crc | 1;
}

static Binary *binary_new(ElfFile file, const char *path, SearchFolders folders, Error *error) {
    Binary *binary = NEW(Binary, 1);
    binary->file = file;
    if (!read_segments(binary, error)) {
        binary_free(binary);
        return NULL;
    }
    if (path)
        binary->debug = elf_find_debug_file(file.elf, path, folders);
    if (!binary->debug.elf)
        binary->mini = elf_mini_debug_file(file.elf);
    elf_read_symbols(file.elf, binary->debug.elf ? binary->debug.elf : binary->mini.elf, &binary->functions,
                     &binary->data);
    binary->debug_info = debug_info_new(binary->debug.elf ? &binary->debug : &binary->file);
    survey_functions(binary);
    return binary;
}

Binary *binary_open(const char *path, SearchFolders folders, Error *error) {
    const ElfFile file = elf_file_open(path, error);
    return file.elf ? binary_new(file, path, folders, error) : NULL;
}

Binary *binary_of_image(uint8_t *bytes, size_t size, Error *error) {
    return binary_new(elf_file_of_image(bytes, size), NULL, (SearchFolders){0}, error);
}

void binary_free(Binary *binary) {
    if (!binary)
        return;
    debug_info_free(binary->debug_info);
    elf_file_close(&binary->mini);
    elf_file_close(&binary->debug);
    elf_file_close(&binary->file);
    symbols_free(&binary->functions);
    symbols_free(&binary->data);
    ARRAY_FREE(&binary->segments);

    free(binary);
}

/* Questions */

uint64_t binary_fingerprint(const Binary *binary) {
    return binary->fingerprint;
}

uint64_t binary_data_fingerprint(const Binary *binary) {
    uint64_t hash = 0;
    ARRAY_EACH (symbol, &binary->data)
        hash = checksum_hash_text(hash + symbol->start + (symbol->end << 32), symbol->name);
    return hash;
}

uint64_t binary_base(const Binary *binary) {
    return binary->base;
}

const uint8_t *binary_bytes(const Binary *binary, uint64_t address, size_t size) {
    ARRAY_EACH (segment, &binary->segments)
        if (address - segment->address < segment->size &&
            size <= segment->size - (address - segment->address))
            return segment->bytes + (address - segment->address);
    return NULL;
}

const SymbolList *binary_functions(const Binary *binary) {
    return &binary->functions;
}

const SymbolList *binary_data(const Binary *binary) {
    return &binary->data;
}

size_t symbols_find(const SymbolList *symbols, uint64_t address) {
    size_t place;
    BISECT(place, i, 0, symbols->count, symbols->at[i].end <= address);
    return place;
}

const Symbol *symbols_at(const SymbolList *symbols, uint64_t address) {
    const size_t place = symbols_find(symbols, address);
    return place < symbols->count && symbols->at[place].start <= address ? &symbols->at[place] : NULL;
}

DebugInfo *binary_debug_info(const Binary *binary) {
    return binary->debug_info;
}

bool binary_is_go(const Binary *binary) {
    return binary->is_go;
}

bool binary_is_library_code(Binary *binary, uint64_t address) {
    const Symbol *symbol = symbols_at(&binary->functions, address);
    const SourceScope *scope = debug_scope_at(binary->debug_info, address).scope;
    if (scope)
        return scope_outermost(scope)->function->is_library;
    return address == binary->entry || (symbol && symbol->name && is_library_name(symbol->name)) ||
           (binary->main && debug_scope_at(binary->debug_info, binary->main).scope);
}
