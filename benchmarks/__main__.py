"""`python -m benchmarks [JOB ...]`: course_lib beside the libraries that do the same."""

import argparse
import sys
from dataclasses import replace

import torch

from benchmarks import jobs
from benchmarks.race import print_header

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(jobs.ALL)}")
parser.add_argument("--threads", type=int, default=torch.get_num_threads())
parser.add_argument("--rounds", type=int, help="turns per contestant, instead of each job's own")
arguments = parser.parse_args()
if unknown := set(arguments.jobs) - set(jobs.ALL):
    parser.error(f"there is no job {unknown.pop()!r}; choose from {', '.join(jobs.ALL)}")

torch.set_num_threads(arguments.threads)
torch.manual_seed(0)
print_header()
agreed = [
    replace(race, rounds=arguments.rounds or race.rounds).run()
    for name in arguments.jobs or jobs.ALL
    for race in jobs.ALL[name]()
]
sys.exit(0 if all(agreed) else "Some results disagree, so their ratios mean nothing.")
