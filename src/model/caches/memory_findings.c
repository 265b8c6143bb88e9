/* The bottlenecks of memory. Each costs its stalls on the critical path in cycles, as the instructions that
 * would take as long. */
#include "model/caches/timing.h"
#include "model/causes/verdict.h"

#include "code/pass/replay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PER_KIND = 2,
    SHARING_FROM_PERCENT = 3,
    WALK_FROM_PERCENT = 10,
    FOUGHT_FROM_TRANSFERS = 100,
    WALK_FROM_MISSES = 1000
};

static double cycles_on_path(const Timing *timing, const KeyedList *stalls) {
    double cycles = 0;
    ARRAY_EACH (stall, stalls) {
        const InstrRange all = {(ThreadId)stall->key, 0,
                                thread_instrs(&timing->misses->trace->threads.at[stall->key])};
        cycles += (double)stall->value * (double)path_overlap(timing->path, all) /
                  (double)MAX(all.to - instrs_spinning(timing->causes.sync, all), 1);
    }
    return MIN(cycles, (double)timing->path->span);
}

typedef struct {
    const MissRow *row;
    double cycles;
    const SharedLine *line; /* if the fault is not the variable's alone */
} Candidate;

typedef ARRAY(Candidate) Candidates;

static int costliest_candidate_first(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return islessgreater(a->cycles, b->cycles) ? COMPARE(b->cycles, a->cycles) : COMPARE(a->row, b->row);
}

/* The costliest line that it shares falsely with other variables, or NULL. */
static const SharedLine *line_with_others(const Misses *misses, const MissRow *variable) {
    if (shares_falsely(variable->counts.false_cycles, variable->counts.shared_cycles))
        ARRAY_EACH (line, &misses->sharing)
            if (names_include(line->name, variable->name))
                return strcmp(line->name, variable->name) != 0 ? line : NULL;
    return NULL;
}

/* Going line by line is the best that a walk can do. */
static bool is_scan(const MissRow *function) {
    return function->stride_bytes && llabs(function->stride_bytes) <= CACHE_LINE_BYTES;
}

static Candidates costliest(const Timing *timing, MissList list) {
    Candidates found = {0};
    ARRAY_EACH (row, &timing->misses->lists[list]) {
        const bool is_many =
            list == BY_VARIABLE
                ? row->counts.transfers >= FOUGHT_FROM_TRANSFERS
                : row->counts.l1d - row->counts.transfers >= WALK_FROM_MISSES && !is_scan(row);
        const double cycles = is_many && !row->in_loader ? cycles_on_path(timing, &row->stalls) : 0;
        if (percent_of(cycles, (double)timing->path->span) >=
            (list == BY_VARIABLE ? SHARING_FROM_PERCENT : WALK_FROM_PERCENT))
            ARRAY_PUSH(
                &found,
                (Candidate){row, cycles, list == BY_VARIABLE ? line_with_others(timing->misses, row) : NULL});
    }
    ARRAY_SORT(&found, costliest_candidate_first);
    size_t kept = 0;
    ARRAY_EACH (candidate, &found)
        if (kept < PER_KIND && !(kept && candidate->line && candidate->line == found.at[kept - 1].line))
            found.at[kept++] = *candidate;
    found.count = kept;
    return found;
}

/* For a library's function, the program's own that it works for, if the blocks of the code show that. */
static void describe_caller(const Code *code, Point place, const char *label, Text *text) {
    const NodeId node =
        code ? main_stack(code, NULL, (InstrRange){place.thread, place.position, place.position + 1},
                          &(bool){false})
             : ROOT_NODE;
    if (node != ROOT_NODE && strcmp(node_function(code, node)->label, label) == 0 &&
        node_in_own_code(code, node) != node)
        text_append(text, " (for %s)", own_label(code, node));
}

static void describe_sharing(const Timing *timing, Candidate candidate, Bottleneck *bottleneck) {
    const MissRow *row = candidate.row;
    const SharedLine *line = candidate.line;
    const bool is_false = bottleneck->kind == BOTTLENECK_FALSE_SHARING;
    text_append(&bottleneck->brief, "%s %s", is_false ? "false sharing of" : "contention for",
                bottleneck->variable);
    /* A thread that only stores may never miss. */
    text_append(&bottleneck->text, "%s %s %s, in %s",
                format_plural(MAX(MAX(row->stalls.count, line ? line->users.count : 0), 2), "thread").text,
                is_false ? "use different bytes of the same lines of" : "pass to and fro",
                bottleneck->variable, row->within);
    describe_caller(timing->causes.sync->code, row->place, row->within, &bottleneck->text);
    text_append(&bottleneck->text, ": %s transfers",
                format_compact((double)MAX(row->counts.transfers, line ? line->transfers : 0)).text);
}

static void describe_walk(const Timing *timing, Candidate candidate, Bottleneck *bottleneck) {
    const MissRow *row = candidate.row;
    const MissCounts *counts = &row->counts;
    const uint64_t stride_bytes = (uint64_t)llabs(row->stride_bytes),
                   most =
                       MAX(MAX(counts->first_touch, counts->cold), MAX(counts->capacity, counts->conflict));
    text_append(&bottleneck->brief, "the misses of %s", row->label);
    text_append(&bottleneck->text, "%s", row->label);
    describe_caller(timing->causes.sync->code, row->place, row->label, &bottleneck->text);
    text_append(&bottleneck->text, " walks %s %s: %s misses, mostly %s", row->data ? row->data : "its data",
                !stride_bytes
                    ? "with no steady stride"
                    : format_word("with a stride of %s bytes", format_count(stride_bytes).text).text,
                format_compact((double)(counts->l1d - counts->transfers)).text,
                most == counts->conflict   ? "from conflicts"
                : most == counts->capacity ? "for want of capacity"
                : most == counts->cold     ? "after switches"
                                           : "first touches");
}

static void add_bottleneck(Timing *timing, MissList list, Candidate candidate) {
    const MissRow *row = candidate.row;
    Bottleneck bottleneck = {
        list == BY_FUNCTION                                                   ? BOTTLENECK_WALK
        : shares_falsely(row->counts.false_cycles, row->counts.shared_cycles) ? BOTTLENECK_FALSE_SHARING
                                                                              : BOTTLENECK_CONTENTION,
        (uint64_t)(candidate.cycles * timing->misses->machine.ipc),
        {row->place.thread, 0, thread_instrs(&timing->misses->trace->threads.at[row->place.thread])},
        NO_LOCK,
        .variable = candidate.line        ? candidate.line->name
                    : list == BY_VARIABLE ? row->name
                                          : NULL};
    (list == BY_FUNCTION ? describe_walk : describe_sharing)(timing, candidate, &bottleneck);
    text_append(&bottleneck.text, ", and about %s of the time",
                format_percent(percent_of(candidate.cycles, (double)timing->path->span)).text);
    __typeof__(timing->causes.bottlenecks) *all = &timing->causes.bottlenecks;
    ARRAY_PUSH(all, bottleneck);
    for (Bottleneck *at = ARRAY_LAST(all); at > all->at && at[-1].cost < at->cost; at--) {
        at[0] = at[-1];
        at[-1] = bottleneck;
    }
}

void find_memory_bottlenecks(Timing *timing) {
    static const MissList LISTS[] = {BY_VARIABLE, BY_FUNCTION};
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        Candidates found = costliest(timing, LISTS[i]);
        ARRAY_EACH (candidate, &found)
            add_bottleneck(timing, LISTS[i], *candidate);
        ARRAY_FREE(&found);
    }
}
