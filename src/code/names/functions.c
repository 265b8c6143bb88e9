#include "code/names/functions.h"

#include "base/checksum.h"
#include "base/files.h"
#include "binary/names.h"

#include <inttypes.h>
#include <string.h>

#define UNKNOWN_MODULE "[unknown]"

typedef struct {
    const Trace *trace;
    const Programs *programs;
    Functions *written, *compiled;
    Map module_numbers, compiled_ids, written_ids; /* each plus 1 */
} Joiner;

static uint32_t number_of(Map *numbers, uint64_t key) {
    uint64_t *number = map_at(numbers, key);
    if (!*number)
        *number = numbers->count;
    return (uint32_t)(*number - 1);
}

static char *name_by_address(const CodePlace *place, const LoadedModule *module) {
    if (place->address == UNKNOWN_CODE_ADDRESS)
        return memory_format("[unknown code]");
    const char *lead = place->origin == ORIGIN_INSIDE ? INSIDE : "";
    return module->name ? memory_format("%s%s+0x%" PRIx64, lead, module->name, place->address - module->base)
                        : memory_format("%s0x%" PRIx64, lead, place->address);
}

/* Processes share the functions of a binary. Code outside any module is only known within its process's log.
 */
static Function function_in(Joiner *joiner, ThreadId thread, const LoadedModule *module,
                            const CodePlace *place) {
    const uint64_t key = module->binary ? binary_fingerprint(module->binary)
                         : module->path
                             ? checksum_hash_text(0, module->path)
                             : (uint64_t)program_fingerprint(program_of(joiner->programs, thread)) << 16 |
                                   joiner->trace->threads.at[thread].workload;
    return (Function){.module = module->name ? module->name : UNKNOWN_MODULE,
                      number_of(&joiner->module_numbers, key),
                      module->binary,
                      .is_own = place->is_own,
                      module->is_loader,
                      module->is_runtime};
}

static FunctionId join_compiled(Joiner *joiner, ThreadId thread, const LoadedModule *module,
                                const CodePlace *place) {
    Function function = function_in(joiner, thread, module, place);
    const FunctionId id = number_of(&joiner->compiled_ids,
                                    (uint64_t)function.module_number << 48 ^ (place->address - module->base) ^
                                        (uint64_t)(place->origin == ORIGIN_INSIDE) << 47);
    if (id < joiner->compiled->count)
        return id;
    const uint64_t address = place->address - module->bias;
    const Symbol *symbol = place->origin != ORIGIN_BINARY ? NULL
                           : module->binary
                               ? symbols_at(binary_functions(module->binary), address)
                               : program_generated_at(program_of(joiner->programs, thread), address);
    const SourceScope *scope =
        symbol && module->scopes ? debug_scope_at(module->scopes, address).scope : NULL;
    function.source = scope ? scope_outermost(scope)->function : NULL;
    function.declared = scope ? function.source->declared : (SourceLine){symbol ? symbol->file : NULL};
    function.symbol = symbol ? symbol->name : NULL;
    function.has_name = function.symbol != NULL;
    function.name = function.symbol ? demangled(function.symbol, false) : name_by_address(place, module);
    ARRAY_PUSH(joiner->compiled, function);
    return id;
}

/* The function is added if the key is new, and then takes its name from the symbol. */
static FunctionId join_written(Joiner *joiner, uint64_t key, Function function) {
    const FunctionId id = number_of(&joiner->written_ids, key + function.module_number);
    if (id < joiner->written->count)
        return id;
    char *whole = without_piece_ending(function.symbol ? function.symbol : function.name);
    function.name = demangled(whole, false);
    function.has_name = function.symbol != NULL;
    free(whole);
    ARRAY_PUSH(joiner->written, function);
    return id;
}

static FunctionId join_inlined(Joiner *joiner, ThreadId thread, const LoadedModule *module,
                               const CodePlace *place) {
    Function function = function_in(joiner, thread, module, place);
    const SourceScope *scope =
        module->scopes && !map_get(&joiner->written_ids, place->key + function.module_number)
            ? debug_scope_at(module->scopes, place->address - module->bias).scope
            : NULL;
    while (scope && scope->function->key != place->key)
        scope = scope->caller;
    function.source = scope ? scope->function : NULL;
    function.symbol = scope ? scope->function->name : "[inlined]";
    function.declared = scope ? scope->function->declared : (SourceLine){0};
    const FunctionId id = join_written(joiner, place->key, function);
    joiner->written->at[id].is_inlined = true;
    return id;
}

static bool is_piece(const Function *function) {
    char *whole = function->symbol ? without_piece_ending(function->symbol) : NULL;
    const bool differs = whole && strcmp(whole, function->symbol) != 0;
    free(whole);
    return differs;
}

/* Without debug information, a piece is of the static function of its name and file, or else the exported
 * one. */
static FunctionId written_of(Joiner *joiner, FunctionId compiled) {
    Function function = joiner->compiled->at[compiled];
    if (function.source && (!function.symbol || (function.is_own && text_starts_with(function.symbol, "_Z"))))
        function.symbol = function.source->name;
    if (function.source || !function.symbol)
        return join_written(
            joiner, function.source ? function.source->key : checksum_hash(0, &compiled, sizeof compiled),
            function);
    char *whole = without_piece_ending(function.symbol), *plain = demangled(whole, true);
    const uint64_t exported = checksum_hash_text(0, plain),
                   in_file = function.declared.file ? checksum_hash_text(exported, function.declared.file)
                                                    : exported;
    free(whole);
    free(plain);
    const bool is_exported = is_piece(&function) &&
                             !map_get(&joiner->written_ids, in_file + function.module_number) &&
                             map_get(&joiner->written_ids, exported + function.module_number);
    return join_written(joiner, is_exported ? exported : in_file, function);
}

