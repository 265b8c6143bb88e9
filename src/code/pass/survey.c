#include "code/pass/survey.h"

#include "binary/decoder.h"
#include "code/pass/landmarks.h"

enum {
    RECENT = 128,       /* accesses that are remembered */
    BEFORE_CALL = 24,   /* of those, how many may be words: before a pause, or a call of a known function */
    BEFORE_KERNEL = 96, /* and before a system call, which has the library's own accesses in between */
    AFTER_FETCH = 4,    /* its own two, and those of a ticket that is compared with what is being served */
    LONGEST_CYCLE = 4,  /* of the accesses of a spin with no pause */
    NOTED = 256,
    INSTRS_PER_REGION = 1 << 12,
};

/* A call or an event. Whether it is a landmark is known only when the leg has been recorded, so the accesses
 * before it are kept until then. */
typedef struct {
    uint64_t position;
    size_t kept_end;
} Candidate;

struct SurveyLeg {
    Survey *survey;
    InstrRange range;
    const Thread *thread;
    uint32_t process;
    bool has_code, shares;
    Map words, sites;
    SiteFilter site_filter;

    uint64_t recent[RECENT], noted[NOTED];   /* the second by low bits: the latest that went into `words` */
    uint64_t accesses, gathered, kept_until; /* so far, and up to which they were taken for words, or kept */
    uint64_t atomic_from, atomic_until;      /* the accesses to take once they have come */
    WordEvidence atomic_evidence;
    bool has_encoding;      /* for the next instruction */
    Concurrency next_instr; /* as that says */

    ARRAY(uint64_t) calls; /* their positions */
    size_t next_call, next_event;
    ARRAY(Candidate) candidates;
    ARRAY(uint64_t) kept;
};

/* Words */

static void note_word(SurveyLeg *leg, uint64_t address, WordEvidence evidence) {
    uint64_t *noted = &leg->noted[address / 4 % NOTED];
    if (*noted != (address << 2 | evidence))
        *map_at(&leg->words, word_key(leg->process, address)) |= evidence;
    *noted = address << 2 | evidence;
}

static void note_recent(SurveyLeg *leg, uint64_t count) {
    for (uint64_t i = leg->accesses - MIN(leg->accesses - leg->gathered, count); i < leg->accesses; i++)
        note_word(leg, leg->recent[i % RECENT], WORD_NEARBY);
    leg->gathered = leg->accesses;
}

static void end_atomic(SurveyLeg *leg) {
    for (uint64_t i = leg->atomic_from; i < MIN(leg->accesses, leg->atomic_until); i++)
        note_word(leg, leg->recent[i % RECENT], i == leg->atomic_from ? leg->atomic_evidence : WORD_NEARBY);
    leg->atomic_until = 0;
}

static void take_site(SurveyLeg *leg, uint64_t address) {
    const uint64_t key = word_key(leg->process, address);
    if (leg->next_instr) {
        *map_at(&leg->sites, key) = leg->next_instr;
        site_filter_add(&leg->site_filter, address);
    }
    leg->next_instr = CONCURRENCY_NONE;
    leg->has_encoding = false;
    const uint64_t what =
        leg->site_filter.may_hold[address % SITE_FILTER_SIZE] ? map_get(&leg->sites, key) : CONCURRENCY_NONE;
    if (what == CONCURRENCY_PAUSE) {
        note_recent(leg, BEFORE_CALL);
    } else if (what) {
        end_atomic(leg);
        leg->atomic_from = leg->accesses;
        leg->atomic_until = leg->accesses + (what == CONCURRENCY_FETCH ? AFTER_FETCH : 1);
        leg->atomic_evidence = what == CONCURRENCY_SWAP ? WORD_SURE : WORD_NEARBY;
    }
}

