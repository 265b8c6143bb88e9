#include "cli/commands.h"

#include "view/reports/causes.h"

enum { SITES_LISTED = 16 };

bool run_locks(Session *session) {
    if (!session_schedule(session, 1) || !session_need(session, BIT(ANALYSIS_CAUSES)))
        return false;
    const Causes *causes = session->opened.causes;
    const Excerpt *excerpt = &session->excerpts[0];
    const bool together = option_given(&session->options, OPTION_TOGETHER);
    if (session->options.output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_locks(&page, causes, excerpt->timeline, &excerpt->scope, together);
        session_print(session, &page);
    } else {
        json_t *head = json_pack("{so so}", "schedule", json_schedule(excerpt->timeline->schedule), "missing",
                                 json_messages(&causes->missing));
        session_print_table(session,
                            lock_table(causes, excerpt->timeline, &excerpt->scope, SITES_LISTED, together),
                            head, "locks");
    }
    return true;
}
