/* The champsim format: a record of 64 bytes for each instruction. ChampSim tells the kinds of branch apart by
 * their registers, so those are set to its patterns, whatever the architecture.
 *
 * With several cores, ChampSim ends the warm-up when the slowest has run N records, and then measures the
 * next M of each. A core that finishes its file starts it again. So the files of a set are laid out alike:
 *
 *     | filler, warm-up | margin | region, filler | slow filler |
 *     |<------ N ------>|<---------- M ---------->|
 *
 * A core that gets ahead in the warm-up runs into the margin, and not into its region. To keep that a short
 * way, all cores have to take equally long. So each record of the warm-up comes with enough filler to hide
 * its cost, and every core then goes at its full width. What cannot be hidden is the first touch of a page,
 * so each core gets equally many of those, far enough apart not to overlap. The slow filler keeps a core that
 * is done from starting again while the others are still being measured. */
#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "binary/decoder.h"
#include "code/pass/moves.h"
#include "export/simulator_files.h"

typedef struct {
    uint64_t address;
    uint8_t is_branch, taken, written[2], read[4];
    uint64_t stores[2], loads[4];
} ChampRecord;
_Static_assert(sizeof(ChampRecord) == 64, "as ChampSim reads it");

enum {
    FILLER_ADDRESS = 0x1000,
    PAGE_BYTES = 4096,
    PIPELINE_RECORDS = 1000, /* more than a core has begun and not finished */
    FILLER_PER_RECORD = 1,
    FILLER_PER_ACCESS = 8,
    FILLER_PER_PAGE = 500,
    MARGIN_PART = 20, /* of the warm-up; a core has been seen to get 3% ahead */
    MARGIN_PER_PAGE = 150,
};

#define FILLER_PAGES UINT64_C(0x400000000000)

typedef struct {
    ChampRecord pending;   /* until its accesses, and the next address, have come */
    uint64_t fall_through; /* of a pending branch that does not say whether it is taken; or 0 */
    bool has_pending, in_region;
    uint64_t written; /* with filler */
    Map pages;        /* that the warm-up has touched */
    uint64_t without_registers;
    Disassembler *disassemblers[ARCH_COUNT];
    Map places; /* plus 1, by a hash of the encoding */
    ARRAY(Registers) known;
} Converter;

/* Of one file, with its filler. */
typedef struct {
    uint64_t records, pages;
} Warmup;

typedef struct {
    SimulatorFiles files;
    bool is_set, is_counting; /* the files are for one run on several cores; nothing is written yet */
    Warmup *warmups;          /* of a set, by part */
    uint64_t warmup, pages, margin, measured;
    atomic_uint_fast64_t without_registers;
} Export;

static Export *export_of(const Part *part) {
    return (Export *)part->format;
}

static void put_record(Part *part, const ChampRecord *record) {
    ((Converter *)part->state)->written++;
    if (!export_of(part)->is_counting)
        part->at = mempcpy(part_make_room(part, part->at), record, sizeof *record);
}

static void fill_up_to(Part *part, uint64_t records) {
    while (((Converter *)part->state)->written < records && part_goes_on(part))
        put_record(part, &(ChampRecord){FILLER_ADDRESS});
}

static uint64_t filler_for_page(Map *pages, uint64_t address) {
    return (*map_at(pages, address / PAGE_BYTES))++ ? 0 : FILLER_PER_PAGE;
}

static uint64_t filler_for(Converter *converter, const ChampRecord *record) {
    uint64_t filler = FILLER_PER_RECORD + filler_for_page(&converter->pages, record->address);
    for (size_t i = 0; i < COUNT_OF(record->stores) && record->stores[i]; i++)
        filler += FILLER_PER_ACCESS + filler_for_page(&converter->pages, record->stores[i]);
    for (size_t i = 0; i < COUNT_OF(record->loads) && record->loads[i]; i++)
        filler += FILLER_PER_ACCESS + filler_for_page(&converter->pages, record->loads[i]);
    return filler;
}

