#include "explore/blocks.h"

#include <math.h>

#include "base/hash.h"
#include "report/cells.h"

/* A block that goes NARROWEST times into its parent would be a fraction of a cell on any screen. */
enum { CROWD = 1000, NARROWEST = 5000 };

double blocks_size(const struct result *result, uint32_t line)
{
    double size = 0;
    for (int side = 0; side < result->sides; side++)
        size += fmax(report_weight(result, side, line), 0);
    return size;
}

/* The hot path follows growth, unless the top rows of a comparison hold only savings to speak of.
 * In a prediction it follows the whole, for what grows there has only been uncovered. */
int blocks_direction(const struct result *result)
{
    enum { TOP_ROWS = 8 };
    if (result->slices[SIDE_MAIN].profile->is_prediction)
        return report_growth(result, 0) < 0 ? -1 : 1;
    if (query_order(&result->query) != ORDER_CHANGE || result->query.reverse)
        return 1;
    for (uint32_t line = 1, i = 0; line < result->lines.n && i < TOP_ROWS;
         line = result->lines.v[line].end, i++)
        if (report_growth(result, line) >= -HOT_SHARE * report_growth(result, 1))
            return 1;
    return -1;
}

double blocks_heat(const struct result *result, int direction, uint32_t line)
{
    return result->sides == 1 ? report_weight(result, SIDE_MAIN, line)
                              : direction * report_growth(result, line);
}

static uint32_t hottest_child(const struct result *result, uint32_t parent)
{
    const struct line *lines = result->lines.v;
    int direction = blocks_direction(result);
    uint32_t hottest = parent + 1;
    double most = -INFINITY;
    for (uint32_t child = hottest; child < lines[parent].end; child = lines[child].end) {
        double heat = blocks_heat(result, direction, child);
        hottest = heat > most ? child : hottest;
        most = fmax(most, heat);
    }
    return hottest;
}

static bool is_crowded(const struct line *lines, uint32_t parent)
{
    size_t count = 0;
    for (uint32_t child = parent + 1; child < lines[parent].end && count < CROWD; count++)
        child = lines[child].end;
    return count == CROWD;
}

block_vec blocks_of_crowds(const struct result *result)
{
    const struct line *lines = result->lines.v;
    block_vec blocks = {0};
    for (uint32_t parent = 0; parent < result->lines.n; parent++) {
        if (lines[parent].end - parent <= CROWD || !is_crowded(lines, parent))
            continue;
        uint32_t hottest = hottest_child(result, parent);
        double offset = 0, least = blocks_size(result, parent) / NARROWEST;
        for (uint32_t child = parent + 1; child < lines[parent].end; child = lines[child].end) {
            double size = blocks_size(result, child);
            if (size > least || child == hottest)
                vec_push(&blocks, (struct flame_block){parent, child, offset});
            offset += size;
        }
    }
    return blocks;
}

bool blocks_next(const struct result *result, const block_vec *crowds, struct flame_block *block)
{
    size_t next;
    uint64_t place = map_pair(block->parent, block->line);
    BISECT(next, crowds->n, map_pair(crowds->v[next].parent, crowds->v[next].line) <= place);
    if (next < crowds->n && crowds->v[next].parent == block->parent) {
        *block = crowds->v[next];
        return true;
    }
    if (next && crowds->v[next - 1].parent == block->parent)
        return false;
    block->offset += block->line ? blocks_size(result, block->line) : 0;
    block->line = block->line ? result->lines.v[block->line].end : block->parent + 1;
    return block->line < result->lines.v[block->parent].end;
}
