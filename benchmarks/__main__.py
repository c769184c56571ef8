"""python -m benchmarks [ROW…]: print each row, and write benchmarks/latest.json."""

import importlib.util
import json
import platform
import sys
from pathlib import Path

import torch

from benchmarks import balance, launches, overheads, painting
from benchmarks.compare import PEERS, ROWS, compare
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.device import choose_device


def main(wanted: list[str]) -> int:
    known = [*ROWS, "painting", "launches", "overheads", "balance"]
    if unknown := set(wanted) - set(known):
        print(f"There is no benchmark {min(unknown)!r}. Choose from: {', '.join(known)}.")
        return 2
    needs = {"balance": "dataeval"} | {name: name.partition("_beside_")[2] for name in PEERS}
    absent = [name for name, package in needs.items() if not importlib.util.find_spec(package)]
    for name in absent:
        print(f"{name} is left out: {needs[name]} is not installed.")
    wanted = [name for name in wanted or known if name not in absent]
    device = choose_device()
    name = torch.cuda.get_device_name() if device.type == "cuda" else f"{platform.machine()} CPU"
    precision = resolve_precision("auto", device)
    print(f"{name}, {torch.get_num_threads()} threads, torch {torch.__version__}, training in {precision}")
    print("the other side against wcst: median (range), times faster, and the difference of the answers")
    rows = []
    for row in compare(wanted):
        print(row, flush=True)
        rows.append(row)
    ratios = {row.name: round(row.ratio, 3) for row in rows}
    if "painting" in wanted:
        ratios |= painting.main()
    if "launches" in wanted:
        launches.main()
    if "overheads" in wanted:
        overheads.main()
    if "balance" in wanted:
        ratios |= balance.main()
    Path(__file__).with_name("latest.json").write_text(json.dumps(ratios, indent=1) + "\n")
    return 0 if all(row.agrees for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
