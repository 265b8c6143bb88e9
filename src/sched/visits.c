#include "sched/visits.h"

enum {
    STALL_LEAST_NS = 1000 * NS_PER_US,
    STALL_MEDIANS = 10,
    SAMPLE_SPANS = 1 << 18, /* medians of larger traces come from evenly spread groups of spans */
    SAMPLE_GROUP = 64,
    RATE_LEAST_INSTRS = 1000, /* a shorter buffer mostly measures the wait after it */
};

static bool is_old(const Thread *thread) {
    return thread->version < VERSION_BOTH_TIMESTAMPS;
}

static uint64_t span_instrs(const Thread *thread, size_t sighting) {
    return span_position(thread, sighting + 1) - span_position(thread, sighting);
}

typedef ARRAY(double) Samples;

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double take_median(Samples *samples, double otherwise) {
    ARRAY_SORT(samples, by_value);
    const double median = samples->count ? samples->at[samples->count / 2] : otherwise;
    ARRAY_FREE(samples);
    return median;
}

Pace measure_pace(const Trace *trace) {
    const size_t skipped_spans = SAMPLE_GROUP * (trace->timestamps / SAMPLE_SPANS);
    Samples work_ns = {0}, rates = {0}, short_rates = {0};
    ARRAY_EACH (thread, &trace->threads) {
        for (size_t sighting = 0, taken = 1; sighting + 1 < thread_sightings(thread);
             sighting += taken++ % SAMPLE_GROUP ? 1 : 1 + skipped_spans) {
            const double ns =
                (double)(thread_seen_us(thread, sighting + 1) - thread_seen_us(thread, sighting)) * NS_PER_US;
            const uint64_t instrs =
                span_instrs(thread, thread->version < VERSION_START_TIMESTAMPS ? sighting + 1 : sighting);
            if (instrs == 0 || ns < 0)
                continue;
            if (is_old(thread))
                ARRAY_PUSH(instrs >= RATE_LEAST_INSTRS ? &rates : &short_rates, ns / (double)instrs);
            else
                ARRAY_PUSH(&work_ns, ns);
        }
    }
    const Time stall_ns = STALL_MEDIANS * (Time)take_median(&work_ns, 0);
    return (Pace){MAX(stall_ns, STALL_LEAST_NS), take_median(&rates, take_median(&short_rates, 1))};
}

/* Points */

static Time estimated_time(const Thread *thread, const Pace *pace, size_t point) {
    const size_t sighting = point / 2;
    const bool is_stop = point % 2;
    const Time written = thread_seen_us(thread, sighting) * NS_PER_US;
    const Time work = (Time)MIN((double)span_instrs(thread, sighting) * pace->ns_per_instr, 1e15);
    if (thread->version < VERSION_START_TIMESTAMPS)
        return is_stop ? written : written - work;
    if (!is_stop)
        return written;
    const Time next = sighting + 1 < thread_sightings(thread)
                          ? thread_seen_us(thread, sighting + 1) * NS_PER_US
                          : written + work;
    return MIN(written + work, next);
}

/* A time that steps back counts as equal to the one before. */
static inline Time point_time(const Thread *thread, const Pace *pace, size_t point, Time before) {
    const Time time =
        is_old(thread) ? estimated_time(thread, pace, point) : thread_seen_us(thread, point) * NS_PER_US;
    return MAX(time, before);
}

static inline uint32_t point_place(const Thread *thread, size_t point) {
    if (!is_old(thread))
        return thread->history.place.at[point];
    return thread->history.place.at[point / 2] &
           (PLACE_CPU_MASK | (point % 2 ? PLACE_CALL : PLACE_AFTER_UNTRACED));
}

static inline uint64_t point_position(const Thread *thread, size_t point) {
    return span_position(thread, is_old(thread) ? (point + 1) / 2 : point);
}

/* Why the thread is off CPU after this point; END_CONTINUES if it is not. */
static inline SliceEnd absence_after(const Thread *thread, size_t point, uint32_t place, uint32_t next_place,
                                     Time span_ns) {
    if (next_place & PLACE_AFTER_UNTRACED)
        return END_UNTRACED;
    if (span_ns < OFF_CPU_NS)
        return END_CONTINUES;
    if (place & PLACE_CALL)
        return END_BLOCKED;
    return is_old(thread) && point % 2 ? END_UNSEEN : END_CONTINUES;
}

/* Visits */

static Visit visit_from(const Thread *thread, ThreadId id, size_t point, Time time) {
    return (Visit){.seen = {time, time},
                   .reach = {time, time},
                   .first_instr = point_position(thread, point),
                   .thread = id,
                   .first_point = (uint32_t)point};
}

static void close_visit(Visits *visits, Visit visit, Time seen_end, Time reach_end, uint64_t end_instr,
                        SliceEnd reason) {
    visit.seen.end = seen_end;
    visit.reach.end = reach_end;
    visit.end_instr = end_instr;
    visit.reason = reason;
    ARRAY_PUSH(visits, visit);
}

void visits_of_thread(const Trace *trace, ThreadId id, const Pace *pace, Visits *by_cpu) {
    const Thread copy = trace->threads.at[id], *thread = &copy; /* so that its fields can stay in registers */
    const size_t points = thread_sightings(thread) * (is_old(thread) ? 2 : 1);
    const Time stall_ns = is_old(thread) ? INT64_MAX : pace->stall_ns;
    Time time = point_time(thread, pace, 0, 0);
    uint32_t place = point_place(thread, 0);
    Visit visit = visit_from(thread, id, 0, time);
    bool has_span = false;

    for (size_t point = 0; point + 1 < points; point++) {
        const Time next_time = point_time(thread, pace, point + 1, time);
        const uint32_t next_place = point_place(thread, point + 1);
        const SliceEnd absence = absence_after(thread, point, place, next_place, next_time - time);
        const bool stall = next_time - time > stall_ns;
        Visits *visits = &by_cpu[place & PLACE_CPU_MASK];

        if (absence != END_CONTINUES) {
            close_visit(visits, visit, time, time, point_position(thread, point + 1), absence);
            visit = visit_from(thread, id, point + 1, next_time);
        } else {
            if (has_span && visit.stall != stall) {
                close_visit(visits, visit, time, time, point_position(thread, point), END_CONTINUES);
                visit = visit_from(thread, id, point, time);
            }
            visit.stall = stall;
            if ((place ^ next_place) & PLACE_CPU_MASK) {
                const Time middle = time + (next_time - time) / 2;
                close_visit(visits, visit, time, middle, point_position(thread, point + 1), END_MIGRATED);
                visit = visit_from(thread, id, point + 1, next_time);
                visit.reach.start = middle;
                visit.stall = stall;
            }
        }
        has_span = absence == END_CONTINUES;
        time = next_time;
        place = next_place;
    }
    close_visit(&by_cpu[place & PLACE_CPU_MASK], visit, time, time, thread_instrs(thread), END_EXIT);
}

Visit visit_split(const Trace *trace, const Pace *pace, Visit *visit, Time time) {
    const Thread *thread = &trace->threads.at[visit->thread];
    size_t point = visit->first_point;
    Time last = visit->seen.start, next;
    for (; (next = point_time(thread, pace, point + 1, last)) <= time; point++)
        last = next;

    Visit head = *visit;
    head.seen.end = visit->reach.start = last;
    head.reach.end = visit->seen.start = next;
    head.end_instr = visit->first_instr = point_position(thread, point + 1);
    head.reason = point_place(thread, point) & PLACE_CALL ? END_BLOCKED : END_PREEMPTED;
    visit->first_point = (uint32_t)(point + 1);
    return head;
}