/* The first bytes are enough. */
static void take_encoding(SurveyLeg *leg, const Record *record) {
    Encoding encoding = {0};
    encoding_extend(&encoding, record);
    if (leg->has_code && !leg->has_encoding)
        leg->next_instr = concurrency_of(leg->thread->architecture, &encoding);
    leg->has_encoding = true;
}

/* A spin with no pause that is worth knowing of is going on at some timestamp. */
static void look_for_cycle(SurveyLeg *leg) {
    for (uint64_t cycle = 1; cycle <= LONGEST_CYCLE && leg->accesses >= RECENT; cycle++) {
        uint64_t back = 1;
        while (back <= BEFORE_CALL && leg->recent[(leg->accesses - back) % RECENT] ==
                                          leg->recent[(leg->accesses - back - cycle) % RECENT])
            back++;
        if (back > BEFORE_CALL)
            note_recent(leg, cycle);
    }
}

/* Landmarks */

static uint64_t words_before_call(Primitive primitive) {
    if (primitive == PRIMITIVE_CONDITION_SIGNAL) /* often after an unlock */
        return 2 * (uint64_t)BEFORE_CALL;
    return primitive == PRIMITIVE_CONDITION_WAIT ? BEFORE_CALL : 0;
}

void survey_expect(SurveyLeg *leg, uint64_t position, Primitive primitive) {
    if (words_before_call(primitive))
        ARRAY_PUSH(&leg->calls, position);
}

static uint64_t next_candidate(const SurveyLeg *leg) {
    const History *history = &leg->thread->history;
    return MIN(leg->next_call < leg->calls.count ? leg->calls.at[leg->next_call] : UINT64_MAX,
               leg->next_event < history->events.count ? history->events.at[leg->next_event].instrs
                                                       : UINT64_MAX);
}

static void pass_candidate(SurveyLeg *leg, uint64_t position) {
    for (uint64_t i = leg->accesses - MIN(leg->accesses - leg->kept_until, BEFORE_KERNEL); i < leg->accesses;
         i++)
        ARRAY_PUSH(&leg->kept, leg->recent[i % RECENT]);
    leg->kept_until = leg->accesses;
    ARRAY_PUSH(&leg->candidates, (Candidate){position, leg->kept.count});
    ++*(leg->next_call < leg->calls.count && leg->calls.at[leg->next_call] == position ? &leg->next_call
                                                                                       : &leg->next_event);
}

static void note_landmarks(SurveyLeg *leg, const ThreadCode *own) {
    Landmarks marks = landmarks_of(leg->thread, own, leg->range);
    const Landmark *mark = marks.at;
    size_t gathered = 0;
    ARRAY_EACH (candidate, &leg->candidates) {
        for (; mark->position <= candidate->position; mark++) {
            const uint64_t count = mark->kind == LANDMARK_CALL
                                       ? words_before_call(own->operations.at[mark->operation].primitive)
                                       : BEFORE_KERNEL;
            if (!count || mark->kind == LANDMARK_RETURN || mark->position < candidate->position)
                continue;
            for (gathered = candidate->kept_end - MIN(candidate->kept_end - gathered, count);
                 gathered < candidate->kept_end; gathered++)
                note_word(leg, leg->kept.at[gathered], WORD_NEARBY);
        }
    }
    ARRAY_FREE(&marks);
}

/* Lines */

static void touch_line(SurveyLeg *leg, _Atomic uint32_t *cell, const Record *record) {
    uint32_t before = atomic_load_explicit(cell, memory_order_relaxed), after;
    do {
        const uint32_t user = before & LINE_MANY, self = leg->range.thread + 1;
        after = before | (user == 0 || user == self ? self : LINE_MANY) |
                (record->type == RECORD_STORE ? LINE_WRITTEN : 0);
    } while (!atomic_compare_exchange_weak_explicit(cell, &before, after, memory_order_relaxed,
                                                    memory_order_relaxed));
    leg->shares |= after == LINE_SHARED;
}

