import argparse
import importlib
import pkgutil
from pathlib import Path

from scripts import benchmarks
from scripts.benchmarks.lab import open_lab

names = [each.name for each in pkgutil.iter_modules(benchmarks.__path__) if each.name != "__main__"]
modules = {name: importlib.import_module(f"{benchmarks.__name__}.{name}") for name in names}
groups = [name for name, module in modules.items() if hasattr(module, "run")]

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {', '.join(groups)}")
parser.add_argument(
    "--large", type=Path, help="a repository to clone as the large one (default: a made-up one)"
)
parser.add_argument("--runs", type=int, default=31, help="timings for each row")
options = parser.parse_args()
if unknown := set(options.groups) - set(groups):
    parser.error(f"no such group: {', '.join(unknown)}")

with open_lab(options.large and options.large.resolve(), options.runs) as lab:
    print("| Path | ms | Floor | Floor ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for name in options.groups or [name for name in groups if not hasattr(modules[name], "ON_REQUEST")]:
        modules[name].run(lab)
