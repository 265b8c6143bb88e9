#include "store/note_files.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/sort.h"

#include <dirent.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NOTE_VERSION = 2 };

/* NULL without a home. */
static char *notes_root(void) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    return state && *state == '/' ? memory_format("%s/corelanes/notes", state)
           : home && *home        ? memory_format("%s/.local/state/corelanes/notes", home)
                                  : NULL;
}

static uint64_t first_seen_us(const Thread *thread) {
    return thread_timestamp_us(thread, 0);
}

static uint64_t last_seen_us(const Thread *thread) {
    return thread_timestamp_us(thread, thread_sightings(thread) - 1);
}

/* Writing */

/* JSON numbers are too short for these. */
static json_t *json_id(uint64_t id) {
    return json_string(format_word("%016" PRIx64, id).text);
}

static json_t *json_timestamp(uint64_t timestamp_us) {
    return json_string(format_word("%" PRIu64, timestamp_us).text);
}

static uint64_t timestamp_at(const Thread *thread, uint64_t position) {
    return thread_timestamp_us(thread, span_at_position(thread, position));
}

static json_t *json_anchor(const Trace *trace, Anchor anchor) {
    const Thread *thread = &trace->threads.at[anchor.thread];
    return json_pack("{sI sI sI so sI}", "pid", (json_int_t)thread->history.facts.pid, "tid",
                     (json_int_t)thread->history.facts.tid, "instruction", (json_int_t)anchor.position + 1,
                     "timestamp", json_timestamp(timestamp_at(thread, anchor.position)), "of",
                     (json_int_t)thread_instrs(thread));
}

typedef struct {
    uint64_t start_us, end_us;
} Lifetime;

static Lifetime lifetime_of(const Trace *trace, uint32_t workload) {
    Lifetime life = {UINT64_MAX, 0};
    ARRAY_EACH (thread, &trace->threads)
        if (thread->workload == workload)
            life =
                (Lifetime){MIN(life.start_us, first_seen_us(thread)), MAX(life.end_us, last_seen_us(thread))};
    return life;
}

/* One without text needs no place. */
static json_t *json_note(const Trace *trace, const Note *note, uint64_t replaced, Lifetime life) {
    json_t *root = json_pack("{si so so so? ss}", "version", NOTE_VERSION, "id", json_id(note->id),
                             "revision", json_id(note->revision), "replaces",
                             replaced ? json_id(replaced) : NULL, "text", note->text);
    if (root && *note->text)
        json_object_update_new(root, json_pack("{so so so so}", "first", json_anchor(trace, note->first),
                                               "last", json_anchor(trace, note->last), "recorded_from",
                                               json_timestamp(life.start_us), "recorded_to",
                                               json_timestamp(life.end_us)));
    return root;
}

static bool write_note(const Trace *trace, const char *root, const Note *note, uint64_t replaced,
                       Error *error) {
    const Thread *thread = &trace->threads.at[note->first.thread == NO_THREAD ? 0 : note->first.thread];
    const Lifetime life = lifetime_of(trace, thread->workload);
    char *folder = memory_format("%s/%" PRIu64, root, life.start_us),
         *path = memory_format("%s/%016" PRIx64 ".json", folder, note->revision);
    json_t *object = json_note(trace, note, replaced, life);
    NewFile file;
    bool ok = (object || FAIL(error, "a note has to be UTF-8, which this locale is not")) &&
              (!trace_owns_folder(trace, folder) ||
               FAIL(error, "%s is in a trace folder; set XDG_STATE_HOME to another place", folder)) &&
              path_make_folders(folder, error) && new_file_open(&file, path, error);
    if (ok) {
        json_dumpf(object, file.stream, JSON_INDENT(2));
        fputc('\n', file.stream);
        ok = new_file_close(&file, true, error);
    }
    json_decref(object);
    free(path);
    free(folder);
    return ok;
}

/* The time in microseconds, which a write outlasts, and below that a part of the pid. */
static uint64_t new_id(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ((uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / NS_PER_US) << 12 |
           (uint64_t)getpid() % 4096;
}

bool note_store(const Trace *trace, Note *note, Error *error) {
    if (*note->text && (note->first.thread == NO_THREAD || note->last.thread == NO_THREAD))
        return FAIL(error, "this trace lacks that note's place; open the whole recording to change it");
    char *root = notes_root();
    if (!root)
        return FAIL(error, "there is no home folder for notes; set XDG_STATE_HOME");
    Note next = *note;
    next.revision = new_id();
    next.id = note->id ? note->id : next.revision;
    const bool ok = write_note(trace, root, &next, note->revision, error);
    *note = ok ? next : *note;
    free(root);
    return ok;
}

/* Reading */

typedef struct {
    const Trace *trace;
    const char *root;
    Notes found;
    Map replaced;    /* revisions */
    Map removed_ids; /* by files of version 1, which name no revision */
    Messages *warnings;
} Loader;

/* A folder of notes, and how it stands to the trace. */
typedef struct {
    bool is_ours;      /* it is named for a time at which one of our threads starts */
    KeyedList threads; /* for version 1: the value is each ThreadId, in the order that its notes count them;
                          or none */
} Folder;

static uint64_t number_in(json_t *object, const char *key, int base) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? strtoull(text, NULL, base) : 0;
}

