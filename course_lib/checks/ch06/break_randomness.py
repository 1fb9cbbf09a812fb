"""Break a network that looks at a random tenth of the pixels."""

from course_lib.checks._task import Task
from course_lib.checks.ch06._earlier import mean_gradient
from course_lib.checks.ch06._lab import Lab, cases

# An attack with only 25 to 40 gradient draws per image leaves about 33%, and naive PGD and
# brightening leave about 72%. The sample of images moves each by 5 or 6 points.
LAB = Lab(
    "randomness",
    0.5,
    "One draw gives a gradient for only a few pixels, and the check draws afresh. "
    "Average over several draws before taking the sign.",
    count=32,
    draws=12,
    steady=True,
)
TASK = Task(LAB.judge, cases, uses={"expected_gradient": mean_gradient})
