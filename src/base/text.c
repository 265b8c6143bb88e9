#include "base/text.h"

#include <ctype.h>
#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <wctype.h>

bool text_init(void) {
    const bool utf8 = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    if (!utf8)
        setlocale(LC_CTYPE, "C.UTF-8");
    return utf8;
}

/* text_next(), with 0 for what cannot be shown. */
static wchar_t next_printable(const char **text) {
    wchar_t character = (unsigned char)**text;
    if (character >= ' ' && character <= '~') {
        ++*text;
        return character;
    }
    mbstate_t state = {0};
    const size_t length = mbrtowc(&character, *text, strnlen(*text, 4), &state);
    const bool valid = length >= 1 && length <= 4;
    *text += valid ? length : 1;
    const bool is_mark =
        valid && (iswalpha((wint_t)character) || iswctype((wint_t)character, wctype("combining")));
    return valid && iswprint((wint_t)character) && (wcwidth(character) > 0 || is_mark) ? character : 0;
}

wchar_t text_next(const char **text) {
    const wchar_t character = next_printable(text);
    return character ? character : L'?';
}

int text_columns(const char *text) {
    int columns = 0;
    while (*text)
        columns += wcwidth(text_next(&text));
    return columns;
}

char text_to_ascii(wchar_t character) {
    static const wchar_t SYMBOLS[] = L"µ–−…·≈×→←↑↓▸◂▾▴─━│┃╷┬┴┌┐└┘╭╮╰╯█▇▆▅▄▃▂▁▀░▒▚╱▏▎▍▌▋▊▉┄";
    static const char NEAREST[] = "u--~.~x><^v><v^-=|||++++++++++###==___\"-%%/||||###-";
    _Static_assert(COUNT_OF(SYMBOLS) == COUNT_OF(NEAREST), "one ASCII character for each symbol");
    if (character <= '~')
        return (char)character;
    const wchar_t *symbol = wcschr(SYMBOLS, character);
    return (char)(symbol ? NEAREST[symbol - SYMBOLS] : '?');
}

void text_write(FILE *out, const char *text, bool ascii) {
    while (*text) {
        const char *start = text;
        const wchar_t character = text_next(&text);
        if (ascii && wcwidth(character) == 0)
            continue;
        if (ascii || character <= '~')
            putc(text_to_ascii(character), out);
        else
            fwrite(start, 1, (size_t)(text - start), out);
    }
}

void text_append(Text *text, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    ARRAY_RESERVE(text, text->count + length + 1);
    vsnprintf(text->at + text->count, length + 1, format, again);
    text->count += length;
    va_end(again);
    va_end(arguments);
}

void text_append_printable(Text *text, const char *raw) {
    text_append(text, "%s", "");
    while (*raw)
        text_append(text, "%lc", (wint_t)text_next(&raw));
}

static bool is_printable(const char *text) {
    while (*text)
        if (!next_printable(&text))
            return false;
    return true;
}

void text_append_argument(Text *text, const char *raw) {
    bool plain = *raw != '\0';
    for (const char *at = raw; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at));
    if (plain) {
        text_append(text, " %s", raw);
        return;
    }
    /* $'...' spells out the bytes that must not reach a terminal. */
    const bool printable = is_printable(raw);
    text_append(text, printable ? " '" : " $'");
    for (const unsigned char *at = (const unsigned char *)raw; *at; at++) {
        if (printable && *at == '\'')
            text_append(text, "'\\''");
        else if (printable || (*at >= ' ' && *at <= '~' && !strchr("'\\", *at)))
            text_append(text, "%c", *at);
        else
            text_append(text, "\\%03o", *at);
    }
    text_append(text, "'");
}

void text_append_option(Text *text, const char *name, const char *raw) {
    text_append(text, " %s", name);
    text_append_argument(text, raw);
}

bool messages_add(Messages *messages, char *message) {
    ARRAY_EACH (known, messages) {
        if (strcmp(*known, message) == 0) {
            free(message);
            return false;
        }
    }
    ARRAY_PUSH(messages, message);
    return true;
}

void messages_add_all(Messages *messages, const Messages *others) {
    ARRAY_EACH (other, others)
        messages_add(messages, memory_format("%s", *other));
}

void messages_free(Messages *messages) {
    ARRAY_EACH (message, messages)
        free(*message);
    ARRAY_FREE(messages);
}

bool text_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_ends_with(const char *text, const char *end) {
    const size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

static size_t edit_distance(const char *word, const char *candidate) {
    const size_t length = strlen(candidate);
    size_t *costs = NEW(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        costs[j] = j;
    for (; *word; word++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced = diagonal + (*word != candidate[j - 1]);
            diagonal = costs[j];
            costs[j] = MIN(replaced, MIN(costs[j], costs[j - 1]) + 1);
        }
    }
    const size_t distance = costs[length];
    free(costs);
    return distance;
}

void spelling_offer(Spelling *spelling, const char *candidate) {
    const bool abbreviates = *spelling->word && text_starts_with(candidate, spelling->word);
    const size_t distance = abbreviates ? 0 : edit_distance(spelling->word, candidate);
    const size_t length = strlen(spelling->word), close = length < 4 ? 1 : MAX(length / 3, 2);
    if (distance <= close && distance < length && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}

const char *text_after_mark(const char *text) {
    return text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}
