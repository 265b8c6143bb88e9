#include "trace/raw/raw_stream.h"

#include "trace/raw/converter.h"

enum {
    HEADER_ENTRIES = 3,
    BATCH_RECORDS = 4096,
    MOST_SKIMMED_RECORDS = 1 << 20,
    CHUNK_RECORDS = 6000000,     /* a seek makes half as many, on average */
    MOST_KNOWN_BLOCKS = 1 << 18, /* for programs that never stop generating code */
    READABLE_TYPES = FILE_TYPE_X86_64 | FILE_TYPE_EVERY_ADDRESS | FILE_TYPE_NO_DATA | FILE_TYPE_ENCODINGS |
                     FILE_TYPE_SYSCALL_NUMBERS | FILE_TYPE_BLOCKING_SYSCALLS,
};

struct RawStream {
    Converter converter;
    RawSource source;
    uint64_t pid;
    size_t given;       /* records at the start of the output */
    uint64_t chunk_end; /* the ordinal of the next chunk's first entry */
    uint64_t chunk_records, reported_bytes;
    ResumePoint point;
    StreamStatus status;
    Error error;
};

static void add_header(RawStream *stream) {
    Converter *converter = &stream->converter;
    const Record header[] = {
        record_of(RECORD_HEADER, 0, VERSION_NEWEST_KNOWN),
        record_of(RECORD_MARKER, MARKER_VERSION, VERSION_NEWEST_KNOWN),
        record_of(RECORD_MARKER, MARKER_FILE_TYPE, converter->blocks.type_bits | FILE_TYPE_ENCODINGS),
        record_of(RECORD_THREAD, sizeof(uint32_t), converter->tid),
        record_of(RECORD_PID, sizeof(uint32_t), stream->pid)};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        output_add(&converter->output, header[i]);
    converter->entries.at += MIN(HEADER_ENTRIES, converter->entries.end - converter->entries.at);
}

static void begin_chunk(RawStream *stream, size_t chunk, const ResumePoint *point) {
    Converter *converter = &stream->converter;
    output_free(&converter->output);
    converter_forget_encodings(converter);
    *converter = (Converter){converter->entries,
                             converter->blocks,
                             .tid = converter->tid,
                             point->timestamp_us,
                             point->window - (point->window > 0),
                             stream->source.is_indexed,
                             .has_windows = point->window > 0};
    stream->given = 0;
    stream->status = STREAM_OK;
    stream->reported_bytes = point->place.file_offset;
    stream->chunk_end = chunk < stream->source.point_count ? stream->source.points[chunk].entry : UINT64_MAX;
    if (chunk == 0)
        add_header(stream);
}

void raw_stream_seek(RawStream *stream, size_t chunk) {
    assert(chunk <= stream->source.point_count);
    const ResumePoint point = chunk ? stream->source.points[chunk - 1] : (ResumePoint){0};
    Entries *entries = &stream->converter.entries;
    if (entries_ordinal(entries) != point.entry)
        entries_resume(entries, &point, chunk ? stream->source.windows + point.window_start : NULL);
    if (stream->converter.blocks.count > MOST_KNOWN_BLOCKS)
        basic_blocks_clear(&stream->converter.blocks);
    begin_chunk(stream, chunk, &point);
}

static const char *why_unreadable(Entry header) {
    const uint64_t type_bits = entry_value(header);
    return !entry_is_extended(header, EXTENDED_HEADER) || entry_detail(header) < RAW_VERSION_OLDEST
               ? "of an old version"
           : entry_detail(header) > RAW_VERSION_NEWEST ? "of a version that we do not know"
           : !(type_bits & FILE_TYPE_X86_64)           ? "of another architecture than x86-64"
           : type_bits & FILE_TYPE_FILTERED            ? "filtered"
           : type_bits & FILE_TYPE_KERNEL              ? "with kernel code"
           : type_bits & ~(uint64_t)READABLE_TYPES     ? "of a kind that we do not know"
                                                       : NULL;
}

