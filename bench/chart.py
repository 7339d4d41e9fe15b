"""Draws results as an SVG bar chart, with a panel for each case."""

from xml.sax.saxutils import escape

from .process import Cost

NAMES = {
    "clickhouse": "ClickHouse",
    "duckdb": "DuckDB (Parquet)",
    "mapreduce": "MapReduce",
    "spark": "Spark",
}
TITLES = {
    "zlib/events/few": "Hive text to ORC, 25 keys",
    "zlib/events/many": "Hive text to ORC, 2,000 keys",
    "hdfs/few": "HDFS to HDFS, 25 keys",
    "hdfs/many": "HDFS to HDFS, 2,000 keys",
}
WIDTH, LEFT, LONGEST, ROW = 760, 130, 410, 24


def draw(results: dict[str, dict[str, Cost | str]], caption: str) -> str:
    parts, y = [], 8
    for case, costs in results.items():
        times = {label: cost for label, cost in costs.items() if isinstance(cost, Cost)}
        if "orcfan" not in times:
            continue
        y += ROW
        parts.append(f'<text x="16" y="{y}" font-weight="bold">{escape(TITLES.get(case, case))}</text>')
        slowest = max(cost.seconds for cost in times.values())
        for label, cost in sorted(times.items(), key=lambda item: item[1].seconds):
            y += ROW
            ours, length = label == "orcfan", LONGEST * cost.seconds / slowest
            note = f"{cost.seconds:.1f} s" + ("" if ours else f" ({cost.seconds / times['orcfan'].seconds:.1f}x)")
            if cost.peak_memory:
                note += f", {cost.peak_memory / (1 << 30):.1f} GiB"
            parts += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(NAMES.get(label, label))}</text>',
                f'<rect x="{LEFT}" y="{y - 14}" width="{length:.1f}" height="18" fill="{"#0b6bcb" if ours else "#b6bec8"}"/>',
                f'<text x="{LEFT + length + 8:.1f}" y="{y}">{note}</text>',
            ]
        y += ROW // 2
    y += ROW
    parts.append(f'<text x="16" y="{y}" font-size="12" fill="#59636e">{escape(caption)}</text>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 16}" width="{WIDTH}"',
            '     font-family="sans-serif" font-size="14" fill="#1f2328">',
            '<rect width="100%" height="100%" rx="6" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
