"""Write reference.md from the docstrings of samecar's public names.

Run it after changing one:  python docs/make_reference.py
"""

import re
from collections.abc import Iterator
from pathlib import Path

import griffe

import samecar

PAGE = Path(__file__).with_name("reference.md")
_INTRODUCTION = """\
# Python reference

<!-- Written by make_reference.py. Edit the docstrings, then run it. -->

The names that `import samecar` provides, and then the classes of their options and results.
Errors that you can fix raise `InputError`.

In signatures, `Floats`, `Doubles`, `Ints`, `Mask`, `Texts` and `Pixels` are NumPy arrays of
float32, float64, int64, bool, str objects and uint8.
"""
# Packages whose classes are results for users, and not the inner parts that those mention.
_RESULT_PACKAGES = re.compile(
    r"samecar\.(gallery|evaluation|workflows|traffic|studies|data\.crops)"
)
_WIDTH = 100


def reference() -> str:
    """Return the page. The source is parsed, so no optional dependency is needed."""
    package = griffe.load("samecar", docstring_parser="google")
    public = {
        f"samecar.{name}": _target(package[f"{home}.{name}".removeprefix("samecar.")])
        for name, home in sorted(samecar._HOMES.items(), key=lambda item: item[0].lower())
    }
    results = {each.name: each for each in _related_classes(list(public.values()))}
    entries = public | dict(sorted(results.items()))
    links = ", ".join(f"[`{name}`](#{name.replace('.', '').lower()})" for name in entries)
    blocks = [block for name, each in entries.items() for block in _entry(name, each)]
    return "\n\n".join([_INTRODUCTION.strip(), links, *blocks]) + "\n"


def _target(member: griffe.Object | griffe.Alias) -> griffe.Object:
    return member.final_target if member.is_alias else member


def _members(kind: griffe.Object) -> list[griffe.Object]:
    """Return a class's public members, with inherited ones first."""
    members = kind.all_members.items() if kind.is_class else ()
    return [_target(each) for name, each in members if not name.startswith("_")]


def _related_classes(public: list[griffe.Object]) -> list[griffe.Object]:
    """Find the classes of results and of `**options`, and those that these return in turn."""
    found = list(public)
    for each in found:  # It grows as it is read.
        for function in (member for member in (each, *_members(each)) if member.is_function):
            options = (p.annotation for p in function.parameters if p.kind.name == "var_keyword")
            for path in _paths_in(function.returns, *options):
                kind = _target(each.modules_collection[path])
                found += [kind] if kind.is_class and kind not in found else []
    return found[len(public) :]


def _paths_in(*annotations: object) -> list[str]:
    expressions = (each for each in annotations if isinstance(each, griffe.Expr))
    paths = (getattr(part, "canonical_path", "") for each in expressions for part in each.iterate())
    return list(filter(_RESULT_PACKAGES.match, paths))


def _entry(name: str, each: griffe.Object) -> Iterator[str]:
    yield f"## `{name}`"
    if each.is_function:
        yield _signature(name, each)
    elif (constructor := each.all_members.get("__init__")) and constructor.lineno:
        yield _signature(name, constructor).replace(" -> None\n", "\n")
    yield from _prose(each)
    members = _members(each)
    if attributes := [member for member in members if _is_documented_attribute(member)]:
        yield "\n".join(map(_attribute, attributes))
    for method in (member for member in members if member.is_function and member.docstring):
        yield f"### `{each.name}.{method.name}`"
        yield _signature(method.name, method)
        yield from _prose(method)


def _is_documented_attribute(member: griffe.Object) -> bool:
    """Fields and properties have a type. What `__init__` merely assigns is internal."""
    return member.is_attribute and bool(member.annotation or member.docstring)


def _attribute(member: griffe.Object) -> str:
    kind = f" (`{member.annotation}`)" if member.annotation else ""
    text = f": {' '.join(member.docstring.value.split())}" if member.docstring else ""
    return f"- `{member.name}`{kind}{text}"


def _signature(name: str, function: griffe.Function) -> str:
    parts = []
    for parameter in function.parameters:
        kind = parameter.kind.name
        if kind == "keyword_only" and not any(part.startswith("*") for part in parts):
            parts.append("*")
        stars = {"var_positional": "*", "var_keyword": "**"}.get(kind, "")
        default = f" = {parameter.default}" if parameter.default and not stars else ""
        if parameter.annotation:  # Only self and cls have none.
            parts.append(f"{stars}{parameter.name}: {parameter.annotation}{default}")
    line = f"{name}({', '.join(parts)}) -> {function.returns}"
    if len(line) > _WIDTH:
        line = "\n".join(
            [f"{name}(", *(f"    {part}," for part in parts), f") -> {function.returns}"]
        )
    return f"```python\n{line}\n```"


def _prose(each: griffe.Object) -> Iterator[str]:
    for section in each.docstring.parsed if each.docstring else ():
        if isinstance(section.value, str):
            yield section.value
        elif isinstance(section.value, list):
            yield "\n".join(map(_item, section.value))
        else:
            yield section.value.description


def _item(item: griffe.DocstringElement) -> str:
    name = getattr(item, "name", "") or item.annotation
    return f"- `{name}`: {' '.join(item.description.split())}"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
