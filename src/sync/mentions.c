#include "sync/mentions.h"

void mentions_add(Mentions *mentions, uint32_t subject, ThreadId thread, uint32_t item) {
    while (mentions->thread_starts.count <= thread)
        ARRAY_PUSH(&mentions->thread_starts, (uint32_t)mentions->all.count);
    while (mentions->subjects.count <= subject)
        ARRAY_PUSH(&mentions->subjects, (MentionChain){0});
    ARRAY_PUSH(&mentions->all, (MentionLink){item});
    MentionChain *chain = &mentions->subjects.at[subject];
    *(chain->last ? &mentions->all.at[chain->last - 1].next : &chain->first) = (uint32_t)mentions->all.count;
    chain->last = (uint32_t)mentions->all.count;
}

void mentions_free(Mentions *mentions) {
    ARRAY_FREE(&mentions->all);
    ARRAY_FREE(&mentions->subjects);
    ARRAY_FREE(&mentions->thread_starts);
}
