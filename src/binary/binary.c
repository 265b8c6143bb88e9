#include "binary/binary.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/elf_symbols.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

typedef struct {
    uint64_t address, size;
    const uint8_t *bytes;
} Contents;

typedef struct {
    uint64_t start, end;
    Dwarf_Die unit;
} UnitRange;

struct Binary {
    Elf *elf, *debug;
    uint64_t base, fingerprint;
    ARRAY(Contents) segments;
    SymbolList functions, data;

    pthread_mutex_t lines_lock; /* libdw reads on demand, and not safely from several threads */
    bool lines_read;
    Dwarf *dwarf;
    ARRAY(UnitRange) units;
};

/* It is read and not mapped: a build may overwrite the file at any moment. */
static Elf *open_elf(const char *path, Error *error) {
    struct stat status;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_set(error, ERROR_FAILED, "cannot read: %s", strerror(errno));
        return NULL;
    }
    Elf *elf = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)
                   ? elf_begin(descriptor, ELF_C_READ, NULL)
                   : NULL;
    if (elf_kind(elf) != ELF_K_ELF || !elf_rawfile(elf, NULL) || elf_cntl(elf, ELF_C_FDDONE) != 0) {
        error_set(error, ERROR_FAILED, "it is no ELF file");
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

/* Debug files */

static bool is_debug_file_of(Elf *debug, Elf *elf) {
    const void *id, *debug_id;
    const ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    if (length > 0)
        return dwelf_elf_gnu_build_id(debug, &debug_id) == length &&
               memcmp(id, debug_id, (size_t)length) == 0;
    GElf_Word crc;
    size_t size;
    const char *bytes = elf_rawfile(debug, &size);
    return bytes && dwelf_elf_gnu_debuglink(elf, &crc) && checksum_crc32(0, bytes, size) == crc;
}

/* Takes `path`. */
static void try_debug_file(Binary *binary, char *path) {
    Elf *debug = binary->debug ? NULL : open_elf(path, &(Error){0});
    if (debug && elf_section_named(debug, ".symtab") && is_debug_file_of(debug, binary->elf))
        binary->debug = debug;
    else
        elf_end(debug);
    free(path);
}

/* Only local files are tried: libdwfl, which would ask a debuginfod server, is not used. */
static void find_debug_file(Binary *binary, const char *path, SearchFolders folders) {
    const uint8_t *id;
    const ssize_t id_length = dwelf_elf_gnu_build_id(binary->elf, (const void **)&id);
    Text by_id = {0};
    for (ssize_t i = 0; i < id_length; i++)
        text_append(&by_id, i == 0 ? ".build-id/%02x/" : "%02x", id[i]);
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &(GElf_Word){0});
    char *home = path_folder(path);
    for (size_t i = 0; i <= folders.count; i++) {
        const char *folder = i < folders.count ? folders.at[i] : "";
        if (by_id.count) {
            try_debug_file(binary, memory_format("%s" SYSTEM_DEBUG_FOLDER "/%s.debug", folder, by_id.at));
            try_debug_file(binary, memory_format("%s/%s.debug", folder, by_id.at));
        }
        if (link) {
            try_debug_file(binary, memory_format("%s/%s", *folder ? folder : home, link));
            try_debug_file(binary, memory_format("%s/.debug/%s", *folder ? folder : home, link));
            try_debug_file(binary, memory_format("%s" SYSTEM_DEBUG_FOLDER "/%s/%s", folder, home, link));
        }
    }
    free(home);
    ARRAY_FREE(&by_id);
}

char *binary_debug_file_beside(const char *path, const char *home) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    elf_version(EV_CURRENT);
    Elf *elf = descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ, NULL);
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0}) : NULL;
    char *found = NULL;
    for (int hidden = 0; link && !found && hidden < 2; hidden++) {
        found = memory_format("%s/%s%s", home, hidden ? ".debug/" : "", link);
        if (access(found, R_OK) != 0) {
            free(found);
            found = NULL;
        }
    }
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return found;
}

/* Opening */

