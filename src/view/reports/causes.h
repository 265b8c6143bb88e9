/* The reports on why threads wait: the verdict, locks, the critical path, and sweeps. Each adds to a page. */
#pragma once

#include "model/tables/tables.h"
#include "view/page.h"

/* causes.c */
void report_verdict(Page *page, const Causes *causes);
/* What no forecast knows. */
void report_forecast_limits(Page *page, const Causes *causes);
/* The verdict and any gain, the curves if it has a sweep, and what the path is made of. */
void report_forecast(Page *page, const Forecast *forecast);

/* Two lines: who holds it, and who waits. */
enum { LOCK_SITES_SHOWN = 4 };
void report_lock_sites(Page *page, const LockRow *row);
/* The first thirty, with the code of the first few. */
void report_locks(Page *page, const Causes *causes, const Timeline *timeline, const Scope *scope,
                  bool together);

/* sweep.c */
#define SWEEP_NOTE                                                                                           \
    "This is the simulator's schedule, not the program's scaling: it knows nothing of dependencies."
#define CAUSAL_NOTE "causal_end and causal_speedup are the forecast, which keeps the program's order."
void report_sweep(Page *page, const Forecast *forecast);
void report_sweep_curves(Page *page, const Sweep *sweep);

/* `schedule` is the best one's name. */
void report_fit(Page *page, const Fit *fit, const char *schedule);
