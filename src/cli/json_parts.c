#include "cli/json_parts.h"

void json_put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(memory_require(object), key, memory_require(value));
}

void json_put_number(json_t *object, const char *key, double value) {
    json_put(object, key, json_figure(value));
}

json_t *json_miss_totals(const Misses *misses) {
    const MissTotals totals = miss_totals(misses);
    return json_object_of(&MISS_TOTAL_TABLE, &totals);
}

json_t *json_excerpt(const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    json_t *excerpt = json_object();
    json_put(excerpt, "schedule", json_schedule(schedule));
    json_put(excerpt, "unit", json_string(clock_unit(schedule->clock)));
    json_put_number(excerpt, "start", (double)summary->scope.range.start);
    json_put_number(excerpt, "end", (double)summary->scope.range.end);
    json_put(excerpt, "estimated", json_boolean(summary->stats->estimated));
    const Figures total = figures_of(&summary->stats->total);
    json_put(excerpt, "total", json_object_of(&FIGURE_TABLE, &total));
    if (summary->misses)
        json_put(excerpt, "memory", json_miss_totals(summary->misses));
    return excerpt;
}

json_t *json_put_verdict(json_t *object, const Causes *causes) {
    Text verdict = {0};
    describe_verdict(causes, &verdict);
    json_put(object, "verdict", json_printable(verdict.at));
    ARRAY_FREE(&verdict);
    json_put(object, "no_forecast",
             causes->sync->no_forecast ? json_string(causes->sync->no_forecast) : json_null());
    json_put(object, "missing", json_messages(&causes->missing));
    json_put(object, "leaves_out", json_string(forecast_leaves_out(causes)));
    return object;
}
