/* Turns taken through pipes, sockets and eventfd. The trace does not say which descriptors are connected, but
 * time does: a read that blocks ends just after the write that it waited for, and one that does not comes
 * after a new write each time. One such pair may be chance, and is a doubt. Two ends that keep to it are a
 * channel. An end is a call's stack, with its descriptor if that was recorded. */
#include "sync/find/series.h"

#define WRITES " write writev sendto sendmsg sendmmsg splice vmsplice connect shutdown close exit_group "
#define READS                                                                                                \
    " read readv recvfrom recvmsg recvmmsg accept accept4 poll ppoll select pselect6 epoll_wait epoll_pwait "

enum { BLOCKS_FROM_US = 30, WAKES_WITHIN_US = 20000, LEAST_MATCHES = 3 };

typedef struct {
    Call call;         /* its `word` is the number of its end */
    const Call *write; /* the last since its end's read before; or NULL */
    bool waited;       /* for that */
} Read;

typedef struct {
    uint32_t calls;
    uint32_t partner,
        lead; /* for a reading end: the writing one that most reads follow, by a majority vote */
    uint32_t matches, waits; /* the reads that follow it, and those of them that waited */
} End;

typedef struct {
    Finder *finder;
    Map numbers;
    ARRAY(End) ends;
    Postings by_end; /* events */
    Calls writes;
    ARRAY(Read) reads;
} Channels;

static NodeId node_of(const Channels *channels, const Call *call) {
    return node_of_event(channels->finder->sync->code, call->thread, call->event);
}

static void gather(Channels *channels, ThreadId id) {
    const Finder *finder = channels->finder;
    const Thread *thread = &finder->trace->threads.at[id];
    ARRAY_EACH (other, &finder->events[id].not_futex) {
        const bool writes = call_is(thread, other->event, WRITES);
        if (other->event->flags & CALL_FAILED || (!writes && (!call_is(thread, other->event, READS) ||
                                                              other->event->instrs == thread_instrs(thread))))
            continue;
        Call call = call_of(finder->trace, id, other->event);
        uint64_t *number = map_at(&channels->numbers,
                                  key_in(finder, id, node_of(channels, &call) ^ other->event->value << 32) ^
                                      (uint64_t)writes << 63);
        if (!*number) {
            ARRAY_PUSH(&channels->ends, (End){0});
            *number = channels->ends.count;
        }
        call.word = (uint32_t)(*number - 1);
        channels->ends.at[call.word].calls++;
        postings_add(&channels->by_end, call.word, id, (uint32_t)(other->event - thread->history.events.at));
        if (writes)
            ARRAY_PUSH(&channels->writes, call);
        else
            ARRAY_PUSH(&channels->reads, (Read){call});
    }
}

/* The last write of another thread of its workload, after that time and before it ended. */
static const Call *write_before(const Channels *channels, const Call *read, int64_t after_us) {
    enum { MOST_LOOKED_AT = 16 };
    const Thread *threads = channels->finder->trace->threads.at;
    const Call *writes = channels->writes.at;
    size_t end;
    BISECT(end, i, 0, channels->writes.count, (int64_t)writes[i].start_us <= read->end_us);
    for (size_t i = end; i-- > 0 && end - i < MOST_LOOKED_AT && (int64_t)writes[i].start_us > after_us;)
        if (writes[i].thread != read->thread &&
            threads[writes[i].thread].workload == threads[read->thread].workload)
            return &writes[i];
    return NULL;
}

static void match_reads(const Channels *channels, Read *first, size_t count) {
    End *end = &channels->ends.at[first->call.word];
    for (Read *read = first; read < first + count; read++) {
        const Call *call = &read->call;
        read->write = write_before(
            channels, call, read > first && read[-1].call.thread == call->thread ? read[-1].call.end_us : -1);
        if (!read->write)
            continue;
        read->waited = call->end_us - (int64_t)call->start_us >= BLOCKS_FROM_US &&
                       read->write->start_us > call->start_us &&
                       (int64_t)read->write->start_us + WAKES_WITHIN_US > call->end_us;
        end->partner = end->lead ? end->partner : read->write->word;
        end->lead += end->partner == read->write->word ? 1 : UINT32_MAX;
    }
    for (const Read *read = first; read < first + count; read++) {
        end->matches += read->write && read->write->word == end->partner;
        end->waits += read->waited && read->write->word == end->partner;
    }
}

static int by_end_then_place(const void *left, const void *right) {
    const Call *a = &((const Read *)left)->call, *b = &((const Read *)right)->call;
    if (a->word != b->word)
        return COMPARE(a->word, b->word);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->event, b->event);
}

static void gate_end(Channels *channels, Read *first, size_t count) {
    Finder *finder = channels->finder;
    const End *end = &channels->ends.at[first->call.word];
    match_reads(channels, first, count);
    const uint32_t writes = channels->ends.at[end->partner].calls;
    const bool is_in_step = end->matches >= LEAST_MATCHES && 4 * end->matches >= 3 * MAX(end->calls, writes);
    const bool is_sure = (end->waits >= LEAST_MATCHES && 2 * end->waits >= MIN(end->calls, writes)) ||
                         (end->matches >= 2 * LEAST_MATCHES && end->matches == MAX(end->calls, writes));
    Series series = {.cause = CAUSE_COUNT, NO_LOCK};
    for (const Read *read = first; read < first + count; read++) {
        const Point at = {read->call.thread, read->call.event->instrs};
        const bool is_partners = read->write && read->write->word == end->partner,
                   is_known = is_sure && is_partners;
        const Doubt doubt = {
            0,
            0,
            at.thread,
            node_of(channels, &read->call),
            read->write ? node_of(channels, &(Call){.event = read->write->event, read->write->thread})
                        : ROOT_NODE,
            DOUBT_CALL};
        series.doubt = is_partners ? doubt : series.doubt;
        if (is_sure)
            ARRAY_PUSH(&series.passings, (Passing){{at.thread, at.position + 1},
                                                   is_partners && read->waited ? at.position : 0,
                                                   at.position,
                                                   NO_LOCK,
                                                   true});
        if (read->waited || (is_partners && is_in_step && !is_sure))
            add_order(finder, (Point){read->write->thread, read->write->event->instrs}, at,
                      is_known ? CAUSE_COUNT : CAUSE_DOUBT, is_known ? 0 : add_doubt(finder, doubt));
    }
    POSTINGS_EACH (write, &channels->by_end, is_sure ? end->partner : UINT32_MAX)
        givings_add(&series.givings,
                    (Point){write.thread,
                            finder->trace->threads.at[write.thread].history.events.at[write.item].instrs});
    givings_time(&series.givings, finder);
    gate_series(finder, &series);
    series_free(&series);
}

void find_channels(Finder *finder) {
    Channels channels = {finder};
    for (ThreadId id = 0;
         finder->sync->code && finder->trace->threads.count > 1 && id < finder->trace->threads.count; id++)
        gather(&channels, id);
    ARRAY_SORT_BY_KEY(&channels.writes);
    ARRAY_SORT(&channels.reads, by_end_then_place);
    for (size_t first = 0; first < channels.reads.count;
         first += channels.ends.at[channels.reads.at[first].call.word].calls)
        gate_end(&channels, &channels.reads.at[first],
                 channels.ends.at[channels.reads.at[first].call.word].calls);
    map_free(&channels.numbers);
    postings_free(&channels.by_end);
    ARRAY_FREE(&channels.ends);
    ARRAY_FREE(&channels.writes);
    ARRAY_FREE(&channels.reads);
}
