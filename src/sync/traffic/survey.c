#include "sync/traffic/survey.h"

#include "binary/decoder.h"
#include "sync/traffic/landmarks.h"

#include <pthread.h>

enum {
    RECENT = 128,       /* accesses that are remembered */
    BEFORE_CALL = 24,   /* of those, how many may be words: before a pause, or a call of a known function */
    BEFORE_KERNEL = 96, /* and before a system call, which has the library's own accesses in between */
    AFTER_FETCH = 4,    /* its own two, and those of a ticket that is compared with what is being served */
    LONGEST_CYCLE = 4,  /* of the accesses of a spin with no pause */
    NOTED = 256,
    INSTRS_PER_REGION = 1 << 12,
};

typedef struct {
    Survey *survey;
    const Code *code;
    const uint32_t *processes;
    pthread_mutex_t lock;
} Surveying;

/* What a leg needs while it is read. */
typedef struct {
    Landmarks marks;
    const Landmark *next_mark;
    Map words, sites;
    uint64_t recent[RECENT], noted[NOTED]; /* the second by low bits: the latest that went into `words` */
    uint64_t accesses, gathered;           /* so far, and up to which they were taken for words */
    uint64_t atomic_from, atomic_until;    /* the accesses to take once they have come */
    WordEvidence atomic_evidence;
    Concurrency next_instr; /* as its encoding says */
    bool has_code, shares;
    SiteFilter site_filter;
} Notes;

typedef struct {
    Surveying *all;
    InstrRange range;
    Notes *notes;
} Leg;

static void note_word(const Leg *leg, uint64_t address, WordEvidence evidence) {
    uint64_t *noted = &leg->notes->noted[address / 4 % NOTED];
    if (*noted != (address << 2 | evidence))
        *map_at(&leg->notes->words, word_key(leg->all->processes[leg->range.thread], address)) |= evidence;
    *noted = address << 2 | evidence;
}

static void note_recent(const Leg *leg, uint64_t count) {
    Notes *notes = leg->notes;
    for (uint64_t i = MAX(notes->gathered, notes->accesses - MIN(notes->accesses, count));
         i < notes->accesses; i++)
        note_word(leg, notes->recent[i % RECENT], WORD_NEARBY);
    notes->gathered = notes->accesses;
}

static void pass_landmark(const Leg *leg, const Landmark *mark) {
    const Operation *operations = code_of_thread(leg->all->code, leg->range.thread)->operations.at;
    const Primitive primitive =
        mark->kind == LANDMARK_CALL ? operations[mark->operation].primitive : PRIMITIVE_NONE;
    if (primitive == PRIMITIVE_CONDITION_WAIT)
        note_recent(leg, BEFORE_CALL);
    else if (primitive == PRIMITIVE_CONDITION_SIGNAL) /* often after an unlock */
        note_recent(leg, 2 * (uint64_t)BEFORE_CALL);
    else if (mark->kind != LANDMARK_CALL && mark->kind != LANDMARK_RETURN)
        note_recent(leg, BEFORE_KERNEL);
}

static void end_atomic(const Leg *leg) {
    Notes *notes = leg->notes;
    for (uint64_t i = notes->atomic_from; i < MIN(notes->accesses, notes->atomic_until); i++)
        note_word(leg, notes->recent[i % RECENT],
                  i == notes->atomic_from ? notes->atomic_evidence : WORD_NEARBY);
    notes->atomic_until = 0;
}

static void take_site(const Leg *leg, uint64_t address) {
    Notes *notes = leg->notes;
    const uint64_t key = word_key(leg->all->processes[leg->range.thread], address);
    if (notes->next_instr) {
        *map_at(&notes->sites, key) = notes->next_instr;
        site_filter_add(&notes->site_filter, address);
        notes->next_instr = CONCURRENCY_NONE;
    }
    const uint64_t what = notes->site_filter.may_hold[address % SITE_FILTER_SIZE]
                              ? map_get(&notes->sites, key)
                              : CONCURRENCY_NONE;
    if (what == CONCURRENCY_PAUSE) {
        note_recent(leg, BEFORE_CALL);
    } else if (what) {
        end_atomic(leg);
        notes->atomic_from = notes->accesses;
        notes->atomic_until = notes->accesses + (what == CONCURRENCY_FETCH ? AFTER_FETCH : 1);
        notes->atomic_evidence = what == CONCURRENCY_SWAP ? WORD_SURE : WORD_NEARBY;
    }
}

