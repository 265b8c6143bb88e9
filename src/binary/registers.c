#include "binary/registers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

static void add_register(uint8_t *list, size_t room, int number) {
    for (size_t i = 0; number && i < room && list[i] != number; i++) {
        if (!list[i]) {
            list[i] = (uint8_t)number;
            return;
        }
    }
}

void registers_read(Registers *registers, int number) {
    add_register(registers->read, COUNT_OF(registers->read), number);
}

void registers_write(Registers *registers, int number) {
    add_register(registers->written, COUNT_OF(registers->written), number);
}

int arm_register_number(const char *name) {
    static const struct {
        const char *name;
        int number;
    } NAMED[] = {{"sp", REGISTER_STACK},     {"wsp", REGISTER_STACK},    {"nzcv", REGISTER_FLAGS},
                 {"cpsr", REGISTER_FLAGS},   {"sb", FIRST_GENERAL + 9},  {"sl", FIRST_GENERAL + 10},
                 {"ip", FIRST_GENERAL + 12}, {"fp", FIRST_GENERAL + 29}, {"lr", FIRST_GENERAL + 30}};
    for (size_t i = 0; name && i < COUNT_OF(NAMED); i++)
        if (strcmp(name, NAMED[i].name) == 0)
            return NAMED[i].number;
    if (!name || !*name || !strchr("xwrpbhsdqvz", *name) || !isdigit((unsigned char)name[1]))
        return 0;
    char *end;
    const int number = (int)(strtoul(name + 1, &end, 10) % 32);
    return *end ? 0
                : number + (strchr("xwr", *name) ? FIRST_GENERAL
                            : *name == 'p'       ? FIRST_MASK
                                                 : FIRST_VECTOR);
}

/* AArch64. An instruction writes its first operand and reads the rest, unless it is one of these. */

#define SETS_FLAGS "cm[pn]|tst|ccm[pn]|fc?(c)mp?(e)"
#define WRITES_NONE                                                                                          \
    "@(" SETS_FLAGS "|st[!xl]*|stlr*|stlur*|msr|prf*|dc|ic|at|tlbi|sys|b|b.*|bl|b?(l)r*|ret*|[ct]b?(n)z)"
#define WRITES_SECOND "@(ld@(add|clr|eor|set|[su]max|[su]min)*|swp*)"
#define KEEPS_SOME_OF_FIRST                                                                                  \
    "@(movk|bf[icm]|bfxil|b[is][tfl]|s[lr]i|tbx|cas*|*ml[as]*|*sra|*aba*|*adalp|*dot|*@(t|tu|tx|h|hr|hru)n2|aes[de]|sha[0-9]*)"
#define WRITES_FLAGS "@(" SETS_FLAGS "|@(ad[dc]|s[ub][bc]|and|bic|n[eg][gc])s)"
#define READS_FLAGS "@(?(f)csel|cs@(inc|inv|neg|et|etm)|cin[cv]|cneg|?(f)ccm*|@(adc|sbc|ngc)?(s)|b.*)"

static bool is_one_of(const char *pattern, const char *mnemonic) {
    return fnmatch(pattern, mnemonic, FNM_EXTMATCH) == 0;
}

/* Gives the next register in the text, or 0 at its end. */
static int next_register(const char **text, const char *end) {
    for (int number; *text < end;) {
        const size_t length = strspn(*text, "abcdefghijklmnopqrstuvwxyz0123456789_");
        const Word word = format_word("%.*s", (int)length, *text);
        *text += MAX(length, 1);
        if ((number = arm_register_number(word.text)))
            return number;
    }
    return 0;
}

/* The bracket that opens an address, and not a vector's lane. The text's end if there is none. */
static const char *address_in(const char *operands) {
    const char *bracket = strchrnul(operands, '[');
    while (*bracket && isdigit((unsigned char)bracket[1]))
        bracket = strchrnul(bracket + 1, '[');
    return bracket;
}

Registers aarch64_registers(const char *mnemonic, const char *operands) {
    Registers found = {.known = true};
    const char *address = address_in(operands), *end = strchr(operands, '\0');
    const char *second = MIN(strchrnul(operands, ','), address);
    const bool swaps = is_one_of(WRITES_SECOND, mnemonic), loads = !swaps && text_starts_with(mnemonic, "ld");
    const char *first_written = swaps ? second : operands;
    const char *end_written = is_one_of(WRITES_NONE, mnemonic) ? operands : loads || swaps ? address : second;
    const bool sets_bits = is_one_of("@(orr|bic)", mnemonic) && text_starts_with(second, ", #");
    const bool keeps_some = is_one_of(KEEPS_SOME_OF_FIRST, mnemonic) || sets_bits ||
                            memchr(operands, '[', (size_t)(end_written - operands));
    const char *at = operands;
    for (int number; (number = next_register(&at, end));) {
        const bool is_written = at > first_written && at <= end_written;
        if (is_written)
            registers_write(&found, number);
        if (!is_written || keeps_some)
            registers_read(&found, number);
    }
    const bool moves_base = *address && strchrnul(address, ']') + 1 < end;
    if (moves_base)
        registers_write(&found, next_register(&address, end));
    if (is_one_of(WRITES_FLAGS, mnemonic))
        registers_write(&found, REGISTER_FLAGS);
    if (is_one_of(READS_FLAGS, mnemonic))
        registers_read(&found, REGISTER_FLAGS);
    return found;
}