static StreamStatus read_header(RawStream *stream, Error *error) {
    Converter *converter = &stream->converter;
    Entries *entries = &converter->entries;
    entries_look_ahead(entries);
    const Entry *header = entries->at;
    const char *obstacle = raw_process_obstacle(stream->source.process);
    if (entries->end - header <= HEADER_ENTRIES) {
        const bool is_damaged = entries->status != STREAM_END && (entries->status != STREAM_CUT_SHORT ||
                                                                  raw_process_exited(stream->source.process));
        error_set(error, ERROR_FAILED, "%s", is_damaged ? entries->error.message : "it is empty");
        return is_damaged ? entries->status : STREAM_EMPTY;
    }
    if (!entry_is_extended(*header, EXTENDED_HEADER) && !entry_is_extended(*header, EXTENDED_OLD_HEADER)) {
        error_set(error, ERROR_FAILED, "it does not start with a raw trace's header");
        return STREAM_FOREIGN;
    }
    if (why_unreadable(*header) || obstacle) {
        error_set(error, ERROR_FAILED, "%s%s", obstacle ? "" : "it is a raw trace ",
                  obstacle ? obstacle : why_unreadable(*header));
        return STREAM_UNCONVERTED;
    }
    if (entry_type(header[1]) != ENTRY_THREAD || entry_type(header[2]) != ENTRY_PROCESS ||
        !entry_is_marker(header[3], MARKER_LINE_BYTES)) {
        error_set(error, ERROR_FAILED, "its header is damaged");
        return STREAM_CORRUPT;
    }
    converter->blocks =
        (BasicBlocks){stream->source.process, entry_value(*header), (uint16_t)entry_value(header[3])};
    converter->tid = entry_number(header[1]);
    stream->pid = entry_number(header[2]);
    begin_chunk(stream, 0, &(ResumePoint){0});
    return STREAM_OK;
}

StreamStatus raw_stream_open(const char *path, RawSource source, RawStream **opened, StreamFacts *facts,
                             Error *error) {
    RawStream *stream = NEW(RawStream, 1);
    stream->source = source;
    StreamStatus status = entries_open(&stream->converter.entries, path, error);
    status = status == STREAM_OK ? read_header(stream, error) : status;
    *facts = (StreamFacts){stream->converter.entries.container, source.point_count + 1, .is_raw = true};
    *opened = status == STREAM_OK ? stream : NULL;
    if (!*opened)
        raw_stream_free(stream);
    return status;
}

void raw_stream_free(RawStream *stream) {
    if (!stream)
        return;
    entries_free(&stream->converter.entries);
    basic_blocks_clear(&stream->converter.blocks);
    output_free(&stream->converter.output);
    map_free(&stream->converter.encoded);
    free(stream);
}

void raw_stream_expect_help(RawStream *stream) {
    entries_expect_help(&stream->converter.entries);
}

void raw_stream_help(RawStream *stream) {
    entries_help(&stream->converter.entries);
}

/* Reading */

/* A stream that the tracer never finished may stop anywhere, and that is no damage. Nor does it write a
 * footer for a thread that exits between two windows. */
static StreamStatus end_without_footer(RawStream *stream) {
    const Entries *entries = &stream->converter.entries;
    stream->error = entries->error;
    if (entries->status == STREAM_END && stream->converter.has_windows &&
        raw_process_exited(stream->source.process))
        converter_exit(&stream->converter);
    return entries->status == STREAM_CUT_SHORT && !raw_process_exited(stream->source.process)
               ? STREAM_END
               : entries->status;
}

static uint64_t skimmed_records(const Batch *batch) {
    return batch->skimmed.instrs + batch->skimmed.loads + batch->skimmed.stores;
}

static void note_point(RawStream *stream, Batch *batch) {
    Converter *converter = &stream->converter;
    if (!entries_mark(&converter->entries, &stream->point, &batch->window))
        return;
    stream->point.timestamp_us = converter->timestamp_us;
    stream->point.window = converter->has_windows ? converter->window + 1 : 0;
    batch->point = &stream->point;
    stream->chunk_records = 0;
}

