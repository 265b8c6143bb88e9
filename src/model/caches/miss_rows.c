/* Sums the tallies of instructions up by function, source line and variable, and names the shared lines. */
#include "base/checksum.h"
#include "base/files.h"
#include "model/caches/tally.h"

#include <string.h>

#define UNKNOWN "[unknown code]"

typedef struct {
    Tally *tally;
    Misses *misses;
    SiteFunctions functions;
    char **variable_names;
    Map ids[BY_THREAD];          /* by a hash of the name: a row, plus 1 */
    uint32_t (*rows)[BY_THREAD]; /* by site: the same */
} Namer;

static char *copy_of(const char *text) {
    return text ? memory_format("%s", text) : NULL;
}

static uint32_t add_to_row(Namer *namer, MissList list, uint64_t key, MissRow first, const SiteTally *site) {
    MissRows *rows = &namer->misses->lists[list];
    uint64_t *id = map_at(&namer->ids[list], key);
    if (!*id) {
        ARRAY_PUSH(rows, (MissRow){copy_of(first.name), copy_of(first.label), copy_of(first.within),
                                   copy_of(namer->variable_names[site->variable]), .place = site->place,
                                   3 * site->stride_lead > site->counts.l1d && site->counts.l1d > 2
                                       ? site->stride_bytes
                                       : 0,
                                   .in_loader = first.in_loader});
        *id = rows->count;
    }
    miss_counts_add(&rows->at[*id - 1].counts, &site->counts);
    return (uint32_t)*id;
}

/* The costliest come first, so each row takes its details from its costliest. */
static void add_site(Namer *namer, uint32_t number) {
    static const Function NONE = {UNKNOWN, UNKNOWN};
    const SiteTally *site = &namer->tally->sites.at[number];
    if (!site->counts.l1d && !site->counts.l1i && !site->robs)
        return;
    const Code *code = namer->tally->request->code;
    const FunctionId id =
        code ? site_function(&namer->functions, site->place.thread, site->site) : NO_FUNCTION;
    const Function *function = id == NO_FUNCTION ? &NONE : &code->functions.at[id];
    namer->rows[number][BY_FUNCTION] =
        add_to_row(namer, BY_FUNCTION, id,
                   (MissRow){function->name, function->label, (char *)function->module,
                             .in_loader = function->in_loader},
                   site);
    if (!site->counts.l1d && !site->robs)
        return;
    *map_at(&namer->misses->sites, site->site) += site->counts.l1d;
    const SourceLine line = code && function->is_own
                                ? program_line(program_of(code->programs, site->place.thread), site->site)
                                : (SourceLine){0};
    char *source = line.file ? memory_format("%s:%d", line.file, line.line) : NULL,
         *unnamed = memory_format("data used by %s", function->label),
         *variable = site->variable ? namer->variable_names[site->variable] : unnamed;
    if (source)
        add_to_row(namer, BY_SOURCE_LINE, checksum_hash_text(0, source),
                   (MissRow){source, (char *)path_name(source), function->label}, site);
    namer->rows[number][BY_VARIABLE] =
        add_to_row(namer, BY_VARIABLE, checksum_hash_text(0, variable),
                   (MissRow){variable, variable, function->label, .in_loader = function->in_loader}, site);
    free(source);
    free(unnamed);
}

static MissRow *row_of(const Namer *namer, uint32_t site, MissList list) {
    return &namer->misses->lists[list].at[namer->rows[site][list] - 1];
}

/* The entries of a map whose keys are pairs, by the first of the pair and then the largest value. Each value
 * becomes the key. */
static KeyedList largest_first(const Map *map) {
    KeyedList list = {0};
    MAP_EACH (slot, map)
        ARRAY_PUSH(&list, (Keyed){slot->key, slot->value});
    ARRAY_SORT_BY_KEY(&list);
    ARRAY_EACH (entry, &list)
        *entry = (Keyed){~entry->value, entry->key};
    ARRAY_SORT_BY_KEY(&list);
    return list;
}

