/* Opens ELF files, and finds those that hold their debug information. Only local files are tried. */
#pragma once

#include "base/text.h"
#include "binary/binary.h"

#include <libelf.h>

typedef struct ElfFile {
    Elf *elf;         /* NULL if there is none */
    Messages buffers; /* what was unpacked for it */
} ElfFile;

ElfFile elf_file_open(const char *path, Error *error);
/* Borrows the bytes. */
ElfFile elf_file_of_image(uint8_t *bytes, size_t size);
void elf_file_close(ElfFile *file);

/* By its build id or its debug link. */
ElfFile elf_find_debug_file(Elf *elf, const char *path, SearchFolders folders);
/* The one in its .gnu_debugdata section. */
ElfFile elf_mini_debug_file(Elf *elf);
/* Unpacks the sections that are packed with zstd, which libelf before 0.189 cannot. */
void elf_unpack_sections(ElfFile *file);

/* NULL if there is none. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);
