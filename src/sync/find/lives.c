/* Who started each thread, and who waited for its end. The trace says neither: clone does not give the
 * child's id, and it is the kernel that wakes a joiner. */
#include "sync/find/finder.h"

#include <stdlib.h>
#include <string.h>

static const Thread *thread_at(const Finder *finder, ThreadId id) {
    return &finder->trace->threads.at[id];
}

static int64_t first_seen_us(const Thread *thread) {
    return MAX(thread_seen_us(thread, 0), 0);
}

static int64_t last_seen_us(const Thread *thread) {
    return MAX(thread_seen_us(thread, thread_sightings(thread) - 1), 0);
}

static Point end_of(const Finder *finder, ThreadId id) {
    return (Point){id, thread_instrs(thread_at(finder, id))};
}

static bool leads_process(const Thread *thread) {
    return thread->history.facts.tid == thread->history.facts.pid;
}

/* Spawns
 *
 * The kernel hands out tids in order, so clones in order of start go with threads in order of tid. They are
 * paired from the last, since threads that were there before tracing began have the lowest tids and no clone.
 */

/* A thread that runs another program goes on in a new file with the same tid. Returns whether this is one. */
static bool link_exec(Finder *finder, Map *latest_of_tid, ThreadId id) {
    uint64_t *latest = map_at(latest_of_tid, thread_at(finder, id)->history.facts.tid);
    const Thread *before = *latest ? thread_at(finder, (ThreadId)(*latest - 1)) : NULL;
    const bool execs = before && before->history.events.count &&
                       call_is(before, ARRAY_LAST(&before->history.events), " execve execveat ");
    if (execs)
        add_link(finder, LINK_SPAWN, end_of(finder, (ThreadId)(*latest - 1)), (Point){id, 0}, NULL, true);
    *latest = id + 1;
    return execs;
}

/* Tids wrap: a much lower one than those before it starts a new round. */
static KeyedList threads_by_birth(Finder *finder, ThreadId first, ThreadId end) {
    enum { WRAP_LEAST = 16384 };
    KeyedList by_time = {0}, by_birth = {0};
    Map latest_of_tid = {0};
    for (ThreadId id = first; id < end; id++)
        ARRAY_PUSH(&by_time, (Keyed){(uint64_t)first_seen_us(thread_at(finder, id)), id});
    ARRAY_SORT_BY_KEY(&by_time);
    uint64_t round = 1, highest = 0;
    ARRAY_EACH (seen, &by_time) {
        const uint64_t tid = (uint32_t)thread_at(finder, (ThreadId)seen->value)->history.facts.tid;
        if (link_exec(finder, &latest_of_tid, (ThreadId)seen->value))
            continue;
        const bool wraps = 2 * tid + WRAP_LEAST<highest, is_late = round> 1 && tid > 2 * highest + WRAP_LEAST;
        round += wraps;
        highest = wraps ? tid : is_late ? highest : MAX(highest, tid);
        ARRAY_PUSH(&by_birth, (Keyed){(round - is_late) << 32 | tid, seen->value});
    }
    ARRAY_SORT_BY_KEY(&by_birth);
    ARRAY_FREE(&by_time);
    map_free(&latest_of_tid);
    return by_birth;
}

static bool could_start(const Finder *finder, const Call *clone, ThreadId child) {
    const Thread *thread = thread_at(finder, child);
    const bool same_process = finder->processes[clone->thread] == finder->processes[child];
    return first_seen_us(thread) >= (int64_t)clone->start_us && clone->thread != child &&
           same_process != leads_process(thread);
}

static bool overlaps_another(const Calls *clones, const Call *clone) {
    return (clone > clones->at && clone[-1].thread != clone->thread &&
            clone[-1].end_us >= (int64_t)clone->start_us) ||
           (clone < ARRAY_LAST(clones) && clone[1].thread != clone->thread &&
            clone->end_us >= (int64_t)clone[1].start_us);
}

