#include "cli/commands.h"

#include "cli/json_parts.h"
#include "code/names/roles.h"
#include "code/profile/calls.h"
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

static void warn_of_estimate(Session *session, uint64_t estimated_instrs) {
    if (estimated_instrs) /* only a bundle has to */
        session_warn(
            session,
            "%s at the ends of the range are shared out by estimate; exact counts need the records of %s",
            format_plural(estimated_instrs, "instruction").text, session->opened.trace->bundle_of);
}

static bool print_profiles(Session *session, const Code *code, const InstrRanges *ranges) {
    const bool per_thread = option_given(&session->options, OPTION_PER_THREAD),
               for_people = session->options.output_kind == OUTPUT_FOR_PEOPLE;
    Table table = table_new(&FUNCTION_TABLE, (Clock){0});
    Page page = session_page(session);
    uint64_t estimated_instrs = 0;
    for (size_t first = 0, end; first < ranges->count; first = end) {
        const ThreadId thread = per_thread ? ranges->at[first].thread : NO_THREAD;
        for (end = first; end < ranges->count && (!per_thread || ranges->at[end].thread == thread);)
            end++;
        Profile *profile =
            profile_exact(code, ranges->at + first, end - first, &session->task, &session->error);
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
    warn_of_estimate(session, estimated_instrs);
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

static bool print_callers(Session *session, const Code *code, const InstrRanges *ranges,
                          const FunctionIds *functions) {
    Profile *profile = profile_exact(code, ranges->at, ranges->count, &session->task, &session->error);
    if (!profile)
        return false;
    warn_of_estimate(session, profile->estimated_instrs);
    if (session->options.output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_calls_of(&page, profile, functions);
        session_print(session, &page);
    } else {
        Profile callers = *profile;
        callers.functions = profile_callers(profile, functions);
        session_print_table(session, function_table(&callers, 0, SIZE_MAX), json_head(session), "functions");
        ARRAY_FREE(&callers.functions);
    }
    profile_free(profile);
    return true;
}

typedef struct {
    Annotation *annotation;
    SourceListing source;
} Listed;

static bool print_listings(Session *session, const Code *code, const InstrRanges *ranges,
                           const FunctionIds *functions) {
    const bool wants_source = option_given(&session->options, OPTION_SOURCE),
               for_people = session->options.output_kind == OUTPUT_FOR_PEOPLE;
    Table table = table_new(wants_source ? &SOURCE_TABLE : &INSTRUCTION_TABLE, (Clock){0});
    Page page = session_page(session);
    Listed *all = NEW(Listed, functions->count);
    const bool counts_misses = options_count_misses(&session->options);
    Misses *misses = counts_misses ? session_misses(session, 0, (MissRequest){.in_full = true},
                                                    &session->excerpts[0].scope)
                                   : NULL;
    if (counts_misses)
        ARRAY_PUSH(&table.columns,
                   (TableColumn){"l1d_misses", NULL, COLUMN_COUNT,
                                 wants_source ? (Member)MEMBER(SourceRow, misses)
                                              : (Member)MEMBER(AnnotatedInstruction, misses)});
    bool ok = misses || !counts_misses;
    for (Listed *listed = all; ok && listed < all + functions->count; listed++) {
        listed->annotation = annotation_new(code, functions->at[listed - all], ranges->at, ranges->count,
                                            &session->task, &session->error);
        ok = listed->annotation != NULL;
        if (!ok)
            break;
        if (misses)
            annotation_add_misses(listed->annotation, &misses->sites);
        if (wants_source)
            listed->source =
                source_listing_new(code, listed->annotation, session->opened.source.trace.binaries);
        if (listed->source.remark && !for_people)
            session_warn(session, "%s", listed->source.remark);
        ARRAY_EACH (row, &listed->source.rows)
            table_add(&table, row);
        for (size_t row = 0; !wants_source && row < listed->annotation->instructions.count; row++)
            table_add(&table, &listed->annotation->instructions.at[row]);
        report_listing(&page, code, listed->annotation, &listed->source);
    }
    if (ok && for_people)
        session_print(session, &page);
    else if (ok)
        session_print_table(session, table_borrowed(&table), json_head(session),
                            wants_source ? "lines" : "instructions");
    for (size_t i = 0; i < functions->count; i++) {
        annotation_free(all[i].annotation);
        source_listing_free(&all[i].source);
    }
    free(all);
    misses_free(misses);
    grid_free(&page);
    table_free(&table);
    return ok;
}

/* A name that no symbol has may be that of an inlined function. */
static bool print_function(Session *session, const Code *code, const InstrRanges *ranges) {
    const char *name = session->options.listed_function;
    FunctionIds functions = code_functions_named(code, name, &(Error){0});
    if (!functions.count) {
        code = session->opened.code;
        functions = code_functions_named(code, name, &session->error);
    }
    const bool ok = functions.count && (option_given(&session->options, OPTION_CALLERS)
                                            ? print_callers
                                            : print_listings)(session, code, ranges, &functions);
    ARRAY_FREE(&functions);
    return ok;
}

bool run_functions(Session *session) {
    const Options *options = &session->options;
    if (option_given(options, OPTION_LIST) + option_given(options, OPTION_SOURCE) +
            option_given(options, OPTION_CALLERS) + option_given(options, OPTION_PER_THREAD) >
        1)
        return FAIL_USAGE(
            &session->error,
            "choose one of --list, --source, --callers and --per-thread; --threads narrows any");
    if (options_count_misses(options) && !option_given(options, OPTION_LIST) &&
        !option_given(options, OPTION_SOURCE))
        return FAIL_USAGE(&session->error,
                          "misses go beside --source or --list; corelanes memory has them by function");
    if (!session_schedule(session, 1) || !session_require_code(session))
        return false;
    Code *compiled = options->request.inlined || option_given(options, OPTION_SOURCE)
                         ? NULL
                         : code_as_compiled(session->opened.code);
    InstrRanges ranges = scope_all_instr_ranges(session->timelines[0], &session->excerpts[0].scope);
    const bool ok = (options->listed_function ? print_function : print_profiles)(
        session, compiled ? compiled : session->opened.code, &ranges);
    ARRAY_FREE(&ranges);
    code_free(compiled);
    return ok;
}
