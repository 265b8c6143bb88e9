#pragma once

typedef enum {
    EXIT_DONE,
    EXIT_FAILED,
    EXIT_USAGE,
    EXIT_DAMAGED, /* results were given, but part of the trace was unreadable */
    EXIT_CHANGED, /* a --fail-if test held */
} ExitStatus;

/* The whole program. */
ExitStatus cli_run(int argc, char **argv);
