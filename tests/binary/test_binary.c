#include "support/check.h"

#include "base/files.h"
#include "binary/binary.h"
#include "binary/decoder.h"
#include "binary/names.h"

#include <stdlib.h>
#include <string.h>

static const Symbol *named(const SymbolList *symbols, const char *name) {
    ARRAY_EACH (symbol, symbols)
        if (symbol->name && strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

/* Runs the commands in a new folder, where they make a file "a". */
static Binary *made_by(const char *commands, Error *error) {
    const char *folder = scratch_folder();
    char *command = memory_format("cd %s && cp %s/bin/indexer whole && %s", folder, INDEXER_PATH, commands),
         *path = memory_format("%s/a", folder);
    free(run_shell(0, command));
    Binary *binary = binary_open(path, (SearchFolders){&folder, 1}, error);
    free(command);
    free(path);
    return binary;
}

static void assert_has_names_and_lines(Binary *binary) {
    const Symbol *merge = named(binary_functions(binary), "merge");
    assert_non_null(merge);
    assert_ptr_equal(symbols_at(binary_functions(binary), merge->end - 1), merge);
    assert_non_null(named(binary_data(binary), "index_lock"));
    assert_string_equal(path_name(debug_line_at(binary_debug_info(binary), merge->start).file), "indexer.c");
    binary_free(binary);
}

static void names_come_from_the_binary_or_its_debug_file(void **state) {
    (void)state;
    Error error;
    assert_has_names_and_lines(made_by("cp whole a", &error));
    assert_has_names_and_lines(made_by(
        "objcopy --only-keep-debug whole a.dbg && objcopy --strip-all --add-gnu-debuglink=a.dbg whole a",
        &error));
    assert_has_names_and_lines(made_by(
        "id=$(readelf -n whole | sed -n 's/.*Build ID: //p' | sed 's|..|&/|') && mkdir -p .build-id/${id%/*} && "
        "objcopy --only-keep-debug whole .build-id/$id.debug && objcopy --strip-all whole a",
        &error));
}

static void debug_information_may_be_packed_or_in_debuginfods_cache(void **state) {
    (void)state;
    Error error;
    assert_has_names_and_lines(made_by("objcopy --compress-debug-sections=zstd whole a", &error));
    setenv("DEBUGINFOD_CACHE_PATH", scratch_folder(), true);
    assert_has_names_and_lines(made_by(
        "home=$DEBUGINFOD_CACHE_PATH/$(readelf -n whole | sed -n 's/.*Build ID: //p') && mkdir $home && "
        "objcopy --only-keep-debug whole $home/debuginfo && objcopy --strip-all whole a",
        &error));
    unsetenv("DEBUGINFOD_CACHE_PATH");
    Binary *mini = made_by("objcopy --only-keep-debug whole mini && objcopy --strip-debug mini && xz mini && "
                           "objcopy --strip-all --add-section .gnu_debugdata=mini.xz whole a",
                           &error);
    assert_non_null(named(binary_functions(mini), "merge"));
    binary_free(mini);
}

static void only_the_unit_of_an_address_is_read(void **state) {
    (void)state;
    Binary *binary = made_by(
        "echo 'static int one(volatile int *a) { return *a * 3; }\nint two(int *a) { return one(a); }' >two.c && "
        "echo 'int main(void) { return 0; }' >main.c && cc -O2 -g -o a two.c main.c",
        &(Error){0});
    const SourceScope *scope =
        debug_scope_at(binary_debug_info(binary), named(binary_functions(binary), "two")->start).scope;
    assert_string_equal(scope->function->name, "one");
    assert_string_equal(scope->caller->function->name, "two");
    assert_int_equal(scope->call.line, 2);
    assert_int_equal(debug_info_use(binary_debug_info(binary)).units_read, 1);
    assert_true(debug_info_use(binary_debug_info(binary)).units >= 2);
    binary_free(binary);
}

static void a_static_programs_stubs_have_their_names(void **state) {
    (void)state;
    Binary *binary =
        made_by("echo 'int main(void) { return 0; }' >main.c && cc -static -o a main.c", &(Error){0});
    assert_non_null(named(binary_functions(binary), "strlen@plt"));
    assert_non_null(named(binary_functions(binary), "strcmp@plt"));
    assert_non_null(named(binary_functions(binary), "memcpy@plt"));
    binary_free(binary);
}

static void short_names_keep_what_a_reader_needs(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"std::vector<int, std::allocator<int> >::push_back", "std::vector::push_back"},
        {"(anonymous namespace)::f(int) const", "f"},
        {"main(int, char**)::{lambda(int)#2}::operator()", "main::lambda"},
        {"main::$_0::operator()", "main::lambda"},
        {"std::operator==<char>", "std::operator=="},
        {"std::operator<< <std::char_traits<char> >", "std::operator<<"},
        {"Ptr<T>::operator->", "Ptr::operator->"},
        {"operator new(unsigned long)", "operator new"},
        {"It<int> std::find<It<int> >(It<int>, int)", "std::find"},
        {"name[abi:cxx11]", "name"},
        {"<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop", "alloc::vec::Vec::drop"},
        {"app::main::{{closure}}::{{closure}}", "app::main::closure"},
        {"main.(*Store).Admit", "main.(*Store).Admit"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *brief = short_name(CASES[i][0]);
        assert_string_equal(brief, CASES[i][1]);
        free(brief);
    }
}

static void a_stripped_function_keeps_its_bounds(void **state) {
    (void)state;
    Binary *whole = made_by("cp whole a", &(Error){0}),
           *stripped = made_by("objcopy --strip-all whole a", &(Error){0});
    const Symbol *merge = named(binary_functions(whole), "merge"),
                 *bounded = symbols_at(binary_functions(stripped), merge->start + 9);
    assert_null(bounded->name);
    assert_true(bounded->start == merge->start && bounded->end == merge->end);
    binary_free(whole);
    binary_free(stripped);
}

static void stubs_are_named_and_cold_parts_join_their_function(void **state) {
    (void)state;
    Binary *binary = made_by(
        "printf '%s\\n' 'int puts(const char *); int hot(void) { return puts(\"\") + 1; }' "
        "'static int part(void) __asm__(\"hot.cold\"); static int part(void) { return 2; }' "
        "'int __hot(void) __attribute__((alias(\"hot\"))); void *keep = part;' | cc -x c -shared -fPIC -o a -",
        &(Error){0});
    const SymbolList *functions = binary_functions(binary);
    assert_non_null(named(functions, "puts@plt"));
    assert_null(named(functions, "__hot"));
    assert_int_equal(named(functions, "hot.cold")->function, named(functions, "hot")->start);
    binary_free(binary);
}

static void a_damaged_binary_is_refused_with_the_cause(void **state) {
    (void)state;
    Error error;
    assert_null(made_by("head -c 5000 whole >a", &error));
    assert_contains(error.message, "cut short");
    assert_null(made_by("echo text >a", &error));
    assert_contains(error.message, "no ELF file");
}

static void names_are_demangled(void **state) {
    (void)state;
    static const char *const CASES[][2] = {{"_ZN4shop4CartIlE3addElPKc", "shop::Cart<long>::add"},
                                           {"_Znwm@plt", "operator new@plt"},
                                           {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
                                           {"_RNvCs1234_5crate4main", "crate::main"},
                                           {"_start", "_start"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *name = demangled(CASES[i][0], false);
        assert_string_equal(name, CASES[i][1]);
        free(name);
    }
}

static void instructions_are_worded_and_atomic_ones_known(void **state) {
    (void)state;
    static const struct {
        const char *words;
        Architecture architecture;
        Encoding encoding;
        bool atomic;
    } CASES[] = {
        {"lock cmpxchg [rdi], edx", ARCH_X86_64, {4, {0xf0, 0x0f, 0xb1, 0x17}}, true},
        {"xchg [rdi], rax", ARCH_X86_64, {3, {0x48, 0x87, 0x07}}, true},
        {"add [edi], eax", ARCH_X86, {2, {0x01, 0x07}}, false},
        {"stlxr w1, w2, [x0]", ARCH_AARCH64, {4, {0x02, 0xfc, 0x01, 0x88}}, true},
        {"stlr w2, [x0]", ARCH_AARCH64, {4, {0x02, 0xfc, 0x9f, 0x88}}, false},
        {"strex r1, r2, [r0]", ARCH_ARM, {4, {0x92, 0x1f, 0x80, 0xe1}}, true},
        {"bx lr", ARCH_ARM, {2, {0x70, 0x47}}, false},
        {"bytes 06", ARCH_X86_64, {1, {0x06}}, false},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Disassembler *disassembler = disassembler_new(CASES[i].architecture);
        Text text = {0};
        disassemble(disassembler, &CASES[i].encoding, 0x1000, &text);
        assert_string_equal(text.at, CASES[i].words);
        assert_int_equal(concurrency_of(CASES[i].architecture, &CASES[i].encoding) >= CONCURRENCY_SWAP,
                         CASES[i].atomic);
        ARRAY_FREE(&text);
        disassembler_free(disassembler);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_come_from_the_binary_or_its_debug_file),
        cmocka_unit_test(debug_information_may_be_packed_or_in_debuginfods_cache),
        cmocka_unit_test(only_the_unit_of_an_address_is_read),
        cmocka_unit_test(a_static_programs_stubs_have_their_names),
        cmocka_unit_test(short_names_keep_what_a_reader_needs),
        cmocka_unit_test(a_stripped_function_keeps_its_bounds),
        cmocka_unit_test(stubs_are_named_and_cold_parts_join_their_function),
        cmocka_unit_test(a_damaged_binary_is_refused_with_the_cause),
        cmocka_unit_test(names_are_demangled),
        cmocka_unit_test(instructions_are_worded_and_atomic_ones_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
