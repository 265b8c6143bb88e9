/* All the regions of a run in one folder: a manifest, SimPoint's files, and each region's files for a
 * simulator. */
#pragma once

#include "export/export.h"
#include "export/sheet.h"

#define MANIFEST_NAME "manifest.json"

/* The request's path is the folder, which has to be new or empty. */
bool check_region_folder(const ExportRequest *request, Error *error);
/* The regions have kept their blocks. With a format, each is cut out, and its row among the manifest's
 * `regions` gets its `files`, `commands` and `notes`. The manifest is written last. */
bool export_regions(const ExportRequest *request, const Regions *regions, json_t *manifest, Task *task,
                    Error *error);
