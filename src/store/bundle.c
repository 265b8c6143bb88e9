#include "store/bundle.h"

#include <errno.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/compress.h"
#include "base/files.h"
#include "store/analyses.h"

/* The version follows in decimal, with a line end. */
#define MAGIC "corelanes bundle "

#define DAMAGED "this bundle is damaged: its contents do not agree with each other"

/* The sections that are no analysis's. */
static const RawSection TRACE_SECTION = {"TRCE", 1, 1}, KERNEL_SECTION = {"KERN", 1, 1},
                        SCHEDULES_SECTION = {"SCHD", 1, 1}, NOTES_SECTION = {"NOTE", 2, 1};

/* Reading borrows the bytes. */
static void wire_section(Wire *wire, RawSection *section) {
    for (size_t i = 0; i + 1 < sizeof section->tag; i++)
        WIRE(wire, section->tag[i], '~');
    WIRE(wire, section->layout, UINT32_MAX);
    WIRE(wire, section->version, UINT32_MAX);
    section->bytes.count = wire_count(wire, section->bytes.count);
    if (wire_reads(wire)) {
        section->bytes.at = (char *)wire->at;
        wire->at += section->bytes.count;
    } else {
        fwrite(text_string(&section->bytes), 1, section->bytes.count, wire->out);
    }
}

/* Writing */

bool section_bytes(SectionWrite *write, const SectionRequest *request, Text *bytes) {
    Wire wire = {memory_require(open_memstream(&bytes->at, &bytes->count))};
    const bool ok = write(&wire, request), fits = !ferror(wire.out);
    memory_require(fclose(wire.out) == 0 && fits ? bytes->at : NULL);
    bytes->capacity = bytes->count + 1;
    return ok;
}

static bool write_section(Wire *wire, RawSection section, SectionWrite *write,
                          const SectionRequest *request) {
    const bool ok = section_bytes(write, request, &section.bytes);
    wire_section(wire, &section);
    ARRAY_FREE(&section.bytes);
    return ok;
}

static bool write_sections(Wire *wire, const SectionRequest *request) {
    const Opened *opened = request->opened;
    bool ok =
        write_section(wire, TRACE_SECTION, write_trace, request) &&
        (!opened->trace->has_kernel_log || write_section(wire, KERNEL_SECTION, write_kernel_facts, request));
    for (AnalysisId id = 0; ok && id < ANALYSIS_COUNT; id++) {
        const Analysis *analysis = &ANALYSES[id];
        /* A result that came from a bundle is no newer for being written again. */
        RawSection section = {.layout = analysis->layout,
                              opened->trace->bundle_of ? opened->versions[id] : analysis->version};
        memcpy(section.tag, analysis->tag, sizeof section.tag);
        if (analysis->bundled && opened->results[id])
            ok = write_section(wire, section, analysis->write, request);
    }
    ok = ok && write_section(wire, SCHEDULES_SECTION, write_schedules, request) &&
         write_section(wire, NOTES_SECTION, write_notes, request);
    /* What we cannot read may hold names. */
    for (size_t i = 0; !request->anonymous && i < opened->unknown.count; i++) {
        RawSection section = opened->unknown.at[i];
        wire_section(wire, &section);
    }
    return ok;
}

bool bundle_write(const SectionRequest *request, FILE *out) {
    fprintf(out, MAGIC "%d\n", BUNDLE_VERSION);
    Wire wire = {compress_into(out, COMPRESS_XZ)};
    task_begin(request->task, "Writing the bundle", 0, false);
    const bool ok = write_sections(&wire, request);
    return (fclose(wire.out) == 0 || ferror(out) ||
            FAIL(request->error, "the bundle could not be compressed")) &&
           ok;
}

/* Reading */

bool is_bundle(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char start[sizeof MAGIC] = "";
    FILE *file = fopen(path, "rbe");
    const bool has_magic =
        file && fread(start, 1, strlen(MAGIC), file) == strlen(MAGIC) && strcmp(start, MAGIC) == 0;
    if (file)
        fclose(file);
    return has_magic || text_ends_with(path, ".lanes");
}

/* Version 1 has these sections, in their first layouts, with nothing between them. */
static bool decode_version_1(Wire *wire, Opened *opened) {
    opened->trace = read_trace(wire, opened);
    if (!wire->failed && !why_no_code(opened->trace))
        opened->code = read_code(wire, opened);
    if (!wire->failed) {
        opened->sync = read_sync(wire, opened);
        read_schedules(wire, opened);
        read_notes(wire, opened);
    }
    opened->versions[ANALYSIS_CODE] = opened->versions[ANALYSIS_SYNC] = 1;
    return wire_is_done(wire);
}

static bool is_section(const RawSection *section, const char *tag, uint32_t newest_layout) {
    return strcmp(section->tag, tag) == 0 && section->layout <= newest_layout;
}