/* The call during which it was born; if the tracer lost that, the last position that is known before. */
static Point place_of_birth(const Finder *finder, const Thread *child, Map *explained) {
    const ThreadId id = child->kernel.parent_plus_one - 1;
    const Thread *parent = thread_at(finder, id);
    const size_t span = span_at_time(parent, child->kernel.born_ns / NS_PER_US);
    const Event *events = parent->history.events.at;
    for (size_t i = thread_first_event_from(parent, span_position(parent, span));
         i < parent->history.events.count && event_span(&events[i]) <= span; i++) {
        if (events[i].kind == EVENT_CALL && event_span(&events[i]) == span) {
            *map_at(explained, (uintptr_t)&events[i]) = 1;
            return (Point){id, events[i].instrs};
        }
    }
    return (Point){id, span_position(parent, span)};
}

/* The tracer loses a thread's last calls before exec, and a shell's last fork is often among them. */
static const Call *exec_around(const Calls *execs, const Finder *finder, ThreadId child) {
    const int64_t time_us = first_seen_us(thread_at(finder, child));
    for (size_t i = execs->count; i-- > 0;)
        if ((int64_t)execs->at[i].start_us < time_us && time_us < execs->at[i].end_us &&
            could_start(finder, &execs->at[i], child))
            return &execs->at[i];
    return NULL;
}

static bool is_lost_exec(const Thread *thread, const Event *event) {
    return !(event->flags & CALL_COUNTED) && call_is(thread, event, " execve ");
}

/* Links those whose parent the kernel gave, and leaves the rest. */
static void link_known_spawns(Finder *finder, KeyedList *children, Map *explained) {
    size_t kept = 0;
    ARRAY_EACH (child, children) {
        const Thread *thread = thread_at(finder, (ThreadId)child->value);
        if (thread->kernel.parent_plus_one)
            add_link(finder, LINK_SPAWN, place_of_birth(finder, thread, explained),
                     (Point){(ThreadId)child->value, 0}, NULL, true);
        else
            children->at[kept++] = *child;
    }
    children->count = kept;
}

/* The same for those that no clone is left for. */
static void link_lost_spawns(Finder *finder, KeyedList *children, size_t clone_count, const Calls *execs) {
    for (size_t i = children->count; execs->count && i-- > 0 && children->count > clone_count + 1;) {
        const Call *exec = exec_around(execs, finder, (ThreadId)children->at[i].value);
        if (!exec)
            continue;
        add_link(finder, LINK_SPAWN, (Point){exec->thread, exec->event->instrs},
                 (Point){(ThreadId)children->at[i].value, 0}, NULL, false);
        memmove(children->at + i, children->at + i + 1, (--children->count - i) * sizeof *children->at);
    }
}

static void link_workload_spawns(Finder *finder, ThreadId first, ThreadId end) {
    KeyedList children = threads_by_birth(finder, first, end);
    Calls clones = {0}, execs = {0};
    Map explained = {0};
    link_known_spawns(finder, &children, &explained);
    for (ThreadId id = first; id < end; id++) {
        const Thread *thread = thread_at(finder, id);
        ARRAY_EACH (other, &finder->events[id].not_futex) {
            const bool is_open =
                !(other->event->flags & CALL_FAILED) && !map_get(&explained, (uintptr_t)other->event);
            if (is_open && call_is(thread, other->event, " clone clone3 fork vfork "))
                ARRAY_PUSH(&clones, call_of(finder->trace, id, other->event));
            else if (is_lost_exec(thread, other->event))
                ARRAY_PUSH(&execs, call_of(finder->trace, id, other->event));
        }
    }
    map_free(&explained);
    ARRAY_SORT_BY_KEY(&clones);
    ARRAY_SORT_BY_KEY(&execs);
    link_lost_spawns(finder, &children, clones.count, &execs);
    ARRAY_FREE(&execs);
    const bool all_are_traced = clones.count + 1 == children.count;
    for (size_t i = clones.count; i-- > 0 && children.count;) {
        const Call *clone = &clones.at[i];
        Keyed *child = ARRAY_LAST(&children);
        /* Two clones at once may have got their tids in the other order. */
        if (!could_start(finder, clone, (ThreadId)child->value) && children.count > 1 &&
            overlaps_another(&clones, clone) && could_start(finder, clone, (ThreadId)child[-1].value)) {
            const Keyed other = child[-1];
            child[-1] = *child;
            *child = other;
        }
        if (!could_start(finder, clone, (ThreadId)child->value))
            continue;
        add_link(finder, LINK_SPAWN, (Point){clone->thread, clone->event->instrs},
                 (Point){(ThreadId)child->value, 0}, NULL,
                 all_are_traced && !overlaps_another(&clones, clone));
        children.count--;
    }
    ARRAY_FREE(&children);
    ARRAY_FREE(&clones);
}

