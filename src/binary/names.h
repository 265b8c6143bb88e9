/* The names of functions, as compilers, authors and readers want them. The caller frees each result. */
#pragma once

#include <stdbool.h>

/* A C++ or Rust name as its source has it, and any other as it is. */
char *demangled(const char *symbol, bool with_parameters);
/* Without the endings that a compiler gives to the pieces and copies of a function: .cold, .isra.0 and so on.
 */
char *without_piece_ending(const char *name);
/* A demangled name without template arguments and parameters. A lambda's is "main::lambda". */
char *short_name(const char *name);

/* Whether it is of a language's own library. The name may be mangled. */
bool is_library_name(const char *name);
bool is_library_file(const char *path);
