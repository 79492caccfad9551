#include "advise/precision.h"

#include <string.h>

static unsigned precision_of_types(const char *types)
{
    static const char *const narrow[] = {"half", "float16", "f16", "float8", "f8e", "s8["};
    static const char *const wide[] = {"float", "double", "f32", "f64"};
    for (size_t i = 0; i < COUNT_OF(narrow); i++)
        if (strcasestr(types, narrow[i]))
            return ROLE_16_BIT;
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        if (strcasestr(types, wide[i]))
            return ROLE_32_BIT;
    return 0;
}

unsigned precision_of(const struct review *r, uint32_t id)
{
    const struct site *site = &r->profile->sites.v[id];
    /* The kernel comes first, since autocast hides behind an op's recorded types. */
    unsigned roles = r->ledger.site_roles[id];
    if (roles & (ROLE_16_BIT | ROLE_32_BIT))
        return roles & ROLE_16_BIT ? ROLE_16_BIT : ROLE_32_BIT;
    const char *types = profile_attr(r->profile, site, "dtypes");
    types = types ? types : profile_attr(r->profile, site, "T");
    return types ? precision_of_types(types) : 0;
}
