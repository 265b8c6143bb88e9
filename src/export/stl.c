/* The stl format, for DRAMSys's own simulator: a line for each request, or with a cache for each that it
 * misses.
 *
 * DRAMSys takes physical addresses of whole bursts, within a memory of a few gigabytes. So a first pass finds
 * the pages that the requests touch, and those are laid side by side from address 0, by process and then by
 * address. DRAMSys measures from cycle 0 to the last request, so that pass also finds the first, which gets
 * cycle 0. */
#include "base/sort.h"
#include "export/hex.h"
#include "export/simulator_files.h"
#include "export/stl_misses.h"

#include <pthread.h>
#include <string.h>

enum { PAGE_BYTES = 4096 };

/* What the files of one export share. */
typedef struct {
    SimulatorFiles files;
    uint32_t *processes; /* by thread */
    Time start;          /* of the region, without its warm-up */
    MissSpool *spool;    /* with a cache; or NULL */
    bool is_surveying;
    pthread_mutex_t lock;
    uint64_t first_cycle; /* of any request, since `start` */
    Map frames;           /* by page: 1 plus its place in memory */
    atomic_uint long_files;
} Export;

/* One file's. */
typedef struct {
    uint64_t next_cycle;
    uint64_t page, frame; /* of the latest request; the page plus 1 */
    bool silent;          /* in the warm-up */
    Map pages;            /* that the survey has seen, with the cycle of its first request */
    uint64_t first_cycle;
} Requester;

/* Processes share no memory, so from here on an address has its process in the bits that carry nothing. */
static uint64_t address_of(const Part *part, const PassPlace *place, const Record *record) {
    const uint32_t process = ((const Export *)part->format)->processes[place->range->thread];
    return word_key(process, address_untagged(place->thread->architecture, record_value(record)));
}

/* Requests */

/* In ticks, a cycle is a tick of the schedule. Recorded time is mostly the tracer's, so there it is an
 * instruction. */
static void enter(void *context, const PassPlace *place) {
    const Part *part = context;
    const RoiSlice *piece = piece_at(part, place);
    Requester *requester = part->state;
    requester->silent = piece->warms;
    if (!piece->warms && part->job->request->excerpts[0].timeline->schedule->clock.ticks)
        requester->next_cycle =
            MAX(requester->next_cycle, (uint64_t)(piece->start - ((const Export *)part->format)->start));
}

static void request(Part *part, Requester *requester, bool writes, uint64_t address) {
    const Export *export = (const Export *)part->format;
    const uint64_t cycle = requester->next_cycle - (requester->next_cycle > 0);
    if (requester->silent)
        return;
    if (address / PAGE_BYTES + 1 != requester->page) {
        requester->first_cycle = requester->page ? requester->first_cycle : cycle;
        requester->page = address / PAGE_BYTES + 1;
        requester->frame = export->is_surveying ? ++*map_at(&requester->pages, address / PAGE_BYTES)
                                                : map_get(&export->frames, address / PAGE_BYTES);
        assert(requester->frame);
    }
    if (export->is_surveying)
        return;
    char *at = put_decimal(part_make_room(part, part->at), cycle - export->first_cycle);
    at = put_hex(stpcpy(at, writes ? ":\twrite\t0x" : ":\tread\t0x"),
                 (requester->frame - 1) * PAGE_BYTES +
                     address % PAGE_BYTES / CACHE_LINE_BYTES * CACHE_LINE_BYTES);
    *at = '\n';
    part->at = at + 1;
    part->records++;
}

static void request_miss(void *context, SpooledMiss miss) {
    Part *part = context;
    Requester *requester = part->state;
    requester->next_cycle = miss.cycle + 1;
    request(part, requester, miss.address % 2, miss.address);
}

/* With a cache, a part has no records to read, and its requests come from the spool. */
static void request_misses(Part *part) {
    const Export *export = (const Export *)part->format;
    if (export->spool)
        spool_play(export->spool, (size_t)(part - export->files.parts.at), request_miss, part);
}

static bool take(void *context, const PassPlace *place, const Record *records, size_t count) {
    Part *part = context;
    Requester *requester = part->state;
    for (const Record *record = records; record < records + count; record++) {
        requester->next_cycle += record_is_instruction(record) && !requester->silent;
        if (record->type <= RECORD_STORE)
            request(part, requester, record->type == RECORD_STORE, address_of(part, place, record));
    }
    return ((const Export *)part->format)->is_surveying || part_goes_on(part);
}

