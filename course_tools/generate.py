"""nbgrader's own steps from the instructor's notebook to the student's, and into the gradebook.

They run on a copy in memory. nbgrader's converter would delete the chapter's folder on failure.
Instructors' nbgrader_config.py names `CheckMarkers` and `Finish`, so those two must stay here.
"""

import copy
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from filelock import FileLock
from nbformat import NotebookNode, from_dict
from nbgrader import preprocessors as steps
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.nbgraderformat import MetadataValidator, ValidationError
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError

from course_tools import leaks, notebooks
from course_tools.errors import CourseError
from course_tools.folder import Course, notebook_stem
from course_tools.notebooks import role

COURSE_ID = "robust-ml"
# Spelled out so that a new nbgrader cannot change what is released.
CODE_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
TEXT_STUB = "YOUR ANSWER HERE"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
CELL_METADATA = {"nbgrader", "deletable", "editable", "tags", "slideshow", "jupyter"}
NBGRADER_METADATA = {
    "schema_version", "grade_id", "grade", "solution", "locked", "task", "points", "checksum",
    "cell_type",
}  # fmt: skip

Processed = tuple[NotebookNode, Any]


class CheckMarkers(steps.NbGraderPreprocessor):
    """Refuses a notebook that would be cut in the wrong places."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> Processed:
        _refuse(leaks.marker_faults(nb))
        return nb, resources


class Finish(steps.NbGraderPreprocessor):
    """Drops what an editor or a kernel left in the metadata, such as widgets' state, and seals."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> Processed:
        nb.metadata = from_dict({"kernelspec": KERNEL, "language_info": {"name": "python"}})
        for cell in nb.cells:
            cell.metadata = _only(cell.metadata, CELL_METADATA)
            if role(cell):
                cell.metadata.nbgrader = _only(role(cell), NBGRADER_METADATA)
        notebooks.seal(nb)
        return nb, resources


def student_version(source: NotebookNode) -> NotebookNode:
    """The exercise, or a CourseError if anything secret would be in it."""
    student = _apply(
        _with_hidden_tests(source),
        steps.ClearHiddenTests(),
        steps.ClearMarkScheme(),
        steps.ComputeChecksums(),
        Finish(),
    )
    _refuse(leaks.survivors(source, student))
    return student


def source_without_secrets(exercise: NotebookNode) -> NotebookNode:
    """The reverse, as far as it goes: a source with empty regions, to grade the visible checks."""
    source = copy.deepcopy(exercise)
    empty = "### BEGIN SOLUTION\n### END SOLUTION"
    for cell in source.cells:
        if role(cell).get("solution"):
            stub = CODE_STUB if cell.cell_type == "code" else TEXT_STUB
            pattern = r"\s*".join(map(re.escape, stub.split("\n")))
            text, stubs = re.subn(pattern, empty, cell.source)
            cell.source = text if stubs else empty
        elif role(cell).get("grade_id", "").endswith("_hidden"):
            cell.source += "\n" * bool(cell.source) + empty.replace("SOLUTION", "HIDDEN TESTS")
    return source


def register(course: Course, chapter: str) -> None:
    """Tell the gradebook a chapter's cells and points. Marks, comments and due dates stay."""
    path = course.source(chapter)
    try:
        master = _with_hidden_tests(notebooks.read(path))
    except CourseError as error:
        raise CourseError(f"{chapter}: {error}") from None
    with _sole_gradebook(course) as gradebook:
        _require_same_cells(gradebook, chapter, master)
        gradebook.update_or_create_assignment(chapter)
        where = {"notebook": path.stem, "assignment": chapter, "db_url": _url(course)}
        steps.SaveCells().preprocess(master, {"nbgrader": where})


def require_same_cells(course: Course, chapter: str, notebook: NotebookNode) -> None:
    """nbgrader cannot add or remove a cell of a chapter that has graded submissions."""
    if course.gradebook.is_file():
        with _sole_gradebook(course) as gradebook:
            _require_same_cells(gradebook, chapter, notebook)


