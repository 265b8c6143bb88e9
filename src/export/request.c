#include "export/request.h"

#include "export/pictures.h"
#include "model/timeline/explain.h"
#include "model/timeline/moments.h"

#include <inttypes.h>

bool excerpts_have_lanes(const Excerpt *excerpts, size_t count) {
    for (const Excerpt *excerpt = excerpts; excerpt < excerpts + count; excerpt++)
        if (scope_lane_count(excerpt->timeline->schedule, &excerpt->scope))
            return true;
    return false;
}

static bool shows_picture(const ExportRequest *request) {
    return !request->format || (request->format->takes & TAKES_VIEW && !request->screen);
}

bool request_shows_misses(const ExportRequest *request) {
    return shows_picture(request) &&
           (request->picture == PICTURE_MEMORY || request->arrangement.colouring == COLOUR_BY_MISSES);
}

Settings request_takes(const ExportRequest *request) {
    const Settings of_format =
        request->format ? request->format->takes : (TAKES_WHAT_PICTURES_DO & ~TAKES_WIDTH) | TAKES_DENSE;
    const bool simulates = !request->format || request_uses(request) & BIT(ANALYSIS_TIMING) ||
                           request_shows_misses(request) ||
                           (shows_picture(request) && request->picture == PICTURE_INTERVALS);
    /* A bundle has the misses of one whole run. */
    const bool is_fixed =
        request->picture == PICTURE_MEMORY && request->opened.trace && request->opened.trace->bundle_of;
    const Settings of_picture = is_fixed ? 0 : PICTURES[request->picture].takes;
    return (simulates ? TAKES_MACHINE : 0) |
           (request->counts_misses && request->picture == PICTURE_FORECAST ? TAKES_MISSES : 0) |
           (shows_picture(request) ? of_format & (of_picture | TAKES_VIEW | TAKES_WIDTH | TAKES_TITLE)
                                   : of_format);
}

bool request_needs_code(const ExportRequest *request) {
    return shows_picture(request)
               ? PICTURES[request->picture].needs_code || colouring_needs_code(request->arrangement.colouring)
               : request->format->needs_code;
}

AnalysisSet request_uses(const ExportRequest *request) {
    const AnalysisSet shown =
        shows_picture(request) ? PICTURES[request->picture].uses : request->format->uses;
    return shown | (request->arrangement.marks_spinning ? BIT(ANALYSIS_SYNC) : 0) |
           (request_needs_code(request) ? BIT(ANALYSIS_CODE) : 0) |
           (request->arrangement.lit ? BIT(ANALYSIS_CAUSES) : 0) |
           (request->difference ? BIT(ANALYSIS_TIMING) : 0);
}

void request_caveats(const ExportRequest *request, Messages *caveats) {
    AnalysisSet used = request_uses(request);
    const size_t scheduled = request_takes(request) & TAKES_SCHEDULE ? request->excerpt_count : 0;
    for (size_t i = 0; i < scheduled; i++) {
        schedule_caveats(request->excerpts[i].timeline->schedule, caveats);
        if ((request_shows_misses(request) || request->counts_misses) && !request_trace(request)->bundle_of)
            misses_caveats(
                &(Misses){.order_is_estimated = order_is_estimated(request->excerpts[i].timeline->schedule)},
                caveats);
        used |= request->excerpts[i].timeline->schedule->sync ? BIT(ANALYSIS_SYNC) : 0;
    }
    opened_caveats(&request->opened, used, caveats);
    if (request->difference) {
        opened_caveats(&request->against, used, caveats);
        messages_add_all(caveats, &request->difference->caveats);
    }
    if (request->forecast)
        messages_add_all(caveats, &request->forecast->sweep.warnings);
}

/* As a command line */

static Word time_text(const Timeline *timeline, Time time) {
    return format_word("%.15gns", clock_ns(timeline->schedule->clock, (double)time));
}

Range range_as_written(const Timeline *timeline, Range range) {
    Moment from, to;
    Error ignored;
    const TimeBase base = time_base_of(timeline);
    if (moment_parse(time_text(timeline, range.start).text, &from, &ignored) &&
        moment_parse(time_text(timeline, range.end).text, &to, &ignored))
        choose_range(from, to, &base, &range, &ignored);
    return range;
}

static void append_text(Text *command, const char *option, const char *value) {
    if (value)
        text_append_option(command, option, value);
}

static void append_count(Text *command, const char *option, uint64_t value) {
    if (value)
        text_append(command, " %s %" PRIu64, option, value);
}

static void append_flag(Text *command, const char *option, bool is_set) {
    if (is_set)
        text_append(command, " %s", option);
}