/* The filler in a warm-up takes the address of the record after it, which may be a branch's target. */
static void put_own_record(Part *part, const ChampRecord *record) {
    Converter *converter = part->state;
    const bool in_region = converter->in_region;
    for (uint64_t left = export_of(part)->is_set && !in_region ? filler_for(converter, record) : 0; left > 0;
         left--)
        put_record(part, &(ChampRecord){record->address});
    put_record(part, record);
    ++*(in_region ? &part->records : &part->warmup_records);
}

static Registers registers_of(Part *part, const PassPlace *place, uint64_t address) {
    Converter *converter = part->state;
    const Architecture architecture = place->thread->architecture;
    if (!place->encodings)
        return (Registers){0};
    const Encoding *encoding = encodings_find(place->encodings, address);
    if (!encoding || !has_machine_code(thread_type_bits(request_trace(part->job->request), place->thread)))
        return (Registers){0};
    uint64_t hash = architecture * 2 + (architecture == ARCH_ARM && address & 1);
    for (size_t i = 0; i < encoding->size; i++)
        hash = (hash ^ encoding->bytes[i]) * UINT64_C(0x9e3779b97f4a7c15) + (hash >> 32) + 1;
    uint64_t *known = map_at(&converter->places, hash);
    if (!*known) {
        if (!converter->disassemblers[architecture])
            converter->disassemblers[architecture] = disassembler_new(architecture);
        ARRAY_PUSH(&converter->known,
                   decode_registers(converter->disassemblers[architecture], encoding, address));
        *known = converter->known.count;
    }
    return converter->known.at[*known - 1];
}

static bool is_ordinary(uint8_t number) {
    return number && number != REGISTER_STACK && number != REGISTER_FLAGS && number != REGISTER_NEXT;
}

/* The first ordinary one, or else a stand-in, for a branch that has to read one. */
static uint8_t some_source(const Registers *registers) {
    for (size_t i = 0; i < COUNT_OF(registers->read); i++)
        if (is_ordinary(registers->read[i]))
            return registers->read[i];
    return REGISTER_OTHER;
}

static void set_branch(ChampRecord *out, RecordType type, const Registers *registers) {
    const uint8_t source = some_source(registers);
    const bool calls = type == RECORD_CALL || type == RECORD_INDIRECT_CALL;
    *out = (ChampRecord){out->address,
                         true,
                         type != RECORD_BRANCH_NOT_TAKEN,
                         {REGISTER_NEXT, calls || type == RECORD_RETURN ? REGISTER_STACK : 0}};
    if (calls)
        memcpy(out->read,
               (uint8_t[]){REGISTER_NEXT, REGISTER_STACK, type == RECORD_INDIRECT_CALL ? source : 0}, 3);
    else if (type == RECORD_RETURN || type == RECORD_INDIRECT_JUMP)
        out->read[0] = type == RECORD_RETURN ? REGISTER_STACK : source;
    else if (type != RECORD_JUMP)
        memcpy(out->read, (uint8_t[]){REGISTER_NEXT, source == REGISTER_OTHER ? REGISTER_FLAGS : source}, 2);
}

static void finish_pending(Part *part, uint64_t next_address) {
    Converter *converter = part->state;
    if (!converter->has_pending)
        return;
    if (converter->fall_through)
        converter->pending.taken = next_address && next_address != converter->fall_through;
    put_own_record(part, &converter->pending);
    converter->has_pending = false;
}

static void begin_instruction(Part *part, const PassPlace *place, const Record *record) {
    Converter *converter = part->state;
    const uint64_t address = address_untagged(place->thread->architecture, record_value(record));
    const Registers registers = registers_of(part, place, record_value(record));
    ChampRecord *out = &converter->pending;
    finish_pending(part, address);
    *out = (ChampRecord){address};
    converter->has_pending = true;
    converter->without_registers += !registers.known;
    converter->fall_through = record->type == RECORD_BRANCH ? address + record->size : 0;
    if (record->type != RECORD_INSTR && record->type != RECORD_SYSENTER) {
        set_branch(out, record->type, &registers);
    } else {
        memcpy(out->written, registers.written, sizeof out->written);
        memcpy(out->read, registers.read, sizeof out->read);
    }
}

/* A record holds four loads and two stores. An instruction with more, such as a repeated string instruction,
 * takes more records, of which only the last may be a branch. */
