#include "binary/elf_symbols.h"

#include "base/checksum.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t start, size, section_end;
    const char *name;
    uint32_t source_file; /* counts the file symbols before it, to tell static functions of one name apart */
    bool global;
    const char *file;
} Entry;

typedef ARRAY(Entry) Entries;

static void read_table(Elf *elf, Elf_Scn *table, size_t names, bool has_thumb, Entries *functions,
                       Entries *data) {
    Elf_Data *contents = elf_getdata(table, NULL);
    uint32_t source_file = 0;
    const char *file = NULL;
    GElf_Sym symbol;
    for (int i = 0; contents && gelf_getsym(contents, i, &symbol); i++) {
        const int type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);
        const char *name = elf_strptr(elf, names, symbol.st_name);
        GElf_Shdr home;
        source_file += type == STT_FILE;
        file = type != STT_FILE ? file : name && *name ? name : NULL;
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF ||
            !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home))
            continue;
        Entry entry = {symbol.st_value,
                       symbol.st_size,
                       home.sh_addr + home.sh_size,
                       name,
                       binding == STB_LOCAL ? source_file : 0,
                       binding != STB_LOCAL,
                       binding == STB_LOCAL ? file : NULL};
        const bool is_bare_label = type == STT_NOTYPE && entry.global && home.sh_flags & SHF_EXECINSTR;
        if (type == STT_OBJECT) {
            ARRAY_PUSH(data, entry);
        } else if (type == STT_FUNC || type == STT_GNU_IFUNC || is_bare_label) {
            entry.start &= ~(uint64_t)has_thumb;
            ARRAY_PUSH(functions, entry);
        }
    }
}

static void read_tables(Elf *elf, Entries *functions, Entries *data) {
    GElf_Ehdr file;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; gelf_getehdr(elf, &file) && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_table(elf, section, header.sh_link, file.e_machine == EM_ARM, functions, data);
}

/* Among aliases the public one comes first: exported, with the fewest underscores, and short. */
static int by_start_then_merit(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    const size_t faults[2][4] = {{!a->size, !a->global, strspn(a->name, "_"), strcspn(a->name, "@")},
                                 {!b->size, !b->global, strspn(b->name, "_"), strcspn(b->name, "@")}};
    for (size_t i = 0; i < COUNT_OF(faults[0]); i++)
        if (faults[0][i] != faults[1][i])
            return COMPARE(faults[0][i], faults[1][i]);
    return strcmp(a->name, b->name);
}

static int by_start(const void *left, const void *right) {
    const Symbol *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

/* A symbol without a size, as assembly leaves them, reaches as far as its unwind information or else the
 * next. */
static uint64_t end_of(const Entry *entry, uint64_t next_start, const SymbolList *bounds) {
    if (entry->size || !bounds)
        return entry->start + entry->size;
    const size_t place = symbols_find(bounds, entry->start);
    const Symbol *bound = place < bounds->count ? &bounds->at[place] : NULL;
    const uint64_t limit = !bound ? UINT64_MAX : bound->start <= entry->start ? bound->end : bound->start;
    return MIN(MIN(limit, next_start), entry->section_end);
}

static uint64_t name_key(const char *name, size_t length, uint32_t source_file) {
    return (uint64_t)(source_file ^ (uint32_t)length << 20) << 32 | checksum_crc32(0, name, length);
}

/* A part named f.cold or f.cold.2 belongs to the f of its source file, or else to the exported one. */
static void join_cold_parts(const Entries *entries, SymbolList *functions) {
    Map starts = {0};
    ARRAY_EACH (entry, entries)
        *map_at(&starts, name_key(entry->name, strcspn(entry->name, "@"), entry->source_file)) = entry->start;
    ARRAY_EACH (entry, entries) { /* the linker lists what it made local under no file of its own */
        uint64_t *start = map_at(&starts, name_key(entry->name, strcspn(entry->name, "@"), 0));
        *start = *start ? *start : entry->start;
    }
    ARRAY_EACH (entry, entries) {
        const char *suffix = strstr(entry->name, ".cold");
        const Symbol *part = suffix ? symbols_at(functions, entry->start) : NULL;
        if (!part)
            continue;
        const size_t length = (size_t)(suffix - entry->name);
        const uint64_t own = map_get(&starts, name_key(entry->name, length, entry->source_file));
        const Symbol *whole =
            symbols_at(functions, own ? own : map_get(&starts, name_key(entry->name, length, 0)));
        if (whole)
            functions->at[part - functions->at].function = whole->start;
    }
    map_free(&starts);
}

/* A symbol that starts inside another is only a label in it. */
static SymbolList choose_symbols(Entries *entries, const SymbolList *bounds) {
    SymbolList symbols = {0};
    ARRAY_SORT(entries, by_start_then_merit);
    for (size_t first = 0, next; first < entries->count; first = next) {
        const Entry *entry = &entries->at[first];
        Primitive primitive = PRIMITIVE_NONE;
        for (next = first; next < entries->count && entries->at[next].start == entry->start; next++) {
            const char *alias = entries->at[next].name + strspn(entries->at[next].name, "_");
            if (!primitive && bounds)
                primitive = primitive_named(format_word("%.*s", (int)strcspn(alias, "@"), alias).text);
        }
        const uint64_t end =
            end_of(entry, next < entries->count ? entries->at[next].start : UINT64_MAX, bounds);
        if (end > entry->start && (symbols.count == 0 || ARRAY_LAST(&symbols)->end <= entry->start))
            ARRAY_PUSH(&symbols, (Symbol){entry->start, end, entry->start,
                                          memory_format("%.*s", (int)strcspn(entry->name, "@"), entry->name),
                                          primitive, entry->file});
    }
    return symbols;
}

/* Takes `further`, and keeps of each the part before any symbol that is there already. */
static void fill_gaps(SymbolList *symbols, SymbolList *further) {
    const size_t known = symbols->count;
    uint64_t covered = 0;
    ARRAY_SORT(further, by_start);
    ARRAY_EACH (symbol, further) {
        const size_t next = symbols_find(&(SymbolList){symbols->at, known}, symbol->start);
        symbol->end = next < known ? MIN(symbol->end, symbols->at[next].start) : symbol->end;
        if (symbol->start < covered || symbol->start >= symbol->end) {
            free(symbol->name);
            continue;
        }
        covered = symbol->end;
        ARRAY_PUSH(symbols, *symbol);
    }
    ARRAY_FREE(further);
    ARRAY_SORT(symbols, by_start);
}

void elf_read_symbols(Elf *elf, Elf *debug, SymbolList *functions, SymbolList *data) {
    Entries function_entries = {0}, data_entries = {0};
    SymbolList found = {0}, bounds = {0};
    read_tables(elf, &function_entries, &data_entries);
    if (debug)
        read_tables(debug, &function_entries, &data_entries);
    elf_read_unwind_bounds(elf, &found);
    fill_gaps(&bounds, &found);

    *data = choose_symbols(&data_entries, NULL);
    *functions = choose_symbols(&function_entries, &bounds);
    join_cold_parts(&function_entries, functions);
    elf_read_stubs(elf, functions, &found);
    fill_gaps(functions, &found);
    fill_gaps(functions, &bounds);
    ARRAY_FREE(&function_entries);
    ARRAY_FREE(&data_entries);
}

void symbols_free(SymbolList *symbols) {
    ARRAY_EACH (symbol, symbols)
        free(symbol->name);
    ARRAY_FREE(symbols);
}