/* False if the run is empty. */
static bool take_run(RawStream *stream, const KnownBlock *known, Batch *batch) {
    Converter *converter = &stream->converter;
    Entries *entries = &converter->entries;
    const Entry *start = entries->at;
    const uint64_t in_sight = (uint64_t)(entries->end - start);
    if (in_sight <= RUN_OVERREAD_ENTRIES || converter->output.lost_encodings)
        return false;
    const Entry *last =
        start + MIN(in_sight - RUN_OVERREAD_ENTRIES, stream->chunk_end - entries_ordinal(entries));
    Records *records = stream->source.is_indexed ? &converter->output.records : NULL;
    entries->at = known->block->repeats ? basic_block_repeat(known, start, last, &batch->skimmed, records)
                  : records             ? basic_blocks_run(&converter->blocks, start, last, records)
                                        : basic_blocks_skim(&converter->blocks, start, last, &batch->skimmed);
    if (entries->at > start) {
        converter->after_call = 0;
        converter->after_repeat = known->block->repeats;
    }
    return entries->at > start;
}

/* False if the batch has to end first, since a point or skimmed counts can only come before its records. */
static bool take_block(RawStream *stream, Batch *batch) {
    Converter *converter = &stream->converter;
    KnownBlock *known = basic_blocks_get(&converter->blocks, *converter->entries.at, &stream->error);
    const bool is_settled = known && known->starts_plainly && !converter->output.sequence.is_open;
    if (!known) {
        stream->status = STREAM_CUT_SHORT;
        return true;
    }
    if (is_settled) {
        output_arrive(&converter->output, known->block->address);
        output_release(&converter->output);
    }
    if (is_settled && entries_ordinal(&converter->entries) >= stream->chunk_end) {
        stream->status = STREAM_END;
        return true;
    }
    const bool turns_again =
        known->block->repeats && converter->after_repeat && !converter->output.sequence.is_open;
    if ((is_settled || turns_again) && block_is_admitted(known)) {
        const bool skims = !stream->source.is_indexed;
        if (skims && converter->output.records.count)
            return false;
        if (skims && is_settled && stream->chunk_records >= CHUNK_RECORDS && !skimmed_records(batch))
            note_point(stream, batch);
        if (take_run(stream, known, batch))
            return true;
    }
    stream->status = convert_block(converter, known, &stream->error);
    return true;
}

static void convert(RawStream *stream, Batch *batch) {
    Converter *converter = &stream->converter;
    Entries *entries = &converter->entries;
    if (!stream->source.is_indexed && converter->blocks.count > MOST_KNOWN_BLOCKS)
        basic_blocks_clear(&converter->blocks);
    while (stream->status == STREAM_OK && output_ready(&converter->output) < BATCH_RECORDS &&
           skimmed_records(batch) < MOST_SKIMMED_RECORDS) {
        entries_look_ahead(entries);
        if (entries->at == entries->end)
            stream->status = end_without_footer(stream);
        else if (!entry_is_block(*entries->at))
            stream->status = convert_other(converter, &stream->error);
        else if (!take_block(stream, batch))
            break;
    }
    if (stream->status != STREAM_OK)
        converter_finish(converter);
}

StreamStatus raw_stream_read(RawStream *stream, Batch *batch, Error *error) {
    Converter *converter = &stream->converter;
    output_remove(&converter->output, stream->given);
    *batch = (Batch){0};
    convert(stream, batch);
    batch->at = converter->output.records.at;
    batch->count = stream->given = output_ready(&converter->output);
    batch->file_bytes = MAX(converter->entries.file_offset, stream->reported_bytes) - stream->reported_bytes;
    batch->unknown_instrs = converter->unknown_instrs;
    converter->unknown_instrs = 0;
    stream->reported_bytes += batch->file_bytes;
    stream->chunk_records += batch->count + skimmed_records(batch);
    if (stream->status == STREAM_OK || stream->status == STREAM_END)
        return stream->status;
    if (batch->count)
        return STREAM_OK;
    *error = stream->error;
    return stream->status;
}
