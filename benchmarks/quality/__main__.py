"""`python -m benchmarks.quality [METHOD ...]`: measure what results/quality.csv lacks.

A method is a name from measure.py, `ablation` for all of that, or `planted`. With none, it prints
the tables.
"""

import argparse
from itertools import product
from pathlib import Path

from benchmarks.quality import planted
from benchmarks.quality.measure import ABLATION, DEVELOPMENT, HELD_OUT, METHODS, measure

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("methods", nargs="*", metavar="METHOD", help=", ".join(METHODS))
parser.add_argument("--sets", nargs="+", default=DEVELOPMENT + HELD_OUT)
parser.add_argument("--seeds", nargs="+", type=int, default=[0])
parser.add_argument("--folds", nargs="+", type=int, default=range(10))
parser.add_argument("--n-jobs", type=int, default=-1)
parser.add_argument("--cache", type=Path, help="a score cache; times leave out what it holds")
args = parser.parse_args()

if args.methods == ["planted"]:
    print(f"Mean adjusted Rand index on 20 seeds: {planted.recovery(20, args.n_jobs):.3f}")
    print(f"Gains claimed where none exists: {planted.false_claims(20, args.n_jobs)} of 20 seeds")
elif args.methods:
    methods = ABLATION if args.methods == ["ablation"] else args.methods
    for seed, dataset, method in product(args.seeds, args.sets, methods):
        measure(method, dataset, seed, list(args.folds), args.n_jobs, args.cache)
else:
    from benchmarks.quality.tables import print_tables

    print_tables()
