"""From what the processes reported to points and diagnoses."""

import ast
import builtins
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from course_tools import files
from course_tools.grading import clean, digests
from course_tools.grading.exercise import Exercise
from course_tools.grading.job import Report, Run, Task, Test
from course_tools.grading.rebuild import Rebuilt
from course_tools.grading.submission import Submission
from course_tools.results import Outcome, Result, Status, TaskResult

EXCEPTIONS = sorted(name for name in vars(builtins) if name.endswith(("Error", "Exit")))
NOT_ATTEMPTED = "Not attempted."
HIDDEN = "It fails on other inputs than those of the visible check."


@dataclass
class Verdict:
    outcome: Outcome
    found: str = ""
    mistake: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.found, self.mistake)))


@dataclass
class Scored:
    result: Result
    printed: dict[str, str] = field(default_factory=dict)  # By test.
    failures: dict[str, str] = field(default_factory=dict)  # By test.
    homes: dict[str, int] = field(default_factory=dict)  # By task, the cell that was graded.


def status(result: Result) -> Status:
    return "needs_review" if result.review else "repaired" if result.repairs else "graded"


def score(exercise: Exercise, submission: Submission, report: Report, timeout: float) -> Scored:
    result = Result("graded", [], list(submission.repairs), list(submission.review))
    result.cells = dict.fromkeys(exercise.points)
    scored, work = Scored(result), submission.work
    if report.fault:
        result.review.append(f"Grading failed: {report.fault}. Run `course grade` again.")
    elif work:
        result.confined = report.confined
        for task in work.tasks:
            _score_task(exercise, work, task, report.runs[task.name], timeout, scored)
        unused = work.errors.items()
        result.repairs += [
            f"Part of cell {index + 1} was left out ({error})."
            for index, error in unused
            if not any(error in task.diagnosis for task in result.tasks)
        ][:10]
        stray = work.alignment.stray_prose()
        for grade_id in exercise.written:
            answer = work.alignment.written(grade_id)
            result.answers[grade_id] = files.digest(" ".join(answer.split()))
            result.cells[grade_id] = None if answer or stray else 0.0
    result.repairs = list(dict.fromkeys(map(clean.text, result.repairs)))
    result.review = list(map(clean.text, result.review))
    result.status = status(result)
    return scored


def _score_task(
    exercise: Exercise, work: Rebuilt, task: Task, run: Run, timeout: float, scored: Scored
) -> None:
    result, verdicts = scored.result, []
    answers = work.answers[task.name]
    answer = (answers[run.attempt :] or answers)[0] if answers else None
    for test in task.tests:
        result.cells[test.grade_id] = test.points if run.passed(test) else 0.0
        result.answers[test.grade_id] = files.digest(answer.text if answer else "")
        if not test.hidden:
            printed = run.replies.get(test.grade_id, {}).get("output")
            scored.printed[test.grade_id] = clean.cut(clean.text(printed), 11_000)
        if not run.passed(test):
            verdicts.append(_verdict(exercise, work, task, test, run, timeout))
            scored.failures[test.grade_id] = str(verdicts[-1])
    first = verdicts[0] if verdicts else Verdict("passed")
    earned = sum((test.points for test in task.tests if run.passed(test)), 0.0)
    most = sum(test.points for test in task.tests)
    result.tasks.append(
        TaskResult(task.name, first.outcome, earned, most, str(first), first.mistake)
    )
    if run.tampered:
        result.review.append(f"Tampering: {task.name} changed what judges it, and earns 0.")
    if answer and task.name in work.attempted and not answer.hollow:
        scored.homes[task.name] = answer.cell
        if work.alignment.at(task.name) != [answer.cell] or run.attempt:
            result.repairs.append(f"{task.name} was taken from cell {answer.cell + 1}.")
    if run.attempt and not verdicts:
        result.repairs.append(f"{task.name} passed with the cells read in another order.")
    result.repairs += [
        f"A statement in cell {cell + 1} hung or ended Python, and was left out."
        for cell, _ in run.skipped
    ]