static void append_traces(const ExportRequest *request, Text *command) {
    const Source *source = &request->opened.source;
    for (size_t i = 0; i < source->trace.path_count; i++) {
        append_flag(command, "--workload", source->named[i].workload);
        text_append_argument(command, source->named[i].path);
    }
    for (size_t i = 0; request->difference && i < request->against.source.trace.path_count; i++)
        append_text(command, "--against", request->against.source.named[i].path);
    for (size_t i = 0; i < source->trace.binaries.count; i++)
        append_text(command, "--binaries", source->trace.binaries.at[i]);
}

static void append_schedules(const ExportRequest *request, Text *command) {
    const size_t count = request->format && request->format->keeps_all ? 0
                         : request->difference                         ? 1
                                                                       : request->excerpt_count;
    for (const Excerpt *excerpt = request->excerpts; excerpt < request->excerpts + count; excerpt++)
        if (count > 1 || !excerpt->timeline->schedule->source->in_trace)
            append_text(command, "--schedule", excerpt->timeline->schedule->name);
    ARRAY_EACH (name, &request->kept)
        append_text(command, "--schedule", *name);
}

static void append_scopes(const ExportRequest *request, Text *command) {
    Text from = {0}, to = {0};
    bool whole = true;
    for (const Excerpt *excerpt = request->excerpts; excerpt < request->excerpts + request->excerpt_count;
         excerpt++) {
        text_append(&from, "%s%s", from.count ? "," : "",
                    time_text(excerpt->timeline, excerpt->scope.range.start).text);
        text_append(&to, "%s%s", to.count ? "," : "",
                    time_text(excerpt->timeline, excerpt->scope.range.end).text);
        whole &= range_length(excerpt->scope.range) == excerpt->timeline->schedule->length;
    }
    append_text(command, "--from", whole ? NULL : from.at);
    append_text(command, "--to", whole ? NULL : to.at);
    append_text(command, "--cpus", request->cpus);
    append_text(command, "--threads", request->threads);
    ARRAY_FREE(&from);
    ARRAY_FREE(&to);
}

static void append_arrangement(const ExportRequest *request, Text *command) {
    const Arrangement *arrangement = &request->arrangement;
    append_text(command, "--sort",
                arrangement->lane_order ? LANE_ORDER_WORDS[arrangement->lane_order] : NULL);
    append_text(command, "--sort",
                arrangement->thread_order ? THREAD_ORDER_WORDS[arrangement->thread_order] : NULL);
    append_text(command, "--color-by",
                arrangement->colouring ? COLOURING_WORDS[arrangement->colouring] : NULL);
    append_text(command, "--follow",
                arrangement->followed ? arrangement->followed->label : NULL); /* a tid may recur */
    append_flag(command, "--dense", arrangement->dense);
    append_flag(command, "--collapse-gaps", arrangement->collapse_gaps);
    append_flag(command, "--spinning", request->format && arrangement->marks_spinning);
    append_flag(command, "--shared-axis", arrangement->shared_axis);
    append_text(command, "--pin", request->pins);
    append_text(command, "--mark", arrangement->lit);
}

/* Only the command line sets a figure's style, a cache or anonymity, so nothing asks for those back. */
void request_command(const ExportRequest *request, Text *command) {
    const Settings takes = request_takes(request);
    const IntervalRequest *intervals = &request->intervals;
    text_append(command, request->format ? "corelanes export" : "corelanes");
    append_traces(request, command);
    if (takes & TAKES_SCHEDULE)
        append_schedules(request, command);
    if (takes & TAKES_SCOPE)
        append_scopes(request, command);
    if (takes & TAKES_VIEW && request->picture != PICTURE_LANES &&
        (!request->format || request->picture != PICTURE_COMPARE))
        append_text(command, "--view", PICTURES[request->picture].word);
    append_arrangement(request, command);
    append_count(command, intervals->kind == INTERVALS_BY_TIME ? "--microseconds" : "--instr-count",
                 intervals->size);
    append_flag(command, "--per-thread", intervals->per_thread);
    ARRAY_EACH (name, &request->changes.without_locks)
        append_text(command, "--without-lock", *name);
    ARRAY_EACH (speedup, &request->changes.faster)
        append_text(command, "--faster", *speedup);
    ARRAY_EACH (name, &request->changes.padded)
        append_text(command, "--pad", *name);
    if (takes & (TAKES_MACHINE | TAKES_MISSES) && request->opened.source.machine.ipc > 0) {
        text_append(command, " --machine ");
        machine_describe(&request->opened.source.machine, command);
    }
    append_count(command, "--instr-count", request->roi.region_instrs);
    append_count(command, "--region", request->roi.region);
    if (!request->format)
        return;
    append_count(command, "--width", (uint64_t)request->width);
    append_flag(command, "--ascii", request->format->in_cells && request->theme.ascii);
    append_flag(command, "--theme light", request->format->in_cells && request->theme.light);
    append_text(command, "--format", request->format->name);
    append_text(command, "--output", request->path);
}
