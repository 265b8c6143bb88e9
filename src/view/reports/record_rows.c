#include "view/reports/record_rows.h"

#include <inttypes.h>
#include <string.h>

enum { FUNCTION_COLUMNS = 20, DISASSEMBLY_COLUMNS = 34 };

InstructionWords words_of_line(Namer *namer, const ListingLine *line) {
    return line->kind == LINE_INSTRUCTION ? namer_word(namer, line->traced_address, line->encoding)
                                          : (InstructionWords){"", "", ""};
}

static void append_padded(Text *text, const char *word, int columns) {
    text_append(text, "%s%*s", word, MAX(columns - text_columns(word), 0) + 1, "");
}

/* The disassembly says all that the record's type does, but for the way that a branch went. */
static void append_instruction(Text *text, const ListingLine *line, InstructionWords words) {
    const char *outcome = text_starts_with(line->what, "branch ") ? line->what + strlen("branch ") : "";
    text_append(text, "0x%" PRIx64 "  ", line->address);
    if (*words.function)
        append_padded(text, words.function, FUNCTION_COLUMNS);
    append_padded(text, *words.disassembly ? words.disassembly : line->what, DISASSEMBLY_COLUMNS);
    text_append(text, "%s%s%s", words.source, *words.source ? "  " : "", *words.disassembly ? outcome : "");
    while (text->at[text->count - 1] == ' ')
        text->at[--text->count] = '\0';
}

void record_row(Text *text, const ListingLine *line, InstructionWords words) {
    const bool is_instruction = line->kind == LINE_INSTRUCTION;
    text_append(text, "%15s  ", is_instruction ? format_count(line->instruction).text : "");
    if (*words.function || *words.disassembly)
        append_instruction(text, line, words);
    else if (line->kind == LINE_MARKER && strcmp(line->what, "marker") == 0)
        text_append(text, "<%s>", line->detail);
    else if (line->kind == LINE_MARKER)
        text_append(text, "<%s%s%s>", line->what, *line->detail ? " " : "", line->detail);
    else
        text_append(text, is_instruction ? "%-18s%s" : "  %-16s%s", line->what, line->detail);
}
