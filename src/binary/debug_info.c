#include "binary/debug_info.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/map.h"
#include "base/sort.h"
#include "binary/elf_files.h"
#include "binary/names.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <string.h>

enum { MOST_REFERENCES = 16, MOST_NESTING = 64 };

/* The addresses of one of a list's items, to sort by the first. */
typedef struct {
    uint64_t start, end, item;
} ItemRange;

typedef ARRAY(ItemRange) ItemRanges;
typedef ARRAY(ScopeSpan) ScopeSpans;

typedef struct {
    Dwarf_Die die;
    ScopeSpans spans; /* in order; none until it is asked for */
} Subprogram;

typedef struct {
    Dwarf_Die die, contents; /* these differ if the unit is split off into a file of its own */
    ARRAY(Subprogram) subprograms;
    ItemRanges ranges;
} Unit;

struct DebugInfo {
    ElfFile *file;
    uint32_t fingerprint;
    pthread_mutex_t lock; /* libdw reads on demand, and not safely from several threads */
    bool is_started;
    Dwarf *dwarf;
    ARRAY(Unit) units;
    ItemRanges ranges;
    size_t units_read;
    const char *go_root; /* the folder of Go's own source, or NULL */

    /* These go by where libdw has a thing in memory. */
    Map walked;
    Map holders; /* of a function, class or namespace: the place in `dies` of what it is in, plus 1 */
    Map functions, paths; /* places in `owned`, plus 1 */
    ARRAY(Dwarf_Die) dies;
    ARRAY(void *) owned;
};

DebugInfo *debug_info_new(ElfFile *file) {
    DebugInfo *info = NEW(DebugInfo, 1);
    const Elf_Data *dies = elf_rawdata(elf_section_named(file->elf, ".debug_info"), NULL);
    *info = (DebugInfo){file, dies && dies->d_buf ? checksum_crc32(0, dies->d_buf, dies->d_size) : 0,
                        PTHREAD_MUTEX_INITIALIZER};
    return info;
}

void debug_info_free(DebugInfo *info) {
    if (!info)
        return;
    ARRAY_EACH (unit, &info->units) {
        ARRAY_EACH (subprogram, &unit->subprograms)
            ARRAY_FREE(&subprogram->spans);
        ARRAY_FREE(&unit->subprograms);
        ARRAY_FREE(&unit->ranges);
    }
    ARRAY_EACH (block, &info->owned)
        free(*block);
    ARRAY_FREE(&info->owned);
    ARRAY_FREE(&info->dies);
    ARRAY_FREE(&info->units);
    ARRAY_FREE(&info->ranges);
    map_free(&info->walked);
    map_free(&info->holders);
    map_free(&info->functions);
    map_free(&info->paths);
    dwarf_end(info->dwarf);
    free(info);
}

uint32_t debug_info_fingerprint(const DebugInfo *info) {
    return info->fingerprint;
}

static void *own(DebugInfo *info, void *block) {
    ARRAY_PUSH(&info->owned, block);
    return block;
}

/* Ranges */

/* The linker leaves what it dropped at address 0. Returns whether there was any other. */
static bool add_ranges(ItemRanges *ranges, Dwarf_Die *die, uint64_t item) {
    const size_t before = ranges->count;
    ItemRange range = {.item = item};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        if (range.start && range.start < range.end)
            ARRAY_PUSH(ranges, range);
    return ranges->count > before;
}

/* NULL if no range holds the address. Narrows the span to that range, or to the gap. */
static const ItemRange *range_at(const ItemRanges *ranges, uint64_t address, ScopeSpan *span) {
    size_t after;
    BISECT(after, i, 0, ranges->count, ranges->at[i].start <= address);
    const ItemRange *range = after ? &ranges->at[after - 1] : &(ItemRange){0};
    const bool holds = address < range->end;
    span->start = MAX(span->start, holds ? range->start : range->end);
    span->end = MIN(MIN(span->end, holds ? range->end : UINT64_MAX),
                    after < ranges->count ? ranges->at[after].start : UINT64_MAX);
    return holds ? &ranges->at[after - 1] : NULL;
}

/* Walking */

/* Goes through the entries below one, depth first. Each level carries a number from its parent. */
typedef struct {
    Dwarf_Die die;
    uint64_t above;
} Step;

typedef ARRAY(Step) Walk;

static void walk_into(Walk *walk, Dwarf_Die *die, uint64_t number) {
    Step child = {.above = number};
    if (dwarf_child(die, &child.die) == 0)
        ARRAY_PUSH(walk, child);
}

