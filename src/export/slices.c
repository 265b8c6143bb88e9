/* The csv and json formats: a row for each slice. */
#include "export/sheet.h"
#include "export/writer.h"

#include <inttypes.h>

static const char *const COLUMNS[] = {
    "cpu",     "start",        "end",   "unit",   "workload",          "pid",
    "tid",     "instructions", "state", "reason", "first_instruction", "arrival",
    "schedule"};

static json_t *describe(const ExportRequest *request) {
    json_t *schedules = memory_require(json_array());
    for (size_t i = 0; i < request->excerpt_count; i++) {
        const Schedule *schedule = request->excerpts[i].timeline->schedule;
        const Range range = request->excerpts[i].scope.range;
        json_t *object = json_schedule(schedule);
        json_object_set_new(object, "length", json_figure((double)schedule->length));
        json_object_set_new(object, "range",
                            json_pack("{so so}", "start", json_figure((double)range.start), "end",
                                      json_figure((double)range.end)));
        json_array_append_new(schedules, object);
    }
    const Trace *trace = request_trace(request);
    return json_pack("{so ss so}", "trace", json_printable(trace->name), "first_timestamp",
                     format_word("%" PRIu64, trace->first_timestamp_us).text, "schedules", schedules);
}

static void write_row(Sheet *sheet, const Schedule *schedule, const Slice *slice, bool start_is_cut) {
    const Thread *thread = slice_thread(schedule, slice);
    sheet_integer(sheet, schedule->lanes[slice->lane].cpu);
    sheet_integer(sheet, slice->time.start);
    sheet_integer(sheet, slice->time.end);
    sheet_text(sheet, clock_unit(schedule->clock));
    sheet_integer(sheet, thread->workload);
    sheet_integer(sheet, (int64_t)thread->history.facts.pid);
    sheet_integer(sheet, (int64_t)thread->history.facts.tid);
    sheet_integer(sheet, (int64_t)slice->instrs);
    sheet_text(sheet, slice->stall ? "stall" : "run");
    sheet_text(sheet, slice_end_name(slice->reason));
    sheet_integer(sheet, (int64_t)slice->first_instr);
    sheet_text(sheet, arrival_name(start_is_cut ? ARRIVAL_UNKNOWN : slice->arrival));
    sheet_text(sheet, schedule->name);
}

static bool write_slices(const ExportJob *job, SheetKind kind) {
    const ExportRequest *request = job->request;
    Sheet *sheet = sheet_open(job->out, kind, COLUMNS, COUNT_OF(COLUMNS), describe(request), "slices");
    task_begin(job->task, "Writing slices", request_slice_count(request), false);
    for (size_t i = 0; i < request->excerpt_count; i++) {
        const Timeline *timeline = request->excerpts[i].timeline;
        for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++) {
            SliceIterator each = iterator_begin(&timeline->lanes[lane], &request->excerpts[i].scope);
            while (iterator_next(&each) && job_advance(job, 1))
                write_row(sheet, timeline->schedule, &each.part,
                          each.part.time.start > each.whole->time.start);
        }
    }
    sheet_close(sheet);
    return true;
}

static bool write_csv(const ExportJob *job) {
    return write_slices(job, SHEET_CSV);
}

static bool write_json(const ExportJob *job) {
    return write_slices(job, SHEET_JSON);
}

const ExportFormat CSV_FORMAT = {"csv", ".csv", "a row for each slice", .write = write_csv};
const ExportFormat JSON_FORMAT = {"json", ".json", "the slices, with the schedule's knobs",
                                  .write = write_json};
