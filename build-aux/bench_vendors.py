"""Benchmark section: exports of Nsight Systems, beside the sqlite3 shell."""

import csv
import io
import shutil
import sqlite3
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from bench_kit import Bench, Row, at_least, best_of, measure

KERNELS_PER_STEP = 2000
SPACING = 40_000  # nanoseconds from one launch to the next

# The columns of Nsight Systems 2025, so that rows have their real size.
SCHEMA = """
CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE NVTX_EVENTS (start, end, eventType, rangeId, category, color, text, globalTid,
  endGlobalTid, textId, domainId, uint64Value, int64Value, doubleValue, uint32Value, int32Value,
  floatValue, jsonTextId, jsonText, binaryData);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INTEGER, end INTEGER, eventClass,
  globalTid INTEGER, correlationId INTEGER, nameId, returnValue, callchainId);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start INTEGER, end INTEGER, deviceId, contextId,
  greenContextId, streamId, correlationId INTEGER, globalPid INTEGER, demangledName INTEGER,
  shortName, mangledName, launchType, cacheConfig, registersPerThread, gridX, gridY, gridZ, blockX,
  blockY, blockZ, staticSharedMemory, dynamicSharedMemory, localMemoryPerThread, localMemoryTotal,
  gridId, sharedMemoryExecuted, graphNodeId, sharedMemoryLimitConfig);
"""
# Each process launches kernels at one pace, with a second call for each, as PyTorch does.
LAUNCHES = f"""
WITH RECURSIVE counter(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter WHERE n + 1 < :count),
launch AS (SELECT n / :ranks AS i, n % :ranks AS rank, 60000000000 + n / :ranks * {SPACING} AS t,
  (1 << 48) + ((4000 + n % :ranks) << 24) AS pid, n / :ranks % {KERNELS_PER_STEP} AS op
  FROM counter)
"""
RANGE = "INSERT INTO NVTX_EVENTS (start, end, eventType, text, globalTid, domainId) SELECT"
FILLS = [
    """INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
    SELECT t + 4000 + 3000 * call, t + 5000 + 9000 * call, 0, pid + 4000,
    1000000 + 2 * i + call, 1 + call, 0, NULL
    FROM launch CROSS JOIN (SELECT 0 AS call UNION ALL SELECT 1)""",
    """INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT t + 15000, t + 17000 + op * 7919 % 36000, rank,
    1, NULL, 7, 1000001 + 2 * i, pid, 3 + op % 200, 3 + op % 200, 3 + op % 200, 1, 1, 128, 1024, 16,
    1, 256, 1, 1, 0, 49152, 0, 108527616, 1000000 + i, 102400, NULL, 0 FROM launch""",
    f"""{RANGE} t, t + {KERNELS_PER_STEP * SPACING}, 59, 'step ' || (i / {KERNELS_PER_STEP}),
    pid + 4000, 0 FROM launch WHERE op = 0""",
]
OPS = f"""{RANGE} t + 1000 + 500 * depth, t + 20000 - 500 * depth, 59,
    'aten::op' || (op % 50) || '_' || depth || ', seq = ' || i || ', op_id = ' || (3 * i + depth) ||
    ', sizes = [[' || (64 << op % 4) || ', 1024], [1024, 4096]], input_op_ids = [(' || i || ',0)]',
    pid + 4000, 0 FROM launch
    CROSS JOIN (SELECT 0 AS depth UNION ALL SELECT 1 UNION ALL SELECT 2)"""
JOIN = """SELECT s.value, count(*), sum(r.end - r.start), sum(k.end - k.start)
FROM CUPTI_ACTIVITY_KIND_KERNEL k JOIN CUPTI_ACTIVITY_KIND_RUNTIME r
ON r.correlationId = k.correlationId AND r.globalTid >> 24 = k.globalPid >> 24
JOIN StringIds s ON s.id = k.demangledName GROUP BY s.value"""

# Each makes 1 GB: what it is, its processes, its kernels, and whether PyTorch's ops are ranges.
EXPORTS = {
    "nsys8": ("8 GPUs", 8, 6_000_000, False),
    "nsys8ops": ("8 GPUs, with emit_nvtx", 8, 1_600_000, True),
    "nsys1": ("1 GPU", 1, 6_000_000, False),
}


def export(bench: Bench, name: str) -> Path:
    _, ranks, count, has_ops = EXPORTS[name]
    path = bench.inputs.work / f"{name}.sqlite"
    if not path.exists():
        part = path.with_suffix(".part")
        part.unlink(missing_ok=True)
        db = sqlite3.connect(part)
        db.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;" + SCHEMA)
        names = ["cudaStreamIsCapturing_v10000", "cudaLaunchKernel_v7000"]
        names += [f"void at::native::kernel_{i}<float, 4>(int, float *)" for i in range(200)]
        db.executemany("INSERT INTO StringIds VALUES (?, ?)", enumerate(names, 1))
        for fill in FILLS + [OPS] * has_ops:
            db.execute(LAUNCHES + fill, {"ranks": ranks, "count": count})
        db.commit()
        db.close()
        part.rename(path)
    return path


def nsight(bench: Bench) -> Iterator[Row]:
    """An Nsight export's first table, beside the sqlite3 shell's join of kernels to launches"""
    yield ["Input", "opscope", "Under 300 MB", "sqlite3", "Faster (target)"]
    for name, (title, *_) in EXPORTS.items():
        if not bench.wants(name):
            continue
        path = export(bench, name)
        options = "--step=all", "--select=critical_micros,micros", "--output=csv"
        ours, table = best_of([bench.opscope, "op", str(path), *options])
        row = [f"Nsight, {path.stat().st_size / 1e9:.1f} GB, {title}", str(ours)]
        row.append("yes" if ours.megabytes < 300 else "**missed**")
        if not shutil.which("sqlite3"):
            yield [*row, "", ""]
            continue
        theirs, sums = measure(["sqlite3", "-readonly", "-csv", str(path), JOIN])
        wanted = Decimal(sum(int(cells[-1]) for cells in csv.reader(io.StringIO(sums)))) / 1000
        found = Decimal(next(csv.DictReader(io.StringIO(table)))["total_accelerator_micros"])
        if found != wanted:
            raise SystemExit(f"{name}: the kernels take {found} us, and should take {wanted}")
        yield [*row, str(theirs), at_least(theirs.seconds / ours.seconds, 2)]
