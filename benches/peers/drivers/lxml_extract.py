"""Stream fields of every record to CSV: lxml_extract.py FILE RECORDS FIELD..."""

import csv
import sys
from collections.abc import Callable, Iterable

from lxml import etree

Element = etree._Element


def in_any_namespace(step: str) -> str:
    """Turn a name as written into lxml's pattern for its local part."""
    return "{*}" + step.rpartition(":")[2]


def text_of(element: Element) -> str:
    """Return the string value, without a walk where the element is a leaf."""
    return "".join(element.itertext()) if len(element) else element.text or ""


def reader(field: str) -> Callable[[Element], str]:
    """Compile a path such as `a/b` or `a/@c` to a function of the record."""
    path, _, attribute = field.partition("@")
    steps = [in_any_namespace(step) for step in path.split("/") if step]
    if not steps:
        return lambda record: record.get(attribute, "")

    def find(parent: Element, depth: int) -> Iterable[Element]:
        children = parent.iterchildren(steps[depth])
        if depth + 1 == len(steps):
            return children
        return [found for child in children for found in find(child, depth + 1)]

    if not attribute:
        return lambda record: "|".join(map(text_of, find(record, 0)))
    return lambda record: "|".join(
        value
        for found in find(record, 0)
        if (value := found.get(attribute)) is not None
    )


def main(file: str, records: str, *fields: str) -> None:
    """Write a header, then one row for each record."""
    steps = records.strip("/").split("/")
    readers = [reader(field) for field in fields]
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="") as out:
        table = csv.writer(out)
        table.writerow(fields)
        tag = in_any_namespace(steps[-1])
        for _, record in etree.iterparse(
            file, tag=tag, huge_tree=True, load_dtd=True, resolve_entities=True
        ):
            ancestors = list(record.iterancestors())
            if len(ancestors) + 1 != len(steps):
                continue
            table.writerow([read(record) for read in readers])
            record.clear()
            while record.getprevious() is not None:
                del ancestors[0][0]


if __name__ == "__main__":
    main(*sys.argv[1:])
