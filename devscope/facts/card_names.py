"""Take a card's name apart, so that what people type can be compared with what lists say."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from devscope.facts import pci

VENDOR_WORDS = {
    "nvidia": "NVIDIA",
    "geforce": "NVIDIA",
    "gtx": "NVIDIA",
    "rtx": "NVIDIA",
    "quadro": "NVIDIA",
    "tesla": "NVIDIA",
    "amd": "AMD",
    "ati": "AMD",
    "radeon": "AMD",
    "intel": "Intel",
}
# Words that people leave out, or add where they don't belong.
BRANDS = frozenset({"geforce", "quadro", "tesla", "radeon", "instinct", "mobility", "jetson", "drive", "agx"})
GENERATIONS = frozenset({"pascal", "ada", "blackwell"})
# These count as a series only before the number: an 8800 GT is not an 8800 GTS.
_RANGES = "gt gts gtx rtx nvs fx grid cmp pro rx hd uhd r5 r7 r9 firepro firegl firestream arc iris plus"
_SERIES = BRANDS.union(_RANGES.split())
_OF_AMD_OR_INTEL = {"radeon", "mobility", "pro", "rx", "r5", "r7", "r9", "hd", "uhd", "iris", "plus", "arc"}

_SUFFIXES = re.compile(
    r"\((r|tm)\)|\b\d{1,3} ?gi?b\b|\b\d\d?g\b|\brev\b\.? ?\w+|\bv2\b|\d+[ -](cores?\b[^)]*|sp\b)|\d+sp\b"
    r"|\b(g?ddr|hbm|sxm|nvl)\d*[xe]?\b|\bmax-?q\b|lite hash rate|low profile|data center|dual slot|\bpci-e\b"
)
_EDITIONS = """oem mobile laptop notebook desktop embedded gpu graphics card with design edition generation
    series mac refresh lhr pcie sff lp fhhl dgxs hgx server workstation founders fe lovelace developer kit"""
_MAKERS = """nvidia amd ati intel corporation asus msi gigabyte evga zotac palit gainward pny inno3d galax
    sapphire xfx powercolor asrock rog strix tuf gaming ventus aorus windforce eagle pulse nitro oc"""
_IGNORED = frozenset(_EDITIONS.split() + _MAKERS.split())
_WORDS = re.compile(r"\br[579]\b|inno3d|[a-z]+|\d+|\+")
# After the number, these make another card. So does a single letter.
_MODIFIERS = "ti super xt xtx gre mx boost le se xl gs gso gt gts gtx gx ultra pro ada blackwell"
_MODEL_WORDS = "go mi wx titan black xp vega fury vii xe nano orin xavier nx tx mali adreno"
_SERIES_WORD = "|".join(sorted(_SERIES))
_IN_A_TITLE = (
    rf"\b(?:(?:{_SERIES_WORD})[ -]*)+(?:graphics +|vega *)?[a-z]{{0,2}} ?(?P<number>\d{{2,4}})[a-z]*\b"
    rf"(?:[ -]+(?:{'|'.join(_MODIFIERS.split())}|[a-z])\b)*"
    r"(?:(?<=8800 gts) 512)?"  # the one memory size that names another chip
)


class Name(NamedTuple):
    series: frozenset[str]
    model: str


def words(text: str) -> list[str]:
    spelt_out = re.sub(r"(?<!\d)(16[56]0|[24]0[678]0)s\b", r"\1 super", text.lower())
    return _WORDS.findall(_SUFFIXES.sub(" ", spelt_out))


def parse(text: str) -> Name:
    series: set[str] = set()
    model = ""
    for word in words(text):
        if word in GENERATIONS or (word in _SERIES and not model):
            series.add(word)
        elif word not in _IGNORED:
            model += word
    return Name(frozenset(series), model)


def vendor(text: str) -> str | None:
    named = words(text)
    by_style = "Intel" if ("hd", "graphics") in pairwise(named) else None  # AMD writes "HD 4200 Graphics"
    return next((VENDOR_WORDS[word] for word in named if word in VENDOR_WORDS), by_style)


def vendor_of_a_family(text: str) -> str | None:
    """AMD or Intel, for a name such as "Intel(R) UHD Graphics" that holds nothing but their graphics."""
    name = parse(text)
    vendors = {VENDOR_WORDS[word] for word in words(text) if word in VENDOR_WORDS}
    is_theirs = (name.series or "graphics" in words(text)) and name.series <= _OF_AMD_OR_INTEL
    is_alone = len(vendors) == 1 and re.fullmatch(r"(xe|vega)?\d*", name.model)
    return vendors.pop() if is_theirs and is_alone and "NVIDIA" not in vendors else None


def is_made_of_name_words(text: str) -> bool:
    """True of "750", "Ti", "6GB" and "GT 730", and of nothing that `check` takes for a requirement."""
    known = _SERIES.union(_IGNORED, GENERATIONS, _MODIFIERS.split(), _MODEL_WORDS.split()) - {"gpu"}
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 -]*", text)) and all(
        word.isdigit() or len(word) == 1 or word in known for word in words(text)
    )


def in_title(text: str) -> str | None:
    """The card's name within a shop's title or a tool's line. None where the rest could change the card."""
    text = re.sub(r"\((r|tm)\)|[®™]|\b\d{1,3} ?gi?b\b", " ", text.lower())
    found = list(re.finditer(_IN_A_TITLE, text))
    if len({item["number"] for item in found}) != 1:
        return None
    name = found[0][0]
    stray = {"ti", "super", "xt", "xtx"}.intersection(words(text)).difference(words(name))
    if "hd" in words(name) and not vendor(name):  # AMD and Intel share this series, and some of its numbers
        name = f"{vendor(text) or ''} {name}"
    return None if stray else name


def memory_gigabytes(text: str) -> int | None:
    """The size that a name states, as in "GTX 1060 6GB"."""
    sizes = set(re.findall(r"(?<![\w.])(\d{1,3}) ?gi?b\b(?!/)", text.lower()))
    return int(sizes.pop()) if len(sizes) == 1 else None


def shared(names: list[str]) -> str:
    """One name for a card's versions: "GTX 1060" for the GTX 1060 3GB and the GTX 1060 6GB."""
    shortest = min(names, key=len)
    columns = zip(*(name.split() for name in names), strict=False)
    common = " ".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))
    return common if common and parse(common) == parse(shortest) else shortest


def alternatives(listed: str) -> Iterator[str]:
    """Each name in a pci.ids entry: "Radeon RX 470/480" holds the RX 470 and the RX 480."""
    series: list[str] = []
    for part in pci.marketed_name(listed).split("/"):
        parts = part.split()
        own = parts[: next((at for at, word in enumerate(parts) if not _starts_name(word)), len(parts))]
        model = parts[len(own) :]
        if own:
            # "GeForce 610M / GT 620M": a new series keeps the brand.
            keeps_brand = series and series[0].lower() in BRANDS and own[0].lower() not in BRANDS
            series = [series[0], *own] if keeps_brand else own
        if parse(part).model:
            yield " ".join((*series, *model))


def _starts_name(word: str) -> bool:
    return word.lower() in _SERIES or word == "Vega"
