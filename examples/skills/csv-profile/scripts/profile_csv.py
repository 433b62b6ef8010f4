#!/usr/bin/env python3
"""Prints a JSON summary of each column of a CSV file."""

import argparse
import csv
import json
import re
import sys
from collections import Counter

NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,2})?")
DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
MOST_DISTINCT = 10_000
MOST_RAGGED = 10


class Column:
    def __init__(self, name):
        self.name = name
        self.types = Counter()
        self.values = Counter()
        self.overflowed = False
        self.ranges = {}

    def add(self, cell):
        if not cell:
            self.types["blank"] += 1
            return
        if NUMBER.fullmatch(cell):
            self.add_ordered("number", int(cell) if cell.lstrip("+-").isdigit() else float(cell))
        elif DATE.fullmatch(cell):
            self.add_ordered("date", cell)
        else:
            self.types["text"] += 1
        if cell in self.values or len(self.values) < MOST_DISTINCT:
            self.values[cell] += 1
        else:
            self.overflowed = True

    def add_ordered(self, kind, value):
        self.types[kind] += 1
        low, high = self.ranges.get(kind, (value, value))
        self.ranges[kind] = (min(low, value), max(high, value))

    def summary(self):
        low, high = self.ranges.get("number") or self.ranges.get("date") or (None, None)
        return {
            "name": self.name,
            "types": self.types,
            "min": low,
            "max": high,
            "distinct": None if self.overflowed else len(self.values),
            "commonest": dict(self.values.most_common(5)),
        }


def profile(file, delimiter):
    if not delimiter:
        header = next((line for line in file if line.strip()), "")
        delimiter = max(",;\t|", key=header.count)
        file.seek(0)
    reader = csv.reader(file, delimiter=delimiter)
    records = (cells for cells in reader if any(cell.strip() for cell in cells))
    columns = [Column(name.strip()) for name in next(records, [])]
    rows, ragged = 0, []
    for cells in records:
        rows += 1
        if len(cells) != len(columns) and len(ragged) < MOST_RAGGED:
            ragged.append(reader.line_num)
        for index, column in enumerate(columns):
            column.add(cells[index].strip() if index < len(cells) else "")
    return {
        "delimiter": delimiter,
        "rows": rows,
        "raggedLines": ragged,
        "columns": [column.summary() for column in columns],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--delimiter", help="default: the commonest of , ; | and tab in the header")
    parser.add_argument("--encoding", default="utf-8-sig", help="default: UTF-8")
    options = parser.parse_args()
    try:
        with open(options.file, newline="", encoding=options.encoding) as file:
            result = profile(file, options.delimiter)
    except UnicodeDecodeError:
        sys.exit(f"{options.file} is in another encoding: try --encoding cp1252 or utf-16.")
    except (OSError, LookupError, csv.Error) as error:
        sys.exit(f"Could not read {options.file}: {error}")
    print(json.dumps(result, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
