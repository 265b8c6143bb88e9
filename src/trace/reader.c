#include "trace/reader.h"

#include "trace/index/scan.h"
#include "trace/index/tally.h"
#include "trace/record_group.h"

enum { BUNDLE_LENGTHS = 8 };

struct Reader {
    const Trace *trace;
    const Thread *thread;
    Task *task;
    Tally *tally;
    size_t extent;
    bool placed; /* the stream is within `extent` */
    Counts counts;
    uint64_t stop;
    bool keeps_encodings;
    Encodings encodings;

    Stream *stream;
    uint32_t file;
    size_t chunk;
    bool chunk_ended;
    uint64_t file_records; /* before `at` */
    const Record *at, *end;
    const Record *plain_end; /* no encoding lies between `at` and this, if it is after `at` */

    uint64_t last_instr_address, next_address;
    bool drop_timestamp, drop_cpu;
    uint32_t bundle_done; /* instructions already taken from the bundle at `at` */
    Record made;          /* stands in for a record that is not passed on as it is */
};

Reader *reader_new(const Trace *trace, ThreadId thread, Task *task) {
    Reader *reader = NEW(Reader, 1);
    *reader = (Reader){.trace = trace,
                       .thread = &trace->threads.at[thread],
                       .task = task,
                       .tally = tally_fastest(),
                       .stop = UINT64_MAX};
    return reader;
}

void reader_free(Reader *reader) {
    if (!reader)
        return;
    stream_free(reader->stream);
    encodings_free(&reader->encodings);
    free(reader);
}

const Encodings *reader_keep_encodings(Reader *reader) {
    reader->keeps_encodings = true;
    return &reader->encodings;
}

void reader_stop_at(Reader *reader, uint64_t position) {
    reader->stop = position;
}

Counts reader_counts(const Reader *reader) {
    return reader->counts;
}

static size_t extent_at(const Thread *thread, uint64_t position) {
    size_t after;
    BISECT(after, i, 1, thread->extents.count,
           position > 0 && thread->extents.at[i].before.instrs <= position);
    return after - 1;
}

/* The chunk to start from for a position in an extent. */
static size_t chunk_at(const Trace *trace, const ThreadExtent *extent, uint64_t position) {
    const FileIndex *index = &trace->files.at[extent->file].index;
    const FileExtent *in_file = extent->in_file;
    const uint64_t file_instrs = in_file->start.counts.instrs + (position - extent->before.instrs);
    size_t after;
    BISECT(after, i, 1, index->chunks.count,
           index->chunks.at[i].start.records <= in_file->start.records ||
               (position > extent->before.instrs && index->chunks.at[i].start.records < in_file->end_record &&
                index->chunks.at[i].start.counts.instrs <= file_instrs));
    return after - 1;
}

uint64_t reader_chunk_id(const Trace *trace, ThreadId id, uint64_t position) {
    const Thread *thread = &trace->threads.at[id];
    if (thread->extents.count == 0)
        return 0;
    const ThreadExtent *extent = &thread->extents.at[extent_at(thread, position)];
    return (uint64_t)extent->file << 32 | chunk_at(trace, extent, position);
}

uint64_t reader_cost_bytes(const Trace *trace, ThreadId id, uint64_t from, uint64_t to) {
    const Thread *thread = &trace->threads.at[id];
    if (thread->extents.count == 0)
        return 0;
    const ThreadExtent *extent = &thread->extents.at[extent_at(thread, from)];
    const TraceFile *file = &trace->files.at[extent->file];
    const FileExtent *last = ARRAY_LAST(&file->index.extents);
    const uint64_t chunk_start =
        file->index.chunks.count ? file->index.chunks.at[chunk_at(trace, extent, from)].start.counts.instrs
                                 : 0;
    const uint64_t instrs = extent->in_file->start.counts.instrs + (to - extent->before.instrs) - chunk_start;
    return scale_by(file->stamp.state.bytes, instrs, MAX(last->start.counts.instrs + last->counts.instrs, 1));
}

static bool file_fault(const Reader *reader, Error *error) {
    return error_prefix(error, reader->trace->files.at[reader->file].path);
}

/* A raw stream's index does not count its records, so it is read for as long as it has the instructions that
 * the index gives. */
static bool is_past_raw_index(const Reader *reader) {
    const ThreadExtent *extent = &reader->thread->extents.at[reader->extent];
    return extent->in_file->end_record == UINT64_MAX &&
           reader->counts.instrs >= extent->before.instrs + extent->in_file->counts.instrs;
}

/* Makes `at` point at a record of the file, unless a raw stream has ended. Damage past what the index kept
 * does not matter. */
