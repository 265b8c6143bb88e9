/* The causes, in words. */
#pragma once

#include "model/causes/causes.h"

/* Two or three sentences on how the program scales, and what limits it. */
void describe_verdict(const Causes *causes, Text *text);
/* What the forecast counts, and what it does not. */
const char *forecast_leaves_out(const Causes *causes);
/* The gist of that, in a line or two. */
void describe_headline(const Causes *causes, Text *text);
/* "consume reads ring, which produce wrote" */
void describe_doubt(const Sync *sync, const Doubt *doubt, Text *text);
/* "next_job", "queue_lock", or an address; for the caller to free. */
char *pool_name(const Sync *sync, const Pool *pool);
/* The label of the program's own function that the stack is in. */
const char *own_label(const Code *code, NodeId node);

/* "2.4×", with the digits that matter. */
Word speedup_text(double speedup);
/* "1.2× to 3.9×" if the range is wide, and otherwise `best` alone, which is one of its ends. */
Word speedup_range_text(double low, double high, double best);
/* The same for a path's parallelism, and for its span. */
Word parallelism_text(const Path *path);
Word span_text(const Path *path);
