"""The pipeline over a class: rebuild, execute, score, record."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from nbformat import NotebookNode
from tqdm import tqdm

from course_tools import files, notebooks
from course_tools.errors import CourseError
from course_tools.folder import Course, notebook_name
from course_tools.generate import open_gradebook, register
from course_tools.grading import digests, limits, pools, submission
from course_tools.grading.exercise import Exercise
from course_tools.grading.job import Job
from course_tools.grading.marked import marked
from course_tools.grading.record import Recorder
from course_tools.grading.score import score
from course_tools.grading.seed import chapter_seed
from course_tools.grading.submission import Submission
from course_tools.results import Result

UNCONFINED = (
    "Students' code will run UNCONFINED: it can read and change your files and use the network. "
    "Confinement needs Linux 5.13 or later with Landlock. See docs/confinement.md."
)


def grade_chapter(
    course: Course, chapter: str, jobs: int | None, timeout: float, scheduler: str | None
) -> dict[str, Result]:
    _require_sensible(jobs, timeout)
    exercise = Exercise(notebooks.read(course.source(chapter)))
    folders = [course.submitted / student / chapter for student in course.handed_in(chapter)]
    if not folders:
        raise CourseError(f"Nobody has handed in {chapter}. Run `course collect` first.")
    with files.alone(course, "grade"), ExitStack() as stack:
        register(course, chapter)
        recorder = Recorder(course, chapter, stack.enter_context(open_gradebook(course)))
        pool = pools.Cluster(scheduler, jobs) if scheduler else pools.Local(jobs)
        stack.enter_context(closing(pool))
        if not pool.confined:
            print(UNCONFINED, file=sys.stderr)
        return _grade(exercise, folders, recorder, pool, timeout)


def _grade(
    exercise: Exercise, folders: list[Path], recorder: Recorder, pool: pools.Pool, timeout: float
) -> dict[str, Result]:
    course, chapter = recorder.course, recorder.chapter
    seed = chapter_seed(course, chapter)
    common = {
        "source": digests.source(course, chapter),
        "seed": files.digest(str(seed)),
        "software": digests.software(),
        "timeout": f"{timeout:g}",
    }
    results: dict[str, Result] = {}
    interval = 0.1 if sys.stderr.isatty() else 10
    progress = tqdm(total=len(folders), desc=chapter, unit=" submissions", mininterval=interval)

    Pending = tuple[str, Submission, dict[str, str], Result | None]

    def pending() -> Iterator[tuple[Pending, Job | None]]:
        for folder in folders:
            student = folder.parent.name
            graded = common | {"submission": digests.submission(folder)}
            previous = recorder.previous(student)
            if previous and recorder.still_holds(student, previous, graded):
                recorder.record(student, previous, previous)
                results[student] = previous
                progress.update()
                continue
            found = _find(exercise, folder, notebook_name(chapter))
            job = _job(exercise, found, timeout, seed, private(course))
            yield (student, found, graded, previous), job

    with progress:
        for (student, found, graded, previous), report in pools.run(pool, pending()):
            scored = score(exercise, found, report, timeout)
            result = results[student] = scored.result
            if not any(run.ending == "timeout" or run.skipped for run in report.runs.values()):
                del graded["timeout"]
            result.graded = graded | ({"fault": report.fault} if report.fault else {})
            notebook = notebooks.to_bytes(marked(exercise, found.work, scored))
            recorder.record(student, result, previous, notebook)
            progress.update()
    return dict(sorted(results.items()))


def try_all(
    source: NotebookNode, tried: list[NotebookNode], jobs: int | None, timeout: float
) -> list[Result]:
    _require_sensible(jobs, timeout)
    exercise = Exercise(source)
    found = (submission.from_notebook(exercise, notebook) for notebook in tried)
    work = (((i, one), _job(exercise, one, timeout, None, [])) for i, one in enumerate(found))
    with closing(pools.Local(jobs)) as pool:
        results = {
            index: score(exercise, one, report, timeout).result
            for (index, one), report in pools.run(pool, work)
        }
    return [results[index] for index in range(len(tried))]


def private(course: Course) -> list[str]:
    """Each is named, since any of them may be a link to another place."""
    stores = (course.solutions, course.submitted, course.autograded, course.feedback)
    return [
        str(path.resolve()) for path in (course.root, *stores, course.gradebook, course.private)
    ]


def _find(exercise: Exercise, folder: Path, expected: str) -> Submission:
    try:
        return submission.from_folder(exercise, folder, expected)
    except Exception as error:  # Whatever a file holds, the rest of the class is graded.
        return Submission(review=[f"The submission could not be read: {error!r:.200}."])


def _job(
    exercise: Exercise, found: Submission, timeout: float, seed: int | None, private: list[str]
) -> Job | None:
    if (work := found.work) is None:
        return None
    return Job(
        exercise.setup,
        exercise.imports,
        work.tasks,
        work.python,
        work.files,
        timeout,
        seed,
        private,
    )


def _require_sensible(jobs: int | None, timeout: float) -> None:
    if jobs is not None and jobs < 1:
        raise CourseError(f"--jobs must be 1 or more, not {jobs}.")
    if not 0 < timeout <= limits.LONGEST_TIMEOUT:
        raise CourseError(
            f"--timeout is {timeout:g}. Give seconds, above 0 and at most {limits.LONGEST_TIMEOUT}."
        )