static bool walk_next(Walk *walk, Step *step) {
    if (!walk->count) {
        ARRAY_FREE(walk);
        return false;
    }
    *step = *ARRAY_LAST(walk);
    walk->count -= dwarf_siblingof(&step->die, &ARRAY_LAST(walk)->die) != 0;
    return true;
}

/* Notes what holds each function, for its name. With `unit`, also lists those that have code. */
static void walk_unit(DebugInfo *info, Dwarf_Die *top, Unit *unit) {
    Walk walk = {0};
    *map_at(&info->walked, (uintptr_t)top->cu) = 1;
    walk_into(&walk, top, 0);
    for (Step step; walk_next(&walk, &step);) {
        const int tag = dwarf_tag(&step.die);
        if (tag == DW_TAG_lexical_block)
            walk_into(&walk, &step.die, step.above);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_namespace && tag != DW_TAG_structure_type &&
            tag != DW_TAG_class_type && tag != DW_TAG_union_type && tag != DW_TAG_enumeration_type)
            continue;
        if (step.above)
            *map_at(&info->holders, (uintptr_t)step.die.addr) = step.above;
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&step.die, DW_AT_declaration))
            continue;
        if (unit && tag == DW_TAG_subprogram && add_ranges(&unit->ranges, &step.die, unit->subprograms.count))
            ARRAY_PUSH(&unit->subprograms, (Subprogram){step.die});
        ARRAY_PUSH(&info->dies, step.die);
        walk_into(&walk, &step.die, info->dies.count);
    }
}

/* Names and files */

/* The entry that stands where the source has it. */
static Dwarf_Die declaration_of(Dwarf_Die die) {
    Dwarf_Attribute link;
    for (int i = 0; i < MOST_REFERENCES && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                            dwarf_attr(&die, DW_AT_specification, &link));
         i++)
        dwarf_formref_die(&link, &die);
    return die;
}

static bool holder_of(DebugInfo *info, Dwarf_Die *die) {
    Dwarf_Die top;
    if (!map_get(&info->walked, (uintptr_t)die->cu) && dwarf_diecu(die, &top, NULL, NULL))
        walk_unit(info, &top, NULL);
    const uint64_t place = map_get(&info->holders, (uintptr_t)die->addr);
    if (place)
        *die = declaration_of(info->dies.at[place - 1]);
    return place;
}

static const char *text_of(Dwarf_Die *die, unsigned attribute) {
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &(Dwarf_Attribute){0}));
}

static char *qualified_name(DebugInfo *info, Dwarf_Die die) {
    char *name = NULL;
    for (int depth = 0; depth < MOST_NESTING && (!name || holder_of(info, &die)); depth++) {
        const char *part = dwarf_diename(&die);
        if (!part)
            part = dwarf_tag(&die) == DW_TAG_namespace            ? "(anonymous namespace)"
                   : name && text_starts_with(name, "operator()") ? "{lambda}"
                                                                  : "{unnamed}";
        char *longer = memory_format("%s%s%s", part, name ? "::" : "", name ? name : "");
        free(name);
        name = longer;
    }
    return name;
}

static const char *full_path(DebugInfo *info, Dwarf_Die *unit, const char *path) {
    const char *folder = path && *path != '/' ? text_of(unit, DW_AT_comp_dir) : NULL;
    if (!folder || *folder != '/')
        return path;
    uint64_t *place = map_at(&info->paths, (uintptr_t)path);
    if (!*place) {
        own(info, memory_format("%s/%s", folder, path));
        *place = info->owned.count;
    }
    return info->owned.at[*place - 1];
}

/* Not dwarf_decl_file(), which before elfutils 0.191 takes DWARF 5's first file for none. */
static SourceLine line_of(DebugInfo *info, Dwarf_Die *die, unsigned file_attribute, unsigned line_attribute) {
    Dwarf_Attribute attribute;
    Dwarf_Word line, file;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &line) != 0)
        return (SourceLine){0};
    const bool has_file =
        dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &file) == 0 &&
        dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) && (file || version >= 5) &&
        dwarf_getsrcfiles(&unit, &files, NULL) == 0;
    return (SourceLine){has_file ? full_path(info, &unit, dwarf_filesrc(files, file, NULL, NULL)) : NULL,
                        (int)line};
}

