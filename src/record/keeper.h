/* Watches a recording's folder as it grows, and makes it whole in itself: each process that ends gets copies
 * of its binaries. While a process runs its own binaries are held open, so that the copies are of what ran
 * even if the files are then deleted or rebuilt. */
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "base/units.h"

#include <sys/types.h>

typedef struct {
    char *path;
    int descriptor;
} HeldFile;

typedef struct {
    char *folder;
    pid_t pid;
    bool is_kept, is_over; /* it has its copies; it will write no more */
    uint64_t bytes;
    ARRAY(HeldFile) held;
} WatchedProcess;

/* Zero all but the first three. */
typedef struct {
    const char *folder;
    const char *tracer_home; /* nothing under it is the program's */
    time_t started;
    ARRAY(WatchedProcess) processes;
    Map known,
        copy_places; /* by a hash of a folder's name, and of a file's identity: a place in `copies`, plus 1 */
    Messages copies, faults;
    uint64_t bytes; /* of the streams */
} Keeper;

void keeper_look(Keeper *keeper);
void keeper_free(Keeper *keeper);
