"""The `course` command: builds, grades and publishes the course on top of nbgrader.

The command is the interface. CONTRIBUTING.md lists the few Python names that will not change.
"""

__all__: list[str] = []