static uint64_t integer_in(json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

/* Timestamps that were made up tell nothing apart, so there the thread's length has to agree too. */
static Anchor find_anchor(const Trace *trace, json_t *object) {
    const uint64_t tid = integer_in(object, "tid"), position = integer_in(object, "instruction") - 1;
    ARRAY_EACH (thread, &trace->threads)
        if (thread->history.facts.tid == tid && position < thread_instrs(thread) &&
            timestamp_at(thread, position) == number_in(object, "timestamp", 10) &&
            (thread->times_real || thread_instrs(thread) == integer_in(object, "of")))
            return (Anchor){(ThreadId)(thread - trace->threads.at), position};
    return (Anchor){NO_THREAD};
}

static bool is_of_same_recording(const Trace *trace, json_t *root) {
    const Lifetime life = {number_in(root, "recorded_from", 10), number_in(root, "recorded_to", 10)};
    const uint64_t pid = integer_in(json_object_get(root, "first"), "pid");
    ARRAY_EACH (thread, &trace->threads)
        if (thread->times_real && first_seen_us(thread) >= life.start_us &&
            first_seen_us(thread) <= life.end_us &&
            (thread->history.facts.pid == pid || first_seen_us(thread) == life.start_us))
            return true;
    return false;
}

static bool has_anchors(json_t *root, const char *thread_key) {
    json_int_t ignored;
    return json_unpack(root, "{s{sI sI} s{sI sI}}", "first", thread_key, &ignored, "instruction", &ignored,
                       "last", thread_key, &ignored, "instruction", &ignored) == 0;
}

static void add_found(Loader *loader, Note note) {
    if (note.first.thread == NO_THREAD || note.last.thread == NO_THREAD)
        note.first = note.last = (Anchor){NO_THREAD};
    notes_add(&loader->found, note);
}

static bool read_version_2(Loader *loader, json_t *root, const char *text) {
    const Note note = {number_in(root, "id", 16), find_anchor(loader->trace, json_object_get(root, "first")),
                       find_anchor(loader->trace, json_object_get(root, "last")), (char *)text,
                       number_in(root, "revision", 16)};
    if (!note.revision || (*text && !has_anchors(root, "tid")))
        return false;
    *map_at(&loader->replaced, number_in(root, "replaces", 16)) = 1;
    if (note.first.thread != NO_THREAD || is_of_same_recording(loader->trace, root))
        add_found(loader, note);
    return true;
}

static Anchor count_anchor(const Trace *trace, const Folder *folder, json_t *object) {
    const uint64_t nth = integer_in(object, "thread"), position = integer_in(object, "instruction") - 1;
    const ThreadId id = nth < folder->threads.count ? (ThreadId)folder->threads.at[nth].value : NO_THREAD;
    return id != NO_THREAD && position < thread_instrs(&trace->threads.at[id]) ? (Anchor){id, position}
                                                                               : (Anchor){NO_THREAD};
}

/* Such a note counts threads in the order of the files that were open, and its id is its file's name. */
static bool read_version_1(Loader *loader, const Folder *folder, json_t *root, const char *text,
                           const char *name) {
    const bool is_named_by_id = strspn(name, "0123456789abcdef") == 16;
    Note note = {is_named_by_id ? strtoull(format_word("%.16s", name).text, NULL, 16)
                                : checksum_hash_text(0, name),
                 count_anchor(loader->trace, folder, json_object_get(root, "first")),
                 count_anchor(loader->trace, folder, json_object_get(root, "last")), (char *)text};
    note.revision = note_revision_by_text(&note);
    const bool is_placed = note.first.thread != NO_THREAD && note.last.thread != NO_THREAD;
    if (!has_anchors(root, "thread") || (folder->threads.count && !is_placed))
        return false;
    if (!*text)
        *map_at(&loader->removed_ids, note.id) = 1;

    /* A copy in today's format will still find its place when the files change. */
    const size_t known = loader->found.count;
    if (folder->is_ours)
        add_found(loader, note);
    if (is_placed && loader->found.count > known)
        write_note(loader->trace, loader->root, &note, 0, &(Error){0});
    return true;
}

static void read_file(Loader *loader, const Folder *folder, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    Text contents = {0};
    const bool readable = file_read_all(path, &contents, &(Error){0});
    const char *start = readable ? text_string(&contents) : "";
    json_t *root = json_loads(start + (text_starts_with(start, "\xef\xbb\xbf") ? 3 : 0), 0, NULL);
    const uint64_t version = integer_in(root, "version");
    const char *text = json_string_value(json_object_get(root, "text"));
    const bool ok = text && version <= NOTE_VERSION &&
                    (version == NOTE_VERSION ? read_version_2(loader, root, text)
                                             : read_version_1(loader, folder, root, text, path_name(path)));
    if (!ok && folder->is_ours)
        messages_add(loader->warnings, memory_format("%s: this note is not shown, since %s", path,
                                                     !readable                ? "it cannot be read"
                                                     : version > NOTE_VERSION ? "it is from a newer corelanes"
                                                                              : "it is damaged"));
    json_decref(root);
    ARRAY_FREE(&contents);
}

static bool has_checksum(const Trace *trace, const KeyedList *threads, uint32_t wanted) {
    uint32_t sum = 0;
    ARRAY_EACH (entry, threads) {
        const uint64_t facts[] = {entry->key, thread_instrs(&trace->threads.at[entry->value])};
        sum = checksum_crc32(sum, facts, sizeof facts);
    }
    return sum == wanted;
}

/* A folder of version 1 is named by a checksum of its threads. They may be all of ours or one workload's, in
 * our order or in that of their tids, which is the order of the names that DynamoRIO gives to files. */
static KeyedList threads_with_checksum(const Trace *trace, uint32_t wanted) {
    KeyedList threads = {0};
    for (uint32_t workload = 0; workload <= trace->workload_count; workload++) {
        threads.count = 0;
        for (ThreadId id = 0; id < trace->threads.count; id++)
            if (workload == trace->workload_count || trace->threads.at[id].workload == workload)
                ARRAY_PUSH(&threads, (Keyed){trace->threads.at[id].history.facts.tid, id});
        if (has_checksum(trace, &threads, wanted))
            return threads;
        ARRAY_SORT_BY_KEY(&threads);
        if (has_checksum(trace, &threads, wanted))
            return threads;
    }
    ARRAY_FREE(&threads);
    return threads;
}

static Folder folder_named(const Trace *trace, const char *name) {
    char *end;
    const uint64_t start_us = strtoull(name, &end, 10);
    Folder folder = {trace->times_real && start_us == trace->first_timestamp_us};
    ARRAY_EACH (thread, &trace->threads)
        folder.is_ours |= thread->times_real && first_seen_us(thread) == start_us;
    if (*end == '-' && (folder.is_ours || start_us == trace->first_timestamp_us))
        folder.threads = threads_with_checksum(trace, (uint32_t)strtoul(end + 1, NULL, 16));
    folder.is_ours |= folder.threads.count > 0;
    return folder;
}

static int is_visible(const struct dirent *entry) {
    return *entry->d_name != '.';
}

/* In order, so that a folder of version 2 comes before those of version 1 for its time. */
static Messages paths_within(const char *folder) {
    struct dirent **entries = NULL;
    Messages paths = {0};
    for (int i = 0, count = scandir(folder, &entries, is_visible, alphasort); i < count; i++) {
        ARRAY_PUSH(&paths, memory_format("%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

static void read_folder(Loader *loader, const char *path) {
    Folder folder = folder_named(loader->trace, path_name(path));
    Messages files = paths_within(path);
    ARRAY_EACH (file, &files)
        read_file(loader, &folder, *file);
    messages_free(&files);
    ARRAY_FREE(&folder.threads);
}

Notes notes_load(const Trace *trace, const Notes *bundled, Messages *warnings) {
    char *root = notes_root();
    Loader loader = {trace, root, .warnings = warnings};
    Messages folders = root ? paths_within(root) : (Messages){0};
    ARRAY_EACH (folder, &folders)
        read_folder(&loader, *folder);
    ARRAY_EACH (note, bundled)
        if (!map_get(&loader.removed_ids, note->id))
            notes_add(&loader.found, *note);

    Notes notes = {0};
    size_t unplaced = 0;
    ARRAY_EACH (note, &loader.found) {
        if (map_get(&loader.replaced, note->revision))
            continue;
        notes_add(&notes, *note);
        unplaced += note->first.thread == NO_THREAD;
    }
    if (unplaced)
        messages_add(
            warnings,
            memory_format(
                "this trace lacks the place of %s, as if a file were missing or cut short; the Notes view has the words",
                format_plural(unplaced, "note").text));
    notes_free(&loader.found);
    map_free(&loader.replaced);
    map_free(&loader.removed_ids);
    messages_free(&folders);
    free(root);
    return notes;
}
