#include "binary/elf_files.h"

#include "base/checksum.h"
#include "base/files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <lzma.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum { MOST_UNPACKED_TIMES = 256, COMPRESSED_BY_ZSTD = 2 };

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static pthread_once_t libelf_started = PTHREAD_ONCE_INIT;

/* It is read and not mapped: a build may overwrite the file at any moment. */
ElfFile elf_file_open(const char *path, Error *error) {
    struct stat status;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_set(error, ERROR_FAILED, "cannot read: %s", strerror(errno));
        return (ElfFile){0};
    }
    pthread_once(&libelf_started, start_libelf);
    Elf *elf = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)
                   ? elf_begin(descriptor, ELF_C_READ, NULL)
                   : NULL;
    if (elf_kind(elf) != ELF_K_ELF || !elf_rawfile(elf, NULL) || elf_cntl(elf, ELF_C_FDDONE) != 0) {
        error_set(error, ERROR_FAILED, "it is no ELF file");
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return (ElfFile){elf};
}

ElfFile elf_file_of_image(uint8_t *bytes, size_t size) {
    pthread_once(&libelf_started, start_libelf);
    return (ElfFile){elf_memory((char *)bytes, size)};
}

void elf_file_close(ElfFile *file) {
    elf_end(file->elf);
    messages_free(&file->buffers);
    file->elf = NULL;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name) {
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *found = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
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

/* Where debuginfod's clients keep what they have fetched. */
static void add_cached_places(const char *id, Messages *places) {
    static const char *const CACHES[][2] = {{"DEBUGINFOD_CACHE_PATH", ""},
                                            {"XDG_CACHE_HOME", "/debuginfod_client"},
                                            {"HOME", "/.cache/debuginfod_client"},
                                            {"HOME", "/.debuginfod_client_cache"}};
    for (size_t i = 0; i < COUNT_OF(CACHES); i++)
        if (getenv(CACHES[i][0]))
            ARRAY_PUSH(places, memory_format("%s%s/%s/debuginfo", getenv(CACHES[i][0]), CACHES[i][1], id));
}

static Messages debug_places(Elf *elf, const char *path, SearchFolders folders) {
    const uint8_t *bytes;
    const ssize_t id_length = dwelf_elf_gnu_build_id(elf, (const void **)&bytes);
    Text id = {0};
    for (ssize_t i = 0; i < id_length; i++)
        text_append(&id, "%02x", bytes[i]);
    const char *link = dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0});
    char *home = path_folder(path);
    Messages places = {0};
    for (size_t i = 0; i <= folders.count; i++) {
        const char *folder = i < folders.count ? folders.at[i] : "";
        if (id.count) {
            ARRAY_PUSH(&places, memory_format("%s" SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", folder,
                                              id.at, id.at + 2));
            ARRAY_PUSH(&places, memory_format("%s/.build-id/%.2s/%s.debug", folder, id.at, id.at + 2));
        }
        if (link) {
            ARRAY_PUSH(&places, memory_format("%s/%s", *folder ? folder : home, link));
            ARRAY_PUSH(&places, memory_format("%s/.debug/%s", *folder ? folder : home, link));
            ARRAY_PUSH(&places, memory_format("%s" SYSTEM_DEBUG_FOLDER "/%s/%s", folder, home, link));
        }
    }
    if (id.count)
        add_cached_places(id.at, &places);
    free(home);
    ARRAY_FREE(&id);
    return places;
}

/* libdwfl, which would ask a debuginfod server, is not used. */
ElfFile elf_find_debug_file(Elf *elf, const char *path, SearchFolders folders) {
    Messages places = debug_places(elf, path, folders);
    ElfFile debug = {0};
    for (size_t i = 0; i < places.count && !debug.elf; i++) {
        debug = elf_file_open(places.at[i], &(Error){0});
        if (debug.elf && !(elf_section_named(debug.elf, ".symtab") && is_debug_file_of(debug.elf, elf)))
            elf_file_close(&debug);
    }
    messages_free(&places);
    return debug;
}

char *binary_debug_file_beside(const char *path, const char *home) {
    ElfFile file = elf_file_open(path, &(Error){0});
    const char *link = file.elf ? dwelf_elf_gnu_debuglink(file.elf, &(GElf_Word){0}) : NULL;
    char *found = NULL;
    for (int hidden = 0; link && !found && hidden < 2; hidden++) {
        found = memory_format("%s/%s%s", home, hidden ? ".debug/" : "", link);
        if (access(found, R_OK) != 0) {
            free(found);
            found = NULL;
        }
    }
    elf_file_close(&file);
    return found;
}

/* Packed sections */

ElfFile elf_mini_debug_file(Elf *elf) {
    const Elf_Data *packed = elf_getdata(elf_section_named(elf, ".gnu_debugdata"), NULL);
    if (!packed || !packed->d_buf)
        return (ElfFile){0};
    const size_t room = MOST_UNPACKED_TIMES * packed->d_size; /* only what is used gets pages */
    uint8_t *bytes = NEW(uint8_t, room);
    size_t size = 0;
    ElfFile mini = lzma_stream_buffer_decode(&(uint64_t){UINT64_MAX}, 0, NULL, packed->d_buf, &(size_t){0},
                                             packed->d_size, bytes, &size, room) == LZMA_OK
                       ? elf_file_of_image(bytes, size)
                       : (ElfFile){0};
    ARRAY_PUSH(&mini.buffers, (char *)bytes);
    return mini;
}

void elf_unpack_sections(ElfFile *file) {
    const size_t lead = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    GElf_Shdr header;
    GElf_Chdr packing;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &packing) ||
            packing.ch_type != COMPRESSED_BY_ZSTD || packing.ch_size / MOST_UNPACKED_TIMES > header.sh_size)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        char *bytes = NEW(char, packing.ch_size);
        ARRAY_PUSH(&file->buffers, bytes);
        if (ZSTD_decompress(bytes, packing.ch_size, (const char *)data->d_buf + lead, data->d_size - lead) !=
            packing.ch_size)
            continue;
        *data = (Elf_Data){bytes, ELF_T_BYTE, data->d_version, packing.ch_size, .d_align = 1};
        header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        header.sh_size = packing.ch_size;
        gelf_update_shdr(section, &header);
    }
}
