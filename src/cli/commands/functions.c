#include "cli/commands.h"

#include "cli/json_parts.h"
#include "code/names/roles.h"
#include "model/timeline/instr_ranges.h"
#include "view/reports/profile.h"

#include <inttypes.h>

enum { PRINTED_FOR_ALL = 40, PRINTED_PER_THREAD = 10 };

static void add_report(Page *page, const Profile *profile, ThreadId thread) {
    const Code *code = profile->code;
    Text remark = {0};
    if (thread == NO_THREAD)
        describe_roles(code, &remark);
    text_append(&remark, "%s; %s", thread == NO_THREAD ? "" : thread_role(code, thread),
                format_plural(profile->instrs, "instruction").text);
    page_heading(page,
                 thread == NO_THREAD ? code->trace->name : thread_name(&code->trace->threads.at[thread]).text,
                 remark.at);
    ARRAY_FREE(&remark);
    report_profile(page, profile, thread == NO_THREAD ? PRINTED_FOR_ALL : PRINTED_PER_THREAD);
}

static json_t *json_head(const Session *session) {
    return json_pack("{so}", "schedule", json_schedule(session->timelines[0]->schedule));
}

static bool print_profiles(Session *session, const InstrRanges *ranges) {
    const bool per_thread = option_given(&session->options, OPTION_PER_THREAD),
               for_people = session->options.output_kind == OUTPUT_FOR_PEOPLE;
    Table table = table_new(&FUNCTION_TABLE, (Clock){0});
    Page page = session_page(session);
    uint64_t estimated_instrs = 0;
    for (size_t first = 0, end; first < ranges->count; first = end) {
        const ThreadId thread = per_thread ? ranges->at[first].thread : NO_THREAD;
        for (end = first; end < ranges->count && (!per_thread || ranges->at[end].thread == thread);)
            end++;
        Profile *profile = profile_exact(session->opened.code, ranges->at + first, end - first,
                                         &session->task, &session->error);
        if (!profile) {
            table_free(&table);
            grid_free(&page);
            return false;
        }
        estimated_instrs += profile->estimated_instrs;
        if (for_people)
            add_report(&page, profile, thread);
        else
            add_function_rows(&table, profile, thread, 0, SIZE_MAX);
        profile_free(profile);
    }
    if (estimated_instrs) /* only a bundle has to */
        session_warn(
            session,
            "%s at the ends of the range are shared out by estimate; exact counts need the records of %s",
            format_plural(estimated_instrs, "instruction").text, session->opened.trace->bundle_of);
    if (!for_people) {
        json_t *head = json_head(session);
        json_put_number(head, "estimated_instructions", (double)estimated_instrs);
        session_print_table(session, table, head, "functions");
        return true;
    }
    if (ranges->count == 0)
        page_paragraph(&page, ROLE_TEXT,
                       "The chosen threads run no instructions in that range on those CPUs.");
    session_print(session, &page);
    table_free(&table);
    return true;
}

static bool print_annotation(Session *session, const InstrRanges *ranges) {
    const Code *code = session->opened.code;
    FunctionIds functions = code_functions_named(code, session->options.listed_function, &session->error);
    Table table = table_new(&INSTRUCTION_TABLE, (Clock){0});
    Page page = session_page(session);
    Annotation **annotations = NEW(Annotation *, functions.count);
    bool ok = functions.count > 0;
    for (size_t i = 0; ok && i < functions.count; i++) {
        ok = (annotations[i] = annotation_new(code, functions.at[i], ranges->at, ranges->count,
                                              &session->task, &session->error)) != NULL;
        for (size_t row = 0; ok && row < annotations[i]->instructions.count; row++)
            table_add(&table, &annotations[i]->instructions.at[row]);
        if (ok)
            report_annotation(&page, code, annotations[i]);
    }
    if (ok && session->options.output_kind == OUTPUT_FOR_PEOPLE)
        session_print(session, &page);
    else if (ok)
        session_print_table(session, table_borrowed(&table), json_head(session), "instructions");

    for (size_t i = 0; i < functions.count; i++)
        annotation_free(annotations[i]);
    free((void *)annotations);
    grid_free(&page);
    table_free(&table);
    ARRAY_FREE(&functions);
    return ok;
}

bool run_functions(Session *session) {
    if (session->options.listed_function && option_given(&session->options, OPTION_PER_THREAD))
        return FAIL_USAGE(&session->error,
                          "choose one of --list and --per-thread; --threads narrows a listing");
    if (!session_schedule(session, 1) || !session_require_code(session))
        return false;
    InstrRanges ranges = scope_all_instr_ranges(session->timelines[0], &session->excerpts[0].scope);
    const bool ok = (session->options.listed_function ? print_annotation : print_profiles)(session, &ranges);
    ARRAY_FREE(&ranges);
    return ok;
}
