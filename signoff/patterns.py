"""The patterns of the test plan and of the coverage waivers."""

from fnmatch import fnmatchcase


def matches(pattern: str, name: str) -> bool:
    """`*` is any text and `?` any character. Brackets are plain, as in `g_lane[1]`."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))