static void take_accesses(SurveyLeg *leg, const RecordGroup *group, uint64_t chosen) {
    const LineTable lines = leg->survey->lines;
    const uint32_t process = leg->process, self = leg->range.thread + 1;
    const uint64_t until = leg->atomic_until;
    uint64_t accesses = leg->accesses;
    for (; chosen; chosen &= chosen - 1) {
        const Record *record = group_first(group, chosen);
        _Atomic uint32_t *cell = line_cell(lines, process, record_value(record));
        const uint32_t state = atomic_load_explicit(cell, memory_order_relaxed), user = state & LINE_MANY;
        if (((user != self) & (user != LINE_MANY)) | ((record->type * LINE_WRITTEN & ~state) != 0))
            touch_line(leg, cell, record);
        leg->recent[accesses++ % RECENT] = record_value(record);
    }
    leg->accesses = accesses;
    if (until && accesses >= until)
        end_atomic(leg);
}

/* Legs */

static bool is_alone(const Survey *survey, ThreadId id) {
    return survey->process_sizes[survey->processes[id]] == 1;
}

SurveyLeg *survey_begin_leg(Survey *survey, InstrRange range) {
    if (is_alone(survey, range.thread))
        return NULL;
    SurveyLeg *leg = NEW(SurveyLeg, 1);
    leg->survey = survey;
    leg->range = range;
    leg->thread = &survey->trace->threads.at[range.thread];
    leg->process = survey->processes[range.thread];
    leg->has_code = has_machine_code(thread_type_bits(survey->trace, leg->thread));
    leg->next_event = thread_first_event_from(leg->thread, range.from + 1);
    return leg;
}

/* Stops only at the records that may matter, and takes the accesses between those together. */
uint64_t survey_take(SurveyLeg *leg, const RecordGroup *group, uint64_t position) {
    const uint64_t end = position + bits_in(group->instrs);
    const bool looks_at_all = group->encodings || leg->has_encoding || next_candidate(leg) < end;
    uint64_t accesses = group->accesses;
    if (record_is_marker(group->at, MARKER_TIMESTAMP)) /* it comes alone */
        look_for_cycle(leg);
    for (uint64_t stops = looks_at_all ? group->instrs | group->encodings
                                       : site_filter_pick(&leg->site_filter, group);
         stops; stops &= stops - 1) {
        const Record *record = group_first(group, stops);
        const uint64_t earlier = (stops & -stops) - 1;
        take_accesses(leg, group, accesses & earlier);
        accesses &= ~earlier;
        if (record->type == RECORD_ENCODING) {
            take_encoding(leg, record);
            continue;
        }
        while (looks_at_all && next_candidate(leg) <= position)
            pass_candidate(leg, next_candidate(leg));
        take_site(leg, record_value(record));
        position++;
    }
    take_accesses(leg, group, accesses);
    return end;
}

void survey_end_leg(SurveyLeg *leg, const ThreadCode *own) {
    Survey *survey = leg->survey;
    end_atomic(leg);
    if (own)
        note_landmarks(leg, own);
    pthread_mutex_lock(&survey->lock);
    survey->has_sharing |= leg->shares;
    MAP_EACH (word, &leg->words)
        *map_at(&survey->words, word->key) |= word->value;
    MAP_EACH (site, &leg->sites) {
        uint64_t *known = map_at(&survey->sites, site->key);
        *known = MAX(*known, site->value);
        if (site->value == CONCURRENCY_PAUSE)
            site_filter_add(&survey->pauses, site->key);
    }
    pthread_mutex_unlock(&survey->lock);
    map_free(&leg->words);
    map_free(&leg->sites);
    ARRAY_FREE(&leg->calls);
    ARRAY_FREE(&leg->candidates);
    ARRAY_FREE(&leg->kept);
    free(leg);
}

/* The whole */