void find_spawns(Finder *finder) {
    for (ThreadId first = 0, end = 0; first < finder->trace->threads.count; first = end) {
        while (end < finder->trace->threads.count &&
               thread_at(finder, end)->workload == thread_at(finder, first)->workload)
            end++;
        link_workload_spawns(finder, first, end);
    }
}

/* Exits
 *
 * A thread's last atomic instructions touch its own descriptor, where a joiner's word lies too. Without that
 * evidence, a wait goes with the thread of its process that ended last before it did. */

enum { DESCRIPTOR_BYTES = 2304, CELL_BITS = 11, EXIT_TAKES_US = 2000, LEAST_MAPPED_ADDRESS = 1 << 30 };

typedef struct {
    uint64_t group; /* a process, or a cell of one's memory */
    int64_t time_us;
    uint64_t address, thread;
} Ending;

typedef ARRAY(Ending) Endings;

typedef struct {
    Finder *finder;
    Endings by_process, by_memory;
    Endings of_children,
        of_processes; /* by the process that started them, and those for which that is not certain */

    bool *joined;          /* by thread */
    size_t *next_children; /* by process: all of its children before this place are joined */
    size_t sorted_links;   /* of the thread at hand */
} Joiner;

static int by_group_then_time(const void *left, const void *right) {
    const Ending *a = left, *b = right;
    if (a->group != b->group)
        return COMPARE(a->group, b->group);
    return a->time_us != b->time_us ? COMPARE(a->time_us, b->time_us) : COMPARE(a->thread, b->thread);
}

/* The group's latest ending by that time that nobody has joined, within reach of the address unless that is
 * 0. */
static const Ending *latest_ending(const Joiner *joiner, const Endings *endings, uint64_t group,
                                   int64_t by_us, uint64_t address) {
    enum { MOST_LOOKED_AT = 256 };
    size_t end;
    BISECT(end, i, 0, endings->count,
           endings->at[i].group < group ||
               (endings->at[i].group == group && endings->at[i].time_us <= by_us));
    for (size_t i = end; i-- > 0 && end - i < MOST_LOOKED_AT && endings->at[i].group == group;)
        if (!joiner->joined[endings->at[i].thread] &&
            (!address ||
             address - endings->at[i].address + DESCRIPTOR_BYTES <= 2 * (uint64_t)DESCRIPTOR_BYTES))
            return &endings->at[i];
    return NULL;
}

static const Ending *ending_near(const Joiner *joiner, ThreadId waiter, uint64_t address, int64_t by_us) {
    const Ending *best = NULL;
    for (int offset = -1; offset <= 1; offset++) {
        const uint64_t cell =
            word_key(joiner->finder->processes[waiter], (address >> CELL_BITS) + (uint64_t)offset);
        const Ending *found = latest_ending(joiner, &joiner->by_memory, cell, by_us, address);
        best = found && (!best || found->time_us > best->time_us) ? found : best;
    }
    return best;
}

static const Link *spawn_of(const Finder *finder, ThreadId id) {
    ARRAY_EACH (link, &finder->sync->threads[id].links)
        if (link->kind == LINK_SPAWN)
            return link;
    return NULL;
}