static bool fill(Reader *reader, Error *error) {
    while (reader->at == reader->end) {
        if (!task_check(reader->task, error))
            return false;
        if (reader->chunk_ended && reader->chunk + 1 >= stream_facts(reader->stream).chunk_count)
            return is_past_raw_index(reader) ||
                   FAIL(error, "it ends before the place that its index gives") || file_fault(reader, error);
        if (reader->chunk_ended) {
            stream_seek(reader->stream, ++reader->chunk);
            const FileIndex *index = &reader->trace->files.at[reader->file].index;
            if (reader->chunk < index->chunks.count && !index->chunks.at[reader->chunk].opens_with_repeats)
                reader->drop_timestamp = reader->drop_cpu = false; /* after a hole */
        }
        Batch batch;
        const StreamStatus status = stream_read(reader->stream, &batch, error);
        task_advance(reader->task, batch.file_bytes);
        if (status != STREAM_OK && status != STREAM_END && batch.count == 0)
            return is_past_raw_index(reader) || file_fault(reader, error);
        reader->chunk_ended = status != STREAM_OK;
        reader->at = reader->plain_end = batch.at;
        reader->end = batch.at + batch.count;
    }
    return true;
}

static void advance(Reader *reader, size_t count) {
    const Record *fetch = last_fetch(reader->at, count);
    if (fetch) {
        reader->last_instr_address = record_value(fetch);
        reader->next_address = reader->last_instr_address + fetch->size;
    }
    if (reader->keeps_encodings &&
        (reader->encodings.pending.size || reader->at + count > reader->plain_end ||
         reader->at->type == RECORD_ENCODING))
        encodings_follow(&reader->encodings, reader->at, count);
    reader->at += count;
    reader->file_records += count;
}

bool reader_open_file(const TraceFile *file, Stream **stream, Error *error) {
    const FileIndex *index = &file->index;
    const RawSource raw = {file->process, true, index->points.at, index->points.count, index->windows.at};
    *stream = NULL;
    if (!file_stamp_holds(&file->stamp) || index->chunks.count == 0 ||
        (file->process && index->chunks.count != index->points.count + 1))
        return FAIL(error, "%s: it has changed since it was opened; open the trace again", file->path);
    if (stream_open_as(file->path, raw, stream, error) != STREAM_OK)
        return error_prefix(error, file->path);
    if (!file->cached && !*index->facts.damage)
        stream_trust(*stream);
    return true;
}

static bool open_file(Reader *reader, uint32_t file, Error *error) {
    stream_free(reader->stream);
    reader->file = file;
    return reader_open_file(&reader->trace->files.at[file], &reader->stream, error);
}

/* Goes to the later of an extent's start and the start of the chunk that holds `position`. */
static bool place(Reader *reader, size_t extent_index, uint64_t position, Error *error) {
    const ThreadExtent *extent = &reader->thread->extents.at[extent_index];
    const FilePosition *extent_start = &extent->in_file->start;
    const size_t chunk_index = chunk_at(reader->trace, extent, position);
    const bool same_file = reader->stream && reader->file == extent->file;
    reader->placed = false;
    if (!same_file && !open_file(reader, extent->file, error))
        return false;
    const Chunk *chunk = &reader->trace->files.at[extent->file].index.chunks.at[chunk_index];
    if (!same_file || reader->chunk != chunk_index || reader->file_records > extent_start->records) {
        stream_seek(reader->stream, chunk_index);
        reader->chunk = chunk_index;
        reader->chunk_ended = false;
        reader->encodings.pending = (Encoding){0};
        reader->at = reader->end = NULL;
        reader->file_records = chunk->start.records;
        reader->last_instr_address = chunk->last_instr_address;
    }
    while (reader->file_records < extent_start->records) {
        if (!fill(reader, error))
            return false;
        advance(reader,
                MIN((size_t)(reader->end - reader->at), extent_start->records - reader->file_records));
    }
    const bool inside = chunk->start.records > extent_start->records;
    reader->counts =
        inside ? counts_add(extent->before, counts_subtract(chunk->start.counts, extent_start->counts))
               : extent->before;
    reader->drop_timestamp = reader->drop_cpu =
        reader->file_records == chunk->start.records && chunk->opens_with_repeats;
    reader->bundle_done = 0;
    reader->extent = extent_index;
    reader->placed = true;
    return true;
}

static bool at_instruction(const Reader *reader) {
    const Record *record = reader->at;
    if (record->type == RECORD_MAYBE_INSTR)
        return record->size != 0 && record_value(record) != reader->last_instr_address;
    return record_is_instruction(record) || (record->type == RECORD_BUNDLE && record->size != 0);
}

