/* modules.log, and as an image within it an ELF file. */
#include "exercise.h"

#include "binary/binary.h"
#include "binary/modules_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    ModulesLog log = {0};
    modules_log_parse((const char *)data, size, &log, &error);
    ARRAY_EACH (segment, &log.segments)
        REQUIRE(segment->start < segment->end && segment->module < log.modules.count);
    ARRAY_EACH (module, &log.modules) {
        Binary *binary =
            module->image.count ? binary_of_image(module->image.at, module->image.count, &error) : NULL;
        const SymbolList *functions = binary ? binary_functions(binary) : &(SymbolList){0};
        ARRAY_EACH (symbol, functions)
            REQUIRE(symbol->start < symbol->end && symbols_at(functions, symbol->start) == symbol);
        binary_free(binary);
    }
    modules_log_free(&log);
    return 0;
}