static void add_stalls(const Namer *namer, StallKind kind) {
    Map sums = {0};
    const MissList list = kind == STALLS_PRIVATE ? BY_FUNCTION : BY_VARIABLE;
    MAP_EACH (stall, &namer->tally->stalls[kind]) {
        const SiteTally *site = &namer->tally->sites.at[stall->key >> 32];
        const uint32_t row = namer->rows[stall->key >> 32][list], culprit = namer->rows[site->culprit][list];
        *map_at(&sums, pair_key(row - 1, (ThreadId)stall->key)) += stall->value;
        /* Where one other variable causes it, padding that one helps as much. */
        if (kind == STALLS_FALSE && 2 * site->culprit_lead > site->counts.false_transfers && culprit != row)
            *map_at(&sums, pair_key(culprit - 1, (ThreadId)stall->key)) += stall->value;
    }
    KeyedList ordered = largest_first(&sums);
    ARRAY_EACH (sum, &ordered) {
        MissRow *row = &namer->misses->lists[list].at[sum->value >> 32];
        KeyedList *stalls = kind == STALLS_FALSE ? &row->false_stalls : &row->stalls;
        ARRAY_PUSH(stalls, (Keyed){(ThreadId)sum->value, ~sum->key});
    }
    ARRAY_FREE(&ordered);
    map_free(&sums);
}

static int costliest_line_first(const void *left, const void *right) {
    const SharedLine *a = left, *b = right;
    return a->cycles != b->cycles         ? COMPARE(b->cycles, a->cycles)
           : a->transfers != b->transfers ? COMPARE(b->transfers, a->transfers)
           : a->address != b->address     ? COMPARE(a->address, b->address)
                                          : COMPARE(a->place.thread, b->place.thread);
}

static int by_thread(const void *left, const void *right) {
    return COMPARE(((const LineUser *)left)->thread, ((const LineUser *)right)->thread);
}

/* Data without a name is called after the code that uses it most. */
static void name_line(const Namer *namer, SharedLine *line, const Keyed *sites, size_t count) {
    Messages names = {0};
    Text name = {0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t site = (uint32_t)sites[i].value;
        messages_add(&line->functions, copy_of(row_of(namer, site, BY_FUNCTION)->label));
        if ((i == 0 || namer->tally->sites.at[site].variable) &&
            messages_add(&names, copy_of(row_of(namer, site, BY_VARIABLE)->name)))
            text_append(&name, "%s%s", i ? ", " : "", *ARRAY_LAST(&names));
    }
    line->name = copy_of(text_string(&name));
    ARRAY_SORT(&line->users, by_thread);
    ARRAY_FREE(&name);
    messages_free(&names);
}

static void list_sharing(const Namer *namer) {
    Misses *misses = namer->misses;
    ARRAY(struct {
        SharedLine line;
        uint64_t number;
    }) all = {0};
    ARRAY_EACH (sharing, &namer->tally->sharing)
        if (sharing->line.transfers)
            ARRAY_PUSH(&all,
                       (__typeof__(*all.at)){sharing->line, (uint64_t)(sharing - namer->tally->sharing.at)});
    ARRAY_SORT(&all, costliest_line_first);
    misses->shared_line_count = all.count;
    all.count = MIN(all.count, MOST_SHARED_LINES);
    KeyedList sites = largest_first(&namer->tally->sharing_sites);
    ARRAY_EACH (site, &sites)
        site->key = site->value >> 32;
    ARRAY_SORT_BY_KEY(&sites);
    ARRAY_EACH (one, &all) {
        size_t first, end;
        BISECT(first, i, 0, sites.count, sites.at[i].key < one->number);
        GALLOP(end, i, first, sites.count, sites.at[i].key == one->number);
        ARRAY_OWN(&one->line.users);
        name_line(namer, &one->line, sites.at + first, end - first);
        ARRAY_PUSH(&misses->sharing, one->line);
    }
    ARRAY_FREE(&sites);
    ARRAY_FREE(&all);
}

