/* Records as lines, for `records` and the record pager. */
#pragma once

#include "code/names/namer.h"
#include "trace/listing.h"

void record_row(Text *text, const ListingLine *line, InstructionWords words);

/* All empty for a line that is no instruction. */
InstructionWords words_of_line(Namer *namer, const ListingLine *line);