static SourceLine line_in_unit(DebugInfo *info, Unit *unit, uint64_t address) {
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    SourceLine found = {0};
    if (line && dwarf_lineno(line, &found.line) == 0 && found.line > 0)
        found.file = full_path(info, &unit->die, dwarf_linesrc(line, NULL, NULL));
    return found;
}

static void place_function(const DebugInfo *info, SourceFunction *function, const char *file) {
    function->declared.file = file;
    function->is_library |=
        file && (is_library_file(file) || (info->go_root && text_starts_with(file, info->go_root)));
}

static SourceFunction *function_of(DebugInfo *info, Dwarf_Die *die, bool is_go) {
    const Dwarf_Die declaration = declaration_of(*die);
    const uint64_t known = map_get(&info->functions, (uintptr_t)declaration.addr);
    if (known)
        return info->owned.at[known - 1];
    const char *mangled = text_of(die, DW_AT_linkage_name);
    char *name = own(info, mangled && (text_starts_with(mangled, "_Z") || text_starts_with(mangled, "_R"))
                               ? without_piece_ending(mangled)
                               : qualified_name(info, declaration));
    SourceLine declared = line_of(info, die, DW_AT_decl_file, DW_AT_decl_line);
    Dwarf_Die holder = declaration;
    if (!declared.line && holder_of(info, &holder)) /* a lambda has only its class's */
        declared = line_of(info, &holder, DW_AT_decl_file, DW_AT_decl_line);
    char *plain = demangled(name, true);
    const uint64_t key = checksum_hash_text(0, plain);
    free(plain);
    SourceFunction *function = own(info, NEW(SourceFunction, 1));
    *function = (SourceFunction){
        name, declared,
        declared.file && !is_go ? checksum_hash_text(key + (uint64_t)declared.line, path_name(declared.file))
                                : key,
        is_library_name(name)};
    place_function(info, function, declared.file);
    *map_at(&info->functions, (uintptr_t)declaration.addr) = info->owned.count;
    return function;
}

/* Scopes */

/* Each range is painted over those before it, which its callers' are. */
static ScopeSpans flatten(const DebugInfo *info, const ItemRanges *ranges) {
    KeyedList edges = {0}; /* each with the item that starts there */
    ARRAY_EACH (range, ranges) {
        ARRAY_PUSH(&edges, (Keyed){range->start});
        ARRAY_PUSH(&edges, (Keyed){range->end});
    }
    ARRAY_SORT_BY_KEY(&edges);
    ARRAY_EACH (range, ranges) {
        size_t first;
        BISECT(first, i, 0, edges.count, edges.at[i].key < range->start);
        for (Keyed *edge = edges.at + first; edge->key < range->end; edge++)
            edge->value = range->item;
    }
    ScopeSpans spans = {0};
    for (size_t i = 0; i + 1 < edges.count; i++) {
        const ScopeSpan span = {edges.at[i].key, edges.at[i + 1].key,
                                edges.at[i].value ? info->owned.at[edges.at[i].value - 1] : NULL};
        if (spans.count && ARRAY_LAST(&spans)->scope == span.scope)
            ARRAY_LAST(&spans)->end = span.end;
        else if (span.start < span.end)
            ARRAY_PUSH(&spans, span);
    }
    ARRAY_FREE(&edges);
    return spans;
}

/* Returns its place in `owned`, plus 1, as `caller` is. */
static uint64_t add_scope(DebugInfo *info, Dwarf_Die *die, uint64_t caller, bool is_go, ItemRanges *ranges) {
    const SourceScope scope = {caller ? info->owned.at[caller - 1] : NULL, function_of(info, die, is_go),
                               line_of(info, die, DW_AT_call_file, DW_AT_call_line)};
    *(SourceScope *)own(info, NEW(SourceScope, 1)) = scope;
    add_ranges(ranges, die, info->owned.count);
    return info->owned.count;
}

static void read_scopes(DebugInfo *info, Unit *unit, Subprogram *subprogram) {
    const bool is_go = dwarf_srclang(&unit->contents) == DW_LANG_Go;
    ItemRanges ranges = {0};
    Walk walk = {0};
    walk_into(&walk, &subprogram->die, add_scope(info, &subprogram->die, 0, is_go, &ranges));
    for (Step step; walk_next(&walk, &step);) {
        if (dwarf_tag(&step.die) == DW_TAG_inlined_subroutine)
            walk_into(&walk, &step.die, add_scope(info, &step.die, step.above, is_go, &ranges));
        else if (dwarf_tag(&step.die) == DW_TAG_lexical_block)
            walk_into(&walk, &step.die, step.above);
    }
    subprogram->spans = flatten(info, &ranges);
    ARRAY_FREE(&ranges);
    ARRAY_EACH (span, &subprogram->spans) { /* Go gives no file for what it inlined */
        const SourceScope *callee = NULL;
        for (const SourceScope *scope = span->scope; scope; callee = scope, scope = scope->caller)
            if (!scope->function->declared.file)
                place_function(info, scope->function,
                               (callee ? callee->call : line_in_unit(info, unit, span->start)).file);
    }
}

