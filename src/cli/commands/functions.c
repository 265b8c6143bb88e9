#include "cli/commands.h"

#include "cli/json_parts.h"
#include "code/names/roles.h"
#include "model/timeline/instr_ranges.h"
#include "view/reports/profile.h"

#include <inttypes.h>

enum { PRINTED_FOR_ALL = 40, PRINTED_PER_THREAD = 10 };

/* `thread` may be NO_THREAD, for all. */
static void add_rows(Sheet *sheet, const Profile *profile, ThreadId thread) {
    const Code *code = profile->code;
    ARRAY_EACH (row, &profile->functions) {
        const Function *function = &code->functions.at[row->function];
        sheet_text(sheet,
                   thread == NO_THREAD ? "all" : thread_tid_text(&code->trace->threads.at[thread]).text);
        sheet_text(sheet, function->module);
        sheet_text(sheet, function->name);
        sheet_integer(sheet, (int64_t)row->cost.self);
        sheet_integer(sheet, (int64_t)row->cost.total);
        sheet_integer(sheet, (int64_t)row->cost.calls);
        sheet_text(sheet, thread == NO_THREAD ? "" : thread_role(code, thread));
    }
}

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
    return json_pack("{so so}", "schedule", json_schedule(session->timelines[0]->schedule), "warnings",
                     json_messages(&session->opened.code->warnings));
}

/* Only a bundle has to estimate, and it has no records to read for finding out. */
static json_t *put_estimated(json_t *head, Session *session, const InstrRanges *ranges) {
    Profile *profile =
        session->opened.trace->bundle_of
            ? profile_exact(session->opened.code, ranges->at, ranges->count, &session->task, &session->error)
            : NULL;
    json_put_number(head, "estimated_instructions", profile ? (double)profile->estimated_instrs : 0);
    profile_free(profile);
    return head;
}

static bool print_profiles(Session *session, const InstrRanges *ranges) {
    static const char *const NAMES[] = {"tid", "module", "function", "self", "total", "calls", "role"};
    const bool per_thread = option_given(&session->options, OPTION_PER_THREAD);
    Sheet *sheet = session->options.output_kind == OUTPUT_FOR_PEOPLE
                       ? NULL
                       : session_sheet(session, NAMES, COUNT_OF(NAMES),
                                       put_estimated(json_head(session), session, ranges), "functions");
    Page page = session_page(session);
    uint64_t estimated_instrs = 0;
    bool ok = true;
    for (size_t first = 0, end; ok && first < ranges->count; first = end) {
        const ThreadId thread = per_thread ? ranges->at[first].thread : NO_THREAD;
        for (end = first; end < ranges->count && (!per_thread || ranges->at[end].thread == thread);)
            end++;
        Profile *profile = profile_exact(session->opened.code, ranges->at + first, end - first,
                                         &session->task, &session->error);
        ok = profile != NULL;
        estimated_instrs += ok ? profile->estimated_instrs : 0;
        if (ok && sheet)
            add_rows(sheet, profile, thread);
        else if (ok)
            add_report(&page, profile, thread);
        profile_free(profile);
    }
    if (sheet)
        sheet_close(sheet);
    else if (ranges->count == 0)
        page_paragraph(&page, ROLE_TEXT,
                       "The chosen threads run no instructions in that range on those CPUs.");
    session_print(session, &page);
    if (estimated_instrs)
        session_say(
            session,
            "warning: %s at the ends of the range are shared out by estimate; exact counts need the records of %s",
            format_plural(estimated_instrs, "instruction").text, session->opened.trace->bundle_of);
    return ok;
}

static bool print_annotation(Session *session, const InstrRanges *ranges) {
    static const char *const NAMES[] = {"address", "function", "count", "disassembly", "source"};
    const FunctionId function =
        code_find_function(session->opened.code, session->options.listed_function, &session->error);
    Annotation *annotation = function == NO_FUNCTION
                                 ? NULL
                                 : annotation_new(session->opened.code, function, ranges->at, ranges->count,
                                                  &session->task, &session->error);
    if (!annotation)
        return false;
    if (session->options.output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_annotation(&page, session->opened.code, annotation);
        session_print(session, &page);
    } else {
        Sheet *sheet = session_sheet(session, NAMES, COUNT_OF(NAMES), json_head(session), "instructions");
        ARRAY_EACH (instruction, &annotation->instructions) {
            sheet_text(sheet, format_word("0x%" PRIx64, instruction->address).text);
            sheet_text(sheet, instruction->place);
            sheet_integer(sheet, (int64_t)instruction->count);
            sheet_text(sheet, instruction->disassembly);
            sheet_text(sheet, instruction->source);
        }
        sheet_close(sheet);
    }
    annotation_free(annotation);
    return true;
}

bool run_functions(Session *session) {
    if (session->options.listed_function && option_given(&session->options, OPTION_PER_THREAD))
        return FAIL_USAGE(&session->error,
                          "choose one of --list and --per-thread; --threads narrows a listing");
    if (!session_schedule(session, 1) || !session_code(session, true))
        return false;
    InstrRanges ranges = scope_all_instr_ranges(session->timelines[0], &session->excerpts[0].scope);
    const bool ok = (session->options.listed_function ? print_annotation : print_profiles)(session, &ranges);
    ARRAY_FREE(&ranges);
    return ok;
}
