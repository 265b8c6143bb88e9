#include "export/conversion.h"

#include "base/checksum.h"
#include "base/compress.h"
#include "export/zip_writer.h"
#include "trace/reader.h"
#include "trace/record_group.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <zlib.h>

enum {
    CHUNK_INSTRS = 10000000,
    BUFFER_RECORDS = 1 << 13,
    WRITTEN_AT_ONCE_BYTES = 1 << 18,
    MOST_WAITING_BYTES = 64 << 20, /* a chunk that has packed more waits for its turn */
    REMEMBERED_ADDRESSES = 1 << 14,
};

typedef struct {
    Conversion *conversion;
    ZipWriter zip;
    _Atomic uint64_t due;
    uint64_t chunk_count;
    uint64_t visible_records; /* before the chunk that is due, as DynamoRIO's reader counts them */
} Target;

typedef struct {
    Target *target;
    uint64_t number;
} Unit;

typedef struct {
    const ExportJob *job;
    ARRAY(Unit) units;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    FirstError failure;
} Converting;

/* One chunk. */
typedef struct {
    Converting *all;
    Unit unit;
    uint64_t instrs, from, to; /* of the file: so far, and the chunk's */
    uint64_t tid, timestamp_us, cpu, branch_target;
    Record opening[3]; /* of a later chunk */
    bool has_turn, has_footer;
    Encodings encodings;
    Map encoded;
    uint64_t remembered[REMEMBERED_ADDRESSES]; /* some of those */
    ScheduleEntries sightings;

    uint64_t visible_records, plain_bytes;
    uint32_t crc;
    FILE *packer, *waiting;
    Text packed;
    size_t buffered;
    Record buffer[BUFFER_RECORDS + 2 * GROUP_RECORDS];
} Packing;

/* Writing */

/* How many records came before a chunk is only known now, so its opening is a block by itself, not packed. */
static bool take_turn(Packing *packing, Error *error) {
    Converting *all = packing->all;
    Target *target = packing->unit.target;
    pthread_mutex_lock(&all->lock);
    while (target->due != packing->unit.number && !all->failure.failed)
        pthread_cond_wait(&all->turn_passed, &all->lock);
    pthread_mutex_unlock(&all->lock);
    if (all->failure.failed)
        return FAIL(error, "another chunk failed");
    if (!target->zip.out && !(target->zip.out = fopen(target->conversion->path, "wbe")))
        return FAIL(error, "%s: cannot write: %s", target->conversion->path, strerror(errno));
    zip_begin_member(&target->zip, format_word("chunk.%08" PRIu64, packing->unit.number));
    if (packing->unit.number > 0) {
        const uint8_t stored[] = {0, sizeof packing->opening, 0, (uint8_t) ~sizeof packing->opening,
                                  UINT8_MAX};
        packing->opening[0] = record_of(RECORD_MARKER, MARKER_RECORD_ORDINAL, target->visible_records);
        fwrite(stored, 1, sizeof stored, target->zip.out);
        fwrite(packing->opening, 1, sizeof packing->opening, target->zip.out);
    }
    return packing->has_turn = true;
}

static bool write_packed(Packing *packing, bool is_last, Error *error) {
    fflush(packing->waiting);
    const bool is_due = packing->unit.target->due == packing->unit.number;
    if (!is_last && packing->packed.count < (is_due ? WRITTEN_AT_ONCE_BYTES : MOST_WAITING_BYTES))
        return true;
    if (!packing->has_turn && !take_turn(packing, error))
        return false;
    const Target *target = packing->unit.target;
    fwrite(packing->packed.at, 1, packing->packed.count, target->zip.out);
    rewind(packing->waiting);
    return !ferror(target->zip.out) ||
           FAIL(error, "%s: cannot write: %s", target->conversion->path, strerror(errno));
}

static void pack_buffer(Packing *packing) {
    const size_t bytes = packing->buffered * sizeof(Record);
    packing->crc = checksum_crc32(packing->crc, packing->buffer, bytes);
    packing->plain_bytes += bytes;
    fwrite(packing->buffer, 1, bytes, packing->packer);
    packing->buffered = 0;
}

static bool end_chunk(Packing *packing, Error *error) {
    Target *target = packing->unit.target;
    const size_t opening_bytes = packing->unit.number ? sizeof packing->opening : 0;
    zip_end_member(&target->zip, opening_bytes + packing->plain_bytes,
                   (uint32_t)crc32_combine(checksum_crc32(0, packing->opening, opening_bytes), packing->crc,
                                           (z_off_t)packing->plain_bytes));
    target->visible_records += packing->visible_records;
    ARRAY_EACH (entry, &packing->sightings)
        ARRAY_PUSH(&target->conversion->sightings, *entry);
    if (packing->unit.number + 1 < target->chunk_count)
        return true;
    const bool written = zip_finish(&target->zip);
    target->zip.out = NULL;
    return written || FAIL(error, "%s: cannot write: %s", target->conversion->path, strerror(errno));
}

