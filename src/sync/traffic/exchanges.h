/* Who read what another thread wrote: plays summaries of shared accesses, in order of time, against a record
 * of who last stored each byte. */
#pragma once

#include "sync/traffic/traffic.h"

/* What one stretch did to one line. Each mask has a bit for each byte. */
typedef struct {
    uint64_t line;
    uint64_t loaded, stored;    /* the first leaves out what the stretch had stored itself */
    uint64_t load_at, store_at; /* positions, after the first load and the last store */
    uint64_t load_site;
    NodeId load_node, store_node; /* the second is ROOT_NODE for stores that hand nothing over */
} LineUse;

/* Instructions of one thread with no timestamp among them, and nothing that could take or release a lock. */
typedef struct {
    uint64_t time_ns;
    uint64_t section; /* the same for stretches that only timestamps part */
    size_t first_use, end_use;
    ThreadId thread;
} Stretch;

typedef struct {
    ARRAY(Stretch) stretches;
    ARRAY(LineUse) uses;
} Summary;

typedef struct Exchanger Exchanger;

Exchanger *exchanger_new(Traffic *traffic, const uint32_t *processes);
void exchanger_free(Exchanger *exchanger);

/* Takes it. A thread's come in order. */
void exchanger_add(Exchanger *exchanger, Summary summary);
/* Plays what lies before that time. All of that has been added. */
void exchanger_play(Exchanger *exchanger, uint64_t until_ns);
