/* Intervals as lines with fixed columns, so that they can be printed as they come. */
#pragma once

#include "model/stats/intervals.h"

/* Appends the interval's line, or with NULL the headings. */
void interval_row(Text *text, const Trace *trace, const IntervalRequest *request, Clock clock,
                  const Interval *interval);