static bool read_segments(Binary *binary, Error *error) {
    size_t size, count = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(binary->elf, &size);
    uint32_t crc = 0;
    GElf_Phdr header;
    elf_getphdrnum(binary->elf, &count);
    for (size_t i = 0; bytes && i < count && gelf_getphdr(binary->elf, (int)i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        if (header.p_offset > size || header.p_filesz > size - header.p_offset)
            return FAIL(error, "it is cut short");
        binary->base = binary->segments.count ? binary->base : header.p_vaddr & ~UINT64_C(0xfff);
        ARRAY_PUSH(&binary->segments, (Contents){header.p_vaddr, header.p_filesz, bytes + header.p_offset});
        crc = header.p_flags & PF_X ? checksum_crc32(crc, bytes + header.p_offset, header.p_filesz) : crc;
    }
    binary->fingerprint = (uint64_t)crc << 32;
    return binary->segments.count || FAIL(error, "it holds no code");
}

static Binary *binary_new(Elf *elf, const char *path, SearchFolders folders, Error *error) {
    Binary *binary = NEW(Binary, 1);
    *binary = (Binary){elf, .lines_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!read_segments(binary, error)) {
        binary_free(binary);
        return NULL;
    }
    if (path)
        find_debug_file(binary, path, folders);
    elf_read_symbols(elf, binary->debug, &binary->functions, &binary->data);
    uint32_t crc = 0;
    ARRAY_EACH (symbol, &binary->functions)
        crc =
            checksum_crc32(crc, (uint64_t[]){symbol->start, symbol->end, symbol->function, symbol->primitive},
                           4 * sizeof(uint64_t));
    binary->fingerprint |= crc | 1;
    return binary;
}

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static pthread_once_t libelf_started = PTHREAD_ONCE_INIT;

Binary *binary_open(const char *path, SearchFolders folders, Error *error) {
    pthread_once(&libelf_started, start_libelf);
    Elf *elf = open_elf(path, error);
    return elf ? binary_new(elf, path, folders, error) : NULL;
}

Binary *binary_of_image(uint8_t *bytes, size_t size, Error *error) {
    pthread_once(&libelf_started, start_libelf);
    return binary_new(elf_memory((char *)bytes, size), NULL, (SearchFolders){0}, error);
}

void binary_free(Binary *binary) {
    if (!binary)
        return;
    dwarf_end(binary->dwarf);
    elf_end(binary->debug);
    elf_end(binary->elf);
    symbols_free(&binary->functions);
    symbols_free(&binary->data);
    ARRAY_FREE(&binary->segments);
    ARRAY_FREE(&binary->units);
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

static int by_start(const void *left, const void *right) {
    return COMPARE(((const UnitRange *)left)->start, ((const UnitRange *)right)->start);
}

/* Not from .debug_aranges, which Clang leaves out. */
static void read_unit_ranges(Binary *binary) {
    binary->lines_read = true;
    binary->dwarf = dwarf_begin_elf(binary->debug ? binary->debug : binary->elf, DWARF_C_READ, NULL);
    UnitRange range;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
            if (range.start)
                ARRAY_PUSH(&binary->units, range);
    }
    ARRAY_SORT(&binary->units, by_start);
}

SourceLine binary_line(Binary *binary, uint64_t address) {
    SourceLine found = {0};
    pthread_mutex_lock(&binary->lines_lock);
    if (!binary->lines_read)
        read_unit_ranges(binary);
    size_t after;
    BISECT(after, i, 0, binary->units.count, binary->units.at[i].start <= address);
    Dwarf_Line *line = after && address < binary->units.at[after - 1].end
                           ? dwarf_getsrc_die(&binary->units.at[after - 1].unit, address)
                           : NULL;
    if (line && dwarf_lineno(line, &found.line) == 0 && found.line > 0)
        found.file = dwarf_linesrc(line, NULL, NULL);
    pthread_mutex_unlock(&binary->lines_lock);
    return found;
}

char *demangled(const char *symbol, bool with_parameters) {
    const size_t length = strcspn(symbol, "@");
    char *bare = memory_format("%.*s", (int)length, symbol);
    char *plain = *bare == '_'
                      ? cplus_demangle(bare, DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0))
                      : NULL;
    char *name = memory_format("%s%s", plain ? plain : bare, symbol + length);
    free(plain);
    free(bare);
    return name;
}