static void add_access(Part *part, bool stores, uint64_t address) {
    ChampRecord *pending = &((Converter *)part->state)->pending;
    uint64_t *slots = stores ? pending->stores : pending->loads;
    const size_t room = stores ? COUNT_OF(pending->stores) : COUNT_OF(pending->loads);
    if (slots[room - 1] && ((Converter *)part->state)->has_pending) {
        ChampRecord full = *pending;
        if (full.is_branch)
            memset(&full.is_branch, 0, offsetof(ChampRecord, stores) - offsetof(ChampRecord, is_branch));
        put_own_record(part, &full);
        memset(pending->stores, 0, sizeof pending->stores);
        memset(pending->loads, 0, sizeof pending->loads);
    }
    size_t used = 0;
    while (used + 1 < room && slots[used])
        used++;
    slots[used] = address;
}

static void begin(Part *part) {
    const Export *export = export_of(part);
    part->warmup_records = part->records = 0;
    if (!export->is_set)
        return;
    const Warmup own = export->warmups[part - export->files.parts.at];
    for (uint64_t page = 0; page < export->pages - own.pages; page++) {
        put_record(part, &(ChampRecord){FILLER_ADDRESS, .loads = {FILLER_PAGES + page * PAGE_BYTES}});
        fill_up_to(part, (page + 1) * FILLER_PER_PAGE);
    }
    fill_up_to(part, export->warmup - own.records);
}

static void end_warmup(Part *part) {
    Converter *converter = part->state;
    if (converter->in_region)
        return;
    finish_pending(part, 0);
    Export *export = export_of(part);
    if (export->is_counting)
        export->warmups[part - export->files.parts.at] = (Warmup){converter->written, converter->pages.count};
    fill_up_to(part, export->warmup + export->margin);
    converter->in_region = true;
    map_free(&converter->pages);
}

static void enter(void *part, const PassPlace *place) {
    if (!piece_at(part, place)->warms)
        end_warmup(part);
}

static bool take(void *context, const PassPlace *place, const Record *records, size_t count) {
    Part *part = context;
    for (const Record *record = records; record < records + count; record++) {
        if (record_is_instruction(record))
            begin_instruction(part, place, record);
        else if (record->type <= RECORD_STORE)
            add_access(part, record->type == RECORD_STORE,
                       address_untagged(place->thread->architecture, record_value(record)));
    }
    return export_of(part)->is_counting || part_goes_on(part);
}

/* Jumps from two addresses, each to one and then to the other, so that none goes where it last went. */
static void put_slow_filler(Part *part, uint64_t count) {
    for (uint64_t i = 0; i < count && part_goes_on(part); i++)
        put_record(part, &(ChampRecord){FILLER_ADDRESS + 16 + (i & 2) * 8, true, true, {REGISTER_NEXT}});
}

static void end(Part *part) {
    Converter *converter = part->state;
    Export *export = export_of(part);
    end_warmup(part);
    finish_pending(part, 0);
    if (export->is_set) {
        fill_up_to(part, export->warmup + export->measured + export->margin + PIPELINE_RECORDS);
        put_slow_filler(part, export->measured);
    }
    export->without_registers += converter->without_registers;
    for (size_t i = 0; i < ARCH_COUNT; i++)
        disassembler_free(converter->disassemblers[i]);
    map_free(&converter->places);
    ARRAY_FREE(&converter->known);
}

static bool check(const ExportRequest *request, Error *error) {
    return !why_no_code(request_trace(request)) ||
           FAIL(error, "%s is filtered, and ChampSim needs every instruction", request_trace(request)->name);
}

static bool begin_counting(void *context, Error *error) {
    (void)error;
    ((Part *)context)->state = NEW(Converter, 1);
    return true;
}

static bool end_counting(void *context, Error *error) {
    (void)error;
    end_warmup(context);
    finish_pending(context, 0);
    free(((Part *)context)->state);
    return true;
}

