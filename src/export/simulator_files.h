/* What the exports for simulators share: a region of interest, as a file for each thread or core. */
#pragma once

#include "export/parts.h"

typedef struct {
    PartFormat format; /* first, so that a part's format leads to the rest */
    const ExportJob *job;
    Roi roi;
    Parts parts; /* by thread or by core */
    bool in_folder;
} SimulatorFiles;

/* With `every_core`, a core that runs nothing has a part too, and a thread that only warms up has none. Free
 * them either way. */
bool simulator_files_plan(SimulatorFiles *files, const ExportJob *job, bool every_core);
/* One goes to the request's path or to standard output, and several into a folder there. Says what was
 * written. */
bool simulator_files_write(SimulatorFiles *files);
void simulator_files_free(SimulatorFiles *files);

static inline const RoiSlice *piece_at(const Part *part, const PassPlace *place) {
    return &part->pieces[place->range - part->ranges.at];
}
