#include "cli/commands.h"

#include "cli/json_parts.h"
#include "view/reports/reports.h"

static void print_sheet(Session *session, const SweepPoint *points, size_t count) {
    enum { OWN_FIELDS = 4 };
    const char *names[OWN_FIELDS + FIGURE_COUNT] = {"cores", "unit", "last_thread",
                                                    "last_thread_blocked_percent"};
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        names[OWN_FIELDS + id] = FIGURES[id].key;
    if (session->options.output_kind == OUTPUT_CSV)
        session_say(session, "%s", SWEEP_NOTE);
    Sheet *sheet =
        session_sheet(session, names, COUNT_OF(names), json_pack("{ss}", "note", SWEEP_NOTE), "rows");
    for (const SweepPoint *point = points; point < points + count; point++) {
        sheet_integer(sheet, point->cores);
        sheet_text(sheet, clock_unit(point->clock));
        if (point->last_thread == NO_THREAD)
            sheet_blank(sheet);
        else
            sheet_text(sheet, thread_tid_text(&session->trace->threads.at[point->last_thread]).text);
        sheet_number(sheet, point->last_thread_blocked_percent);
        for (FigureId id = 0; id < FIGURE_COUNT; id++)
            sheet_number(sheet, figure_value(id, &point->total));
    }
    sheet_close(sheet);
}

bool run_sweep(Session *session) {
    Numbers *cores = &session->options.cores;
    const ScheduleSpec spec =
        session->options.specs.count ? session->options.specs.at[0] : spec_of(&SYNTHETIC_SOURCE);
    if (!spec.source || !spec.source->from_knobs)
        return FAIL_USAGE(&session->error,
                          "sweep makes synthetic schedules, so --schedule may only set knobs");
    if (!session_load(session))
        return false;
    if (cores->count == 0 && spec.knobs.value[KNOB_CORES].count > 0)
        ARRAY_PUSH(cores, (uint32_t)spec.knobs.value[KNOB_CORES].count);
    /* By default, powers of two until every thread has a core. */
    for (uint32_t count = 1, wanted = cores->count == 0; wanted; count *= 2) {
        ARRAY_PUSH(cores, count);
        wanted = count < MIN(session->trace->threads.count, 256);
    }

    SweepPoint *points = NEW(SweepPoint, cores->count);
    for (size_t i = 0; i < cores->count; i++)
        points[i].cores = cores->at[i];
    const bool ok =
        sweep_cores(session->trace, &spec.knobs, points, cores->count, &session->task, &session->error);
    if (ok && session->options.output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_sweep(&page, session->trace, points, cores->count);
        session_print(session, &page);
    } else if (ok) {
        print_sheet(session, points, cores->count);
    }
    free(points);
    return ok;
}
