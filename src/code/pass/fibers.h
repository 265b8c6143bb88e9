/* Stacks that are left on one thread and go on in another: goroutines, fibers and coroutines.
 *
 * Threads are read each on its own, so the first pass cannot know the callers on a stack that comes from
 * elsewhere. It only notes each spell on a stack: how it came there, and the frames that it left. The spells
 * of all threads are then put together in order of time, and a thread that took over a stack is read again,
 * with the frames to adopt at each switch. */
#pragma once

#include "trace/trace.h"

/* Stacks that start alike share their links. */
typedef uint32_t LinkId; /* a place plus 1; 0 for none */

typedef struct {
    uint64_t slot, return_address;
    LinkId caller; /* comes before it */
    uint32_t unused;
} StackLink;

typedef ARRAY(StackLink) StackLinks;

typedef struct {
    uint64_t start, end; /* positions; the second is 0 until it has left the stack */
    uint64_t key;        /* the slot that it came by, or for a goroutine where its state is kept */
    uint64_t target;     /* that it came to; 0 if it found no frames, or they are all in `left` */
    uint64_t reach;      /* the highest slot that it used */
    uint32_t returns;    /* from frames that it found */
    LinkId left;         /* the frames that it added */
    uint32_t was_kept, is_goroutine; /* 0 or 1; the first: the thread had frames of its own for the stack */
} Spell;

typedef struct {
    uint64_t position;
    uint64_t callers; /* a LinkId */
} Adoption;

typedef struct {
    ARRAY(Spell) spells;
    StackLinks left;
    ARRAY(Adoption) adoptions; /* none unless the thread had to be read again */
    StackLinks adopted;
} Fibers;

/* `places` is the list's own. */
LinkId stack_link_of(StackLinks *links, Map *places, StackLink link);
typedef ARRAY(LinkId) LinkIds;
/* Sets `chain` to the links that lead to one, the innermost first. */
void stack_chain(const StackLinks *links, LinkId innermost, LinkIds *chain);

/* Both arrays are by thread. Replaces the adoptions of each that needs others than it has, and says which. */
void fibers_adopt(const Trace *trace, Fibers *const *fibers, bool *changed);
bool fibers_are_sound(const Fibers *fibers);
