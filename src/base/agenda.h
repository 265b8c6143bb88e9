/* When each of some players is next due, on a clock that only goes forward; the lowest player first among
 * equals. It is a tournament at under half the cost, since a time and its player share one word.
 *
 * The word has no room for every time, so nobody is due more than AGENDA_REACH from now. A player that was
 * set for later comes up then, and has to be set again. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

enum { AGENDA_PLAYER_BITS = 18 };
#define AGENDA_REACH (UINT64_C(1) << (62 - AGENDA_PLAYER_BITS))

typedef struct {
    uint64_t *nodes; /* the players' from `players` on; each before those has the sooner of two */
    size_t players;
    uint64_t now;
} Agenda;

static inline void agenda_set(Agenda *agenda, uint32_t player, uint64_t from_now) {
    uint64_t *nodes = agenda->nodes;
    uint64_t entry = (agenda->now + MIN(from_now, AGENDA_REACH)) << AGENDA_PLAYER_BITS | player;
    for (size_t node = agenda->players + player; node > 1; node /= 2) {
        nodes[node] = entry;
        entry = (int64_t)(nodes[node ^ 1] - entry) < 0 ? nodes[node ^ 1] : entry; /* the times wrap */
    }
    nodes[1] = entry;
}

/* Everyone is as far off as can be. There is at least one player. */
static inline Agenda agenda_new(uint32_t players) {
    Agenda agenda = {NEW(uint64_t, 2 * (size_t)players), players};
    for (uint32_t player = 0; player < players; player++)
        agenda_set(&agenda, player, AGENDA_REACH);
    return agenda;
}

static inline void agenda_free(Agenda *agenda) {
    free(agenda->nodes);
    *agenda = (Agenda){0};
}

static inline uint32_t agenda_next_player(const Agenda *agenda) {
    return (uint32_t)(agenda->nodes[1] % (1U << AGENDA_PLAYER_BITS));
}

/* From now. The caller moves `now` on by no more than this. */
static inline uint64_t agenda_next_wait(const Agenda *agenda) {
    return (agenda->nodes[1] - (agenda->now << AGENDA_PLAYER_BITS)) >> AGENDA_PLAYER_BITS;
}
