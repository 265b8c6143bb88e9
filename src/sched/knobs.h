/* The settings of the synthetic scheduler. One table feeds parsing, the editor, exports and the manual. */
#pragma once

#include "base/text.h"
#include "sched/knob_types.h"

typedef enum {
    KNOB_CORES,
    KNOB_QUANTUM,
    KNOB_TICKS_PER_US,
    KNOB_BLOCKING_SWITCH_US,
    KNOB_SYSCALL_SWITCH_US,
    KNOB_BLOCK_SCALE,
    KNOB_BLOCK_MAX_US,
    KNOB_MIGRATION_THRESHOLD_US,
    KNOB_REBALANCE_PERIOD_US,
    KNOB_STEAL_PERIOD,
    KNOB_ORDER_TIME,
    KNOB_DIRECT_SWITCHES,
    KNOB_BIND,
    KNOB_PRIORITY,
    KNOB_QUANTUM_US,
    KNOB_MAX_CORES,
    KNOB_EXIT_FRACTION,
    KNOB_RANDOM_LAYOUT,
    KNOB_CAUSAL,
    KNOB_COUNT,
} KnobId;

typedef struct {
    const char *name, *dynamorio_flag, *meaning; /* the flag is empty if DynamoRIO has none */
    const KnobType *type;
    KnobValue standard;
    KnobBounds bounds;
    bool flag_is_opposite;
} KnobInfo;

extern const KnobInfo KNOBS[KNOB_COUNT];

/* Each value is of its knob's type. 0 cores means as many as suit the trace. */
typedef struct {
    KnobValue value[KNOB_COUNT];
} Knobs;

Knobs knobs_standard(void);
/* `name` may be DynamoRIO's. A refusal is a usage error with the nearest spelling or the range. */
bool knobs_set(Knobs *knobs, const char *name, const char *value, Error *error);
/* By our name or DynamoRIO's, with dashes or underscores. KNOB_COUNT if there is none. */
KnobId knob_named(const char *name);
KnobText knob_text(const Knobs *knobs, KnobId id);
bool knob_is_standard(const Knobs *knobs, KnobId id);
/* Appends the core count and the knobs that are not standard, as --schedule takes them. */
void knobs_describe(const Knobs *knobs, Text *text);

/* The quantum in ticks, from whichever knob sets it. */
uint64_t knobs_quantum(const Knobs *knobs);
