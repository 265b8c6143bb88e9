/* What users added: the schedules that they kept, and their notes. */
#include "base/limits.h"
#include "store/sections.h"

#include <string.h>

static void wire_replay(Wire *wire, Replay *replay) {
    WIRE_LIST(wire, &replay->cores);
    ARRAY_EACH (core, &replay->cores) {
        uint64_t timestamp = 0;
        WIRE_LIST(wire, core);
        ARRAY_EACH (record, core) {
            WIRE(wire, record->kind, REPLAY_IDLE_TICKS);
            WIRE_NEAR(wire, record->key, 0);
            WIRE(wire, record->start, UINT64_MAX);
            WIRE_NEAR(wire, record->stop, record->start);
            WIRE_NEAR(wire, record->timestamp, timestamp);
            timestamp = record->timestamp;
        }
    }
    WIRE_LIST(wire, &replay->cpus);
    ARRAY_EACH (place, &replay->cpus) {
        WIRE(wire, place->cpu, LIMIT_CPUS - 1);
        WIRE(wire, place->node, UINT32_MAX);
    }
    wire_require(wire, replay->cores.count <= LIMIT_CPUS &&
                           (!replay->cpus.count || replay->cpus.count == replay->cores.count));
}

/* A bundle that named a file of its reader's could make them open it. */
static bool is_self_contained(const KeptSchedule *kept) {
    ScheduleSpec spec;
    return !spec_parse(kept->name, &spec, &(Error){0}) || !spec.path || kept->replay.cores.count;
}

static void wire_schedules(Wire *wire, KeptSchedules *schedules, bool anonymous) {
    WIRE_LIST(wire, schedules);
    ARRAY_EACH (kept, schedules) {
        const char *path = anonymous ? strstr(kept->name, "replay=") : NULL;
        char *hidden = path ? memory_format("%.*sreplay=schedule_%zu", (int)(path - kept->name), kept->name,
                                            (size_t)(kept - schedules->at) + 1)
                            : NULL;
        wire_text(wire, hidden ? &hidden : &kept->name);
        wire_replay(wire, &kept->replay);
        wire_require(wire, is_self_contained(kept));
        free(hidden);
    }
}

bool write_schedules(Wire *wire, const SectionRequest *request) {
    KeptSchedules kept = request->opened->kept;
    wire_schedules(wire, &kept, request->anonymous);
    return true;
}

void read_schedules(Wire *wire, Opened *opened) {
    wire_schedules(wire, &opened->kept, false);
}

/* In layout 1, every note has its place and none has a revision. */
static bool is_first_layout(const Wire *wire) {
    return wire_reads(wire) && wire->layout == 1;
}

static void wire_anchor(Wire *wire, const Trace *trace, Anchor *anchor) {
    if (is_first_layout(wire))
        WIRE(wire, anchor->thread, trace->threads.count - 1);
    else
        WIRE_ID_OR_NONE(wire, anchor->thread, trace->threads.count);
    WIRE(wire, anchor->position,
         anchor->thread == NO_THREAD ? 0 : thread_instrs(&trace->threads.at[anchor->thread]));
}

static void wire_notes(Wire *wire, const Trace *trace, Notes *notes) {
    WIRE_LIST(wire, notes);
    ARRAY_EACH (note, notes) {
        WIRE(wire, note->id, UINT64_MAX);
        wire_anchor(wire, trace, &note->first);
        wire_anchor(wire, trace, &note->last);
        wire_text(wire, &note->text);
        if (is_first_layout(wire))
            note->revision = note_revision_by_text(note);
        else
            WIRE(wire, note->revision, UINT64_MAX);
    }
}

bool write_notes(Wire *wire, const SectionRequest *request) {
    Notes notes = request->opened->notes;
    wire_notes(wire, request->opened->trace, &notes);
    return true;
}

void read_notes(Wire *wire, Opened *opened) {
    wire_notes(wire, opened->trace, &opened->bundled_notes);
}
