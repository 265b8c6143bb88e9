/* The reports on why threads wait: the verdict, locks, the critical path, and sweeps. Each adds to a page. */
#pragma once

#include "model/causes/forecast.h"
#include "model/causes/lock_usage.h"
#include "model/compare/fit.h"
#include "view/page.h"

/* causes.c */
void report_verdict(Page *page, const Causes *causes);
/* What the trace does not show, and with `in_general` what no forecast knows. */
void report_caveats(Page *page, const Causes *causes, bool in_general);
/* The verdict and any gain, the curves if it has a sweep, and what the path is made of. */
void report_forecast(Page *page, const Forecast *forecast);

/* With a NULL `usage`, the headings. */
void paint_lock_row(Pen pen, const Causes *causes, Clock clock, const LockUsage *usage, bool selected,
                    LockOrder order);
/* Two lines: who holds it, and who waits. */
void report_lock_detail(Page *page, const Code *code, const LockDetail *detail);
/* The first `most`, with the code of the first few. */
void report_locks(Page *page, const Causes *causes, const Timeline *timeline, const Scope *scope,
                  size_t most);

/* sweep.c */
#define SWEEP_NOTE                                                                                           \
    "This is the simulator's schedule, not the program's scaling: it knows nothing of dependencies."
#define CAUSAL_NOTE "causal_end and causal_speedup are the forecast, which keeps the program's order."
void report_sweep(Page *page, const Forecast *forecast);
void report_sweep_curves(Page *page, const Sweep *sweep);

/* `schedule` is the best one's name. */
void report_fit(Page *page, const Fit *fit, const char *schedule);
