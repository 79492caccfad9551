/* A 16-bit matrix product whose sides keep it from the fastest kernels. */
#include "advise/checkers.h"
#include "advise/idle.h"
#include "advise/precision.h"
#include "advise/tally.h"

enum { ALIGNMENT = 8 };
/* A classifier's last layer is often unaligned, and too small to matter. */
static const double WORTH_LISTING = 0.005;

/* In shapes such as "0:8|1:4x8x16", a matrix's sides are the last two of its sizes. A side of 1
 * makes a vector, which no padding helps. Returns a side that is not aligned, or 0. */
static long long odd_side(const char *shapes, bool has_bias)
{
    for (char *at = (char *)shapes; *at; at += *at != '\0') {
        long long position = strtoll(at, &at, 10), sides[2] = {0};
        while (*at == ':' || *at == 'x') {
            sides[0] = sides[1];
            sides[1] = strtoll(at + 1, &at, 10);
        }
        for (int i = 0; i < 2 && sides[0] && (position || !has_bias); i++)
            if (sides[i] > 1 && sides[i] % ALIGNMENT)
                return sides[i];
        at += strcspn(at, "|");
    }
    return 0;
}

static long long odd_side_of(const struct review *r, uint32_t site)
{
    bool has_bias =
        review_is_type(r, site, "aten::addmm") || review_is_type(r, site, "aten::baddbmm");
    if (!has_bias && !review_is_type(r, site, "aten::mm") && !review_is_type(r, site, "aten::bmm"))
        return 0;
    return odd_side(profile_text(r->profile, r->profile->sites.v[site].inputs), has_bias);
}

void check_unaligned_matmul(struct review *r)
{
    struct tally products = {0};
    for (uint32_t site = 1; site < r->profile->sites.n; site++)
        if (r->ledger.site_roles[site] & ROLE_MATMUL && r->device_time[site] > 0 &&
            odd_side_of(r, site) && precision_of(r, site) == ROLE_16_BIT)
            tally_add(&products, 0, site, r->device_time[site] / r->accelerators_per_rank);
    if (products.entries.n && review_share(r, products.sum) > WORTH_LISTING) {
        uint32_t site = products.entries.v->site;
        /* The product still has to be done, so half of its time is a fair hope. */
        struct finding *finding = review_add(
            r, idle_underused(r) ? SEVERITY_INFO : review_grade_pattern(r, products.sum / 2),
            products.sum / 2,
            "16-bit matmuls with a side that is no multiple of %d take %s: %lld in %s%s. Pad it.",
            ALIGNMENT, review_portion(r, products.sum), odd_side_of(r, site), review_type(r, site),
            review_where(r, site));
        review_point_at_site(r, finding, site);
    }
    tally_free(&products);
}