static void touch_line(const Leg *leg, _Atomic uint32_t *cell, const Record *record) {
    uint32_t before = atomic_load_explicit(cell, memory_order_relaxed), after;
    do {
        const uint32_t user = before & LINE_MANY, self = leg->range.thread + 1;
        after = before | (user == 0 || user == self ? self : LINE_MANY) |
                (record->type == RECORD_STORE ? LINE_WRITTEN : 0);
    } while (!atomic_compare_exchange_weak_explicit(cell, &before, after, memory_order_relaxed,
                                                    memory_order_relaxed));
    leg->notes->shares |= after == LINE_SHARED;
}

static void take_encoding(const Leg *leg, const PassPlace *place, const Record *record) {
    Encoding encoding = {0};
    encoding_extend(&encoding, record);
    leg->notes->next_instr = concurrency_of(place->thread->architecture, &encoding);
}

/* A spin with no pause that is worth knowing of is going on at the end of some batch. */
static void look_for_cycle(const Leg *leg) {
    const Notes *notes = leg->notes;
    for (uint64_t cycle = 1; cycle <= LONGEST_CYCLE && notes->accesses >= RECENT; cycle++) {
        uint64_t back = 1;
        while (back <= BEFORE_CALL && notes->recent[(notes->accesses - back) % RECENT] ==
                                          notes->recent[(notes->accesses - back - cycle) % RECENT])
            back++;
        if (back > BEFORE_CALL)
            note_recent(leg, cycle);
    }
}

static void take_accesses(const Leg *leg, const RecordGroup *group, uint64_t chosen) {
    Notes *notes = leg->notes;
    const LineTable lines = leg->all->survey->lines;
    const uint32_t process = leg->all->processes[leg->range.thread], self = leg->range.thread + 1;
    const uint64_t until = notes->atomic_until;
    uint64_t accesses = notes->accesses;
    for (; chosen; chosen &= chosen - 1) {
        const Record *record = group_first(group, chosen);
        _Atomic uint32_t *cell = line_cell(lines, process, record_value(record));
        const uint32_t state = atomic_load_explicit(cell, memory_order_relaxed), user = state & LINE_MANY;
        if (((user != self) & (user != LINE_MANY)) | ((record->type * LINE_WRITTEN & ~state) != 0))
            touch_line(leg, cell, record);
        notes->recent[accesses++ % RECENT] = record_value(record);
    }
    notes->accesses = accesses;
    if (until && accesses >= until)
        end_atomic(leg);
}

/* Stops only at the records that may matter, and takes the accesses between those together. */
static void take_group(const Leg *leg, const PassPlace *place, const Record *batch, const RecordGroup *group,
                       uint64_t position) {
    Notes *notes = leg->notes;
    const bool looks_at_all =
        group->encodings || notes->next_instr || notes->next_mark->position < position + GROUP_RECORDS;
    uint64_t accesses = group->accesses;
    for (uint64_t stops = looks_at_all ? group->instrs | group->encodings
                                       : site_filter_pick(&notes->site_filter, group);
         stops; stops &= stops - 1) {
        const Record *record = group_first(group, stops);
        const uint64_t earlier = (stops & -stops) - 1;
        take_accesses(leg, group, accesses & earlier);
        accesses &= ~earlier;
        if (record->type != RECORD_ENCODING) {
            for (; looks_at_all && notes->next_mark->position <= position; notes->next_mark++)
                pass_landmark(leg, notes->next_mark);
            take_site(leg, record_value(record));
            position++;
        } else if (notes->has_code && (record == batch || record[-1].type != RECORD_ENCODING)) {
            take_encoding(leg, place, record);
        }
    }
    take_accesses(leg, group, accesses);
}