/* Records */

static void put(Packing *packing, Record record, bool is_visible) {
    packing->buffer[packing->buffered++] = record;
    packing->visible_records += is_visible;
}

static uint64_t *remembered_at(Packing *packing, uint64_t address) {
    return &packing->remembered[address % REMEMBERED_ADDRESSES];
}

/* Each chunk has the encoding of every instruction in it, and has it again when it changes. */
static void put_encoding(Packing *packing, uint64_t address, bool is_given) {
    *remembered_at(packing, address) = address;
    const Encoding *encoding = (*map_at(&packing->encoded, address))++ && !is_given
                                   ? NULL
                                   : encodings_find(&packing->encodings, address);
    for (size_t done = 0; encoding && done < encoding->size; done += sizeof(uint64_t))
        put(packing, encoding_record(encoding->bytes + done, encoding->size - done), false);
}

/* False once the next chunk's first instruction has come. */
static bool take_instr(Packing *packing, const Record *record) {
    const uint64_t address = record_value(record);
    const bool is_given = packing->encodings.pending.size > 0, counts = record->type != RECORD_REPEAT;
    if (is_given)
        encodings_follow(&packing->encodings,
                         &(Record){RECORD_INSTR, 1, record->value_low, record->value_high}, 1);
    if (counts && packing->instrs++ == packing->to)
        return false;
    if (counts && packing->instrs == packing->from + 1) {
        packing->opening[1] = record_of(RECORD_MARKER, MARKER_TIMESTAMP, packing->timestamp_us);
        packing->opening[2] = record_of(RECORD_MARKER, MARKER_CPU, packing->cpu);
    }
    if (packing->instrs <= packing->from)
        return true;
    if (is_given || *remembered_at(packing, address) != address)
        put_encoding(packing, address, is_given);
    if (record_is_indirect_branch(record))
        put(packing, record_of(RECORD_MARKER, MARKER_BRANCH_TARGET, packing->branch_target), false);
    put(packing, *record, true);
    return true;
}

static void take_other(Packing *packing, const Record *record) {
    const bool is_inside = packing->instrs > packing->from || packing->from == 0;
    if (record->type == RECORD_ENCODING) {
        encodings_follow(&packing->encodings, record, 1);
        return;
    }
    if (record_is_marker(record, MARKER_BRANCH_TARGET)) {
        packing->branch_target = record_value(record);
        return;
    }
    packing->timestamp_us =
        record_is_marker(record, MARKER_TIMESTAMP) ? record_value(record) : packing->timestamp_us;
    packing->cpu = record_is_marker(record, MARKER_CPU) ? record_value(record) : packing->cpu;
    if (!is_inside)
        return;
    put(packing, *record,
        record->type != RECORD_HEADER && record->type != RECORD_THREAD && record->type != RECORD_PID);
    packing->has_footer = record->type == RECORD_FOOTER;
    if (record_is_marker(record, MARKER_LINE_BYTES))
        put(packing, record_of(RECORD_MARKER, MARKER_CHUNK_INSTRS, CHUNK_INSTRS), true);
    if (record_is_marker(record, MARKER_CPU))
        ARRAY_PUSH(&packing->sightings,
                   (ScheduleEntry){packing->tid, packing->timestamp_us, packing->cpu, packing->instrs});
}

/* Copies the group's records from `first` on, as far as they go out as they came. Returns where it stopped.
 */
static size_t copy_plain(Packing *packing, const RecordGroup *group, size_t first) {
    if (packing->instrs <= packing->from || packing->to - packing->instrs < GROUP_RECORDS ||
        packing->encodings.pending.size)
        return first;
    const uint64_t others = (group->unusual | ~(group->instrs | group->accesses)) >> first << first;
    size_t end = others ? (size_t)__builtin_ctzll(others) : GROUP_RECORDS;
    for (uint64_t left = (group->instrs & ((others & -others) - 1)) >> first << first; left;
         left &= left - 1) {
        const uint64_t address = record_value(group_first(group, left));
        if (*remembered_at(packing, address) != address) {
            end = (size_t)__builtin_ctzll(left);
            break;
        }
        packing->instrs++;
    }
    memcpy(packing->buffer + packing->buffered, group->at + first, (end - first) * sizeof(Record));
    packing->buffered += end - first;
    packing->visible_records += end - first;
    return end;
}

static bool take_group(Packing *packing, const Record *records, size_t count) {
    const RecordGroup group = record_group(records, count);
    for (size_t i = 0; i < count; i++) {
        if (packing->buffered >= BUFFER_RECORDS)
            pack_buffer(packing);
        if ((i = copy_plain(packing, &group, i)) == count)
            break;
        if (!record_is_instruction(&records[i]) && records[i].type != RECORD_REPEAT)
            take_other(packing, &records[i]);
        else if (!take_instr(packing, &records[i]))
            return false;
    }
    return true;
}