static bool lay_out_set(Export *export, const ExportJob *job) {
    const Parts *parts = &export->files.parts;
    export->warmups = NEW(Warmup, parts->count);
    export->is_counting = true;
    if (!parts_survey(job, &export->files.parts, &export->files.format,
                      &(Visitor){begin_counting, enter, take, end_counting}))
        return false;
    export->is_counting = false;
    uint64_t longest = 0;
    for (size_t i = 0; i < parts->count; i++) {
        export->pages = MAX(export->pages, export->warmups[i].pages);
        longest = MAX(longest, parts->at[i].records);
    }
    for (const Warmup *own = export->warmups; own < export->warmups + parts->count; own++)
        export->warmup = MAX(export->warmup, own->records + (export->pages - own->pages) * FILLER_PER_PAGE);
    export->margin = export->warmup
                         ? export->warmup / MARGIN_PART + export->pages * MARGIN_PER_PAGE + PIPELINE_RECORDS
                         : 0;
    export->measured = export->margin + longest;
    return true;
}

static void tell_command(const ExportJob *job, uint64_t warmup, uint64_t measured, const Part *parts,
                         size_t count) {
    Text command = {0};
    text_append(&command, "champsim --warmup-instructions %" PRIu64 " --simulation-instructions %" PRIu64,
                warmup, measured);
    for (const Part *part = parts; part < parts + count; part++)
        text_append_argument(&command, job->request->path ? part->path : "FILE");
    job_tell_command(job, "", &command);
}

static void tell_of_set(const ExportJob *job, const Export *export) {
    const Parts *parts = &export->files.parts;
    job_tell(
        job,
        "ChampSim measures %s on each core. All but these are filler, which has no loads, stores or branches:",
        format_plural(export->measured, "record").text);
    ARRAY_EACH (part, parts)
        job_tell(job, "  %s: %s of the region, after %s of warm-up", path_name(part->path),
                 format_count(part->records).text, format_count(part->warmup_records).text);
    if (export->warmup)
        job_tell(job,
                 "The regions start at record %" PRIu64
                 ". If \"Warmup complete\" shows more for a core, it began its region unmeasured",
                 export->warmup + export->margin);
    job_tell(job, "Run it on a ChampSim built for %s:", format_plural(parts->count, "core").text);
    tell_command(job, export->warmup, export->measured, parts->at, parts->count);
}

static void tell_of_files(const ExportJob *job, const Export *export) {

    const Parts *parts = &export->files.parts;
    uint64_t records = 0;
    ARRAY_EACH (part, parts)
        records += part->records;
    if (records > export->files.roi.instrs)
        job_tell(job, "They take %s, since one holds only four loads and two stores",
                 format_plural(records, "record").text);
    if (export->without_registers)
        job_tell(
            job,
            "The machine code of %s is missing or unknown, so those have no registers and depend on nothing",
            format_plural(export->without_registers, "instruction").text);
    if (export->is_set) {
        tell_of_set(job, export);
        return;
    }
    job_tell(job,
             parts->count > 1
                 ? "Run each on a ChampSim built for one core; --per-core writes files that run together:"
                 : "Run it on a ChampSim built for one core:");
    ARRAY_EACH (part, parts)
        if (part->records)
            tell_command(job, part->warmup_records, part->records, part, 1);
}

static bool write_champsim(const ExportJob *job) {
    Export export = {{{"Writing instructions", sizeof(Converter), begin, enter, take, end, true}}};
    bool ok = simulator_files_plan(&export.files, job, true);
    export.is_set = job->request->per_core && export.files.parts.count > 1;
    ok = ok && (!export.is_set || lay_out_set(&export, job)) && simulator_files_write(&export.files);
    if (ok)
        tell_of_files(job, &export);
    simulator_files_free(&export.files);
    free(export.warmups);
    return ok;
}

const ExportFormat CHAMPSIM_FORMAT = {"champsim",
                                      ".champsim",
                                      "instructions for ChampSim; .xz or .gz compresses",
                                      .other_endings = {".champsimtrace"},
                                      .check = check,
                                      .write = write_champsim,
                                      .takes = TAKES_EXCERPT | TAKES_ROI | TAKES_PER_CORE,
                                      .binary = true,
                                      .fills_folder = true,
                                      .needs_records = true,
                                      .compresses = true};
