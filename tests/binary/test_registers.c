/* What instructions read and write, from their bytes. */
#include "support/check.h"

#include <string.h>

#include "binary/decoder.h"

static void append_names(Text *text, const uint8_t *numbers, size_t room) {
    for (const uint8_t *number = numbers; number < numbers + room && *number; number++) {
        if (*number < FIRST_GENERAL)
            text_append(text, *number == REGISTER_STACK ? " sp" : " flags");
        else
            text_append(text, " %c%d", "rvk"[*number / 32 - 1], *number % 32);
    }
}

static void assert_flow(Registers registers, const char *expected) {
    Text text = {0};
    append_names(&text, registers.written, COUNT_OF(registers.written));
    text_append(&text, " <-");
    append_names(&text, registers.read, COUNT_OF(registers.read));
    assert_string_equal(text.at + 1, expected);
    ARRAY_FREE(&text);
}

static void aarch64_follows_the_manual(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"add", "x0, x1, x2, lsl #3", "r0 <- r1 r2"},
        {"cmp", "x1, #0x1e", "flags <- r1"},
        {"tst", "w1, w0", "flags <- r1 r0"},
        {"fcmpe", "d0, #0.0", "flags <- v0"},
        {"ccmp", "x1, x2, #0, ne", "flags <- r1 r2 flags"},
        {"subs", "xzr, x1, x2", "flags <- r1 r2"},
        {"csel", "x0, x1, x2, eq", "r0 <- r1 r2 flags"},
        {"lsl", "x3, x2, #3", "r3 <- r2"},
        {"movz", "x0, #0xb1", "r0 <-"},
        {"movk", "x0, #0x1, lsl #16", "r0 <- r0"},
        {"mov", "v0.s[1], w1", "v0 <- v0 r1"},
        {"umov", "w1, v0.b[3]", "r1 <- v0"},
        {"bic", "v1.8h, #0xf", "v1 <- v1"},
        {"bic", "x1, x2, x3", "r1 <- r2 r3"},
        {"mrs", "x0, s3_3_c4_c2_1", "r0 <-"},
        {"msr", "tpidr_el0, x21", "<- r21"},
        {"svc", "#0", "<-"},
        {"dc", "zva, x3", "<- r3"},
        {"ldr", "x0, [x1, x2]", "r0 <- r1 r2"},
        {"ldrb", "w0, [x1, #1]!", "r0 r1 <- r1"},
        {"ldp", "x29, x30, [sp, #16]", "r29 r30 <- sp"},
        {"ld1", "{v1.16b}, [x2], x3", "v1 r2 <- r2 r3"},
        {"stp", "x29, x30, [sp, #-0x10]!", "sp <- r29 r30 sp"},
        {"stlr", "w1, [x0]", "<- r1 r0"},
        {"stlxr", "w3, w1, [x0]", "r3 <- r1 r0"},
        {"ldaddal", "w1, w2, [x0]", "r2 <- r1 r0"},
        {"casa", "w1, w2, [x0]", "r1 <- r1 r2 r0"},
        {"cbz", "x4, #0x400", "<- r4"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_flow(aarch64_registers(CASES[i][0], CASES[i][1]), CASES[i][2]);
}

static Registers decoded(Architecture architecture, const char *bytes, size_t size) {
    Disassembler *disassembler = disassembler_new(architecture);
    Encoding encoding = {.size = (uint8_t)size};
    memcpy(encoding.bytes, bytes, size);
    const Registers registers = decode_registers(disassembler, &encoding, 0x1000);
    disassembler_free(disassembler);
    return registers;
}

static void bytes_give_registers_or_nothing_known(void **state) {
    (void)state;
    assert_flow(decoded(ARCH_AARCH64, "\x3f\x78\x00\xf1", 4), "flags <- r1");        /* cmp x1, #0x1e */
    assert_flow(decoded(ARCH_X86_64, "\xc5\xfb\x93\xc0", 4), "r0 <- k0");            /* kmovd eax, k0 */
    assert_flow(decoded(ARCH_X86_64, "\x62\xf1\x75\x48\xfe\xc2", 6), "v0 <- v1 v2"); /* vpaddd, unmasked */
    assert_true(decoded(ARCH_X86_64, "\x90", 1).known);
    assert_false(decoded(ARCH_AARCH64, "\xff\xff\xff\xff", 4).known);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aarch64_follows_the_manual),
        cmocka_unit_test(bytes_give_registers_or_nothing_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
