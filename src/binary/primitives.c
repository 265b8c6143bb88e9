#include "binary/primitives.h"

#include "base/text.h"

#include <string.h>

/* Each name has a space on either side. */
static const char *const NAMES[PRIMITIVE_COUNT] = {
    [PRIMITIVE_LOCK] =
        " pthread_mutex_lock pthread_spin_lock mtx_lock GOMP_critical_start GOMP_critical_name_start GOMP_atomic_start ",
    [PRIMITIVE_TRY_LOCK] =
        " pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock pthread_spin_trylock mtx_trylock mtx_timedlock omp_test_lock ",
    [PRIMITIVE_UNLOCK] =
        " pthread_mutex_unlock mtx_unlock GOMP_critical_end GOMP_critical_name_end GOMP_atomic_end ",
    [PRIMITIVE_QUEUE_LOCK] = " omp_set_lock kmpc_critical kmpc_critical_with_hint ",
    [PRIMITIVE_PLAIN_UNLOCK] = " pthread_spin_unlock omp_unset_lock kmpc_end_critical ",
    [PRIMITIVE_READ_LOCK] = " pthread_rwlock_rdlock ",
    [PRIMITIVE_TRY_READ_LOCK] =
        " pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock ",
    [PRIMITIVE_WRITE_LOCK] = " pthread_rwlock_wrlock ",
    [PRIMITIVE_TRY_WRITE_LOCK] =
        " pthread_rwlock_trywrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock ",
    [PRIMITIVE_READ_WRITE_UNLOCK] = " pthread_rwlock_unlock ",
    [PRIMITIVE_CONDITION_WAIT] =
        " pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait cnd_wait cnd_timedwait ",
    [PRIMITIVE_CONDITION_SIGNAL] = " pthread_cond_signal pthread_cond_broadcast cnd_signal cnd_broadcast ",
    [PRIMITIVE_SEMAPHORE_WAIT] = " sem_wait sem_timedwait sem_clockwait sem_trywait ",
    [PRIMITIVE_SEMAPHORE_POST] = " sem_post ",
    [PRIMITIVE_BARRIER] = " pthread_barrier_wait ",
    [PRIMITIVE_JOIN] = " pthread_join pthread_timedjoin_np pthread_clockjoin_np thrd_join ",
    [PRIMITIVE_PARK] = " runtime.mcall runtime.morestack runtime.morestack.abi0 ",
    [PRIMITIVE_SWITCH] = " gogo jump_fcontext ",
};

Primitive primitive_named(const char *symbol) {
    const size_t length = strlen(symbol);
    const bool plausible = length > 3 && strchr("pmoGcstrgjk", *symbol);
    for (Primitive primitive = PRIMITIVE_LOCK; plausible && primitive < PRIMITIVE_COUNT; primitive++)
        for (const char *at = NAMES[primitive]; (at = strstr(at + 1, symbol));)
            if (at[-1] == ' ' && at[length] == ' ')
                return primitive;
    return PRIMITIVE_NONE;
}
