/* Which items of which threads concern each of many subjects, such as the futex calls on each word.
 *
 * It lets the work be done a subject at a time, in memory that is used again and stays in the processor's
 * cache. Sorting all the items would take several times their size. */
#pragma once

#include "trace/trace.h"

typedef struct {
    uint32_t item;
    uint32_t next; /* the place of the subject's next mention, plus 1 */
} MentionLink;

typedef struct {
    uint32_t first, last; /* places plus 1 */
} MentionChain;

/* Empty when zeroed. */
typedef struct {
    ARRAY(MentionLink) all;
    ARRAY(MentionChain) subjects;
    ARRAY(uint32_t) thread_starts; /* places in `all` */
} Mentions;

/* Threads come in order. Subjects are numbered from 0, with few gaps. */
void mentions_add(Mentions *mentions, uint32_t subject, ThreadId thread, uint32_t item);
void mentions_free(Mentions *mentions);

typedef struct {
    ThreadId thread;
    uint32_t item;
    uint32_t place; /* among all mentions */
    uint32_t next;
} Mention;

/* In the order that they were added. */
#define MENTIONS_EACH(mention, mentions, subject)                                                            \
    for (Mention mention = {.next = mentions_first(mentions, subject)}; mentions_step(mentions, &(mention));)

static inline uint32_t mentions_first(const Mentions *mentions, uint32_t subject) {
    return subject < mentions->subjects.count ? mentions->subjects.at[subject].first : 0;
}

static inline bool mentions_step(const Mentions *mentions, Mention *mention) {
    if (!mention->next)
        return false;
    const uint32_t place = mention->next - 1;
    size_t later;
    GALLOP(later, i, mention->thread + 1, mentions->thread_starts.count,
           mentions->thread_starts.at[i] <= place);
    *mention =
        (Mention){(ThreadId)(later - 1), mentions->all.at[place].item, place, mentions->all.at[place].next};
    return true;
}

/* The place of the thread's first mention of any subject. */
static inline size_t mentions_before(const Mentions *mentions, ThreadId thread) {
    return thread < mentions->thread_starts.count ? mentions->thread_starts.at[thread] : mentions->all.count;
}
