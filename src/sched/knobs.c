#include "sched/knobs.h"

#include "base/limits.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const KnobInfo KNOBS[KNOB_COUNT] = {
    [KNOB_CORES] = {"cores", "cores", "Simulated cores", &COUNT_KNOB, {.count = 0}, {1, LIMIT_CPUS}},
    [KNOB_QUANTUM] = {"quantum",
                      "sched_quantum",
                      "Instructions a thread may run before it is preempted",
                      &COUNT_KNOB,
                      {.count = 20000000},
                      {1, 1e15}},
    [KNOB_TICKS_PER_US] = {"time-units-per-us",
                           "sched_time_units_per_us",
                           "Ticks per microsecond; a tick is one instruction",
                           &RATIO_KNOB,
                           {.ratio = 1000},
                           {0.001, 1e6}},
    [KNOB_BLOCKING_SWITCH_US] = {"blocking-switch-us",
                                 "sched_blocking_switch_us",
                                 "A maybe-blocking call this long gives up the core",
                                 &TIME_KNOB,
                                 {.count = 600},
                                 {0, 1e12}},
    [KNOB_SYSCALL_SWITCH_US] = {"syscall-switch-us",
                                "sched_syscall_switch_us",
                                "Any other call this long gives up the core",
                                &TIME_KNOB,
                                {.count = 30000000},
                                {0, 1e12}},
    [KNOB_BLOCK_SCALE] = {"block-scale",
                          "sched_block_scale",
                          "Share of a call's recorded time that it blocks for",
                          &RATIO_KNOB,
                          {.ratio = 0.1},
                          {1e-9, 1e6}},
    [KNOB_BLOCK_MAX_US] = {"block-max-us",
                           "sched_block_max_us",
                           "Longest time that a call blocks",
                           &TIME_KNOB,
                           {.count = 2500},
                           {1, 1e12}},
    [KNOB_MIGRATION_THRESHOLD_US] = {"migration-threshold-us",
                                     "sched_migration_threshold_us",
                                     "Time off a core before a thread may migrate",
                                     &TIME_KNOB,
                                     {.count = 500},
                                     {0, 1e12}},
    [KNOB_REBALANCE_PERIOD_US] = {"rebalance-period-us",
                                  "sched_rebalance_period_us",
                                  "Time between evening out the queues; 0 is every tick",
                                  &TIME_KNOB,
                                  {.count = 50000},
                                  {0, 1e12}},
    [KNOB_STEAL_PERIOD] = {"steal-attempt-period",
                           "sched_steal_attempt_period",
                           "Ticks between an idle core's tries to steal; 0 is never",
                           &COUNT_KNOB,
                           {.count = 10000},
                           {0, 1e12}},
    [KNOB_ORDER_TIME] = {"order-time",
                         "sched_order_time",
                         "1 orders each queue by recorded time, 0 by arrival",
                         &FLAG_KNOB,
                         {.flag = true}},
    [KNOB_DIRECT_SWITCHES] = {"direct-switches",
                              "sched_disable_direct_switches",
                              "1 honours hand-offs, parking and waking",
                              &FLAG_KNOB,
                              {.flag = true},
                              .flag_is_opposite = true},
    [KNOB_BIND] = {"bind", "", "Cores that threads may run on, as 141+142:0-1; may be repeated", &LIST_KNOB},
    [KNOB_PRIORITY] = {"priority", "", "Threads that go first in a queue, as W1:5; may be repeated",
                       &LIST_KNOB},
    [KNOB_QUANTUM_US] = {"quantum-us",
                         "",
                         "A quantum in time, in place of the other; 0 is off",
                         &TIME_KNOB,
                         {.count = 0},
                         {0, 1e9}},
    [KNOB_MAX_CORES] = {"max-cores",
                        "sched_max_cores",
                        "Most cores that one workload may hold; 0 is any",
                        &COUNT_KNOB,
                        {.count = 0},
                        {0, LIMIT_CPUS}},
    [KNOB_EXIT_FRACTION] = {"exit-if-fraction-inputs-left",
                            "sched_exit_if_fraction_inputs_left",
                            "Stop once only this share of the threads is left",
                            &RATIO_KNOB,
                            {.ratio = 0},
                            {0, 1}},
    [KNOB_RANDOM_LAYOUT] = {"random-initial-layout",
                            "sched_random_initial_layout",
                            "A seed to deal threads to cores by; 0 deals them in turn",
                            &COUNT_KNOB,
                            {.count = 0},
                            {0, INT32_MAX}},
    [KNOB_CAUSAL] = {"causal",
                     "",
                     "1 makes threads wait for each other, as the program does",
                     &FLAG_KNOB,
                     {.flag = false}},
};

