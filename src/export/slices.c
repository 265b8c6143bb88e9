/* The csv and json formats: a row for each slice. */
#include "export/sheet.h"
#include "export/writer.h"
#include "model/tables/tables.h"

#include <inttypes.h>

static json_t *describe(const ExportRequest *request, const Messages *caveats) {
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
    return json_pack("{so ss so so}", "trace", json_printable(trace->name), "first_timestamp",
                     format_word("%" PRIu64, trace->first_timestamp_us).text, "schedules", schedules,
                     "warnings", json_messages(caveats));
}

static bool write_slices(const ExportJob *job, SheetKind kind) {
    const ExportRequest *request = job->request;
    Table table = table_new(&SLICE_TABLE, (Clock){0});
    Sheet *sheet = sheet_open(job->out, kind, &table, describe(request, job->caveats), "slices");
    task_begin(job->task, "Writing slices", request_slice_count(request), false);
    for (size_t i = 0; i < request->excerpt_count; i++) {
        const Timeline *timeline = request->excerpts[i].timeline;
        table.clock = timeline->schedule->clock;
        for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++) {
            SliceIterator each = iterator_begin(&timeline->lanes[lane], &request->excerpts[i].scope);
            while (iterator_next(&each) && job_advance(job, 1)) {
                const SliceRow row =
                    slice_row(timeline->schedule, &each.part, each.part.time.start > each.whole->time.start);
                sheet_add(sheet, &row);
            }
        }
    }
    sheet_close(sheet);
    table_free(&table);
    return true;
}

static bool write_csv(const ExportJob *job) {
    return write_slices(job, SHEET_CSV);
}

static bool write_json(const ExportJob *job) {
    return write_slices(job, SHEET_JSON);
}

const ExportFormat CSV_FORMAT = {"csv", ".csv", "a row for each slice", .write = write_csv,
                                 TAKES_EXCERPT | TAKES_TWO_SCHEDULES};
const ExportFormat JSON_FORMAT = {"json", ".json", "the slices, with the schedule's knobs",
                                  .write = write_json, TAKES_EXCERPT | TAKES_TWO_SCHEDULES};
