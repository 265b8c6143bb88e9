#include "view/reports/profile.h"

#include "base/files.h"
#include "code/profile/calls.h"
#include "model/tables/tables.h"
#include "view/table.h"

#include <inttypes.h>
#include <string.h>

enum { BAR_COLUMNS = 10, PLACE_COLUMNS = 8, SOURCE_COLUMNS = 22 };

void report_profile(Page *page, const Profile *profile, size_t most) {
    report_first_rows(page, function_table(profile, 0, most), most, profile->functions.count);
}

static void report_function(Page *page, const Function *function, const char *figure) {
    const SourceLine place = function->declared;
    Text remark = {0};
    text_append(&remark, "in %s", function->module);
    if (place.file && place.line)
        text_append(&remark, ", %s:%d", path_name(place.file), place.line);
    text_append(&remark, "%s: %s", function->is_inlined ? ", inlined" : "", figure);
    page_heading(page, function->label, remark.at);
    if (!text_ends_with(function->label, function->name))
        page_paragraph(page, ROLE_SOFT, function->name);
    ARRAY_FREE(&remark);
}

/* Starts a line with a count and its bar. `*hottest` becomes its place if it starts the hottest run of lines.
 */
static Pen counted_line(Page *page, uint64_t count, uint64_t most, int *hottest) {
    Pen pen = page_line(page);
    pen_right(&pen, ROLE_STRONG, 13, count ? format_count(count).text : "");
    pen.x++;
    pen_bar(&pen, ROLE_CHART, BAR_COLUMNS, (double)count / (double)MAX(most, 1));
    *hottest = !*hottest && count == most ? pen.y : *hottest;
    return pen;
}

static void print_misses(Pen *pen, const Annotation *annotation, uint64_t misses) {
    if (annotation->has_misses)
        pen_right(pen, ROLE_WARNING, 7, misses ? format_compact((double)misses).text : "");
}

static int report_source(Page *page, const Annotation *annotation, const SourceListing *source) {
    int hottest = 0;
    ARRAY_EACH (row, &source->rows) {
        Pen pen = counted_line(page, row->instrs, source->most, &hottest);
        print_misses(&pen, annotation, row->misses);
        pen_print(&pen, ROLE_FAINT, "%5" PRIu32, row->number);
        pen_print(&pen, row->instrs ? ROLE_TEXT : ROLE_SOFT, "  %s", row->text);
    }
    if (source->elsewhere) {
        Pen pen = counted_line(page, source->elsewhere, MAX(source->most, source->elsewhere), &hottest);
        pen_print(&pen, ROLE_SOFT, "       with no line in this file");
    }
    return hottest;
}

static int report_assembly(Page *page, const Annotation *annotation) {
    int hottest = 0;
    const char *source = "";
    ARRAY_EACH (instruction, &annotation->instructions) {
        const char *offset = strrchr(instruction->place, '+');
        Pen pen = counted_line(page, instruction->count, annotation->most, &hottest);
        print_misses(&pen, annotation, instruction->misses);
        pen_right(&pen, ROLE_FAINT, PLACE_COLUMNS,
                  !*instruction->place ? format_word(" 0x%" PRIx64, instruction->address).text
                  : offset             ? offset
                                       : "");
        pen_print(&pen, ROLE_TEXT, "  %s", instruction->disassembly);
        pen.x = MAX(pen.x + 2, MIN(pen.end, 100) - SOURCE_COLUMNS);
        if (strcmp(source, instruction->source) != 0)
            pen_print(&pen, ROLE_SOFT, "%s", instruction->source);
        source = instruction->source;
    }
    return hottest;
}

int report_listing(Page *page, const Code *code, const Annotation *annotation, const SourceListing *source) {
    report_function(
        page, &code->functions.at[annotation->function],
        format_word("%s, without its calls", format_plural(annotation->total, "instruction").text).text);
    if (source->remark)
        page_paragraph(page, source->rows.count ? ROLE_WARNING : ROLE_SOFT, source->remark);
    if (annotation->has_misses) {
        Pen pen = page_line(page);
        pen_right(&pen, ROLE_SOFT, 13, "instrs");
        pen_right(&pen, ROLE_SOFT, BAR_COLUMNS + 8, "L1D misses");
    }
    return source->rows.count ? report_source(page, annotation, source) : report_assembly(page, annotation);
}

void report_calls_of(Page *page, const Profile *profile, const FunctionIds *functions) {
    enum { LEAST_PART = 100, CALLEES_LISTED = 20, MOST_INDENT = 40 };
    const Code *code = profile->code;
    uint64_t total = 0;
    ARRAY_EACH (id, functions) {
        const uint64_t instrs = profile_total_of(profile, *id);
        report_function(page, &code->functions.at[*id],
                        format_word("%s, with its calls", format_plural(instrs, "instruction").text).text);
        total += instrs;
    }
    CallerSteps steps = profile_inverted(profile, functions, MAX(total / LEAST_PART, 1));
    page_heading(page, "Called by",
                 steps.count ? "each with its own callers below it; those with 1% or more" : "nothing");
    ARRAY_EACH (step, &steps) {
        Pen pen = page_line(page);
        const Function *function = &code->functions.at[step->function];
        pen_right(&pen, ROLE_STRONG, 6, format_percent(percent_of((double)step->instrs, (double)total)).text);
        pen.x += 2 + (int)MIN(step->depth, MOST_INDENT);
        pen_print(&pen, function->is_own ? ROLE_TEXT : ROLE_SOFT, "%s", function->label);
        pen_print(&pen, ROLE_FAINT, "%s", step->inlines ? "  inlines it" : "");
    }
    ARRAY_FREE(&steps);
    Profile callees = *profile;
    callees.functions = profile_callees(profile, functions);
    callees.instrs = total;
    page_heading(page, "Calls", callees.functions.count ? "" : "nothing");
    if (callees.functions.count)
        report_profile(page, &callees, CALLEES_LISTED);
    ARRAY_FREE(&callees.functions);
}
