/* Records as lines, for `records` and the record pager. */
#pragma once

#include "trace/listing.h"

void record_row(Text *text, const ListingLine *line);
