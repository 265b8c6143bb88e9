/* The stubs of the PLT have no symbols. Each is named after the relocation of the slot that it jumps through.
 */
#include "binary/elf_symbols.h"

#include "base/map.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ARRAY(const char *) names; /* NULL where there is none */
    Map by_slot;               /* index + 1 */
    size_t lazy_count;         /* the first names are those of the PLT's own table, in its order */
} Imports;

static bool read_relocation(Elf_Data *table, bool with_addend, int index, GElf_Rela *relocation) {
    GElf_Rel plain;
    if (with_addend)
        return gelf_getrela(table, index, relocation);
    if (!gelf_getrel(table, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

/* A relocation without a symbol calls a resolver, whose name is the function's. */
static void read_imports(Elf *elf, Elf_Scn *section, const SymbolList *functions, Imports *imports) {
    GElf_Shdr header, symbols_header;
    Elf_Scn *symbols = gelf_getshdr(section, &header) ? elf_getscn(elf, header.sh_link) : NULL;
    if (!gelf_getshdr(symbols, &symbols_header))
        return;
    GElf_Rela relocation;
    for (int i = 0; read_relocation(elf_getdata(section, NULL), header.sh_type == SHT_RELA, i, &relocation);
         i++) {
        GElf_Sym symbol;
        const int index = (int)GELF_R_SYM(relocation.r_info);
        const Symbol *resolver = symbols_at(functions, (uint64_t)relocation.r_addend);
        const char *name = resolver ? resolver->name : NULL;
        if (index && gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
            name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
        ARRAY_PUSH(&imports->names, name);
        *map_at(&imports->by_slot, relocation.r_offset) = imports->names.count;
    }
}

static void add_stub(SymbolList *stubs, uint64_t start, uint64_t size, const char *name) {
    ARRAY_PUSH(stubs, (Symbol){start, start + size, start,
                               name ? memory_format("%s@plt", name) : memory_format(".plt")});
}

/* On x86-64 a stub holds a jump through its slot, relative to the next instruction. */
static const char *name_by_slot(const Imports *imports, const uint8_t *stub, size_t size, uint64_t address) {
    enum { JUMP_BYTES = 6 };
    const uint8_t *jump = memmem(stub, size, "\xff\x25", 2);
    if (!jump || jump + JUMP_BYTES > stub + size)
        return NULL;
    int32_t distance;
    memcpy(&distance, jump + 2, sizeof distance);
    const uint64_t place =
        map_get(&imports->by_slot, address + (uint64_t)(jump + JUMP_BYTES - stub + distance));
    return place ? imports->names.at[place - 1] : NULL;
}

static void read_stub_section(Elf *elf, const char *name, const Imports *imports, SymbolList *stubs) {
    Elf_Scn *section = elf_section_named(elf, name);
    const Elf_Data *contents = section ? elf_getdata(section, NULL) : NULL;
    GElf_Ehdr file;
    GElf_Shdr header;
    if (!contents || !contents->d_buf || !gelf_getehdr(elf, &file) || !gelf_getshdr(section, &header))
        return;
    if (file.e_machine == EM_X86_64) {
        /* A short stub is a jump and two bytes of padding. A static program's section does not give the size.
         */
        const bool is_short =
            contents->d_size >= 8 && memcmp((const char *)contents->d_buf + 6, "\x66\x90", 2) == 0;
        const size_t size = header.sh_entsize == 8 || is_short ? 8 : 16;
        for (size_t at = 0; at + size <= contents->d_size; at += size)
            add_stub(stubs, header.sh_addr + at, size,
                     name_by_slot(imports, (const uint8_t *)contents->d_buf + at, size, header.sh_addr + at));
        return;
    }
    /* Elsewhere the stubs are of one size, in the order of their relocations, after a header. */
    const size_t lead = strcmp(name, ".plt") != 0      ? 0
                        : file.e_machine == EM_AARCH64 ? 32
                        : file.e_machine == EM_ARM     ? 20
                                                       : 16;
    const size_t count = imports->lazy_count;
    if (strcmp(name, ".plt.got") == 0 || !count || contents->d_size <= lead ||
        (contents->d_size - lead) % count)
        return;
    const size_t size = (contents->d_size - lead) / count;
    add_stub(stubs, header.sh_addr, lead, NULL);
    for (size_t i = 0; i < count; i++)
        add_stub(stubs, header.sh_addr + lead + i * size, size, imports->names.at[i]);
}

void elf_read_stubs(Elf *elf, const SymbolList *functions, SymbolList *stubs) {
    static const char *const TABLES[] = {".rela.plt", ".rel.plt", ".rela.dyn"}, *const SECTIONS[] = {
                                                                                    ".plt", ".plt.sec",
                                                                                    ".plt.got"};
    Imports imports = {0};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        imports.lazy_count = imports.names.count; /* all before the last table */
        read_imports(elf, elf_section_named(elf, TABLES[i]), functions, &imports);
    }
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        read_stub_section(elf, SECTIONS[i], &imports, stubs);
    ARRAY_FREE(&imports.names);
    map_free(&imports.by_slot);
}
