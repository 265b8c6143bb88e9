/* Cache misses, for people. */
#pragma once

#include "model/tables/tables.h"
#include "view/page.h"

/* The totals, and why data missed. */
void describe_misses(const Misses *misses, Text *text);
void report_miss_totals(Page *page, const Misses *misses);
/* One line, byte by byte and thread by thread, in at most that many lines. */
void report_shared_line(Page *page, const Misses *misses, const SharedLine *line, int most_lines);
/* Addresses against time. */
void report_address_map(Page *page, const Misses *misses, int most_lines);
/* One part in full, or with MEMORY_PART_COUNT the first rows of each. */
void report_memory(Page *page, const Misses *misses, MemoryPart part);
