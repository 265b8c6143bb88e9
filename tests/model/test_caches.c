/* The fast model against a plain one, which plays the schedule tick by tick on seeded random traces. */
#include "model/caches/misses.h"
#include "model/caches/reuse.h"
#include "support/check.h"
#include "support/fake_trace.h"
#include "support/random.h"

#include <string.h>

enum { MOST_THREADS = 80, MOST_CORES = 70, LINES = 96, CODE_LINES = 24, DATA = 0x100000, CODE = 0x4000 };

typedef struct {
    uint64_t address, data;
    uint16_t size, data_size, turns;
    RecordType kind;
} Instr;

typedef ARRAY(Instr) Instrs;

static Instr random_instr(Random *random) {
    Instr instr = {
        CODE + random_below(random, CODE_LINES * (uint64_t)CACHE_LINE_BYTES),
        DATA + random_below(random, random_percent(random, 60) ? 256 : LINES * (uint64_t)CACHE_LINE_BYTES),
        (uint16_t)random_between(random, 1, 15),
        (uint16_t)(1U << random_below(random, 6)),
        random_percent(random, 50),
        random_percent(random, 30)  ? RECORD_STORE
        : random_percent(random, 5) ? RECORD_PREFETCH
                                    : RECORD_LOAD};
    if (instr.kind == RECORD_STORE && random_percent(random, 2)) {
        instr.turns = (uint16_t)random_between(random, 2, 20);
        instr.data -= instr.data % instr.data_size;
    }
    return instr;
}

static Trace *write_trace(Instrs *threads, size_t count, uint64_t most_instrs, Random *random) {
    FakeTrace fake = {0};
    for (size_t id = 0; id < count; id++) {
        FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID + id);
        fake_sighting(file, id, id % 2);
        for (uint64_t left = random_between(random, most_instrs / 2, most_instrs); left; left--) {
            const Instr instr = random_instr(random);
            ARRAY_PUSH(&threads[id], instr);
            fake_record(file, RECORD_INSTR, instr.size, instr.address);
            for (uint64_t turn = 0; turn < instr.turns; turn++) {
                if (turn)
                    fake_record(file, RECORD_REPEAT, instr.size, instr.address);
                fake_record(file, instr.kind, instr.data_size, instr.data + turn * instr.data_size);
            }
        }
        fake_sighting(file, 100 + id, id % 2);
        fake_exit(file);
    }
    Trace *trace = fake_trace_load(&fake);
    fake_trace_free(&fake);
    return trace;
}

/* The plain model. A cache is the time of each line's last use, or 0 if it lacks the line. */

enum { ALL_LINES = 2 * LINES + CODE_LINES + 2 };

typedef struct {
    uint64_t used[ALL_LINES];
} PlainCache;

typedef struct {
    const Machine *machine;
    PlainCache caches[MOST_CORES][LEVEL_LL], last;
    bool lost[MOST_CORES][ALL_LINES], touched[ALL_LINES];
    uint64_t written[MOST_CORES][ALL_LINES], now;
    MissCounts total;
} Plain;

static uint64_t number_at(size_t place) {
    return place <= CODE_LINES ? CODE / CACHE_LINE_BYTES + place
                               : DATA / CACHE_LINE_BYTES + place - CODE_LINES - 1;
}

static bool use(Plain *plain, PlainCache *cache, CacheLevel level, size_t place) {
    const CacheShape shape = plain->machine->levels[level];
    const bool hits = cache->used[place];
    if (!shape.bytes)
        return false;
    const uint64_t sets = shape.bytes / CACHE_LINE_BYTES / shape.ways;
    size_t held = 0, oldest = place;
    cache->used[place] = ++plain->now;
    for (size_t i = 0; !hits && i < ALL_LINES; i++) {
        if (cache->used[i] && number_at(i) % sets == number_at(place) % sets) {
            held++;
            oldest = cache->used[i] < cache->used[oldest] ? i : oldest;
        }
    }
    if (held > shape.ways)
        cache->used[oldest] = 0;
    return hits;
}

static void touch(Plain *plain, uint32_t core, CacheLevel level, size_t place, uint64_t bytes,
                  RecordType kind, bool counts) {
    counts &= kind != RECORD_PREFETCH;
    plain->touched[place] |= counts && level == LEVEL_L1D;
    if (!use(plain, &plain->caches[core][level], level, place)) {
        *(level == LEVEL_L1D ? &plain->total.l1d : &plain->total.l1i) += counts;
        plain->total.transfers += counts && plain->lost[core][place];
        plain->total.false_transfers +=
            counts && plain->lost[core][place] && !(plain->written[core][place] & bytes);
        plain->lost[core][place] = false;
        if (!use(plain, &plain->caches[core][LEVEL_L2], LEVEL_L2, place))
            plain->total.ll += !use(plain, &plain->last, LEVEL_LL, place) && counts;
    }
    for (uint32_t other = 0; kind == RECORD_STORE && other < MOST_CORES; other++) {
        uint64_t *first = &plain->caches[other][LEVEL_L1D].used[place],
                 *second = &plain->caches[other][LEVEL_L2].used[place];
        if (other != core && (*first || *second)) {
            plain->lost[other][place] = true;
            *first = *second = plain->written[other][place] = 0;
        }
        plain->written[other][place] |= bytes;
    }
}