static bool take_batch(Packing *packing, const Batch *batch) {
    for (size_t i = 0; i < batch->count; i += GROUP_RECORDS)
        if (!take_group(packing, batch->at + i, MIN(batch->count - i, GROUP_RECORDS)))
            return false;
    return true;
}

/* It starts a chunk of the source earlier than it must, if that is what it takes to see a CPU marker first.
 */
static bool read_chunk(Packing *packing, Stream *stream, Error *error) {
    const FileIndex *index = &packing->unit.target->conversion->source->index;
    const History *history = index->histories.at;
    size_t chunk, sighting;
    BISECT(sighting, i, 1, history_sightings(history), column_get(&history->instrs, i) <= packing->from);
    const uint64_t start =
        packing->from && history_sightings(history) ? column_get(&history->instrs, sighting - 1) : 0;
    BISECT(chunk, i, 1, index->chunks.count, index->chunks.at[i].start.counts.instrs < start);
    packing->instrs = index->chunks.at[--chunk].start.counts.instrs;
    for (; chunk < index->chunks.count; chunk++) {
        stream_seek(stream, chunk);
        for (StreamStatus status = STREAM_OK; status == STREAM_OK;) {
            Batch batch;
            status = stream_read(stream, &batch, error);
            if (!take_batch(packing, &batch))
                return true;
            if (status != STREAM_OK && status != STREAM_END)
                return packing->instrs == history->facts.total.instrs ||
                       error_prefix(error, packing->unit.target->conversion->source->path);
            if (!task_check(packing->all->job->task, error) || !write_packed(packing, false, error))
                return false;
        }
    }
    return true;
}

static bool pack_chunk(Packing *packing, Error *error) {
    const Target *target = packing->unit.target;
    Stream *stream;
    if (!reader_open_file(target->conversion->source, &stream, error))
        return false;
    packing->waiting = memory_require(open_memstream(&packing->packed.at, &packing->packed.count));
    packing->packer = compress_into(packing->waiting, COMPRESS_DEFLATE);
    setvbuf(packing->packer, NULL, _IONBF, 0);
    bool ok = read_chunk(packing, stream, error);
    stream_free(stream);
    if (packing->unit.number + 1 < target->chunk_count) {
        put(packing, record_of(RECORD_MARKER, MARKER_CHUNK_END, packing->unit.number), true);
    } else if (!packing->has_footer) {
        put(packing, record_of(RECORD_THREAD_EXIT, sizeof(uint32_t), packing->tid), true);
        put(packing, record_of(RECORD_FOOTER, 0, 0), false);
    }
    pack_buffer(packing);
    memory_require(fclose(packing->packer) == 0 ? packing : NULL);
    ok = ok && write_packed(packing, true, error) && end_chunk(packing, error);
    fclose(packing->waiting);
    free(packing->packed.at);
    return ok;
}

static void convert_unit(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Converting *all = context;
    const Unit unit = all->units.at[item];
    const HistoryFacts *facts = &unit.target->conversion->source->index.histories.at->facts;
    if (all->failure.failed)
        return;
    Packing *packing = NEW(Packing, 1);
    packing->all = all;
    packing->unit = unit;
    packing->tid = facts->tid;
    packing->from = unit.number * CHUNK_INSTRS;
    packing->to = MIN(packing->from + CHUNK_INSTRS, facts->total.instrs);
    Error error;
    const bool ok = pack_chunk(packing, &error);
    task_advance(all->job->task, packing->to - packing->from);
    pthread_mutex_lock(&all->lock);
    if (ok)
        unit.target->due++;
    else
        first_error_offer(&all->failure, &error);
    pthread_cond_broadcast(&all->turn_passed);
    pthread_mutex_unlock(&all->lock);
    encodings_free(&packing->encodings);
    map_free(&packing->encoded);
    ARRAY_FREE(&packing->sightings);
    free(packing);
}

bool convert_streams(const ExportJob *job, Conversion *conversions, size_t count) {
    Converting all = {job, .lock = PTHREAD_MUTEX_INITIALIZER, .turn_passed = PTHREAD_COND_INITIALIZER};
    Target *targets = NEW(Target, count);
    uint64_t instrs = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t own_instrs = conversions[i].source->index.histories.at->facts.total.instrs;
        targets[i] =
            (Target){&conversions[i], .chunk_count = MAX((own_instrs + CHUNK_INSTRS - 1) / CHUNK_INSTRS, 1)};
        for (uint64_t number = 0; number < targets[i].chunk_count; number++)
            ARRAY_PUSH(&all.units, (Unit){&targets[i], number});
        instrs += own_instrs;
    }
    task_begin(job->task, "Converting", instrs, false);
    task_for_each(job->task, all.units.count, convert_unit, &all);
    for (size_t i = 0; i < count; i++)
        if (targets[i].zip.out)
            zip_finish(&targets[i].zip);
    free(targets);
    ARRAY_FREE(&all.units);
    return first_error_check(&all.failure, job->task, job->error);
}
