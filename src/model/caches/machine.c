#include "model/caches/machine.h"

#include "base/files.h"
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { KILO = 1024, MEGA = KILO * KILO, MOST_CYCLES = 1000000 };

const Machine USUAL_MACHINE = {
    {{32 * (uint64_t)KILO, 8}, {32 * (uint64_t)KILO, 8}, {MEGA, 16, 12}, {32 * (uint64_t)MEGA, 16, 48}},
    300,
    120,
    3};

static const char *const LEVEL_WORDS[LEVEL_COUNT] = {"l1i", "l1d", "l2", "ll"};
static const char UNITS[] = "KMG";

#define SHAPE_RULE "the size is at most 4G, and a multiple of 64 bytes for each way"

static bool read_shape(const char *size_text, const char *ways_text, CacheShape *shape) {
    char *end = NULL;
    const double number = strspn(size_text, "0123456789.") ? strtod(size_text, &end) : 0;
    const char *unit = number > 0 && *end ? strchr(UNITS, toupper((unsigned char)*end)) : NULL;
    const double size = unit ? ldexp(number, 10 * (int)(unit - UNITS + 1)) : number;
    const uint64_t bytes = size >= 1 && size <= 0x1p32 && size == floor(size) ? (uint64_t)size : 0;
    const char *rest = bytes ? end + (unit != NULL) : "?";
    uint64_t ways = 0;
    if (rest[strspn(rest, "iBb ")] || !ways_text || !parse_count(ways_text + strspn(ways_text, " "), &ways) ||
        ways < 1 || ways > CACHE_MOST_WAYS || bytes % (ways * CACHE_LINE_BYTES))
        return false;
    *shape = (CacheShape){bytes, (uint32_t)ways, shape->cycles};
    return true;
}

bool cache_shape_parse(const char *text, CacheShape *shape, Error *error) {
    char *copy = memory_format("%s", text), *ways = copy;
    strsep(&ways, ",");
    const bool ok = read_shape(copy, ways, shape);
    free(copy);
    return ok || FAIL_USAGE(error,
                            "'%s' is not a size and its ways, as in 32K,8; " SHAPE_RULE
                            ". For the index cache, see --cache-dir",
                            text);
}

static bool read_cycles(const char *text, uint32_t *cycles, Error *error) {
    uint64_t count;
    if (!parse_count(text, &count) || count > MOST_CYCLES)
        return FAIL_USAGE(error, "'%s' is not a number of cycles", text);
    *cycles = (uint32_t)count;
    return true;
}

static Word host_fact(int index, const char *name) {
    Text text = {0};
    char *path = memory_format("/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
    const Word fact =
        format_word("%s", file_read_all(path, &text, &(Error){0}) && text.count ? text_trim(text.at) : "");
    free(path);
    ARRAY_FREE(&text);
    return fact;
}

/* The kernel lists them from the first level to the last. */
static bool read_host(Machine *machine, Error *error) {
    CacheLevel unified = LEVEL_L2;
    CacheShape shape = {0};
    for (int i = 0; read_shape(host_fact(i, "size").text, host_fact(i, "ways_of_associativity").text, &shape);
         i++) {
        const char type = *host_fact(i, "type").text;
        const CacheLevel level = type == 'I'                      ? LEVEL_L1I
                                 : type == 'D'                    ? LEVEL_L1D
                                 : *host_fact(i + 1, "size").text ? unified
                                                                  : LEVEL_LL;
        unified = level == LEVEL_L2 ? LEVEL_LL : unified;
        machine->levels[level] = (CacheShape){shape.bytes, shape.ways, USUAL_MACHINE.levels[level].cycles};
    }
    return machine->levels[LEVEL_L1D].bytes ||
           FAIL(error, "this system does not say what caches it has; name them, as in l1d=32K:8,ll=8M:16");
}

static bool read_level(CacheLevel level, char *value, Machine *machine, Error *error) {
    CacheShape *shape = &machine->levels[level];
    const char *size = text_trim(strsep(&value, ":")), *ways = strsep(&value, ":");
    shape->cycles = USUAL_MACHINE.levels[level].cycles;
    if (!read_shape(size, ways, shape))
        return FAIL_USAGE(error, "%s takes a size and its ways, as in 32K:8; " SHAPE_RULE,
                          LEVEL_WORDS[level]);
    if (value && level <= LEVEL_L1D)
        return FAIL_USAGE(error, "%s takes no latency, since ipc covers its hits", LEVEL_WORDS[level]);
    return !value || read_cycles(text_trim(value), &shape->cycles, error);
}

static bool read_setting(char *value, Machine *machine, Error *error) {
    const char *name = text_trim(strsep(&value, "="));
    if (!value && strcmp(name, "host") == 0)
        return read_host(machine, error);
    for (CacheLevel level = 0; value && level < LEVEL_COUNT; level++)
        if (strcasecmp(name, LEVEL_WORDS[level]) == 0)
            return read_level(level, text_trim(value), machine, error);
    if (value && strcmp(name, "memory") == 0)
        return read_cycles(text_trim(value), &machine->memory_cycles, error);
    if (value && strcmp(name, "transfer") == 0)
        return read_cycles(text_trim(value), &machine->transfer_cycles, error);
    if (value && strcmp(name, "ipc") == 0)
        return (parse_number(text_trim(value), &machine->ipc) && machine->ipc >= 0.01 &&
                machine->ipc <= 100) ||
               FAIL_USAGE(error, "ipc is a number from 0.01 to 100");
    return FAIL_USAGE(
        error, "'%s' is not host, or one of l1i, l1d, l2, ll, memory, transfer and ipc with its value", name);
}

bool machine_parse(const char *text, Machine *machine, Error *error) {
    char *copy = memory_format("%s", text);
    bool ok = true, names_levels = false;
    *machine = USUAL_MACHINE;
    memset(machine->levels, 0, sizeof machine->levels);
    for (char *rest = copy; ok && rest;)
        ok = read_setting(strsep(&rest, ","), machine, error);
    free(copy);
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++)
        names_levels |= machine->levels[level].bytes != 0;
    if (!names_levels)
        memcpy(machine->levels, USUAL_MACHINE.levels, sizeof machine->levels);
    return ok && (machine->levels[LEVEL_L1D].bytes ||
                  FAIL_USAGE(error, "the levels that are named are all that exist, so name l1d too"));
}

void machine_describe(const Machine *machine, Text *text) {
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        const CacheShape *shape = &machine->levels[level];
        uint64_t size = shape->bytes;
        size_t unit = 0;
        for (; size && size % KILO == 0 && UNITS[unit]; unit++)
            size /= KILO;
        if (size)
            text_append(text, "%s=%" PRIu64 "%.*s:%" PRIu32 "%s,", LEVEL_WORDS[level], size, unit > 0,
                        UNITS + unit - (unit > 0), shape->ways,
                        level > LEVEL_L1D ? format_word(":%" PRIu32, shape->cycles).text : "");
    }
    text_append(text, "memory=%" PRIu32 ",transfer=%" PRIu32 ",ipc=%g", machine->memory_cycles,
                machine->transfer_cycles, machine->ipc);
}
