/* The order in which the recording took each lock, as far as its times tell. */
#pragma once

#include "sync/sync.h"

/* By thread and use: how many uses of the same lock came before it. */
uint32_t **recorded_tickets(const Sync *sync);
/* They may be NULL. */
void tickets_free(const Sync *sync, uint32_t **tickets);