/* False if it is damaged, or comes twice or before what it needs. */
static bool decode_section(RawSection section, Opened *opened) {
    Wire wire = wire_over(&section.bytes, section.layout);
    if (!opened->trace && is_section(&section, TRACE_SECTION.tag, TRACE_SECTION.layout)) {
        opened->trace = read_trace(&wire, opened);
        return wire_is_done(&wire);
    }
    for (AnalysisId id = 0; opened->trace && id < ANALYSIS_COUNT; id++) {
        if (ANALYSES[id].bundled && is_section(&section, ANALYSES[id].tag, ANALYSES[id].layout) &&
            analysis_next(opened, BIT(id)) == id) {
            opened->results[id] = ANALYSES[id].read(&wire, opened);
            opened->versions[id] = section.version;
            return wire_is_done(&wire);
        }
    }
    if (opened->trace && !opened->trace->has_kernel_log &&
        is_section(&section, KERNEL_SECTION.tag, KERNEL_SECTION.layout)) {
        read_kernel_facts(&wire, opened);
    } else if (opened->trace && !opened->kept.count &&
               is_section(&section, SCHEDULES_SECTION.tag, SCHEDULES_SECTION.layout)) {
        read_schedules(&wire, opened);
    } else if (opened->trace && !opened->bundled_notes.count &&
               is_section(&section, NOTES_SECTION.tag, NOTES_SECTION.layout)) {
        read_notes(&wire, opened);
    } else {
        ARRAY_OWN(&section.bytes);
        ARRAY_PUSH(&opened->unknown, section);
        return true;
    }
    return wire_is_done(&wire);
}

bool bundle_decode(const Text *bytes, uint32_t version, Opened *opened, Error *error) {
    Wire wire = wire_over(bytes, 1);
    if (version == 1)
        return decode_version_1(&wire, opened) || FAIL(error, DAMAGED);
    while (wire.at < wire.end) {
        RawSection section = {0};
        wire_section(&wire, &section);
        if (wire.failed || !decode_section(section, opened))
            return FAIL(error, DAMAGED);
    }
    /* Without the records, these cannot be found again. */
    const bool is_whole = opened->trace && analysis_next(opened, BIT(ANALYSIS_SYNC)) == ANALYSIS_COUNT;
    return is_whole ||
           (opened->unknown.count
                ? FAIL(error, "this bundle's section %s is from a newer corelanes; open it with one",
                       opened->unknown.at[0].tag)
                : FAIL(error, DAMAGED));
}

static bool inflate_all(const char *bytes, size_t size, Text *contents, Task *task, Error *error) {
    enum { STEP_BYTES = 1 << 20, MOST_DICTIONARY_BYTES = 1 << 27 };
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MOST_DICTIONARY_BYTES, LZMA_TELL_NO_CHECK);
    stream.next_in = (const uint8_t *)bytes;
    stream.avail_in = size;
    task_begin(task, "Reading the bundle", size, true);
    while (status == LZMA_OK && !task_cancelled(task)) {
        ARRAY_RESERVE(contents, contents->count + STEP_BYTES);
        stream.next_out = (uint8_t *)contents->at + contents->count;
        stream.avail_out = STEP_BYTES;
        status = lzma_code(&stream, LZMA_FINISH);
        contents->count = stream.total_out;
        task->done = stream.total_in;
    }
    lzma_end(&stream);
    return task_check(task, error) && ((status == LZMA_STREAM_END && stream.total_in == size) ||
                                       FAIL(error, "this bundle is %s; copy it again",
                                            status == LZMA_BUF_ERROR ? "cut short" : "damaged"));
}

static bool read_contents(const Text *file, Text *contents, uint32_t *version_read, Task *task,
                          Error *error) {
    char *end = NULL;
    const unsigned long version =
        text_starts_with(text_string(file), MAGIC) ? strtoul(file->at + strlen(MAGIC), &end, 10) : 0;
    if (version == 0 || *end != '\n')
        return FAIL(error, "this is no bundle, or its start is damaged");
    if (version > BUNDLE_VERSION)
        return FAIL(
            error,
            "this bundle is of version %lu, and this corelanes reads up to version %d; open it with a newer one",
            version, BUNDLE_VERSION);
    *version_read = (uint32_t)version;
    return inflate_all(end + 1, (size_t)(file->at + file->count - end - 1), contents, task, error);
}

bool bundle_read(const char *path, Opened *opened, Task *task, Error *error) {
    Text file = {0}, contents = {0};
    uint32_t version;
    memory_blame(path);
    bool ok = file_read_all(path, &file, error) && read_contents(&file, &contents, &version, task, error);
    ARRAY_FREE(&file);
    ok = ok && bundle_decode(&contents, version, opened, error);
    ARRAY_FREE(&contents);
    memory_blame(NULL);
    return ok || (error->kind != ERROR_CANCELLED && error_prefix(error, path));
}