Knobs knobs_standard(void) {
    Knobs knobs;
    for (size_t id = 0; id < KNOB_COUNT; id++)
        knobs.value[id] = KNOBS[id].standard;
    return knobs;
}

KnobText knob_text(const Knobs *knobs, KnobId id) {
    return KNOBS[id].type->text(knobs->value[id]);
}

bool knob_is_standard(const Knobs *knobs, KnobId id) {
    return strcmp(knob_text(knobs, id).text, KNOBS[id].type->text(KNOBS[id].standard).text) == 0;
}

static Word with_dashes(const char *name) {
    Word word = format_word("%s", name + strspn(name, "-"));
    for (char *at = word.text; (at = strchr(at, '_'));)
        *at = '-';
    return word;
}

static bool is_same_name(const char *name, const char *other) {
    return strcasecmp(with_dashes(name).text, with_dashes(other).text) == 0;
}

KnobId knob_named(const char *name) {
    KnobId id = 0;
    while (id < KNOB_COUNT && !is_same_name(name, KNOBS[id].name) &&
           !(*KNOBS[id].dynamorio_flag && is_same_name(name, KNOBS[id].dynamorio_flag)))
        id++;
    return id;
}

static bool refuse_name(const char *name, bool has_value, Error *error) {
    const Word wanted = with_dashes(name);
    if (is_same_name(name, "sched_time"))
        return FAIL_USAGE(error, "a quantum in time is one knob here, as in quantum-us=500");
    Spelling spelling = {.word =
                             wanted.text + (text_starts_with(wanted.text, "sched-") ? strlen("sched-") : 0)};
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        spelling_offer(&spelling, KNOBS[id].name);
    if (!has_value) {
        spelling_offer(&spelling, "recorded");
        spelling_offer(&spelling, "synthetic");
    }
    spelling_offer(&spelling, "replay");
    return spelling.nearest
               ? FAIL_USAGE(error, "unknown knob '%s'; did you mean '%s'?", name, spelling.nearest)
               : FAIL_USAGE(error, "unknown knob '%s'; corelanes --help lists them", name);
}

bool knobs_set(Knobs *knobs, const char *name, const char *value, Error *error) {
    const KnobId id = knob_named(name);
    if (id == KNOB_COUNT)
        return refuse_name(name, value != NULL, error);
    const KnobInfo *knob = &KNOBS[id];
    value = value ? value : knob->type->when_bare;
    if (!value)
        return FAIL_USAGE(error, "%s needs a value, as in %s=%s", name, name,
                          id == KNOB_CORES      ? "8"
                          : knob->type->repeats ? "141+142:1"
                                                : knob->type->text(knob->standard).text);
    if (id == KNOB_RANDOM_LAYOUT && !is_same_name(name, knob->name) &&
        strcmp(value, "-1") == 0) /* DynamoRIO's off */
        value = "0";
    KnobValue parsed = knob->type->repeats ? knobs->value[id] : knob->standard;
    if (!knob->type->parse(value, knob->bounds, &parsed))
        return FAIL_USAGE(error, "%s must be %s, not '%s'", name, knob->type->expected(knob->bounds).text,
                          value);
    if (knob->flag_is_opposite && !is_same_name(name, knob->name))
        parsed.flag = !parsed.flag;
    knobs->value[id] = parsed;
    return true;
}

void knobs_describe(const Knobs *knobs, Text *text) {
    const char *separator = "";
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        if (!knob_is_standard(knobs, id)) {
            text_append(text, "%s%s=%s", separator, KNOBS[id].name, knob_text(knobs, id).text);
            separator = ",";
        }
    }
}

/* DynamoRIO divides in doubles, so the product may be one off. */
uint64_t knobs_quantum(const Knobs *knobs) {
    const double quantum_us = (double)knobs->value[KNOB_QUANTUM_US].count,
                 ticks_per_us = knobs->value[KNOB_TICKS_PER_US].ratio;
    if (quantum_us == 0)
        return knobs->value[KNOB_QUANTUM].count;
    uint64_t ticks = (uint64_t)MAX(floor(quantum_us * ticks_per_us) - 1, 1);
    while ((double)ticks / ticks_per_us < quantum_us)
        ticks++;
    return ticks;
}
