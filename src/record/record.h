/* Runs a program under the tracer, with the input and output that this process has. */
#pragma once

#include "record/launcher.h"

typedef struct {
    void *context;
    /* Now and then while it runs. */
    void (*show)(void *context, uint64_t bytes, double seconds);
    void (*tell)(void *context, const char *message);
} RecordListener;

typedef struct {
    char *folder; /* for the caller to free either way */
    int status;   /* the program's, as a shell gives it */
    uint64_t bytes;
} Recording;

/* Returns when the program and all that it started have ended. It takes over the signals that end a program
 * meanwhile, and passes them on. False if nothing was recorded. */
bool record_program(const RecordRequest *request, RecordListener listener, Recording *recording,
                    Error *error);
