#include "sync/find/postings.h"

void postings_add(Postings *postings, uint32_t subject, ThreadId thread, uint32_t item) {
    while (postings->thread_starts.count <= thread)
        ARRAY_PUSH(&postings->thread_starts, (uint32_t)postings->all.count);
    while (postings->subjects.count <= subject)
        ARRAY_PUSH(&postings->subjects, (PostingChain){0});
    ARRAY_PUSH(&postings->all, (PostingLink){item});
    PostingChain *chain = &postings->subjects.at[subject];
    *(chain->last ? &postings->all.at[chain->last - 1].next : &chain->first) = (uint32_t)postings->all.count;
    chain->last = (uint32_t)postings->all.count;
}

void postings_free(Postings *postings) {
    ARRAY_FREE(&postings->all);
    ARRAY_FREE(&postings->subjects);
    ARRAY_FREE(&postings->thread_starts);
}
