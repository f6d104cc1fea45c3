"""Office Math, written on one line: (a+b)/2, x^2, √(y)."""

from xml.etree.ElementTree import Element

from keepsake.documents.office.markup import attribute

_MARKS = {"sup": "^", "sub": "_", "lim": "_", "den": "/", "num": "", "deg": ""}
_DELETED = ("del", "moveFrom")


def equation_text(element: Element) -> str:
    tag = element.tag
    if tag == "t":
        return element.text or ""
    if tag in _DELETED:
        return ""
    parts = [equation_text(child) for child in element if not child.tag.endswith("Pr")]
    if tag in _MARKS:
        return _MARKS[tag] + _grouped("".join(parts)) if any(parts) else ""
    return _structure(element, parts)


def _structure(element: Element, parts: list[str]) -> str:
    match element.tag:
        case "d":
            inside = _symbol(element, "sepChr", "|").join(parts)
            return _symbol(element, "begChr", "(") + inside + _symbol(element, "endChr", ")")
        case "nary":
            return f"{_symbol(element, 'chr', '∫')}{''.join(parts[:-1])} {''.join(parts[-1:])}"
        case "rad":
            return f"{''.join(parts[:-1])}√({''.join(parts[-1:])})"
        case "func" | "mr":
            return " ".join(parts)
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(parts)
        case _:
            return "".join(parts)


def _symbol(element: Element, name: str, default: str) -> str:
    setting = element.find(f"{element.tag}Pr/{name}")
    return default if setting is None else attribute(setting)[:1]


def _grouped(text: str) -> str:
    return text if text.isalnum() else f"({text})"
