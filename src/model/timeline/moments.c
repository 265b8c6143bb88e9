#include "model/timeline/moments.h"

#include "base/limits.h"

#include <inttypes.h>
#include <math.h>

enum { LEAST_BARE_TIME = 1000 }; /* a smaller number is more likely to have lost its unit */

TimeBase time_base_of(const Timeline *timeline) {
    const Schedule *schedule = timeline->schedule;
    return (TimeBase){schedule->trace, schedule->clock, schedule->length, timeline};
}

bool moment_parse(const char *text, Moment *moment, Error *error) {
    *moment = (Moment){0};
    if (parse_ticks(text, &moment->whole))
        moment->kind = MOMENT_TICKS;
    else if (parse_duration(text, &moment->amount))
        moment->kind = MOMENT_NS;
    else if (parse_percent(text, &moment->amount) && moment->amount <= 100)
        moment->kind = MOMENT_PERCENT;
    else if (parse_count(text, &moment->whole))
        moment->kind = MOMENT_BARE;
    return moment->kind != MOMENT_UNSET ||
           FAIL_USAGE(error, "'%s' is not a time; write it as 1.5ms, 200us, 5000ticks or 40%%", text);
}

static bool is_timestamp(uint64_t number, const Trace *trace) {
    return number > 0 && number >= trace->first_timestamp_us &&
           (number >= LIMIT_EXACT_NUMBER ||
            number - trace->first_timestamp_us <= (uint64_t)trace->duration_us);
}

static bool is_edge_of_slice(const Timeline *timeline, Time time) {
    for (uint32_t lane = 0; timeline && lane < timeline->schedule->lane_count; lane++) {
        const SliceList *list = &timeline->lanes[lane];
        const size_t next = slices_starting_before(list, time);
        if ((next < list->count && slices_at(list, next)->time.start == time) ||
            (next > 0 && slices_at(list, next - 1)->time.end == time))
            return true;
    }
    return false;
}

static bool is_in_clock_unit(uint64_t number, const TimeBase *base) {
    if (number < LEAST_BARE_TIME || number > (uint64_t)base->length)
        return number == 0;
    const bool fits_as_microseconds = (double)number * base->clock.per_us <= (double)base->length;
    return !fits_as_microseconds || is_edge_of_slice(base->timeline, (Time)number);
}

static bool resolve_bare(uint64_t number, const TimeBase *base, double *time, Error *error) {
    const bool timestamp = is_timestamp(number, base->trace);
    if (timestamp && !base->clock.ticks)
        *time = (double)(number - base->trace->first_timestamp_us) * NS_PER_US;
    else if (is_in_clock_unit(number, base))
        *time = (double)number;
    else if (timestamp)
        return FAIL_USAGE(error, "a timestamp is only found in a recorded schedule; this one counts ticks");
    else
        return FAIL_USAGE(error,
                          "%" PRIu64 " is no timestamp of this trace; a time needs a unit, as in %" PRIu64
                          "%s, 1.5ms or 40%%",
                          number, number, base->clock.ticks ? "ticks" : "ns");
    return true;
}

bool moment_resolve(Moment moment, const TimeBase *base, Time *time, Error *error) {
    double exact = (double)moment.whole;
    if (moment.kind == MOMENT_TICKS && !base->clock.ticks)
        return FAIL_USAGE(error, "recorded time has no ticks; write it as 1.5ms, 200us or 40%%");
    if (moment.kind == MOMENT_BARE && !resolve_bare(moment.whole, base, &exact, error))
        return false;
    if (moment.kind == MOMENT_NS)
        exact = clock_from_ns(base->clock, moment.amount);
    if (moment.kind == MOMENT_PERCENT)
        exact = (double)base->length * moment.amount / 100;
    *time = (Time)MIN(round(exact), (double)LIMIT_EXACT_NUMBER);
    return true;
}

bool choose_range(Moment from, Moment to, const TimeBase *base, Range *range, Error *error) {
    const Time length = base->length;
    Time start, end = length;
    *range = (Range){0, length};
    if (!moment_resolve(from, base, &start, error) ||
        (to.kind != MOMENT_UNSET && !moment_resolve(to, base, &end, error)))
        return false;
    *range = (Range){MIN(start, length), CLAMP(end, MIN(start, length), length)};
    if (start >= length && from.kind != MOMENT_UNSET && length > 0)
        return FAIL_USAGE(error, "--from is not before the end of the schedule, at %s",
                          clock_duration(base->clock, length).text);
    return start < end || to.kind == MOMENT_UNSET || length == 0 ||
           FAIL_USAGE(error, "--to must be after --from");
}
