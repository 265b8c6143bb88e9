#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "model/causes/order.h"
#include "model/timeline/explain.h"

enum { LINKS_PRINTED = 200 };

/* In order of their effects, each as link_out() takes it. */
static KeyedList links_in_scope(const Sync *sync, const Excerpt *excerpt) {
    const Schedule *schedule = excerpt->timeline->schedule;
    const Range window = window_of(schedule, excerpt->scope.range);
    KeyedList links = {0};
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        for (size_t i = 0; i < sync->threads[id].links.count; i++) {
            const Link *link = &sync->threads[id].links.at[i];
            const Spot effect = link_effect(schedule, link);
            if (effect.slice && effect.time >= window.start && effect.time < window.end &&
                scope_has_cpu(&excerpt->scope, schedule->lanes[effect.slice->lane].cpu) &&
                (scope_has_thread(&excerpt->scope, id) || scope_has_thread(&excerpt->scope, link->from)))
                ARRAY_PUSH(&links, (Keyed){(uint64_t)effect.time, (uint64_t)id << 32 | i});
        }
    }
    ARRAY_SORT_BY_KEY(&links);
    return links;
}

static void print_sheet(Session *session, const KeyedList *links) {

    const Sync *sync = session->opened.sync;
    const Schedule *schedule = session->timelines[0]->schedule;
    char **lock_names = NEW(char *, sync->locks.count);
    Table table = table_new(&LINK_TABLE, schedule->clock);
    Sheet *sheet = session_sheet(
        session, &table,
        json_pack("{so so}", "schedule", json_schedule(schedule), "missing", json_messages(&sync->missing)),
        "links");
    ARRAY_EACH (entry, links) {
        const Link *link = link_out(sync, entry);

        if (link->lock != NO_LOCK && !lock_names[link->lock])
            lock_names[link->lock] = lock_name(sync, link->lock);
        const LinkRow row =
            link_row(schedule, sync, link, link->lock == NO_LOCK ? "" : lock_names[link->lock]);
        sheet_add(sheet, &row);
    }
    sheet_close(sheet);
    table_free(&table);
    for (size_t i = 0; i < sync->locks.count; i++)
        free(lock_names[i]);
    free((void *)lock_names);
}

static void print_page(Session *session, const KeyedList *links) {
    const Sync *sync = session->opened.sync;
    const Schedule *schedule = session->timelines[0]->schedule;
    Page page = session_page(session);
    Text text = {0};
    explain_schedule(schedule, &text);
    page_heading(&page, format_plural(links->count, "link").text, text.at);
    for (size_t i = 0; i < MIN(links->count, LINKS_PRINTED); i++) {
        const Link *link = link_out(sync, &links->at[i]);
        Pen pen = page_line(&page);
        text.count = 0;
        describe_link(sync, link, &text);
        pen_right(&pen, ROLE_SOFT, 10, clock_duration(schedule->clock, (Time)links->at[i].key).text);
        pen_print(&pen, ROLE_TEXT, "  %s", text.at);
        if (can_check_order(schedule, sync) && link_runs_backwards(schedule, link))
            pen_print(&pen, ROLE_WARNING, "  backwards");
    }
    if (links->count > LINKS_PRINTED)
        page_paragraph(&page, ROLE_SOFT, "and more; --csv lists them all");
    ARRAY_FREE(&text);
    session_print(session, &page);
}

bool run_links(Session *session) {
    if (!session_schedule(session, 1) || !session_need(session, BIT(ANALYSIS_SYNC)))
        return false;
    KeyedList links = links_in_scope(session->opened.sync, &session->excerpts[0]);
    (session->options.output_kind == OUTPUT_FOR_PEOPLE ? print_page : print_sheet)(session, &links);
    ARRAY_FREE(&links);
    return true;
}
