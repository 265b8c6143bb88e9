/* The champsim format: a record of 64 bytes for each instruction. ChampSim tells the kinds of branch apart by
 * their registers, so those are set to its patterns, whatever the architecture. */
#include <pthread.h>
#include <string.h>

#include "binary/decoder.h"
#include "code/pass/moves.h"
#include "export/parts.h"

typedef struct {
    uint64_t address;
    uint8_t is_branch, taken, written[2], read[4];
    uint64_t stores[2], loads[4];
} ChampRecord;
_Static_assert(sizeof(ChampRecord) == 64, "as ChampSim reads it");

/* What the records could not hold. */
typedef struct {
    uint64_t accesses[2], dropped[2]; /* loads, then stores */
    uint64_t without_registers;
} Losses;

typedef struct {
    ChampRecord pending;   /* until its accesses, and the next address, have come */
    uint64_t fall_through; /* of a pending branch that does not say whether it is taken; or 0 */
    bool has_pending;
    Losses losses;
    Disassembler *disassemblers[ARCH_COUNT];
    Map places; /* plus 1, by a hash of the encoding */
    ARRAY(Registers) known;
} Converter;

typedef struct {
    PartFormat format;
    Roi roi;
    pthread_mutex_t lock;
    Losses losses;
} Export;

static Registers registers_of(Part *part, const PassPlace *place, uint64_t address) {
    Converter *converter = part->state;
    const Architecture architecture = place->thread->architecture;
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
    part->at = mempcpy(part_make_room(part, part->at), &converter->pending, sizeof(ChampRecord));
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
    converter->losses.without_registers += !registers.known;
    converter->fall_through = record->type == RECORD_BRANCH ? address + record->size : 0;
    if (record->type != RECORD_INSTR && record->type != RECORD_SYSENTER) {
        set_branch(out, record->type, &registers);
    } else {
        memcpy(out->written, registers.written, sizeof out->written);
        memcpy(out->read, registers.read, sizeof out->read);
    }
}

static void add_access(Converter *converter, bool stores, uint64_t address) {
    uint64_t *slot = stores ? converter->pending.stores : converter->pending.loads;
    const uint64_t *end =
        slot + (stores ? COUNT_OF(converter->pending.stores) : COUNT_OF(converter->pending.loads));
    while (slot < end && *slot)
        slot++;
    if (slot < end)
        *slot = address;
    converter->losses.accesses[stores]++;
    converter->losses.dropped[stores] += slot == end;
}

static bool take(void *context, const PassPlace *place, const Record *records, size_t count) {
    Part *part = context;
    for (const Record *record = records; record < records + count; record++) {
        if (record_is_instruction(record))
            begin_instruction(part, place, record);
        else if (record->type <= RECORD_STORE)
            add_access(part->state, record->type == RECORD_STORE,
                       address_untagged(place->thread->architecture, record_value(record)));
    }
    return part_goes_on(part);
}

static void end(Part *part) {
    Converter *converter = part->state;
    Export *export = (Export *)part->format;
    finish_pending(part, 0);
    pthread_mutex_lock(&export->lock);
    for (size_t kind = 0; kind < COUNT_OF(export->losses.accesses); kind++) {
        export->losses.accesses[kind] += converter->losses.accesses[kind];
        export->losses.dropped[kind] += converter->losses.dropped[kind];
    }
    export->losses.without_registers += converter->losses.without_registers;
    pthread_mutex_unlock(&export->lock);
    for (size_t i = 0; i < ARCH_COUNT; i++)
        disassembler_free(converter->disassemblers[i]);
    map_free(&converter->places);
    ARRAY_FREE(&converter->known);
}

static bool check(const ExportRequest *request, Error *error) {
    return !why_no_code(request_trace(request)) ||
           FAIL(error, "%s is filtered, and ChampSim needs every instruction", request_trace(request)->name);
}

static void tell_losses(const ExportJob *job, const Losses *losses) {
    for (size_t kind = 0; kind < COUNT_OF(losses->accesses); kind++)
        if (losses->dropped[kind])
            job_tell(
                job,
                "%s of %s are left out: a record holds %s, and a repeated string instruction may make more",
                format_count(losses->dropped[kind]).text,
                format_plural(losses->accesses[kind], kind ? "store" : "load").text, kind ? "two" : "four");
    if (losses->without_registers)
        job_tell(
            job,
            "The machine code of %s is missing or unknown, so those have no registers and depend on nothing",
            format_plural(losses->without_registers, "instruction").text);
}

static bool write_champsim(const ExportJob *job) {
    Export export = {{"Writing instructions", sizeof(Converter), .take = take, end, true},
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    const bool ok = write_for_simulator(job, &export.format, &export.roi);
    tell_losses(job, &export.losses);
    roi_free(&export.roi);
    return ok;
}

const ExportFormat CHAMPSIM_FORMAT = {"champsim",
                                      ".champsim",
                                      "instructions for ChampSim; .xz or .gz compresses",
                                      .other_endings = {".champsimtrace"},
                                      .check = check,
                                      .write = write_champsim,
                                      .binary = true,
                                      .fills_folder = true,
                                      .needs_records = true,
                                      .cuts = true,
                                      .compresses = true};