def _verdict(
    exercise: Exercise, work: Rebuilt, task: Task, test: Test, run: Run, timeout: float
) -> Verdict:
    reply = run.replies.get(test.grade_id)
    if run.tampered:
        return Verdict("error", mistake="The answer changes the checks or what they compare with.")
    if reply is None and run.ending == "timeout":
        return Verdict(
            "timeout", f"It ran for more than {timeout:g} s.", "It does not end in time."
        )
    if reply is None:
        return Verdict("died", f"Python ended: {run.cause}.", "It ends or crashes Python.")
    error = _error(reply.get("error"))
    skeleton = {"NotAttempted", "NotImplementedError"} & set(error["types"])
    if task.name in work.broken and (skeleton or not test.hidden):
        return Verdict("error", f"{work.broken[task.name]}.", "The answer is not valid Python.")
    if not run.loaded.get("defined"):
        for failure in map(_error, _list(run.loaded.get("errors"))):
            if task.name in work.attempted:
                found = f"{failure['name']}{_where(work, failure)}: {failure['text']}"
                return Verdict("error", found, "The answer's definition raises an error.")
        return Verdict("not_attempted", f"{task.name} is not defined.", NOT_ATTEMPTED)
    if skeleton:
        return Verdict("not_attempted", mistake=NOT_ATTEMPTED)
    found, _, mistake = error["text"].rpartition("\n")
    wrong = bool({"WrongAnswer", "AssertionError"} & set(error["types"]))
    if test.hidden:
        # The process had a hidden test in it. Of what it says, only known words may pass.
        kinds = [kind for kind in error["types"] if kind in EXCEPTIONS] or ["an error"]
        if not wrong:
            return Verdict("error", HIDDEN, f"It raises {kinds[0]}.")
        known = mistake in _sentences(exercise.setup, exercise.tasks[0])
        return Verdict("wrong", HIDDEN, mistake) if known else Verdict("wrong", mistake=HIDDEN)
    if "WrongAnswer" in error["types"]:
        return Verdict("wrong", found, mistake)
    if wrong:
        return Verdict("wrong", error["text"], "An assertion fails.")
    found = f"{error['name']}{_where(work, error)}: {error['text']}".removesuffix(": ")
    return Verdict("error", found, f"It raises {error['name']}.")


def _error(sent: Any) -> dict[str, Any]:
    sent = sent if isinstance(sent, dict) else {}
    types = [clean.text(kind)[:80] for kind in _list(sent.get("types"))] or ["an error"]
    text = clean.cut(clean.text(sent.get("text")), 2000)
    return {"types": types, "name": types[0], "text": text, "where": _list(sent.get("where"))}


def _list(sent: Any) -> list[Any]:
    return sent if isinstance(sent, list) else []


def _where(work: Rebuilt, error: dict[str, Any]) -> str:
    try:
        cell, line = error["where"]
        return " at `" + work.python[cell].split("\n")[line - 1].strip()[:120] + "`"
    except (ValueError, LookupError, TypeError):
        return ""


@cache
def _sentences(setup: str, task: str) -> set[str]:
    """What the checks of this task's chapter can say: constants, with at most an error's name."""
    checks = digests.library() / "checks"
    folders = [checks, *(path.parent for path in checks.glob(f"*/{task}.py"))]
    paths = [path for folder in folders for path in folder.glob("[!.]*.py")]
    texts: list[str] = []
    for code in (setup.encode(), *(path.read_bytes() for path in paths)):
        try:
            nodes = list(ast.walk(ast.parse(code)))
        except SyntaxError:
            continue
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts += [node.value, *node.value.split("\n")]
            elif isinstance(node, ast.JoinedStr):
                parts = [p.value if isinstance(p, ast.Constant) else "\0" for p in node.values]
                if (template := "".join(map(str, parts))).count("\0") == 1:
                    texts += [template.replace("\0", name) for name in EXCEPTIONS]
    return {re.sub(r"\s+", " ", text).strip() for text in texts} - {""}