def _require_same_cells(gradebook: Gradebook, chapter: str, notebook: NotebookNode) -> None:
    try:
        stored = gradebook.find_notebook(notebook_stem(chapter), chapter)
    except MissingEntry:
        return
    if stored.submissions:
        before = {(cell.name, "locked") for cell in stored.source_cells}
        before |= {(cell.name, "grade") for cell in stored.grade_cells}
        before |= {(cell.name, "solution") for cell in stored.solution_cells}
        before |= {(cell.name, "task") for cell in stored.task_cells}
        refuse_changed_cells(chapter, before, graded_cells(notebook))


@contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    try:
        with Gradebook(_url(course), COURSE_ID) as gradebook:
            yield gradebook
    except DatabaseError as error:
        raise CourseError(
            f"{course.gradebook} cannot be used ({error.orig}). Close what else has it open, "
            "or restore it, and run the command again."
        ) from None


@contextmanager
def _sole_gradebook(course: Course) -> Iterator[Gradebook]:
    """One build at a time, since merely opening a gradebook creates the tables that it lacks."""
    course.private.mkdir(exist_ok=True)
    with FileLock(course.private / "register.lock"), open_gradebook(course) as gradebook:
        yield gradebook


def _url(course: Course) -> URL:
    """Not a string, in which a folder's `?` or `%20` would lead to another file."""
    return URL.create("sqlite", database=str(course.gradebook))


def graded_cells(notebook: NotebookNode) -> set[tuple[str, str]]:
    """Each grade_id with each of its roles. The gradebook keeps all of them as locked sources."""
    return {
        (kind["grade_id"], name)
        for kind in map(role, notebook.cells)
        for flag in ("grade", "solution", "task", "locked")
        if kind.get(flag) and "grade_id" in kind
        for name in (flag, "locked")
    }


def refuse_changed_cells(
    chapter: str, old: set[tuple[str, str]], new: set[tuple[str, str]]
) -> None:
    if changed := sorted({grade_id for grade_id, _ in old ^ new}):
        raise CourseError(
            f"{chapter} has submissions, so graded cells cannot be added, removed or renamed. "
            f"Undo the change to {', '.join(changed)}; their text and points may change."
        )


def _with_hidden_tests(source: NotebookNode) -> NotebookNode:
    """What the gradebook stores: answers cut out, hidden tests still in."""
    ids = Counter(role(cell).get("grade_id") for cell in source.cells)
    _refuse([f"two cells are called {name}. Rename one." for name in ids if name and ids[name] > 1])
    notebook = copy.deepcopy(source)
    notebook.metadata.kernelspec = from_dict(KERNEL)
    for cell in notebook.cells:
        cell.source = cell.source.replace("\r\n", "\n")
        role(cell).pop("cell_type", None)  # Stale if the author has changed the cell's type.
    try:
        MetadataValidator().validate_nb(notebook)
    except ValidationError as error:
        cause = error.message.partition("\n")[0]
        raise CourseError(f"a cell's nbgrader metadata is not valid ({cause}). Mend it.") from None
    clear_solutions = steps.ClearSolutions(code_stub={"python": CODE_STUB}, text_stub=TEXT_STUB)
    return _apply(
        notebook,
        CheckMarkers(),
        steps.LockCells(),
        clear_solutions,
        steps.ClearOutput(),
        steps.ComputeChecksums(),
    )


def _apply(notebook: NotebookNode, *chain: steps.NbGraderPreprocessor) -> NotebookNode:
    for step in chain:
        notebook, _ = step.preprocess(notebook, {})
    return notebook


def _only(metadata: dict[str, Any], keys: set[str]) -> NotebookNode:
    return from_dict({key: value for key, value in metadata.items() if key in keys})


def _refuse(faults: list[str]) -> None:
    if faults:
        more = f" ({len(faults) - 1} more after this.)" if faults[1:] else ""
        raise CourseError(faults[0] + more)
