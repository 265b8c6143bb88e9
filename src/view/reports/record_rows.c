#include "view/reports/record_rows.h"

#include <string.h>

void record_row(Text *text, const ListingLine *line) {
    const bool is_instruction = line->kind == LINE_INSTRUCTION;
    text_append(text, "%15s  ", is_instruction ? format_count(line->instruction).text : "");
    if (line->kind == LINE_MARKER && strcmp(line->what, "marker") == 0)
        text_append(text, "<%s>", line->detail);
    else if (line->kind == LINE_MARKER)
        text_append(text, "<%s%s%s>", line->what, *line->detail ? " " : "", line->detail);
    else
        text_append(text, is_instruction ? "%-18s%s" : "  %-16s%s", line->what, line->detail);
}
