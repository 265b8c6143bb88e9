/* .eh_frame has an entry for nearly every function, stripped or not. libdw finds the entries, and leaves
 * their first two fields, the function's start and size, in the encoding that their common entry names. */
#include "binary/elf_symbols.h"

#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>

enum { FORM_BITS = 0x0f, BASE_BITS = 0x70 };

/* 0 for an encoding of variable size, which no compiler uses here. */
static size_t encoded_size(uint8_t encoding, size_t pointer_bytes) {
    switch (encoding & FORM_BITS & ~DW_EH_PE_signed) {
    case DW_EH_PE_absptr: return pointer_bytes;
    case DW_EH_PE_udata2: return 2;
    case DW_EH_PE_udata4: return 4;
    case DW_EH_PE_udata8: return 8;
    default: return 0;
    }
}

static uint64_t decode(const uint8_t *at, size_t size, bool is_signed) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return is_signed ? (value ^ sign) - sign : value;
}

/* Each letter of the augmentation has its data, in order; that of R is the encoding. */
static uint8_t address_encoding(const Dwarf_CIE *common, size_t pointer_bytes) {
    size_t at = 0;
    for (const char *letter = common->augmentation; *letter && at < common->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return common->augmentation_data[at];
        if (*letter == 'P')
            at += encoded_size(common->augmentation_data[at], pointer_bytes);
        at += *letter == 'P' || *letter == 'L';
    }
    return DW_EH_PE_absptr;
}

void elf_read_unwind_bounds(Elf *elf, SymbolList *bounds) {
    Elf_Scn *section = elf_section_named(elf, ".eh_frame");
    Elf_Data *contents = section ? elf_rawdata(section, NULL) : NULL;
    GElf_Ehdr file;
    GElf_Shdr header;
    if (!contents || !contents->d_buf || !gelf_getehdr(elf, &file) || !gelf_getshdr(section, &header))
        return;
    const size_t pointer_bytes = file.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    Map encodings = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(file.e_ident, contents, true, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            *map_at(&encodings, at) = address_encoding(&entry.cie, pointer_bytes);
            continue;
        }
        const uint8_t encoding = (uint8_t)map_get(&encodings, entry.fde.CIE_pointer),
                      *fields = entry.fde.start;
        const size_t size = encoded_size(encoding, pointer_bytes);
        if (size == 0 || fields + 2 * size > entry.fde.end)
            continue;
        uint64_t start = decode(fields, size, encoding & DW_EH_PE_signed);
        if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
            start += header.sh_addr + (uint64_t)(fields - (const uint8_t *)contents->d_buf);
        ARRAY_PUSH(bounds, (Symbol){start, start + decode(fields + size, size, false), start});
    }
    map_free(&encodings);
}
