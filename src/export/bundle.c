/* The bundle format; store/bundle.h has its substance. */
#include "store/bundle.h"
#include "export/writer.h"
#include "model/stats/summary.h"
#include "model/timeline/instr_ranges.h"

#include <string.h>

static bool check(const ExportRequest *request, Error *error) {
    return scope_is_whole(request->excerpts[0].timeline, &request->excerpts[0].scope) ||
           FAIL_USAGE(
               error,
               "a bundle holds the whole trace; export it without a range, and with all CPUs and threads");
}

static void copy_replay(const Replay *from, Replay *to) {
    *to = *from;
    ARRAY_OWN(&to->cores);
    ARRAY_OWN(&to->cpus);
    ARRAY_EACH (core, &to->cores)
        ARRAY_OWN(core);
}

static bool keep(const ExportRequest *request, const char *name, KeptSchedules *schedules, Error *error) {
    ScheduleSpec spec;
    if (!spec_parse(name, &spec, error))
        return false;
    ARRAY_EACH (kept, schedules)
        if (strcmp(kept->name, name) == 0)
            return true;
    const Replay *bundled = kept_replay(&request->opened.kept, spec.path);
    ARRAY_PUSH(schedules, (KeptSchedule){memory_format("%s", name)});
    if (bundled)
        copy_replay(bundled, &ARRAY_LAST(schedules)->replay);
    return bundled || !spec.path ||
           replay_read(spec.path, request_trace(request), &ARRAY_LAST(schedules)->replay, error);
}

static void add_path(const Path *path, InstrRanges *exact) {
    ARRAY_EACH (range, &path->instrs)
        ARRAY_PUSH(exact, *range);
    ARRAY_EACH (lone, &path->lone)
        ARRAY_PUSH(exact, lone->instrs);
}

/* Its findings and, unless there are very many, its slices. */
static bool add_schedule(const ExportJob *job, const Timeline *timeline, InstrRanges *exact) {
    enum { MOST_SLICES = 100000 };
    const Schedule *schedule = timeline->schedule;
    for (ThreadId id = 0; schedule->slice_count <= MOST_SLICES && id < schedule->trace->threads.count; id++)
        for (size_t i = 0; i < schedule->threads[id].count; i++) {
            const Slice *slice = schedule->threads[id].at[i];
            ARRAY_PUSH(exact, (InstrRange){id, slice->first_instr, slice->first_instr + slice->instrs});
        }
    const Scope whole = {timeline_whole(timeline)};
    Summary *summary = summary_new(timeline, &whole, true, job->task, job->error);
    for (size_t i = 0; summary && i < summary->findings.count; i++) {
        InstrRanges ranges = finding_instrs(&summary->findings.at[i], timeline, &whole);
        ARRAY_EACH (range, &ranges)
            ARRAY_PUSH(exact, *range);
        ARRAY_FREE(&ranges);
    }
    const bool ok = summary != NULL;
    summary_free(summary);
    return ok;
}

/* What its readers will most likely ask about: the critical path, the schedule shown, and the trace's own. */
static bool choose_exact_ranges(const ExportJob *job, InstrRanges *exact) {
    const Timeline *shown = job->request->excerpts[0].timeline;
    const ScheduleSpec usual = spec_of(NULL);
    add_path(job->request->opened.causes->path, exact);
    Timeline *own = timeline_build(shown->schedule->trace, &usual, job->task, job->error);
    const bool ok =
        own && add_schedule(job, own, exact) &&
        (strcmp(own->schedule->name, shown->schedule->name) == 0 || add_schedule(job, shown, exact));
    timeline_free(own);
    return ok;
}

static bool write_bundle(const ExportJob *job) {
    const ExportRequest *request = job->request;
    const Code *code = request->opened.code;
    Opened bundle = request->opened;
    bundle.kept = (KeptSchedules){0};
    bool ok = true;
    ARRAY_EACH (kept, &request->opened.kept)
        ok = ok && keep(request, kept->name, &bundle.kept, job->error);
    ARRAY_EACH (name, &request->kept)
        ok = ok && keep(request, *name, &bundle.kept, job->error);
    InstrRanges exact = {0};
    ok =
        ok && choose_exact_ranges(job, &exact) &&
        bundle_write(&(SectionRequest){&bundle, &exact, request->anonymous, job->task, job->error}, job->out);
    ARRAY_FREE(&exact);
    if (request->anonymous && bundle.notes.count)
        text_append(job->note, "Names and paths are left out, but the words of %s are not",
                    format_plural(bundle.notes.count, "note").text);
    else if (!request->anonymous && code && code->warnings.count)
        text_append(job->note, "Some binaries were not found, and a bundle cannot get their names later");
    if (request->anonymous && bundle.unknown.count)
        job_tell(job, "Sections from a newer corelanes are left out, since they may hold names");
    kept_schedules_free(&bundle.kept);
    return ok;
}

const ExportFormat BUNDLE_FORMAT = {"bundle",
                                    ".lanes",
                                    "one small file that opens in place of the trace",
                                    .check = check,
                                    .write = write_bundle,
                                    .binary = true,
                                    .takes = TAKES_EXCERPT | TAKES_ANONYMOUS,
                                    .uses = BIT(ANALYSIS_TIMING),
                                    .keeps_all = true,
                                    .has_notes = true};