static void gather_endings(Joiner *joiner) {
    const Finder *finder = joiner->finder;
    Map last_of_process = {0}, leaders = {0};
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        if (leads_process(thread_at(finder, id)))
            *map_at(&leaders, finder->processes[id]) = id + 1;
        const int64_t time_us = last_seen_us(thread_at(finder, id));
        uint64_t *last = map_at(&last_of_process, finder->processes[id]);
        *last = *last && last_seen_us(thread_at(finder, (ThreadId)(*last - 1))) >= time_us ? *last : id + 1;
        ARRAY_PUSH(&joiner->by_process, (Ending){finder->processes[id], time_us, 0, id});
        const uint64_t *touched = thread_code_of(finder, id)->facts.last_atomics;
        for (size_t i = 0; i < LAST_ATOMICS && touched[i]; i++)
            ARRAY_PUSH(&joiner->by_memory, (Ending){word_key(finder->processes[id], touched[i] >> CELL_BITS),
                                                    time_us, touched[i], id});
    }
    MAP_EACH (last, &last_of_process) {
        const Thread *thread = thread_at(finder, (ThreadId)(last->value - 1));
        const uint64_t leader = map_get(&leaders, last->key);
        const Link *spawn = leader ? spawn_of(finder, (ThreadId)leader - 1) : NULL;
        if (spawn)
            ARRAY_PUSH(&joiner->of_children,
                       (Ending){finder->processes[spawn->from], last_seen_us(thread), 0, last->value - 1});
        if (!spawn || !spawn->certain)
            ARRAY_PUSH(&joiner->of_processes,
                       (Ending){thread->workload, last_seen_us(thread), 0, last->value - 1});
    }
    ARRAY_SORT(&joiner->by_process, by_group_then_time);
    ARRAY_SORT(&joiner->by_memory, by_group_then_time);
    ARRAY_SORT(&joiner->of_processes, by_group_then_time);
    ARRAY_SORT(&joiner->of_children, by_group_then_time);
    map_free(&last_of_process);
    map_free(&leaders);
}

static void join(Joiner *joiner, const Ending *ending, Point waiter, bool certain) {
    joiner->joined[ending->thread] = true;
    add_link(joiner->finder, LINK_EXIT, end_of(joiner->finder, (ThreadId)ending->thread), waiter, NULL,
             certain);
}

/* Joins the latest of the group to end during the call, or just before it. */
static bool join_by_time(Joiner *joiner, const Endings *endings, uint64_t group, Call wait) {
    const Ending *ending = latest_ending(joiner, endings, group, wait.end_us, 0);
    if (!ending || ending->time_us + EXIT_TAKES_US < (int64_t)wait.start_us)
        return false;
    joiner->joined[ending->thread] = true;
    const Ending *other = latest_ending(joiner, endings, group, wait.end_us, 0);
    join(joiner, ending, (Point){wait.thread, wait.event->instrs},
         !other || other->time_us + EXIT_TAKES_US < (int64_t)wait.start_us);
    return true;
}

/* A parent that polls, or is busy, finds a child that ended some time ago. */
static void join_earliest(Joiner *joiner, uint64_t process, Call wait) {
    const Endings *children = &joiner->of_children;
    size_t *next = &joiner->next_children[process];
    GALLOP(*next, i, *next, children->count, children->at[i].group < process);
    while (*next < children->count && children->at[*next].group == process &&
           joiner->joined[children->at[*next].thread])
        ++*next;
    if (*next < children->count && children->at[*next].group == process &&
        children->at[*next].time_us <= wait.end_us)
        join(joiner, &children->at[*next], (Point){wait.thread, wait.event->instrs}, false);
}