static void run_instr(Plain *plain, uint32_t core, const Instr *instr, bool counts) {
    for (uint64_t line = instr->address / CACHE_LINE_BYTES;
         line <= (instr->address + instr->size - 1) / CACHE_LINE_BYTES; line++)
        touch(plain, core, LEVEL_L1I, line - CODE / CACHE_LINE_BYTES, 0, RECORD_LOAD, counts);
    const uint64_t end = instr->data + (uint64_t)instr->turns * instr->data_size;
    for (uint64_t at = instr->data; at < end;) {
        const uint64_t line = at / CACHE_LINE_BYTES;
        uint64_t bytes = 0;
        for (; at < end && at / CACHE_LINE_BYTES == line; at++)
            bytes |= BIT(at % CACHE_LINE_BYTES);
        touch(plain, core, LEVEL_L1D, line - DATA / CACHE_LINE_BYTES + CODE_LINES + 1, bytes, instr->kind,
              counts);
    }
}

static void play(Plain *plain, const Schedule *schedule, const Instrs *threads, const Scope *scope) {
    size_t next[MOST_CORES] = {0};
    for (Time tick = 0; tick < scope->range.end; tick++) {
        for (uint32_t core = 0; core < schedule->lane_count; core++) {
            const Lane *lane = &schedule->lanes[core];
            while (next[core] < lane->slices.count && lane->slices.at[next[core]].time.end <= tick)
                next[core]++;
            const Slice *slice = next[core] < lane->slices.count ? &lane->slices.at[next[core]] : NULL;
            if (slice && slice->time.start <= tick)
                run_instr(
                    plain, core,
                    &threads[slice->thread].at[slice->first_instr + (uint64_t)(tick - slice->time.start)],
                    tick >= scope->range.start && scope_has_thread(scope, slice->thread));
        }
    }
}

static void assert_lists_add_up(const Misses *misses) {
    const MissCounts *total = &misses->total;
    assert_int_equal(total->first_touch + total->capacity + total->conflict + total->cold + total->transfers,
                     total->l1d);
    for (MissList list = 0; list < MISS_LIST_COUNT; list++) {
        MissCounts sum = {{0}};
        ARRAY_EACH (row, &misses->lists[list])
            miss_counts_add(&sum, &row->counts);
        assert_int_equal(sum.l1d, list == BY_SOURCE_LINE ? 0 : total->l1d);
    }
    uint64_t transfers = 0, binned = 0;
    ARRAY_EACH (line, &misses->sharing)
        transfers += line->transfers;
    for (ThreadId id = 0; id < misses->trace->threads.count; id++)
        binned +=
            misses_between(misses, (InstrRange){id, 0, thread_instrs(&misses->trace->threads.at[id])}).l1d;
    assert_int_equal(transfers, total->transfers);
    assert_int_equal(binned, total->l1d);
}

static void check_seed(uint64_t seed, size_t thread_count, uint64_t most_instrs, const char *schedule) {
    static const char *const MACHINES[] = {"l1i=512:2,l1d=1K:4,ll=4K:8",
                                           "l1i=256:1,l1d=512:1,l2=1536:4,ll=3K:2", "l1i=384:2,l1d=2K:32"};
    Random random = {seed};
    Instrs threads[MOST_THREADS] = {0};
    Machine machine;
    assert_true(machine_parse(MACHINES[seed % COUNT_OF(MACHINES)], &machine, &(Error){0}));
    Trace *trace = write_trace(threads, thread_count, most_instrs, &random);
    Timeline *timeline = build_timeline(trace, schedule);
    const Time length = timeline->schedule->length;
    const bool chosen[MOST_THREADS] = {true, false, true};
    const Scope scope = seed % 4 ? (Scope){{0, length}} : (Scope){{length / 3, length * 3 / 4}, NULL, chosen};
    Plain *plain = NEW(Plain, 1);
    plain->machine = &machine;
    play(plain, timeline->schedule, threads, &scope);
    Misses *misses = misses_of_scope(&(MissRequest){timeline, &machine, NULL, true}, &scope,
                                     &(Task){.workers = 1 + (uint32_t)seed % 3}, &(Error){0});
    uint64_t footprint = 0;
    for (size_t i = 0; i < ALL_LINES; i++)
        footprint += plain->touched[i];
    assert_int_equal(misses->total.l1i, plain->total.l1i);
    assert_int_equal(misses->total.l1d, plain->total.l1d);
    assert_int_equal(misses->total.ll, plain->total.ll);
    assert_int_equal(misses->total.transfers, plain->total.transfers);
    assert_int_equal(misses->total.false_transfers, plain->total.false_transfers);
    assert_int_equal(misses->footprint_lines, footprint);
    assert_lists_add_up(misses);
    misses_free(misses);
    free(plain);
    timeline_free(timeline);
    trace_free(trace);
    for (size_t id = 0; id < thread_count; id++)
        ARRAY_FREE(&threads[id]);
}

