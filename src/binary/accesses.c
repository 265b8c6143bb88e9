#include "binary/accesses.h"

#include "base/memory.h"

#include <Zydis/Zydis.h>
#include <string.h>

typedef struct {
    ZydisDecodedInstruction whole;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoding;

static Flow flow_of(const Decoding *decoding) {
    const bool is_direct = decoding->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (decoding->whole.mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL: return FLOW_SYSCALL;
    case ZYDIS_MNEMONIC_SYSENTER: return FLOW_SYSENTER;
    case ZYDIS_MNEMONIC_INT: return decoding->operands[0].imm.value.u == 0x80 ? FLOW_SYSCALL : FLOW_NEXT;
    case ZYDIS_MNEMONIC_JMP: return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL: return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_XEND: return FLOW_NEXT;
    default: break;
    }
    const ZydisInstructionCategory category = decoding->whole.meta.category;
    return category == ZYDIS_CATEGORY_RET       ? FLOW_RETURN
           : category == ZYDIS_CATEGORY_COND_BR ? FLOW_CONDITIONAL
                                                : FLOW_NEXT;
}

static bool is_conditional(const ZydisDecodedInstruction *whole) {
    switch (whole->mnemonic) {
    case ZYDIS_MNEMONIC_BSF:
    case ZYDIS_MNEMONIC_BSR:
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ: return true;
    default:
        return whole->meta.category == ZYDIS_CATEGORY_CMOV || whole->meta.category == ZYDIS_CATEGORY_FCMOV;
    }
}

static bool is_string(const ZydisDecodedInstruction *whole) {
    return whole->meta.category == ZYDIS_CATEGORY_STRINGOP ||
           whole->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

/* Only the two that compare have a second kind of repeat. */
static bool repeats(const ZydisDecodedInstruction *whole) {
    const bool compares = (whole->opcode | 9) == 0xaf;
    return is_string(whole) && whole->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                                                    (compares ? ZYDIS_ATTRIB_HAS_REPNE : 0));
}

static bool saves_state(const ZydisDecodedInstruction *whole) {
    return whole->meta.category == ZYDIS_CATEGORY_XSAVE || whole->meta.category == ZYDIS_CATEGORY_XSAVEOPT;
}

/* DynamoRIO sizes a few operands otherwise than the processor's manual does. */
static uint16_t bytes_of(const Decoding *decoding, const ZydisDecodedOperand *operand) {
    const uint16_t bytes = operand->size / 8, first_bytes = decoding->operands[0].size / 8;
    const bool is_evex = decoding->whole.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    switch (decoding->whole.mnemonic) {
    case ZYDIS_MNEMONIC_CLWB: return 1;
    case ZYDIS_MNEMONIC_UNPCKLPS:
    case ZYDIS_MNEMONIC_UNPCKLPD: return 8;
    case ZYDIS_MNEMONIC_CVTTPS2PI:
    case ZYDIS_MNEMONIC_VINSERTF32X8:
    case ZYDIS_MNEMONIC_VINSERTI32X8:
    case ZYDIS_MNEMONIC_VINSERTF64X4:
    case ZYDIS_MNEMONIC_VINSERTI64X4: return 16;
    case ZYDIS_MNEMONIC_PUNPCKLBW:
    case ZYDIS_MNEMONIC_PUNPCKLWD:
    case ZYDIS_MNEMONIC_PUNPCKLDQ: return MAX(bytes, 8);
    case ZYDIS_MNEMONIC_VMOVDDUP: return first_bytes;
    case ZYDIS_MNEMONIC_VPSLLW:
    case ZYDIS_MNEMONIC_VPSLLD:
    case ZYDIS_MNEMONIC_VPSLLQ:
    case ZYDIS_MNEMONIC_VPSRAW:
    case ZYDIS_MNEMONIC_VPSRAD:
    case ZYDIS_MNEMONIC_VPSRLW:
    case ZYDIS_MNEMONIC_VPSRLD:
    case ZYDIS_MNEMONIC_VPSRLQ: return is_evex ? bytes : first_bytes;
    default: return saves_state(&decoding->whole) && bytes > sizeof(uint32_t) ? 0 : bytes;
    }
}

static AccessKind read_kind(const ZydisDecodedInstruction *whole) {
    switch (whole->mnemonic) {
    case ZYDIS_MNEMONIC_PREFETCHT0: return ACCESS_PREFETCH_T0;
    case ZYDIS_MNEMONIC_PREFETCHT1: return ACCESS_PREFETCH_T1;
    case ZYDIS_MNEMONIC_PREFETCHT2: return ACCESS_PREFETCH_T2;
    case ZYDIS_MNEMONIC_PREFETCHNTA: return ACCESS_PREFETCH_NTA;
    case ZYDIS_MNEMONIC_PREFETCH:
    case ZYDIS_MNEMONIC_PREFETCHW: return ACCESS_PREFETCH;
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT: return ACCESS_FLUSH;
    default: return ACCESS_LOAD;
    }
}

/* Negative for any but a general register. */
static int general_number(ZydisRegister name) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) : -1;
}

