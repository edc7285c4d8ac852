"""Reads what a built program relies on: a library's symbols, and the layouts in the headers."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PUBLIC_TYPES = Path(__file__).resolve().parent / "public_types.cpp"
LIBRARIES = {"libhyla": "lib/libhyla.so.0", "libblas": "lib/hyla/libblas.so.3"}

# Two kinds of line in readelf's listing of DWARF: an entry, with its depth, and an attribute.
ENTRY = re.compile(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<\w+> +DW_AT_(\w+) *: (?:\(.*?\): )?(.*)")


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})


def cached(build: Path, variable: str) -> str:
    cache = (build / "CMakeCache.txt").read_text()
    return str(re.findall(rf"^{variable}:\w+=(.*)$", cache, re.MULTILINE)[0])


def symbols(library: str | Path) -> set[str]:
    listing = output_of("nm", "--dynamic", "--defined-only", library)
    return {line.split()[-1] for line in listing.splitlines()}


@dataclass
class Entry:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Without template arguments, which each compiler spells in its own way."""
        return self.attributes.get("name", "").partition("<")[0]

    def number(self, attribute: str) -> int:
        return int(self.attributes[attribute], 0)


class DebugInformation:
    def __init__(self, listing: str) -> None:
        self.entries: dict[int, Entry] = {}
        ancestors = [Entry("file")]
        for line in listing.splitlines():
            if match := ENTRY.match(line):
                entry = self.entries[int(match[2], 16)] = Entry(match[3])
                del ancestors[int(match[1]) + 1 :]
                ancestors[-1].children.append(entry)
                ancestors.append(entry)
            elif match := ATTRIBUTE.match(line):
                ancestors[-1].attributes[match[1]] = match[2]
        self.unit = ancestors[1]

    def referent(self, entry: Entry) -> Entry:
        return self.entries[int(re.findall(r"<(0x\w+)>", entry.attributes["type"])[0], 16)]

    def takes_room(self, member: Entry) -> bool:
        """A function, a type or an empty base class does not."""
        if member.tag == "inheritance":
            base = self.referent(member)
            return "declaration" in base.attributes or any(map(self.takes_room, base.children))
        return "data_member_location" in member.attributes

    def type_of(self, entry: Entry) -> str:
        found = self.referent(entry)
        if found.tag in ("typedef", "const_type"):
            return self.type_of(found)
        if found.tag == "base_type":
            encoding = re.findall(r"\((.*)\)", found.attributes["encoding"])[0]
            return f"{encoding}{8 * found.number('byte_size')}"
        return found.name or found.tag.removesuffix("_type")

    def layouts(self, scope: Entry, prefix: str = "") -> Iterator[str]:
        """A class is one line, since it may not gain members. An enumeration may."""
        for entry in scope.children:
            name = prefix + entry.name
            if entry.tag == "namespace":
                yield from self.layouts(entry, f"{name}::")
            elif entry.tag == "enumeration_type":
                underlying = self.type_of(entry)
                for value in entry.children:
                    yield f"{name}::{value.name} = {underlying} {value.number('const_value')}"
            elif entry.tag in ("class_type", "structure_type") and "byte_size" in entry.attributes:
                members = [
                    f"{self.type_of(member)} {member.name or '(base)'}"
                    f" at {member.number('data_member_location')}"
                    for member in entry.children
                    if self.takes_room(member)
                ]
                yield f"{name} has {entry.number('byte_size')} bytes: {', '.join(members)}"


def layouts(compiler: str, include: Path) -> set[str]:
    flags = ["-std=c++20", "-g", "-fno-eliminate-unused-debug-types", f"-I{include}"]
    # Or a class is described only beside its constructor or its virtual table.
    is_clang = "clang" in output_of(compiler, "--version")
    flags.append("-fstandalone-debug" if is_clang else "-femit-class-debug-always")
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder, "public_types.o")
        output_of(compiler, *flags, "-c", PUBLIC_TYPES, "-o", unit)
        debug = DebugInformation(output_of("readelf", "--debug-dump=info", unit))
    scopes = [entry for entry in debug.unit.children if entry.name == "hyla"]
    return {line for scope in scopes for line in debug.layouts(scope)}
