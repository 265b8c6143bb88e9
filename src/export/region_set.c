#include "export/region_set.h"

#include "base/files.h"
#include "export/sheet.h"
#include "export/writer.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    ExportJob job;
    const Regions *regions;
} Set;

static bool write_into(const Set *set, const char *name, StreamWriter *write, const void *context) {
    char *path = memory_format("%s/%s", set->job.request->path, name);
    const bool ok = job_write_file(&set->job, path, write, (void *)context);
    free(path);
    return ok;
}

/* The paths in a folder, in order, for globfree(). */
static glob_t files_in(const char *folder) {
    Text pattern = {0};
    glob_t found = {0};
    for (const char *at = folder; *at; at++)
        text_append(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    text_append(&pattern, "/*");
    glob(pattern.at, 0, NULL, &found);
    ARRAY_FREE(&pattern);
    return found;
}

/* SimPoint counts intervals from 0, and blocks from 1. */

static bool write_vectors(const ExportJob *job, void *context) {
    const Regions *regions = context;
    Map numbers = {0};
    KeyedList blocks = {0};
    ARRAY_EACH (interval, &regions->profiles.intervals) {
        blocks.count = 0;
        MAP_EACH (block, &interval->blocks)
            ARRAY_PUSH(&blocks, (Keyed){block->key, block->value});
        if (!blocks.count) /* it only spins, and SimPoint refuses an empty line */
            ARRAY_PUSH(&blocks, (Keyed){0, interval->counts.instrs});
        ARRAY_SORT_BY_KEY(&blocks);
        fputc('T', job->out);
        ARRAY_EACH (block, &blocks) {
            uint64_t *number = map_at(&numbers, block->key);
            fprintf(job->out, ":%" PRIu64 ":%" PRIu64 " ", *number = *number ? *number : numbers.count,
                    block->value);
        }
        fputc('\n', job->out);
    }
    map_free(&numbers);
    ARRAY_FREE(&blocks);
    return true;
}

static bool write_points(const ExportJob *job, void *context) {
    const Regions *regions = context;
    for (size_t i = 0; i < regions->regions.count; i++)
        fprintf(job->out, "%zu %zu\n", regions->regions.at[i].place, i);
    return true;
}

static bool write_weights(const ExportJob *job, void *context) {
    const Regions *regions = context;
    for (size_t i = 0; i < regions->regions.count; i++)
        fprintf(job->out, "%.9f %zu\n", regions->regions.at[i].weight, i);
    return true;
}

static bool write_json(const ExportJob *job, void *root) {
    json_print(job->out, root);
    return true;
}

/* DRAMSys looks for the parts of a configuration beside it, so the command puts it among DRAMSys's own
 * examples. */
static bool configure_dramsys(const Set *set, const char *name, const glob_t *files, Messages *commands) {
    enum { CLOCK_MHZ = 3000 };
    json_t *players = json_array();
    for (size_t i = 0; i < files->gl_pathc; i++) {
        char *path = realpath(files->gl_pathv[i], NULL);
        json_array_append_new(players,
                              json_pack("{ss si si so}", "type", "player", "clkMhz", CLOCK_MHZ, "dataLength",
                                        CACHE_LINE_BYTES, "name", json_printable(path ? path : "")));
        free(path);
    }
    Text command = {0};
    char *path = memory_format("%s/%s.json", set->job.request->path, name);
    text_append(&command, "cp");
    text_append_argument(&command, path);
    text_append(&command, " \"$DRAMSYS/configs\" && DRAMSys \"$DRAMSYS/configs/%s.json\"", name);
    ARRAY_PUSH(commands, command.at);
    json_t *root =
        json_pack("{s{ss ss ss ss ss so}}", "simulation", "addressmapping",
                  "addressmapping/am_ddr4_8x4Gbx8_dimm_p1KB_brc.json", "mcconfig", "mcconfig/fr_fcfs.json",
                  "memspec", "memspec/JEDEC_4Gb_DDR4-1866_8bit_A.json", "simconfig", "simconfig/example.json",
                  "simulationid", name, "tracesetup", players);
    const bool ok = job_write_file(&set->job, path, write_json, root);
    free(path);
    return ok;
}

/* Adds its files, its commands and what the export says of it to its row. */
static bool cut_region(const Set *set, const Region *region, json_t *row) {
    ExportRequest request = *set->job.request;
    const ExportFormat *format = request.format;
    const Word name = format_word("region-%" PRIu64, region->number);
    char *folder = memory_format("%s/%s", request.path, name.text),
         *path = memory_format("%s/%s", folder, format->fills_folder ? "" : "schedule.zip");
    Messages commands = {0};
    Text note = {0};
    request.path = path;
    request.compression = format->compresses ? COMPRESS_GZIP : COMPRESS_NONE;
    request.roi = (RoiRequest){region->number, set->regions->request.size, region->warmup_instrs};
    request.commands = &commands;
    bool ok = path_make_folders(folder, set->job.error) &&
              export_run(&request, &note, set->job.task, set->job.error);
    glob_t files = files_in(folder);
    ok = ok &&
         (format != &STL_FORMAT || !files.gl_pathc || configure_dramsys(set, name.text, &files, &commands));
    json_object_set_new(row, "files", json_messages(&(Messages){files.gl_pathv, files.gl_pathc}));
    json_object_set_new(row, "commands", json_messages(&commands));
    json_t *lines = json_array();
    for (char *rest = note.at; rest && *rest;)
        json_array_append_new(lines, json_printable(strsep(&rest, "\n")));
    json_object_set_new(row, "notes", lines);
    globfree(&files);
    ARRAY_FREE(&note);
    messages_free(&commands);
    free(path);
    free(folder);
    return ok;
}

bool export_regions(const ExportRequest *request, const Regions *regions, json_t *manifest, Task *task,
                    Error *error) {
    const Set set = {{request, .task = task, .error = error}, regions};
    bool ok = path_make_folders(request->path, error) &&
              write_into(&set, "regions.bb", write_vectors, regions) &&
              write_into(&set, "regions.simpoints", write_points, regions) &&
              write_into(&set, "regions.weights", write_weights, regions);
    for (size_t i = 0; ok && request->format && i < regions->regions.count; i++)
        ok = cut_region(&set, &regions->regions.at[i],
                        json_array_get(json_object_get(manifest, "regions"), i));
    return ok && write_into(&set, MANIFEST_NAME, write_json, json_incref(manifest));
}

bool check_region_folder(const ExportRequest *request, Error *error) {
    glob_t files = files_in(request->path);
    const bool is_empty = !files.gl_pathc;
    globfree(&files);
    char *near_folder = path_nearest_existing(request->path);
    const bool ok =
        (is_empty ||
         FAIL(error,
              "%s: that folder is not empty, and its files could be taken for these regions'; choose another",
              request->path)) &&
        job_may_write_in(&(ExportJob){request, .error = error}, near_folder, request->path);
    free(near_folder);
    return ok;
}
