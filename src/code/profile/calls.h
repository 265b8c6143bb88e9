/* Who calls some functions and whom they call, within a profile. */
#pragma once

#include "code/profile/profile.h"

/* Each comes with the cost of the calls between it and the functions; the costliest first. */
FunctionCosts profile_callers(const Profile *profile, const FunctionIds *functions);
FunctionCosts profile_callees(const Profile *profile, const FunctionIds *functions);

/* A step out from the functions, by way of the steps of lesser depth before it. */
typedef struct {
    FunctionId function;
    uint32_t depth;  /* 0 for a direct caller */
    uint64_t instrs; /* of the functions and all that they call */
    bool inlines;    /* it has the step before inlined */
} CallerStep;

typedef ARRAY(CallerStep) CallerSteps;

/* The inverted tree, depth first and the costliest first, without the branches below `least_instrs`. */
CallerSteps profile_inverted(const Profile *profile, const FunctionIds *functions, uint64_t least_instrs);
