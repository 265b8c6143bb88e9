#include "code/pass/landmarks.h"

#include "base/sort.h"

static uint64_t end_of(const Operation *operation) {
    return operation->position + operation->to_return;
}

static void add_events(const Thread *thread, const ThreadCode *own, InstrRange range, size_t next_operation,
                       Landmarks *marks) {
    for (size_t i = thread_first_event_from(thread, range.from + 1);
         i < thread->history.events.count && thread->history.events.at[i].instrs <= range.to; i++) {
        const Event *event = &thread->history.events.at[i];
        while (next_operation < own->operations.count &&
               end_of(&own->operations.at[next_operation]) < event->instrs)
            next_operation++;
        if (next_operation < own->operations.count &&
            own->operations.at[next_operation].position < event->instrs)
            continue;
        if (event_is_futex(event))
            ARRAY_PUSH(marks, (Landmark){event->instrs, 0,
                                         event->flags & CALL_FUTEX_WAIT ? LANDMARK_BLOCK : LANDMARK_WAKE});
        else if (call_is(thread, event, " sched_yield nanosleep clock_nanosleep "))
            ARRAY_PUSH(marks, (Landmark){event->instrs, 0, LANDMARK_IDLE});
    }
}

Landmarks landmarks_of(const Thread *thread, const ThreadCode *own, InstrRange range) {
    Landmarks marks = {0};
    size_t first;
    BISECT(first, i, 0, own->operations.count, own->operations.at[i].position < range.from);
    first -= first > 0 && end_of(&own->operations.at[first - 1]) > range.from;
    for (size_t i = first; i < own->operations.count && own->operations.at[i].position < range.to; i++) {
        ARRAY_PUSH(&marks,
                   (Landmark){MAX(own->operations.at[i].position, range.from), (uint32_t)i, LANDMARK_CALL});
        ARRAY_PUSH(&marks, (Landmark){end_of(&own->operations.at[i]), (uint32_t)i, LANDMARK_RETURN});
    }
    add_events(thread, own, range, first, &marks);
    ARRAY_SORT_BY_KEY(&marks);
    ARRAY_PUSH(&marks, (Landmark){UINT64_MAX});
    return marks;
}
