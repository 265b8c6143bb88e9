#include "binary/decoder.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <stdlib.h>
#include <string.h>

static bool is_x86(Architecture architecture) {
    return architecture == ARCH_X86 || architecture == ARCH_X86_64;
}

/* An exchange locks by itself, and others by a prefix. */
static Concurrency concurrency_x86(const Encoding *encoding) {
    static const uint8_t PREFIXES[] = {0x66, 0x67, 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0xf2, 0xf3, 0xf0};
    enum { LOCK = 0xf0, REX = 0x40, EXCHANGE = 0x86, ESCAPE = 0x0f, EXCHANGE_AND_ADD = 0xc0 };
    const uint8_t *opcode = encoding->bytes, *end = opcode + encoding->size;
    if (encoding->size == 2 && opcode[0] == 0xf3 && opcode[1] == 0x90)
        return CONCURRENCY_PAUSE;
    bool is_locked = false;
    for (; opcode < end && ((*opcode & 0xf0) == REX || memchr(PREFIXES, *opcode, sizeof PREFIXES)); opcode++)
        is_locked |= *opcode == LOCK;
    if (opcode + 1 >= end || (!is_locked && (*opcode & ~1) != EXCHANGE))
        return CONCURRENCY_NONE;
    if (*opcode == ESCAPE)
        return (opcode[1] & ~1) == EXCHANGE_AND_ADD ? CONCURRENCY_FETCH : CONCURRENCY_SWAP;
    if ((*opcode & ~1) == EXCHANGE)
        return opcode[1] >> 6 == 3 ? CONCURRENCY_NONE : CONCURRENCY_SWAP;
    return CONCURRENCY_UPDATE;
}

static Concurrency concurrency_aarch64(uint32_t word) {
    const bool is_exclusive_or_compare =
        (word & 0x3f000000) == 0x08000000 && (word & 0x00a00000) != 0x00800000;
    if (word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf) /* yield, wfe, isb */
        return CONCURRENCY_PAUSE;
    if ((word & 0x3f200c00) == 0x38200000)
        return word & 0x8000 ? CONCURRENCY_SWAP : CONCURRENCY_FETCH;
    return is_exclusive_or_compare ? CONCURRENCY_SWAP : CONCURRENCY_NONE;
}

Concurrency concurrency_of(Architecture architecture, const Encoding *encoding) {
    uint32_t word;
    memcpy(&word, encoding->bytes, sizeof word);
    if (architecture == ARCH_AARCH64)
        return concurrency_aarch64(word);
    if (architecture == ARCH_ARM) /* strex, in A32 and in Thumb */
        return (word & 0x0f900ff0) == 0x01800f90 || (word & 0xfff0) == 0xe840 ? CONCURRENCY_SWAP
                                                                              : CONCURRENCY_NONE;
    return concurrency_x86(encoding);
}

struct Disassembler {
    Architecture architecture;
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    csh capstone; /* 0 unless it is Arm */
};