static void end(Part *part) {
    Requester *requester = part->state;
    part->is_dropped = part->records == 0;
    ((Export *)part->format)->long_files += requester->next_cycle > UINT32_MAX;
}

/* The survey */

static bool begin_survey(void *context, Error *error) {
    (void)error;
    ((Part *)context)->state = NEW(Requester, 1);
    request_misses(context);
    return true;
}

static bool end_survey(void *context, Error *error) {
    (void)error;
    Part *part = context;
    Export *export = (Export *)part->format;
    Requester *requester = part->state;
    pthread_mutex_lock(&export->lock);
    MAP_EACH (page, &requester->pages)
        map_at(&export->frames, page->key);
    if (requester->page)
        export->first_cycle = MIN(export->first_cycle, requester->first_cycle);
    pthread_mutex_unlock(&export->lock);
    map_free(&requester->pages);

    free(requester);
    return true;
}

static bool survey(Export *export, const ExportJob *job) {
    const Trace *trace = request_trace(job->request);
    export->processes = number_processes(trace);
    ARRAY_EACH (piece, &export->files.roi.pieces)
        export->start = piece->warms ? export->start : MIN(export->start, piece->start);
    if (job->request->cache.bytes && !(export->spool = spool_misses(&export->files, export->start)))
        return false;
    export->is_surveying = true;
    if (!parts_survey(job, &export->files.parts, &export->files.format,
                      &(Visitor){begin_survey, enter, take, end_survey}))
        return false;
    export->is_surveying = false;

    KeyedList pages = {0};
    MAP_EACH (page, &export->frames)
        ARRAY_PUSH(&pages, (Keyed){page->key});
    ARRAY_SORT_BY_KEY(&pages);
    for (size_t i = 0; i < pages.count; i++)
        *map_at(&export->frames, pages.at[i].key) = i + 1;
    ARRAY_FREE(&pages);
    return true;
}

static bool check(const ExportRequest *request, Error *error) {
    const Counts total = request_trace(request)->total;
    return total.loads || total.stores ||
           FAIL(error, "%s has no loads or stores, so there are no requests to write",
                request_trace(request)->name);
}

static void tell_of_requests(const ExportJob *job, const Export *export) {
    const ExportRequest *request = job->request;
    size_t empty = 0;
    ARRAY_EACH (part, &export->files.parts)
        empty += part->is_dropped;
    job_tell(job, "The pages lie side by side from address 0, and need a memory of %s",
             format_bytes((double)export->frames.count * PAGE_BYTES).text);
    if (export->frames.count && export->first_cycle)
        job_tell(job, "Cycle 0 is the first request, which comes after %s without one",
                 format_plural(export->first_cycle, "cycle").text);
    if (export->files.roi.warmup_instrs && request->cache.bytes)
        job_tell(job, "%s first warmed the caches",
                 format_plural(export->files.roi.warmup_instrs, "instruction").text);
    else if (export->files.roi.warmup_instrs)
        job_tell(
            job,
            "The warm-up is left out, since DRAMSys would measure it too; with --cache it fills the caches");
    if (empty)
        job_tell(job,
                 export->files.in_folder ? "%s left out, since DRAMSys refuses one without any request"
                                         : "%s has no request, so DRAMSys will refuse it",
                 format_plural(empty, "file").text);
    if (export->long_files)
        job_tell(job,
                 "%s with cycles past 2^32, which some versions of DRAMSys wrap around; cut out a region",
                 format_plural(export->long_files, "file").text);
}

static bool write_stl(const ExportJob *job) {
    Export export = {{{"Writing requests", sizeof(Requester), request_misses, enter, take, end}},
                     .start = INT64_MAX,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .first_cycle = UINT64_MAX};
    const bool ok = simulator_files_plan(&export.files, job, false) && survey(&export, job) &&
                    simulator_files_write(&export.files) &&
                    (!export.spool || spool_is_sound(export.spool, job->error));
    if (ok)
        tell_of_requests(job, &export);
    simulator_files_free(&export.files);
    map_free(&export.frames);
    free(export.processes);
    spool_free(export.spool);
    return ok;
}

const ExportFormat STL_FORMAT = {"stl",
                                 ".stl",
                                 "memory requests for DRAMSys's own simulator",
                                 .check = check,
                                 .write = write_stl,
                                 .takes = TAKES_EXCERPT | TAKES_ROI | TAKES_PER_CORE | TAKES_CACHE,
                                 .fills_folder = true,
                                 .needs_records = true};