static Access access_of(const Decoding *decoding, const ZydisDecodedOperand *operand, AccessKind kind) {
    const ZydisDecodedOperandMem *memory = &operand->mem;
    Access access = {memory->disp.value, bytes_of(decoding, operand), (uint8_t)kind};
    const bool is_implied = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    const bool is_stack = is_implied && memory->segment == ZYDIS_REGISTER_SS &&
                          decoding->whole.mnemonic != ZYDIS_MNEMONIC_MOVDIR64B;
    const bool has_segment =
        !is_stack && (is_implied || decoding->whole.attributes & ZYDIS_ATTRIB_HAS_SEGMENT);
    const int base = general_number(memory->base);
    if (is_stack && kind == ACCESS_STORE)
        access.displacement = -access.bytes;
    if (!has_segment && memory->index == ZYDIS_REGISTER_NONE)
        access.form = base >= 0 ? ADDRESS_BASED : memory->base ? ADDRESS_RELATIVE : ADDRESS_ABSOLUTE;
    if (access.form == ADDRESS_BASED)
        access.base =
            (uint8_t)(base +
                      (ZydisRegisterGetClass(memory->base) == ZYDIS_REGCLASS_GPR32 ? GENERAL_REGISTERS : 0));
    return access;
}

static void add_accesses(const Decoding *decoding, ZydisOperandActions actions, AccessKind kind,
                         DecodedInstr *instr) {
    for (const ZydisDecodedOperand *operand = decoding->operands;
         operand < decoding->operands + decoding->whole.operand_count; operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || !(operand->actions & actions) ||
            instr->access_count == MOST_ACCESSES)
            continue;
        /* To DynamoRIO, saving the processor's state only writes. */
        if (kind == ACCESS_LOAD && saves_state(&decoding->whole) &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            continue;
        instr->gathers |= operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
        instr->accesses[instr->access_count++] = access_of(decoding, operand, kind);
    }
}

/* DynamoRIO runs a request to Valgrind, four rotations and an exchange, as one instruction that sets rdx. */
static bool decode_valgrind_request(const uint8_t *bytes, size_t size, DecodedInstr *instr) {
    static const char REQUEST[] =
        "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33\x48\x87\xdb";
    *instr = (DecodedInstr){.writes = 1 << 2, .length = sizeof REQUEST - 1};
    return size >= instr->length && memcmp(bytes, REQUEST, instr->length) == 0;
}

bool decode_accesses(const uint8_t *bytes, size_t size, DecodedInstr *instr) {
    if (decode_valgrind_request(bytes, size, instr))
        return true;
    ZydisDecoder decoder;
    Decoding decoding;
    const ZydisDecodedInstruction *whole = &decoding.whole;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoding.whole, decoding.operands)))
        return false;
    *instr = (DecodedInstr){.length = whole->length,
                            .flow = (uint8_t)flow_of(&decoding),
                            .is_conditional = is_conditional(whole),
                            .repeats = repeats(whole)};
    if (instr->flow >= FLOW_JUMP && instr->flow < FLOW_INDIRECT_JUMP)
        instr->target = (int32_t)decoding.operands[0].imm.value.s;
    /* DynamoRIO takes the reading of a shadow stack for a hint, and sees no write where a transaction starts.
     */
    if (whole->mnemonic == ZYDIS_MNEMONIC_NOP || whole->mnemonic == ZYDIS_MNEMONIC_RDSSPD ||
        whole->mnemonic == ZYDIS_MNEMONIC_RDSSPQ || whole->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
        return true;
    for (const ZydisDecodedOperand *operand = decoding.operands;
         operand < decoding.operands + whole->operand_count; operand++) {
        const bool is_written = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        const bool moves_on = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && is_string(whole);
        const int number = is_written ? general_number(operand->reg.value)
                           : moves_on ? general_number(operand->mem.base)
                                      : -1;
        instr->writes |= (uint16_t)(number < 0 ? 0 : 1 << number);
    }
    add_accesses(&decoding, ZYDIS_OPERAND_ACTION_MASK_READ, read_kind(whole), instr);
    add_accesses(&decoding, ZYDIS_OPERAND_ACTION_MASK_WRITE, ACCESS_STORE, instr);
    return true;
}