static void misses_are_those_of_the_plain_model(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 24; seed++)
        check_seed(seed, 3 + seed % 4, 2000,
                   format_word("cores=%d,quantum=%d,migration-threshold-us=0", 1 + (int)(seed % 5),
                               100 + 97 * (int)seed)
                       .text);
}

static void so_they_are_across_windows_and_on_many_cores(void **state) {
    (void)state;
    check_seed(1, 3, 200000, "cores=2,quantum=30K");
    check_seed(2, MOST_THREADS, 300, "cores=70,quantum=100");
}

static void depths_are_those_of_a_plain_stack(void **state) {
    (void)state;
    enum { CAPACITY = 48, USES = 30000, MOST_LINES = 700 };
    Random random = {1};
    ReuseStack *stack = NEW(ReuseStack, 1);
    RecentLines recent = recent_lines_new(CAPACITY);
    uint64_t plain[MOST_LINES + 1] = {0};
    size_t count = 0;
    for (uint64_t now = 0; now < USES; now++) {
        const uint64_t line =
            37 *
            random_below(&random, 1 + random_below(&random, random_percent(&random, 50) ? 20 : MOST_LINES));
        size_t depth = 0;
        uint32_t bits = 0;
        while (depth < count && plain[depth] != line)
            depth++;
        while (depth >> bits)
            bits++;
        assert_int_equal(reuse_stack_use(stack, line), depth == count ? DEPTH_CLASSES : bits);
        assert_int_equal(recent_lines_use(&recent, line, now) != NOT_RECENT, depth < MIN(count, CAPACITY));
        count += depth == count;
        memmove(plain + 1, plain, depth * sizeof *plain);
        plain[0] = line;
    }
    recent_lines_free(&recent);
    reuse_stack_free(stack);
    free(stack);
}

/* Two threads each load that many lines, `apart` lines apart, again and again. */
static MissCounts counts_of_loops(uint64_t lines, uint64_t apart, const char *schedule) {
    FakeTrace fake = {0};
    for (uint64_t id = 0; id < 2; id++) {
        FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID + id);
        fake_sighting(file, 0, id);
        for (uint64_t i = 0; i < 1000; i++) {
            fake_record(file, RECORD_INSTR, 4, CODE);
            fake_record(file, RECORD_LOAD, 8, DATA * (id + 1) + i % lines * apart * CACHE_LINE_BYTES);
        }
        fake_exit(file);
    }
    Machine machine;
    assert_true(machine_parse("l1d=1K:2", &machine, &(Error){0}));
    Trace *trace = fake_trace_load(&fake);
    Timeline *timeline = build_timeline(trace, schedule);
    Misses *misses = misses_of_scope(&(MissRequest){timeline, &machine, NULL, true},
                                     &(Scope){timeline_whole(timeline)}, &(Task){0}, &(Error){0});
    const MissCounts total = misses->total;
    misses_free(misses);
    timeline_free(timeline);
    trace_free(trace);
    fake_trace_free(&fake);
    return total;
}

static void each_miss_has_its_cause(void **state) {
    (void)state;
    assert_int_equal(counts_of_loops(16, 1, "cores=2").first_touch, 32);
    assert_int_equal(counts_of_loops(16, 1, "cores=2").l1d, 32);
    assert_int_equal(counts_of_loops(40, 1, "cores=2").capacity, 2000 - 80);
    assert_int_equal(counts_of_loops(3, 8, "cores=2").conflict, 2000 - 6);
    assert_int_equal(counts_of_loops(16, 1, "cores=1,quantum=250").cold, 2 * 3 * 16);
}

static void a_machine_is_read_as_it_is_written(void **state) {
    (void)state;
    static const char *const REFUSED[] = {"",         "l1d=32K",     "l1d=33:8", "ll=1M:16",  "l1d=32K:8:4",
                                          "l3=1M:16", "memory=slow", "ipc=0",    "l1d=32K:8,"};
    Machine machine;
    Error error;
    Text text = {0};
    assert_true(machine_parse(" L1D = 48KiB:12, ll=1.5m:16:40,memory=200", &machine, &error));
    machine_describe(&machine, &text);
    assert_string_equal(text.at, "l1d=48K:12,ll=1536K:16:40,memory=200,transfer=120,ipc=3");
    assert_true(machine_parse("transfer=50", &machine, &error));
    assert_memory_equal(machine.levels, USUAL_MACHINE.levels, sizeof machine.levels);
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        assert_false(machine_parse(REFUSED[i], &machine, &error));
    ARRAY_FREE(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misses_are_those_of_the_plain_model),
        cmocka_unit_test(so_they_are_across_windows_and_on_many_cores),
        cmocka_unit_test(depths_are_those_of_a_plain_stack),
        cmocka_unit_test(each_miss_has_its_cause),
        cmocka_unit_test(a_machine_is_read_as_it_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
