/* What a profile is mostly about, in the program's own code. The loader's start-up is left out. */
#pragma once

#include "code/profile/profile.h"

typedef struct {
    FunctionId function; /* or NO_FUNCTION */
    FunctionId library;  /* that it calls, if that is where the time goes; or NO_FUNCTION */
    double percent;
    bool is_start_up; /* there is hardly anything else */
    bool is_rough;    /* much of the profile was estimated */
} MainFunction;

#define NO_MAIN_FUNCTION ((MainFunction){NO_FUNCTION, NO_FUNCTION})

/* The innermost with most of it, callees included. */
MainFunction main_function(const Profile *profile);
/* The same, unless that is only a thread's role: then the one that runs most, with the libraries that it
 * calls. */
MainFunction hottest_function(const Profile *profile);

/* Appends "in find_user (strcmp)". There is a function. */
void name_main_function(const Code *code, MainFunction found, Text *text);
/* Appends ", 94% in merge_sort" or ", start-up in the loader", if there is such a thing to say. */
void describe_main_function(const Code *code, MainFunction found, Text *text);
