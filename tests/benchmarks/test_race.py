from itertools import count

import pytest

from benchmarks.race import Race


def run(capsys, theirs, **options):
    """A race on a clock that only the contestants move: ours takes 1 and theirs 3."""
    now = [0]

    def taking(seconds, result):
        def job():
            now[0] += seconds
            return result

        return job

    race = Race("Job", taking(1, 0.5), {"peer": taking(3, theirs)}, tolerance=0.01, **options)
    return race.run(lambda: now[0]), capsys.readouterr().out


@pytest.mark.parametrize(("target", "verdict"), [(3, "3× met"), (3.1, "3.1× MISSED")])
def test_ratio_is_their_time_over_ours(capsys, target, verdict):
    agreed, row = run(capsys, 0.505, target=target)
    assert agreed
    assert f"| 3.00× | {verdict} |" in row


@pytest.mark.parametrize("theirs", [0.52, float("nan")])
def test_a_different_result_is_reported(capsys, theirs):
    agreed, row = run(capsys, theirs)
    assert not agreed
    assert "DISAGREE" in row


def test_contestants_take_turns():
    turn, turns = count(), {"ours": [], "peer": []}
    jobs = {name: lambda name=name: turns[name].append(next(turn)) or 0 for name in turns}
    Race("Job", jobs.pop("ours"), jobs, tolerance=0).run(count().__next__)
    assert turns == {"ours": [0, 2, 4], "peer": [1, 3, 5]}
