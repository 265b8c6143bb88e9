/* The stl format, for DRAMSys's own simulator: a line for each request, or with a cache for each that it
 * misses. */
#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "export/hex.h"
#include "export/parts.h"

enum { LINE_BYTES = 64, DIRTY = 1, VALID = 2, MOST_WAYS = 1024 };

bool cache_shape_parse(const char *text, CacheShape *shape, Error *error) {
    static const char UNITS[] = "KMG";
    char *end;
    uint64_t bytes = isdigit((unsigned char)*text) ? strtoull(text, &end, 10) : 0, ways = 0;
    const char *unit = bytes && *end ? strchr(UNITS, toupper((unsigned char)*end)) : NULL;
    if (unit && bytes < BIT(32))
        bytes <<= 10 * (unit - UNITS + 1);
    const char *comma = bytes ? end + (unit != NULL) + strspn(end + (unit != NULL), "iBb ") : "";
    if (*comma != ',' || !parse_count(comma + 1 + strspn(comma + 1, " "), &ways) || ways < 1 ||
        ways > MOST_WAYS || bytes > BIT(32) || bytes % (ways * LINE_BYTES))
        return FAIL_USAGE(
            error,
            "'%s' is not a size and its ways, as in 32K,8; the size is at most 4G, and a multiple of 64 bytes for each way",
            text);
    *shape = (CacheShape){bytes, (uint32_t)ways};
    return true;
}

/* One file's. */
typedef struct {
    uint64_t
        *lines; /* set by set, the latest used first: each an address with flags in its low bits. Or NULL */
    uint64_t sets, ways;
    uint64_t next_cycle;
    bool silent, any; /* it only warms the cache; it has written a request */
} Requester;

/* What the files of one export share. */
typedef struct {
    PartFormat format;
    Roi roi;
    atomic_uint empty_files, long_files;
} Export;

static void begin(Part *part) {
    const CacheShape shape = part->job->request->cache;
    if (shape.bytes)
        *(Requester *)part->state = (Requester){NEW(uint64_t, shape.bytes / LINE_BYTES),
                                                shape.bytes / LINE_BYTES / shape.ways, shape.ways};
}

/* In ticks, a cycle is a tick of the schedule. Recorded time is mostly the tracer's, so there it is an
 * instruction. */
static void enter(void *context, const PassPlace *place) {
    const Part *part = context;
    const RoiSlice *piece = &part->pieces[place->range - part->ranges.at];
    Requester *requester = part->state;
    if (part->job->request->excerpts[0].timeline->schedule->clock.ticks)
        requester->next_cycle =
            MAX(requester->next_cycle, (uint64_t)(piece->start - ((const Export *)part->format)->roi.start));
    requester->silent = piece->warms && requester->lines;
}

static void request(Part *part, Requester *requester, bool writes, uint64_t address) {
    if (requester->silent)
        return;
    char *at =
        put_decimal(part_make_room(part, part->at), requester->next_cycle - (requester->next_cycle > 0));
    at = put_hex(stpcpy(at, writes ? ":\twrite\t0x" : ":\tread\t0x"), address);
    *at = '\n';
    part->at = at + 1;
    requester->any = true;
}

/* Least recently used, with write-back, and a store fetches its line too. */
static void touch_line(Part *part, Requester *requester, bool writes, uint64_t line) {
    uint64_t *set = &requester->lines[line % requester->sets * requester->ways], way = 0;
    const uint64_t wanted = line * LINE_BYTES | VALID;
    while (way + 1 < requester->ways && (set[way] & ~(uint64_t)DIRTY) != wanted)
        way++;
    const bool hits = (set[way] & ~(uint64_t)DIRTY) == wanted;
    if (!hits)
        request(part, requester, false, line * LINE_BYTES);
    if (!hits && set[way] & DIRTY)
        request(part, requester, true, set[way] / LINE_BYTES * LINE_BYTES);
    const uint64_t latest = (hits ? set[way] : wanted) | writes;
    memmove(set + 1, set, way * sizeof *set);
    set[0] = latest;
}

static bool take(void *context, const PassPlace *place, const Record *records, size_t count) {
    Part *part = context;
    Requester *requester = part->state;
    for (const Record *record = records; record < records + count; record++) {
        requester->next_cycle += record_is_instruction(record);
        if (record->type > RECORD_STORE)
            continue;
        const uint64_t address = address_untagged(place->thread->architecture, record_value(record));
        if (!requester->lines)
            request(part, requester, record->type == RECORD_STORE, address);
        for (uint64_t offset = 0; requester->lines && offset < address % LINE_BYTES + MAX(record->size, 1U);
             offset += LINE_BYTES)
            touch_line(part, requester, record->type == RECORD_STORE, (address + offset) / LINE_BYTES);
    }
    return part_goes_on(part);
}

static void end(Part *part) {
    Requester *requester = part->state;
    ((Export *)part->format)->empty_files += !requester->any;
    ((Export *)part->format)->long_files += requester->next_cycle > UINT32_MAX;
    free(requester->lines);
}

static bool check(const ExportRequest *request, Error *error) {
    const Counts total = request_trace(request)->total;
    return total.loads || total.stores ||
           FAIL(error, "%s has no loads or stores, so there are no requests to write",
                request_trace(request)->name);
}

static bool write_stl(const ExportJob *job) {
    Export export = {{"Writing requests", sizeof(Requester), begin, enter, take, end}};
    const bool ok = write_for_simulator(job, &export.format, &export.roi);
    if (export.empty_files)
        job_tell(job, "%s without any request; leave those out, since DRAMSys refuses them",
                 format_plural(export.empty_files, "file").text);
    if (export.long_files)
        job_tell(job, "%s with cycles past 2^32, which DRAMSys wraps around; cut out a region",
                 format_plural(export.long_files, "file").text);
    roi_free(&export.roi);
    return ok;
}

const ExportFormat STL_FORMAT = {"stl",
                                 ".stl",
                                 "memory requests for DRAMSys's own simulator",
                                 .check = check,
                                 .write = write_stl,
                                 .fills_folder = true,
                                 .needs_records = true,
                                 .cuts = true,
                                 .compresses = true};
