/* Posting lists: which items of which threads concern each of many subjects, such as the calls on a futex
 * word.
 *
 * It lets the work be done a subject at a time, in memory that is used again and stays in the processor's
 * cache. Sorting all the items would take several times their size. */
#pragma once

#include "trace/trace.h"

typedef struct {
    uint32_t item;
    uint32_t next; /* the place of the subject's next posting, plus 1 */
} PostingLink;

typedef struct {
    uint32_t first, last; /* places plus 1 */
} PostingChain;

/* Empty when zeroed. */
typedef struct {
    ARRAY(PostingLink) all;
    ARRAY(PostingChain) subjects;
    ARRAY(uint32_t) thread_starts; /* places in `all` */
} Postings;

/* Threads come in order. Subjects are numbered from 0, with few gaps. */
void postings_add(Postings *postings, uint32_t subject, ThreadId thread, uint32_t item);
void postings_free(Postings *postings);

typedef struct {
    ThreadId thread;
    uint32_t item;
    uint32_t place; /* among all postings */
    uint32_t next;
} Posting;

/* In the order that they were added. */
#define POSTINGS_EACH(posting, postings, subject)                                                            \
    for (Posting posting = {.next = postings_first(postings, subject)}; postings_step(postings, &(posting));)

static inline uint32_t postings_first(const Postings *postings, uint32_t subject) {
    return subject < postings->subjects.count ? postings->subjects.at[subject].first : 0;
}

static inline bool postings_step(const Postings *postings, Posting *posting) {
    if (!posting->next)
        return false;
    const uint32_t place = posting->next - 1;
    size_t later;
    GALLOP(later, i, posting->thread + 1, postings->thread_starts.count,
           postings->thread_starts.at[i] <= place);
    *posting =
        (Posting){(ThreadId)(later - 1), postings->all.at[place].item, place, postings->all.at[place].next};
    return true;
}

/* The place of the thread's first posting of any subject. */
static inline size_t postings_before(const Postings *postings, ThreadId thread) {
    return thread < postings->thread_starts.count ? postings->thread_starts.at[thread] : postings->all.count;
}
