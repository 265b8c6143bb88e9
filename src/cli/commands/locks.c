#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "model/timeline/instr_ranges.h"
#include "view/reports/causes.h"

enum { LOCKS_PRINTED = 30, SITES_LISTED = 16 };

static void add_sites(Sheet *sheet, const Code *code, const LockSites *sites) {
    Text text = {0};
    describe_sites(code, sites, SITES_LISTED, &text);
    sheet_text(sheet, text_string(&text));
    ARRAY_FREE(&text);
}

static void print_sheet(Session *session, const Excerpt *excerpt) {
    static const char *const NAMES[] = {"address",
                                        "name",
                                        "kind",
                                        "acquisitions",
                                        "waits",
                                        "blocked",
                                        "unit",
                                        "held_instructions",
                                        "path_instructions",
                                        "threads",
                                        "pid",
                                        "hand_made",
                                        "holders",
                                        "wait_sites"};
    const Sync *sync = session->opened.causes->sync;
    const Schedule *schedule = excerpt->timeline->schedule;
    LockUsages usages =
        lock_usages(session->opened.causes, excerpt->timeline, &excerpt->scope, LOCKS_BY_PATH);
    InstrRanges ranges = scope_all_instr_ranges(excerpt->timeline, &excerpt->scope);
    LockDetail *details = lock_details(sync, &ranges);
    session_say_missing(session);
    Sheet *sheet = session_sheet(
        session, NAMES, COUNT_OF(NAMES),
        json_pack("{so so}", "schedule", json_schedule(schedule), "missing", json_messages(&sync->missing)),
        "locks");
    ARRAY_EACH (usage, &usages) {
        const Lock *lock = &sync->locks.at[usage->lock];
        char *name = lock_name(sync, usage->lock);
        sheet_text(sheet, format_word("0x%" PRIx64, lock->address).text);
        sheet_text(sheet, name);
        sheet_text(sheet, lock_kind_name(lock->kind));
        sheet_integer(sheet, (int64_t)usage->acquisitions);
        sheet_integer(sheet, (int64_t)usage->waits);
        sheet_integer(sheet, usage->blocked);
        sheet_text(sheet, clock_unit(schedule->clock));
        sheet_integer(sheet, (int64_t)usage->held_instrs);
        sheet_number(sheet, sync->no_forecast ? NAN : (double)usage->path_instrs);
        sheet_integer(sheet, usage->threads);
        sheet_integer(sheet, (int64_t)sync->trace->threads.at[lock->user].history.facts.pid);
        sheet_integer(sheet, lock->hand_made);
        add_sites(sheet, sync->code, &details[usage->lock].holders);
        add_sites(sheet, sync->code, &details[usage->lock].waiters);
        lock_detail_free(&details[usage->lock]);
        free(name);
    }
    sheet_close(sheet);
    free(details);
    ARRAY_FREE(&ranges);
    ARRAY_FREE(&usages);
}

bool run_locks(Session *session) {
    if (!session_schedule(session, 1) || !session_causes(session))
        return false;
    const Excerpt *excerpt = &session->excerpts[0];
    if (session->options.output_kind != OUTPUT_FOR_PEOPLE) {
        print_sheet(session, excerpt);
        return true;
    }
    Page page = session_page(session);
    report_locks(&page, session->opened.causes, excerpt->timeline, &excerpt->scope, LOCKS_PRINTED);
    session_print(session, &page);
    return true;
}
