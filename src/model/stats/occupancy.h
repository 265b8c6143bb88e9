/* What all threads were doing at once, by one sweep through time. It is about the whole machine, so only
 * the scope's range matters. */
#pragma once

#include "model/stats/findings.h"

enum { RUNNABLE_BINS = 240 };

typedef struct {
    /* Idle time of all cores, by its cause. An idle core is put down to a thread that waits elsewhere if
     * there is one to spare, else to a blocked one, else to a lack of threads. */
    double idle_waiting_elsewhere, idle_blocked, idle_too_few;
    ARRAY(Time) time_by_runnable;        /* [n]: the time with n threads on a CPU or ready for one */
    double mean_runnable[RUNNABLE_BINS]; /* at even steps over the range */
} Occupancy;

/* Also offers the idle gaps, serial phases and starved stretches. False if cancelled. */
bool occupancy_measure(const Timeline *timeline, Range range, Occupancy *occupancy, Shortlist *shortlist,
                       Task *task, Error *error);
void occupancy_free(Occupancy *occupancy);