static void draw_map(const Namer *namer) {
    const Tally *tally = namer->tally;
    AddressMap *map = &namer->misses->map;
    KeyedList order = {0};
    ARRAY_EACH (sample, &tally->samples)
        ARRAY_PUSH(&order, (Keyed){sample->address / CACHE_LINE_BYTES / PAGE_LINES,
                                   (uint64_t)(sample - tally->samples.at)});
    ARRAY_SORT_BY_KEY(&order);
    size_t pages = 0, page = 0, lead = 0;
    ARRAY_EACH (one, &order)
        pages += one == order.at || one[-1].key != one->key;
    VariableId leader = UNNAMED_VARIABLE;
    ARRAY_EACH (one, &order) {
        const MissSample *sample = &tally->samples.at[one->value];
        page += one > order.at && one[-1].key != one->key;
        if (page * MIN(pages, MAP_ROWS) / pages == map->rows.count) {
            ARRAY_PUSH(&map->rows, (struct MapRow){word_key(tally->processes[sample->thread],
                                                            one->key * CACHE_LINE_BYTES * PAGE_LINES)});
            lead = 0;
        }
        struct MapRow *row = ARRAY_LAST(&map->rows);
        if (!lead) {
            free(row->name);
            row->name = copy_of(namer->variable_names[leader = sample->variable]);
        }
        lead += leader == sample->variable ? 1 : SIZE_MAX;
        const Time since = CLAMP(sample->time - map->time.start, 0, range_length(map->time));
        row->samples[scale_by((uint64_t)since, MAP_COLUMNS, (uint64_t)range_length(map->time) + 1)]++;
    }
    ARRAY_FREE(&order);
}

static void draw_curve(const Tally *tally, Misses *misses) {
    for (uint32_t size = 1; size == 1 || BIT(size - 1) < tally->stack.count; size++) {
        ARRAY_PUSH(&misses->curve, 0);
        for (uint32_t depth = size + 1; depth <= DEPTH_CLASSES; depth++)
            *ARRAY_LAST(&misses->curve) += tally->depths[depth];
    }
}

static int costliest_row_first(const void *left, const void *right) {
    const MissRow *a = left, *b = right;
    return a->counts.stall_cycles != b->counts.stall_cycles
               ? COMPARE(b->counts.stall_cycles, a->counts.stall_cycles)
           : a->counts.l1d != b->counts.l1d ? COMPARE(b->counts.l1d, a->counts.l1d)
                                            : strcmp(a->name, b->name);
}

static void list_threads_and_cores(const Tally *tally, Misses *misses) {
    const Schedule *schedule = tally->request->timeline->schedule;
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++) {
        const Word name = thread_name(&schedule->trace->threads.at[id]);
        if (tally->threads[id].counts.instrs)
            ARRAY_PUSH(&misses->lists[BY_THREAD], (MissRow){copy_of(name.text),
                                                            copy_of(name.text),
                                                            .id = id,
                                                            tally->threads[id].counts,
                                                            {id, tally->threads[id].place.position}});
    }
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        const Word name = format_word("cpu%u", schedule->lanes[lane].cpu);
        if (tally->cores[lane].counts.instrs)
            ARRAY_PUSH(&misses->lists[BY_CORE],
                       (MissRow){copy_of(name.text), copy_of(name.text), .id = schedule->lanes[lane].cpu,
                                 tally->cores[lane].counts, tally->cores[lane].place});
    }
}

void name_misses(Tally *tally) {
    Namer namer = {tally, tally->misses,
                   tally->request->code ? site_functions_new(tally->request->code) : (SiteFunctions){0},
                   NEW(char *, tally->variables.all.count + 1),
                   .rows = memory_zeroed(tally->sites.count, sizeof *namer.rows)};
    for (VariableId id = 0; id <= tally->variables.all.count; id++)
        namer.variable_names[id] = variable_name(&tally->variables, &namer.functions, id);
    KeyedList order = {0};
    ARRAY_EACH (site, &tally->sites)
        ARRAY_PUSH(&order, (Keyed){~site->counts.stall_cycles, (uint64_t)(site - tally->sites.at)});
    ARRAY_SORT_BY_KEY(&order);
    ARRAY_EACH (site, &order)
        add_site(&namer, (uint32_t)site->value);
    for (StallKind kind = 0; kind < STALL_KINDS; kind++)
        add_stalls(&namer, kind);
    list_sharing(&namer);
    draw_map(&namer);
    draw_curve(tally, namer.misses);
    for (MissList list = 0; list < BY_THREAD; list++) {
        ARRAY_SORT(&namer.misses->lists[list], costliest_row_first);
        map_free(&namer.ids[list]);
    }
    list_threads_and_cores(tally, namer.misses);
    for (VariableId id = 0; id <= tally->variables.all.count; id++)
        free(namer.variable_names[id]);
    free((void *)namer.variable_names);
    free(namer.rows);
    site_functions_free(&namer.functions);
    ARRAY_FREE(&order);
}
