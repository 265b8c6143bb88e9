#include "view/reports/profile.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHARE_COLUMNS = 7,
    COUNT_COLUMNS = 8,
    BAR_COLUMNS = 10,
    MODULE_COLUMNS = 20,
    ROOMY_FROM_COLUMNS = 96,
    PLACE_COLUMNS = 8,
    SOURCE_COLUMNS = 22
};

static void paint_heading(Pen *pen, int columns, const char *heading, const char *sorted) {
    const bool is_sorted = sorted && strcmp(heading, sorted) == 0;
    pen_right(pen, is_sorted ? ROLE_ACCENT : ROLE_SOFT, columns,
              format_word("%s%s", is_sorted ? "▾" : "", heading).text);
}

static void paint_count(Pen *pen, const Profile *profile, uint64_t count, bool with_share) {
    const Role role = count ? ROLE_TEXT : ROLE_FAINT;
    if (with_share)
        pen_right(pen, role, SHARE_COLUMNS,
                  format_word("%.1f%%", percent_of((double)count, (double)profile->instrs)).text);
    pen_right(
        pen, with_share && count ? ROLE_SOFT : role, COUNT_COLUMNS,
        format_word("%s%s", profile->estimated_instrs && count ? "≈" : "", format_compact((double)count).text)
            .text);
}

void paint_profile_row(Pen pen, const Profile *profile, const FunctionCost *row, bool selected,
                       const char *sorted) {
    const bool roomy = pen.end - pen.x >= ROOMY_FROM_COLUMNS;
    const int end = pen.end;
    const Function *function = row ? &profile->code->functions.at[row->function] : NULL;
    if (row) {
        paint_count(&pen, profile, row->cost.self, true);
        paint_count(&pen, profile, row->cost.total, true);
        paint_count(&pen, profile, row->cost.calls, false);
    } else {
        paint_heading(&pen, SHARE_COLUMNS + COUNT_COLUMNS, "self", sorted);
        paint_heading(&pen, SHARE_COLUMNS + COUNT_COLUMNS, "total", sorted);
        paint_heading(&pen, COUNT_COLUMNS, "calls", sorted);
    }
    pen.x += 2;
    pen.end -= roomy ? MODULE_COLUMNS + 1 : 0;
    if (function) {
        pen_write(&pen, theme_ink(&pen.grid->theme, function->rank),
                  pen.grid->theme.colours == COLOURS_NONE ? (selected ? "▸ " : "  ") : "█ ");
        pen_print(&pen, selected ? ROLE_SELECTED : ROLE_STRONG, "%s", function->name);
    } else {
        paint_heading(&pen, 2 + (int)strlen("function"), "function", sorted);
    }
    if (roomy)
        pen_print(&(Pen){pen.grid, end - MODULE_COLUMNS, pen.y, end}, ROLE_SOFT, "%s",
                  function ? function->module : "module");
}

void report_profile(Page *page, const Profile *profile, size_t most) {
    paint_profile_row(page_line(page), profile, NULL, false, NULL);
    for (size_t i = 0; i < MIN(most, profile->functions.count); i++)
        paint_profile_row(page_line(page), profile, &profile->functions.at[i], false, NULL);
    if (profile->functions.count > most)
        page_paragraph(page, ROLE_SOFT,
                       format_word("and %s more", format_count(profile->functions.count - most).text).text);
}

void report_annotation(Page *page, const Code *code, const Annotation *annotation) {
    const Function *function = &code->functions.at[annotation->function];
    Text remark = {0};
    text_append(&remark, "in %s: %s of its own; only those that ran are listed", function->module,
                format_plural(annotation->total, "instruction").text);
    page_heading(page, function->name, remark.at);
    ARRAY_FREE(&remark);
    const char *source = "";
    ARRAY_EACH (instruction, &annotation->instructions) {
        const char *offset = strrchr(instruction->place, '+');
        Pen pen = page_line(page);
        pen_right(&pen, ROLE_STRONG, 13, format_count(instruction->count).text);
        pen.x++;
        pen_bar(&pen, ROLE_CHART, BAR_COLUMNS, (double)instruction->count / (double)annotation->most);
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
}
