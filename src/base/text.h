/* Text is UTF-8 inside the program. Names from files are arbitrary bytes until they pass through here. */
#pragma once

#include "base/memory.h"

#include <stdio.h>
#include <wchar.h>

/* Call once, first. Makes the C library read UTF-8, and returns whether the user's locale did already. */
bool text_init(void);

/* Takes one character from a string that is not at its end. Control characters, invisible characters
 * and invalid bytes come back as '?'. A combining mark comes by itself, and has no width. */
wchar_t text_next(const char **text);
int text_columns(const char *text);
/* The nearest ASCII character to one of the program's own symbols; '?' for others. */
char text_to_ascii(wchar_t character);
/* Writes what text_next() gives, so never a control character. */
void text_write(FILE *out, const char *text, bool ascii);

/* A string under construction. Empty when zeroed; release it with ARRAY_FREE. */
typedef ARRAY(char) Text;

void text_append(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_append_printable(Text *text, const char *raw);
/* Appends a space and then `raw` as one word of a shell command, quoted if it needs to be. */
void text_append_argument(Text *text, const char *raw);

/* The same for an option and its value. */
void text_append_option(Text *text, const char *name, const char *raw);

static inline const char *text_string(const Text *text) {
    return text->count ? text->at : "";
}

/* Texts that the list borrows. */
typedef ARRAY(const char *) Words;
/* Texts that the list owns. */
typedef ARRAY(char *) Messages;

/* Takes the message, and adds it unless it is there. Returns whether it was new. */
bool messages_add(Messages *messages, char *message);
/* The same for a copy of each of the others. */
void messages_add_all(Messages *messages, const Messages *others);
void messages_free(Messages *messages);

bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
/* Past the byte order mark that some editors start a file with. */
const char *text_after_mark(const char *text);
/* Cuts the white space from both ends, in place. */
char *text_trim(char *text);

/* Finds the nearest spelling: zero it, set `word`, and offer every candidate. `nearest` stays NULL unless one
 * is close enough to be what was meant. */
typedef struct {
    const char *word, *nearest;
    size_t distance;
} Spelling;

void spelling_offer(Spelling *spelling, const char *candidate);