Survey *survey_new(const Trace *trace) {
    uint32_t bits = 10;
    while (bits < 16 && BIT(bits) < trace->total.instrs / INSTRS_PER_REGION)
        bits++;
    Survey *survey = NEW(Survey, 1);
    *survey = (Survey){trace,
                       number_processes(trace),
                       NEW(uint32_t, trace->threads.count),
                       PTHREAD_MUTEX_INITIALIZER,
                       {NEW(_Atomic uint32_t, BIT(bits + REGION_BITS - LINE_BITS)), 64 - bits}};
    for (ThreadId id = 0; id < trace->threads.count; id++)
        survey->process_sizes[survey->processes[id]]++;
    return survey;
}

/* Keeps only the words on shared lines. */
void survey_finish(Survey *survey) {
    const Trace *trace = survey->trace;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        ARRAY_EACH (event, &trace->threads.at[id].history.events)
            if (event_is_futex(event))
                *map_at(&survey->words, word_key(survey->processes[id], event->value)) |= WORD_SURE;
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

void survey_free(Survey *survey) {
    if (!survey)
        return;
    free(survey->processes);
    free(survey->process_sizes);
    free((void *)survey->lines.cells);
    map_free(&survey->words);
    map_free(&survey->sites);
    free(survey);
}

InstrRanges survey_legs(const Survey *survey, const ThreadCode *threads) {
    InstrRanges legs = {0};
    for (ThreadId id = 0; id < survey->trace->threads.count; id++) {
        const ThreadCode *own = &threads[id];
        for (size_t i = 0; !is_alone(survey, id) && i < own->restarts.count; i++) {
            const uint64_t end = i + 1 < own->restarts.count ? own->restarts.at[i + 1].position
                                                             : thread_instrs(&survey->trace->threads.at[id]);
            if (own->restarts.at[i].position < end)
                ARRAY_PUSH(&legs, (InstrRange){id, own->restarts.at[i].position, end});
        }
    }
    return legs;
}

/* A pass of its own */

typedef struct {
    Survey *survey;
    InstrRange range;
    const ThreadCode *own;
    SurveyLeg *leg;
} Reading;

static bool begin_reading(void *context, Error *error) {
    (void)error;
    Reading *reading = context;
    const Operation *operations = reading->own->operations.at;
    const size_t count = reading->own->operations.count;
    size_t i;
    reading->leg = survey_begin_leg(reading->survey, reading->range);
    BISECT(i, tried, 0, count, operations[tried].position < reading->range.from);
    for (; i < count && operations[i].position < reading->range.to; i++)
        survey_expect(reading->leg, operations[i].position, operations[i].primitive);
    return true;
}

static bool read_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    uint64_t position = place->before.instrs;
    for (size_t i = 0; i < count; i += GROUP_RECORDS) {
        const RecordGroup group = record_group(records + i, count - i);
        position = survey_take(((Reading *)context)->leg, &group, position);
    }
    return true;
}

static bool end_reading(void *context, Error *error) {
    (void)error;
    const Reading *reading = context;
    survey_end_leg(reading->leg, reading->own);
    return true;
}

bool survey_read(Survey *survey, const ThreadCode *threads, Task *task, Error *error) {
    static const Visitor SURVEY = {begin_reading, NULL, read_records, end_reading, .in_any_order = true};
    InstrRanges legs = survey_legs(survey, threads);
    Reading *each = NEW(Reading, legs.count);
    Route *routes = NEW(Route, legs.count);
    for (size_t i = 0; i < legs.count; i++) {
        each[i] = (Reading){survey, legs.at[i], &threads[legs.at[i].thread]};
        routes[i] = (Route){&legs.at[i], 1, &each[i]};
    }
    const bool ok =
        pass_run(survey->trace, routes, legs.count, &SURVEY, "Finding shared memory", task, error);
    survey_finish(survey);
    ARRAY_FREE(&legs);
    free(each);
    free(routes);
    return ok;
}
