#include "store/note_files.h"

#include <dirent.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/files.h"

enum { NOTE_VERSION = 1 };

#define NOTE_NAME "%016" PRIx64 ".json"

char *notes_folder(const Trace *trace) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    uint32_t sum = 0;
    ARRAY_EACH (thread, &trace->threads) {
        const uint64_t facts[] = {thread->history.facts.tid, thread_instrs(thread)};
        sum = checksum_crc32(sum, facts, sizeof facts);
    }
    const Word name = format_word("corelanes/notes/%" PRIu64 "-%08" PRIx32, trace->first_timestamp_us, sum);
    return state && *state == '/' ? memory_format("%s/%s", state, name.text)
           : home && *home        ? memory_format("%s/.local/state/%s", home, name.text)
                                  : NULL;
}

static bool read_anchor(const Trace *trace, json_t *object, Anchor *anchor) {
    json_int_t thread, instruction;
    if (json_unpack(object, "{sI sI}", "thread", &thread, "instruction", &instruction) != 0 ||
        (uint64_t)thread >= trace->threads.count || instruction < 1)
        return false;
    *anchor = (Anchor){(ThreadId)thread, (uint64_t)instruction - 1};
    return anchor->position < thread_instrs(&trace->threads.at[thread]);
}

/* NULL if all is well. */
static const char *read_note(const Trace *trace, json_t *root, Note *note) {
    json_t *first, *last;
    const char *text;
    if (json_integer_value(json_object_get(root, "version")) > NOTE_VERSION)
        return "it is from a newer corelanes";
    if (json_unpack(root, "{ss so so}", "text", &text, "first", &first, "last", &last) != 0 ||
        !read_anchor(trace, first, &note->first) || !read_anchor(trace, last, &note->last))
        return "it is damaged";
    note->text = (char *)text;
    return NULL;
}

void notes_load(const Trace *trace, Notes *notes, Messages *warnings) {
    char *folder = notes_folder(trace);
    DIR *listing = folder ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        Note note = {strtoull(entry->d_name, NULL, 16)};
        if (strcmp(entry->d_name, format_word(NOTE_NAME, note.id).text) != 0)
            continue;
        char *path = memory_format("%s/%s", folder, entry->d_name);
        Text contents = {0};
        const char *start = file_read_all(path, &contents, &(Error){0}) ? text_string(&contents) : "";
        json_t *root = json_loads(start + (text_starts_with(start, "\xef\xbb\xbf") ? 3 : 0), 0, NULL);
        const char *fault = read_note(trace, root, &note);
        if (fault)
            ARRAY_PUSH(warnings, memory_format("%s: this note is not shown, since %s", path, fault));
        else
            notes_put(notes, note);
        json_decref(root);
        ARRAY_FREE(&contents);
        free(path);
    }
    if (listing)
        closedir(listing);
    free(folder);
}

/* The time in microseconds, and below that a part of the pid; or the next that has no file. */
static uint64_t new_id(const char *folder) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (uint64_t id = ((uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / NS_PER_US) << 12 |
                       (uint64_t)getpid() % 4096;
         ; id += 4096) {
        char *path = memory_format("%s/" NOTE_NAME, folder, id);
        const bool is_free = access(path, F_OK) != 0;
        free(path);
        if (is_free)
            return id;
    }
}

static json_t *json_anchor(Anchor anchor) {
    return json_pack("{sI sI}", "thread", (json_int_t)anchor.thread, "instruction",
                     (json_int_t)anchor.position + 1);
}

static bool write_note(const char *folder, const Note *note, Error *error) {
    json_t *text = json_string(note->text ? note->text : "");
    if (!text)
        return FAIL(error, "a note has to be UTF-8, which this locale is not");
    json_t *root = memory_require(json_pack("{si so so so}", "version", NOTE_VERSION, "text", text, "first",
                                            json_anchor(note->first), "last", json_anchor(note->last)));
    char *path = memory_format("%s/" NOTE_NAME, folder, note->id);
    NewFile file;
    bool ok = new_file_open(&file, path, error);
    if (ok) {
        json_dumpf(root, file.stream, JSON_INDENT(2));
        fputc('\n', file.stream);
        ok = new_file_close(&file, true, error);
    }
    free(path);
    json_decref(root);
    return ok;
}

bool note_store(const Trace *trace, Note *note, Error *error) {
    char *folder = notes_folder(trace);
    if (!folder)
        return FAIL(error, "there is no home folder for notes; set XDG_STATE_HOME");
    note->id = note->id ? note->id : new_id(folder);
    const bool ok = (!trace_owns_folder(trace, folder) ||
                     FAIL(error, "%s is in a trace folder; set XDG_STATE_HOME to another place", folder)) &&
                    path_make_folders(folder, error) && write_note(folder, note, error);
    free(folder);
    return ok;
}