static bool join_waiter(Joiner *joiner, Call wait) {
    const Ending *ending = ending_near(joiner, wait.thread, wait.event->value, wait.end_us);
    /* Static data is near much else that a thread touches, so it is no evidence. */
    const bool is_descriptor = ending &&
                               program_span(program_of(joiner->finder->sync->code->programs, wait.thread),
                                            wait.event->value, NO_MODULE)
                                       .module == NO_MODULE &&
                               ending->address >= LEAST_MAPPED_ADDRESS;
    if (is_descriptor)
        join(joiner, ending, (Point){wait.thread, wait.event->instrs}, true);
    return is_descriptor ||
           join_by_time(joiner, &joiner->by_process, joiner->finder->processes[wait.thread], wait);
}

static bool has_link_within(const Joiner *joiner, ThreadId id, uint64_t from, uint64_t to) {
    const ThreadSync sorted = {.links = {joiner->finder->sync->threads[id].links.at, joiner->sorted_links}};
    return first_link_from(&sorted, from) < first_link_from(&sorted, to + 1);
}

/* A join that did not block still follows the exit, and a parent's wait follows its child's. */
static void join_without_futex(Joiner *joiner, ThreadId id) {
    const Thread *thread = thread_at(joiner->finder, id);
    const ThreadCode *own = thread_code_of(joiner->finder, id);
    ARRAY_EACH (operation, &own->operations) {
        const uint64_t end = operation->position + operation->to_return;
        const Ending *ending = operation->primitive == PRIMITIVE_JOIN && operation->address &&
                                       !has_link_within(joiner, id, operation->position, end)
                                   ? ending_near(joiner, id, operation->address,
                                                 position_bounds(thread, end, &(size_t){0}).end_us)
                                   : NULL;
        if (ending)
            join(joiner, ending, (Point){id, end}, false);
    }
    ARRAY_EACH (other, &joiner->finder->events[id].not_futex) {
        const uint64_t process = joiner->finder->processes[id];
        const bool waits =
            !(other->event->flags & CALL_FAILED) && call_is(thread, other->event, " wait4 waitid waitpid ");
        if (!waits && !is_lost_exec(thread, other->event))
            continue;
        const Call call = call_of(joiner->finder->trace, id, other->event);
        if (waits && !join_by_time(joiner, &joiner->of_children, process, call) &&
            !join_by_time(joiner, &joiner->of_processes, thread->workload, call))
            join_earliest(joiner, process, call);
        /* Its waits were lost too, so the children that ended meanwhile were probably waited for. */
        for (const Ending *child;
             !waits && (child = latest_ending(joiner, &joiner->of_children, process, call.end_us, 0)) &&
             child->time_us >= (int64_t)call.start_us;)
            join(joiner, child, (Point){id, other->event->instrs}, false);
    }
}

static void join_unexplained(Joiner *joiner) {
    Finder *finder = joiner->finder;
    Calls waits = {0};
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        ARRAY_EACH (wait, &finder->events[id].unexplained)
            ARRAY_PUSH(&waits, call_of(finder->trace, id, wait->event));
    ARRAY_SORT_BY_KEY(&waits);
    ARRAY_EACH (wait, &waits)
        finder->unlinked_waits += !(wait->event->flags & CALL_FUTEX_SHARED) || !join_waiter(joiner, *wait);
    ARRAY_FREE(&waits);
}

void find_exits(Finder *finder) {
    Joiner joiner = {finder, .joined = NEW(bool, finder->trace->threads.count),
                     NEW(size_t, finder->trace->threads.count)};
    gather_endings(&joiner);
    join_unexplained(&joiner);
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        ARRAY_SORT_BY_KEY(&finder->sync->threads[id].links);
        joiner.sorted_links = finder->sync->threads[id].links.count;
        join_without_futex(&joiner, id);
        ARRAY_SORT_BY_KEY(&finder->sync->threads[id].links);
    }
    free(joiner.joined);
    free(joiner.next_children);
    ARRAY_FREE(&joiner.by_process);
    ARRAY_FREE(&joiner.by_memory);
    ARRAY_FREE(&joiner.of_children);
    ARRAY_FREE(&joiner.of_processes);
}
