/* The analyses of the trace, for the views: run in the background on first need. */
#pragma once

#include "ui/app.h"

/* The code; or NULL, after starting to read it unless that has failed. */
const Code *code_need(App *app);
/* The same, for a view that has nothing else to show: until then, it says why in the area. */
const Code *code_require(App *app, Area area);

/* The same two for the causes. Once the caches have been simulated, they come with the bottlenecks of memory.
 */
const Causes *causes_need(App *app);
const Causes *causes_require(App *app, Area area);
/* Whether those results are there. If not, `then` is called once they are, or the user is told why they
 * cannot be. */
bool analyses_await(App *app, AnalysisSet wanted, void (*then)(App *app));

static inline bool causes_await(App *app, void (*then)(App *app)) {
    return analyses_await(app, BIT(ANALYSIS_CAUSES), then);
}
