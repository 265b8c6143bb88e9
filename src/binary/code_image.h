/* The machine code of one binary, without its symbols. Any number of threads may share it. */
#pragma once

#include "base/error.h"
#include "binary/accesses.h"
#include "binary/modules_log.h"

typedef struct CodeImage CodeImage;

/* Reads only the headers. NULL, with the cause, if it is no usable ELF file. */
CodeImage *code_image_open(const char *path, Error *error);
void code_image_free(CodeImage *image);

/* Changes whenever the file does. */
uint64_t code_image_stamp(const CodeImage *image);
/* Whether it starts where the module did, and is as large. A rebuilt one seldom is. */
bool code_image_fits(const CodeImage *image, const Module *module);
/* In microseconds from 1970. */
uint64_t code_image_modified_us(const CodeImage *image);

/* Decodes consecutive instructions from that far into the loaded module, and returns their bytes, which hold
 * as long as the image. NULL, with the cause, if there are not so many. */
const uint8_t *code_image_decode(CodeImage *image, uint64_t offset, DecodedInstr *instrs, size_t count,
                                 Error *error);
