#include "cli/json_parts.h"

#include "code/names/roles.h"

void json_put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(memory_require(object), key, memory_require(value));
}

void json_put_number(json_t *object, const char *key, double value) {
    json_put(object, key, json_figure(value));
}

json_t *json_messages(const Messages *messages) {
    json_t *list = memory_require(json_array());
    ARRAY_EACH (message, messages)
        json_array_append_new(list, json_printable(*message));
    return list;
}

json_t *json_thread(const Thread *thread) {
    return memory_require(
        json_pack("{ss sI sI sI}", "label", thread->label, "workload", (json_int_t)thread->workload, "pid",
                  (json_int_t)thread->history.facts.pid, "tid", (json_int_t)thread->history.facts.tid));
}

json_t *json_put_figures(json_t *object, const Usage *usage, bool is_total) {
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        if (is_total || !FIGURES[id].total_only)
            json_put_number(object, FIGURES[id].key, figure_value(id, usage));
    return object;
}

json_t *json_excerpt(const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    json_t *excerpt = json_object();
    json_put(excerpt, "schedule", json_schedule(schedule));
    json_put(excerpt, "unit", json_string(clock_unit(schedule->clock)));
    json_put_number(excerpt, "start", (double)summary->scope.range.start);
    json_put_number(excerpt, "end", (double)summary->scope.range.end);
    json_put(excerpt, "estimated", json_boolean(summary->stats->estimated));
    json_put(excerpt, "total", json_put_figures(json_object(), &summary->stats->total, true));
    return excerpt;
}

json_t *json_thread_usage(const Summary *summary, ThreadId id) {
    const ThreadUsage *usage = &summary->stats->threads[id];
    const struct {
        const char *key;
        double value;
    } figures[] = {{"instructions", (double)usage->instrs},
                   {"run", (double)usage->run},
                   {"stall", (double)usage->stall},
                   {"blocked", (double)usage->blocked},
                   {"queue_wait", (double)usage->queued},
                   {"longest_wait", (double)usage->longest_wait},
                   {"switches", (double)usage->switches},
                   {"migrations", (double)usage->migrations},
                   {"cores_used", usage->cores_used},
                   {"syscalls", (double)usage->syscalls},
                   {"end", (double)usage->end}};
    json_t *object = json_thread(&summary->timeline->schedule->trace->threads.at[id]);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_put_number(object, figures[i].key, figures[i].value);
    if (summary->code)
        json_put(object, "role", json_printable(thread_role(summary->code, id)));
    return object;
}

json_t *json_text(Text *text) {
    json_t *value = json_printable(text_string(text));
    ARRAY_FREE(text);
    return value;
}

json_t *json_put_verdict(json_t *object, const Causes *causes) {
    Text verdict = {0};
    describe_verdict(causes, &verdict);
    json_put(object, "verdict", json_text(&verdict));
    json_put(object, "no_forecast",
             causes->sync->no_forecast ? json_string(causes->sync->no_forecast) : json_null());
    json_put(object, "missing", json_messages(&causes->missing));
    json_put(object, "leaves_out", json_string(FORECAST_LEAVES_OUT));
    return object;
}

json_t *json_instr_ranges(const Trace *trace, const InstrRanges *ranges) {
    json_t *list = memory_require(json_array());
    ARRAY_EACH (range, ranges) {
        json_t *object = json_thread(&trace->threads.at[range->thread]);
        json_put_number(object, "start", (double)range->from);
        json_put_number(object, "end", (double)range->to);
        json_array_append_new(list, object);
    }
    return list;
}