static bool take_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    const Leg *leg = context;
    uint64_t position = place->before.instrs;
    for (size_t i = 0; i < count; i += GROUP_RECORDS) {
        const RecordGroup group = record_group(records + i, count - i);
        take_group(leg, place, records, &group, position);
        position += bits_in(group.instrs);
    }
    look_for_cycle(leg);
    return true;
}

static bool begin_leg(void *context, Error *error) {
    (void)error;
    Leg *leg = context;
    const Trace *trace = leg->all->code->trace;
    leg->notes = NEW(Notes, 1);
    leg->notes->marks = landmarks_of(leg->all->code, leg->range);
    leg->notes->next_mark = leg->notes->marks.at;
    leg->notes->has_code = has_machine_code(thread_type_bits(trace, &trace->threads.at[leg->range.thread]));
    return true;
}

static bool end_leg(void *context, Error *error) {
    (void)error;
    const Leg *leg = context;
    Survey *survey = leg->all->survey;
    end_atomic(leg);
    pthread_mutex_lock(&leg->all->lock);
    survey->has_sharing |= leg->notes->shares;
    MAP_EACH (word, &leg->notes->words)
        *map_at(&survey->words, word->key) |= word->value;
    MAP_EACH (site, &leg->notes->sites) {
        uint64_t *known = map_at(&survey->sites, site->key);
        *known = MAX(*known, site->value);
        if (site->value == CONCURRENCY_PAUSE)
            site_filter_add(&survey->pauses, site->key);
    }
    pthread_mutex_unlock(&leg->all->lock);
    map_free(&leg->notes->words);
    map_free(&leg->notes->sites);
    ARRAY_FREE(&leg->notes->marks);
    free(leg->notes);
    return true;
}

static void keep_shared_words(Survey *survey, const Trace *trace, const uint32_t *processes) {
    for (ThreadId id = 0; id < trace->threads.count; id++)
        ARRAY_EACH (event, &trace->threads.at[id].history.events)
            if (event_is_futex(event))
                *map_at(&survey->words, word_key(processes[id], event->value)) |= WORD_SURE;
    Map all = survey->words;
    survey->words = (Map){0};
    MAP_EACH (word, &all) {
        _Atomic uint32_t *cell = line_cell(survey->lines, 0, word->key);
        if ((*cell & LINE_SHARED) == LINE_SHARED) {
            *cell |= LINE_HAS_WORD;
            *map_at(&survey->words, word->key) = word->value;
        }
    }
    map_free(&all);
}

bool survey_run(Survey *survey, const Code *code, const uint32_t *processes, const InstrRanges *legs,
                Task *task, Error *error) {
    static const Visitor SURVEY = {begin_leg, NULL, take_records, end_leg, .in_any_order = true};
    uint32_t bits = 10;
    while (bits < 16 && BIT(bits) < code->trace->total.instrs / INSTRS_PER_REGION)
        bits++;
    survey->lines = (LineTable){NEW(_Atomic uint32_t, BIT(bits + REGION_BITS - LINE_BITS)), 64 - bits};
    Surveying all = {survey, code, processes, PTHREAD_MUTEX_INITIALIZER};
    Leg *each = NEW(Leg, legs->count);
    Route *routes = NEW(Route, legs->count);
    for (size_t i = 0; i < legs->count; i++) {
        each[i] = (Leg){&all, legs->at[i]};
        routes[i] = (Route){&legs->at[i], 1, &each[i]};
    }
    const bool ok = pass_run(code->trace, routes, legs->count, &SURVEY, "Finding shared memory", task, error);
    keep_shared_words(survey, code->trace, processes);
    free(each);
    free(routes);
    return ok;
}

void survey_free(Survey *survey) {
    free((void *)survey->lines.cells);
    map_free(&survey->words);
    map_free(&survey->sites);
}