Disassembler *disassembler_new(Architecture architecture) {
    Disassembler *disassembler = NEW(Disassembler, 1);
    disassembler->architecture = architecture;
    if (is_x86(architecture)) {
        const bool wide = architecture == ARCH_X86_64;
        ZydisDecoderInit(&disassembler->decoder,
                         wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                         wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
        ZydisFormatterInit(&disassembler->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
        ZydisFormatterSetProperty(&disassembler->formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
        ZydisFormatterSetProperty(&disassembler->formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                  (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    } else if (architecture != ARCH_UNKNOWN) {
        cs_open(architecture == ARCH_ARM ? CS_ARCH_ARM : CS_ARCH_ARM64, CS_MODE_ARM, &disassembler->capstone);
        cs_option(disassembler->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    }
    return disassembler;
}

void disassembler_free(Disassembler *disassembler) {
    if (disassembler && disassembler->capstone)
        cs_close(&disassembler->capstone);
    free(disassembler);
}

static bool disassemble_x86(const Disassembler *disassembler, const Encoding *encoding, uint64_t address,
                            Text *text) {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char words[256];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&disassembler->decoder, encoding->bytes, encoding->size,
                                             &instruction, operands)) ||
        !ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&disassembler->formatter, &instruction, operands,
                                                      instruction.operand_count_visible, words, sizeof words,
                                                      address, NULL)))
        return false;
    text_append(text, "%s", words);
    return true;
}

/* NULL if it is no instruction. To be freed with cs_free(). */
static cs_insn *decode_arm(const Disassembler *disassembler, const Encoding *encoding, uint64_t address) {
    cs_insn *instruction;
    if (disassembler->architecture == ARCH_ARM)
        cs_option(disassembler->capstone, CS_OPT_MODE,
                  address & 1 || encoding->size == 2 ? CS_MODE_THUMB : CS_MODE_ARM);
    return cs_disasm(disassembler->capstone, encoding->bytes, encoding->size, address & ~UINT64_C(1), 1,
                     &instruction)
               ? instruction
               : NULL;
}

static bool disassemble_arm(const Disassembler *disassembler, const Encoding *encoding, uint64_t address,
                            Text *text) {
    cs_insn *instruction = decode_arm(disassembler, encoding, address);
    if (!instruction)
        return false;
    text_append(text, "%s%s%s", instruction->mnemonic, *instruction->op_str ? " " : "", instruction->op_str);
    cs_free(instruction, 1);
    return true;
}

void disassemble(Disassembler *disassembler, const Encoding *encoding, uint64_t address, Text *text) {
    if (is_x86(disassembler->architecture)
            ? disassemble_x86(disassembler, encoding, address, text)
            : disassembler->capstone && disassemble_arm(disassembler, encoding, address, text))
        return;
    text_append(text, "bytes");
    for (size_t i = 0; i < encoding->size; i++)
        text_append(text, " %02x", encoding->bytes[i]);
}

/* Registers */

static int number_of_x86(ZydisRegister name) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    switch (ZydisRegisterGetClass(whole ? whole : name)) {
    case ZYDIS_REGCLASS_GPR64:
        return whole == ZYDIS_REGISTER_RSP ? REGISTER_STACK : FIRST_GENERAL + ZydisRegisterGetId(whole);
    case ZYDIS_REGCLASS_ZMM: return FIRST_VECTOR + ZydisRegisterGetId(whole);
    case ZYDIS_REGCLASS_MASK: return FIRST_MASK + ZydisRegisterGetId(name);
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX: return FIRST_FLOAT + ZydisRegisterGetId(name);
    case ZYDIS_REGCLASS_FLAGS: return REGISTER_FLAGS;
    default: return 0;
    }
}

static Registers registers_of_x86(const Disassembler *disassembler, const Encoding *encoding) {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    Registers found = {.known = ZYAN_SUCCESS(ZydisDecoderDecodeFull(&disassembler->decoder, encoding->bytes,
                                                                    encoding->size, &instruction, operands))};
    if (!found.known || instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
        return found;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + instruction.operand_count;
         operand++) {
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK && operand->reg.value == ZYDIS_REGISTER_K0)
            continue; /* there it stands for no mask */
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            registers_read(&found, number_of_x86(operand->mem.base));
            registers_read(&found, number_of_x86(operand->mem.index));
        }
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
            registers_read(&found, number_of_x86(operand->reg.value));
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            registers_write(&found, number_of_x86(operand->reg.value));
    }
    return found;
}

static Registers registers_of_arm32(const Disassembler *disassembler, const cs_insn *instruction) {
    cs_regs read, written;
    uint8_t reads = 0, writes = 0;
    Registers found = {.known = cs_regs_access(disassembler->capstone, instruction, read, &reads, written,
                                               &writes) == CS_ERR_OK};
    for (size_t i = 0; i < reads; i++)
        registers_read(&found, arm_register_number(cs_reg_name(disassembler->capstone, read[i])));
    for (size_t i = 0; i < writes; i++)
        registers_write(&found, arm_register_number(cs_reg_name(disassembler->capstone, written[i])));
    return found;
}

Registers decode_registers(Disassembler *disassembler, const Encoding *encoding, uint64_t address) {
    if (is_x86(disassembler->architecture))
        return registers_of_x86(disassembler, encoding);
    cs_insn *instruction = disassembler->capstone ? decode_arm(disassembler, encoding, address) : NULL;
    if (!instruction)
        return (Registers){0};
    const Registers found = disassembler->architecture == ARCH_ARM
                                ? registers_of_arm32(disassembler, instruction)
                                : aarch64_registers(instruction->mnemonic, instruction->op_str);
    cs_free(instruction, 1);
    return found;
}