/* Parameters make names long, so only overloads get them. */
static void tell_overloads_apart(Functions *functions, bool joins_pieces) {
    Map uses = {0}, firsts = {0};
    ARRAY_EACH (function, functions) {
        ++*map_at(&uses, checksum_hash_text(function->module_number, function->name));
        uint64_t *first = map_at(&firsts, function->module_number);
        *first = *first ? *first : (uint64_t)(function - functions->at) + 1;
        function->first_of_module = (FunctionId)(*first - 1);
    }
    ARRAY_EACH (function, functions) {
        if (!function->symbol ||
            map_get(&uses, checksum_hash_text(function->module_number, function->name)) == 1)
            continue;
        char *whole = without_piece_ending(function->symbol);
        free(function->name);
        function->name = demangled(joins_pieces ? whole : function->symbol, true);
        free(whole);
    }
    map_free(&uses);
    map_free(&firsts);
}

FunctionPair **name_functions(const Trace *trace, const Programs *programs, const ThreadCode *threads,
                              Functions *written, Functions *compiled, Task *task) {
    Joiner joiner = {trace, programs, written, compiled};
    FunctionPair **pairs = NEW(FunctionPair *, trace->threads.count);
    task_begin(task, "Naming functions", trace->threads.count, false);
    for (ThreadId id = 0; id < trace->threads.count; id++, task_advance(task, 1)) {
        FunctionPair *pair = pairs[id] = NEW(FunctionPair, threads[id].functions.count);
        ARRAY_EACH (place, &threads[id].functions) {
            const LoadedModule module = place->module == NO_MODULE ? (LoadedModule){0}
                                                                   : program_module(program_of(programs, id),
                                                                                    (ModuleId)place->module);
            *pair++ = place->origin == ORIGIN_INLINED
                          ? (FunctionPair){join_inlined(&joiner, id, &module, place), NO_FUNCTION}
                          : (FunctionPair){NO_FUNCTION, join_compiled(&joiner, id, &module, place)};
        }
    }
    FunctionId *wholes = NEW(FunctionId, compiled->count);
    for (int pieces = 0; pieces < 2; pieces++)
        for (FunctionId id = 0; id < compiled->count; id++)
            if (is_piece(&compiled->at[id]) == pieces)
                wholes[id] = written_of(&joiner, id);
    for (ThreadId id = 0; id < trace->threads.count; id++)
        for (FunctionPair *pair = pairs[id]; pair < pairs[id] + threads[id].functions.count; pair++)
            pair->written = pair->compiled == NO_FUNCTION ? pair->written : wholes[pair->compiled];
    tell_overloads_apart(written, true);
    tell_overloads_apart(compiled, false);
    label_functions(written);
    label_functions(compiled);
    free(wholes);
    map_free(&joiner.module_numbers);
    map_free(&joiner.compiled_ids);
    map_free(&joiner.written_ids);
    return pairs;
}

/* Labels */

typedef enum { DETAIL_NONE, DETAIL_FILE, DETAIL_LINE, DETAIL_WHOLE_NAME, DETAIL_COUNT } LabelDetail;

static char *label_of(const Function *function, LabelDetail detail) {
    const SourceLine place = function->declared;
    if (!function->has_name || detail == DETAIL_WHOLE_NAME)
        return memory_format("%s", function->name);
    char *brief = short_name(function->name),
         *label = detail == DETAIL_NONE || !place.file ? memory_format("%s", brief)
                  : detail == DETAIL_FILE || !place.line
                      ? memory_format("%s:%s", path_name(place.file), brief)
                      : memory_format("%s:%d:%s", path_name(place.file), place.line, brief);
    free(brief);
    return label;
}

/* The program's own get the least detail that tells them apart, unless only a very long name would. */
void label_functions(Functions *functions) {
    enum { LONGEST_WHOLE_NAME = 60 };
    for (LabelDetail detail = DETAIL_NONE; detail < DETAIL_COUNT; detail++) {
        Map uses = {0};
        ARRAY_EACH (function, functions) {
            if (function->label && !function->is_own)
                continue;
            char *label = label_of(function, detail);
            ++*map_at(&uses, checksum_hash_text(function->module_number, label));
            free(label);
        }
        ARRAY_EACH (function, functions) {
            if (function->label)
                continue;
            function->label = label_of(function, detail);
            const bool is_shared =
                function->is_own &&
                map_get(&uses, checksum_hash_text(function->module_number, function->label)) > 1;
            if (!is_shared && (detail < DETAIL_WHOLE_NAME || strlen(function->label) <= LONGEST_WHOLE_NAME))
                continue;
            free(function->label);
            function->label = detail == DETAIL_WHOLE_NAME ? label_of(function, DETAIL_NONE) : NULL;
        }
        map_free(&uses);
    }
}

void functions_free(Functions *functions) {
    ARRAY_EACH (function, functions) {
        free(function->name);
        free(function->label);
    }
    ARRAY_FREE(functions);
}
