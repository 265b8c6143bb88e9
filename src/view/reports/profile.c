#include "view/reports/profile.h"

#include "model/tables/tables.h"
#include "view/table.h"

#include <inttypes.h>
#include <string.h>

enum { BAR_COLUMNS = 10, PLACE_COLUMNS = 8, SOURCE_COLUMNS = 22 };

void report_profile(Page *page, const Profile *profile, size_t most) {
    report_first_rows(page, function_table(profile, 0, most), most, profile->functions.count);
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