/* Units */

static void find_go_root(DebugInfo *info, Dwarf_Die *unit) {
    Dwarf_Files *files;
    size_t count = 0;
    dwarf_getsrcfiles(unit, &files, &count);
    for (size_t i = 0; i < count && !info->go_root; i++) {
        const char *path = dwarf_filesrc(files, i, NULL, NULL), *rest = strstr(path, "/src/runtime/");
        if (rest)
            info->go_root = own(info, memory_format("%.*s/src/", (int)(rest - path), path));
    }
}

/* Not from .debug_aranges, which Clang leaves out. */
static void list_units(DebugInfo *info) {
    info->is_started = true;
    elf_unpack_sections(info->file);
    info->dwarf = dwarf_begin_elf(info->file->elf, DWARF_C_READ, NULL);
    Unit unit = {0};
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(info->dwarf, next, &next, NULL, NULL, &unit.die, NULL) == 0;) {
        if (add_ranges(&info->ranges, &unit.die, info->units.count))
            ARRAY_PUSH(&info->units, unit);
        const char *name = dwarf_srclang(&unit.die) == DW_LANG_Go ? dwarf_diename(&unit.die) : NULL;
        if (name && !info->go_root && strcmp(name, "runtime") == 0)
            find_go_root(info, &unit.die);
    }
    ARRAY_SORT_BY_KEY(&info->ranges);
}

static Unit *unit_at(DebugInfo *info, uint64_t address, ScopeSpan *span) {
    if (!info->is_started)
        list_units(info);
    const ItemRange *range = range_at(&info->ranges, address, span);
    return range ? &info->units.at[range->item] : NULL;
}

static void read_unit(DebugInfo *info, Unit *unit) {
    uint8_t type = 0;
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->contents, NULL, NULL, NULL);
    if (type != DW_UT_skeleton || !unit->contents.addr)
        unit->contents = unit->die;
    walk_unit(info, &unit->contents, unit);
    ARRAY_SORT_BY_KEY(&unit->ranges);
    info->units_read++;
}

ScopeSpan debug_scope_at(DebugInfo *info, uint64_t address) {
    ScopeSpan span = {0, UINT64_MAX};
    pthread_mutex_lock(&info->lock);
    Unit *unit = unit_at(info, address, &span);
    if (unit && !unit->contents.addr)
        read_unit(info, unit);
    const ItemRange *range = unit ? range_at(&unit->ranges, address, &span) : NULL;
    if (range) {
        Subprogram *subprogram = &unit->subprograms.at[range->item];
        if (!subprogram->spans.count)
            read_scopes(info, unit, subprogram);
        size_t place;
        BISECT(place, i, 0, subprogram->spans.count - 1, subprogram->spans.at[i].end <= address);
        const ScopeSpan *found = &subprogram->spans.at[place];
        span = (ScopeSpan){MAX(span.start, found->start), MIN(span.end, found->end), found->scope};
    }
    pthread_mutex_unlock(&info->lock);
    return span;
}

SourceLine debug_line_at(DebugInfo *info, uint64_t address) {
    pthread_mutex_lock(&info->lock);
    Unit *unit = unit_at(info, address, &(ScopeSpan){0});
    const SourceLine line = unit ? line_in_unit(info, unit, address) : (SourceLine){0};
    pthread_mutex_unlock(&info->lock);
    return line;
}

SourceLine debug_own_line_at(DebugInfo *info, uint64_t address) {
    const SourceScope *scope = debug_scope_at(info, address).scope, *callee = NULL;
    for (; scope && scope->function->is_library; scope = scope->caller)
        callee = scope;
    return scope && callee ? callee->call : debug_line_at(info, address);
}

DebugUse debug_info_use(DebugInfo *info) {
    pthread_mutex_lock(&info->lock);
    const DebugUse use = {info->units.count, info->units_read};
    pthread_mutex_unlock(&info->lock);
    return use;
}