/* Sets `*available` to the thread's records that lie ready at `at`: 0 only at its end. */
static bool ready(Reader *reader, size_t *available, Error *error) {
    const Thread *thread = reader->thread;
    *available = 0;
    while (reader->extent < thread->extents.count) {
        const ThreadExtent *extent = &thread->extents.at[reader->extent];
        if (!reader->placed && !place(reader, reader->extent, extent->before.instrs, error))
            return false;
        if (reader->file_records < extent->in_file->end_record) {
            if (!fill(reader, error))
                return false;
            *available =
                MIN((size_t)(reader->end - reader->at), extent->in_file->end_record - reader->file_records);
            if (extent->in_file->end_record == UINT64_MAX) {
                const uint64_t left =
                    extent->before.instrs + extent->in_file->counts.instrs - reader->counts.instrs;
                *available =
                    *available && !(left == 0 && at_instruction(reader)) ? CLAMP(left, 1, *available) : 0;
            }
            if (*available)
                break;
        }
        reader->extent++;
        reader->placed = false;
    }
    return true;
}

/* Takes one record that a tally stops at. NULL if it is to be dropped. */
static const Record *take_unusual(Reader *reader) {
    const Record *record = reader->at;
    const bool instruction = at_instruction(reader);
    reader->counts.instrs += instruction;
    if (record->type == RECORD_BUNDLE && instruction) {
        const uint32_t nth = reader->bundle_done++;
        const uint8_t length = (uint8_t)(nth < BUNDLE_LENGTHS ? record_value(record) >> 8 * nth : 1);
        reader->made = (Record){RECORD_INSTR, MAX(length, 1), (uint32_t)reader->next_address,
                                (uint32_t)(reader->next_address >> 32)};
        reader->next_address += length;
        if (reader->bundle_done < record->size)
            return &reader->made;
    } else if (record->type == RECORD_MAYBE_INSTR) {
        reader->made = *record;
        reader->made.type = instruction ? RECORD_INSTR : RECORD_REPEAT;
    } else {
        reader->made = *record;
    }
    reader->bundle_done = 0;
    advance(reader, 1);
    if (record_is_marker(record, MARKER_CHUNK_END))
        reader->drop_timestamp = reader->drop_cpu = true;
    bool *drop = record_is_marker(record, MARKER_TIMESTAMP) ? &reader->drop_timestamp
                 : record_is_marker(record, MARKER_CPU)     ? &reader->drop_cpu
                                                            : NULL;
    if (!drop || !*drop)
        return &reader->made;
    *drop = false;
    return NULL;
}

/* How many of the records at hand a tally may take, so as not to pass `position`: none of them is more than
 * one instruction. 0 if the next instruction comes now. */
static size_t safe_count(const Reader *reader, size_t available, uint64_t position) {
    const uint64_t wanted = position - reader->counts.instrs;
    if (available == 0 || (wanted == 0 && at_instruction(reader)))
        return 0;
    size_t count = CLAMP(wanted, 1, available);
    while (count < available &&
           (reader->at[count].type <= RECORD_STORE || reader->at[count].type == RECORD_REPEAT))
        count++;
    return count;
}

/* New bytes for an address must not reach the table before the instructions with its old ones are given out.
 */
static size_t before_next_encoding(Reader *reader, size_t count) {
    if (reader->plain_end <= reader->at)
        reader->plain_end = next_encoding(reader->at + 1, reader->end);
    return MIN(count, (size_t)(reader->plain_end - reader->at));
}

bool reader_next(Reader *reader, Batch *batch, Error *error) {
    for (;;) {
        size_t available;
        *batch = (Batch){0};
        if (!ready(reader, &available, error))
            return false;
        available = safe_count(reader, available, reader->stop);
        if (available == 0)
            return true;
        if (reader->keeps_encodings)
            available = before_next_encoding(reader, available);
        *batch = (Batch){reader->at, reader->tally(reader->at, available, &reader->counts), 0};
        if (batch->count)
            advance(reader, batch->count);
        else
            *batch = (Batch){take_unusual(reader), 1, 0};
        if (batch->at)
            return true;
    }
}

bool reader_seek(Reader *reader, uint64_t position, Error *error) {
    const Thread *thread = reader->thread;
    if (thread->extents.count == 0)
        return true;
    const size_t extent = extent_at(thread, position);
    const bool on_the_way = reader->placed && position > 0 && reader->counts.instrs <= position &&
                            reader->extent == extent &&
                            reader->chunk >= chunk_at(reader->trace, &thread->extents.at[extent], position);
    if (!on_the_way && !place(reader, extent, position, error))
        return false;
    while (position > 0) {
        size_t available;
        if (!ready(reader, &available, error))
            return false;
        available = safe_count(reader, available, position);
        if (available == 0)
            break;
        const size_t taken = reader->tally(reader->at, available, &reader->counts);
        if (taken)
            advance(reader, taken);
        else
            take_unusual(reader);
    }
    return true;
}
