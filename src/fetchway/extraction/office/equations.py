"""Office's equations (OMML) as TeX."""

import re
import unicodedata
from collections.abc import Iterable

from fetchway.extraction.cleaning import one_line
from fetchway.extraction.office.package import Node, is_true, name_of

_NAMES = (
    "∑sum ∏prod ∐coprod ∫int ∬iint ∭iiint ∮oint ⋃bigcup ⋂bigcap ⋁bigvee ⋀bigwedge ∞infty ∂partial ∇nabla "
    "±pm ∓mp ×times ÷div ·cdot ⋅cdot ∙cdot ≤leq ≥geq ≠neq ≈approx ≡equiv ∼sim ∝propto ∈in ∉notin ⊂subset "
    "⊆subseteq ∪cup ∩cap ∅emptyset ∀forall ∃exists →to ←leftarrow ⇒Rightarrow ⇔Leftrightarrow …ldots ⋯cdots "
    "⟨langle ⟩rangle 〈langle 〉rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖Vert \\backslash "
    "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi "
    "ρrho σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi "
    "ΣSigma ΦPhi ΨPsi ΩOmega"
)
_COMMANDS = {entry[0]: f"\\{entry[1:]} " for entry in _NAMES.split()}
_ESCAPES = {sign: f"\\{sign}" for sign in "{}$#%_&"}
_SYMBOLS = str.maketrans(_COMMANDS | _ESCAPES | {"−": "-", "\u2061": "", "^": r"\hat{}", "~": r"\sim "})
_ACCENTS = {"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
_ACCENTS |= {"\u0305": "bar", "\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030c": "check"}
_ACCENTS |= {"\u20d7": "vec", "⏞": "overbrace", "⏟": "underbrace", "¯": "bar", "^": "hat", "~": "tilde"}
_ALPHABETS = {"double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_FUNCTION = re.compile(r"(?:arc)?(?:sin|cos|tan)|sinh|cosh|tanh|cot|sec|csc|log|ln|exp|lim|min|max|det|gcd")
_NEEDLESS_SPACE = re.compile(r"(\\[A-Za-z]+) (?![^\W_])")
_ATOM = re.compile(r"\w|[\d.]+|\\[A-Za-z]+ ?")


def equation_tex(formula: Node) -> str:
    is_display = name_of(formula) == "oMathPara"
    lines = formula.iter("{*}oMath") if is_display else [formula]
    texts = (_NEEDLESS_SPACE.sub(r"\1", one_line(_joined(line))) for line in lines)
    fence = "$$" if is_display else "$"
    return " ".join(f"{fence}{text}{fence}" for text in texts if text)


def _joined(nodes: Iterable[Node] | None) -> str:
    return "" if nodes is None else "".join(map(_tex, nodes))


def _tex(node: Node) -> str:
    name = name_of(node)

    def part(name: str) -> str:
        return _joined(node.find(f"{{*}}{name}"))

    def setting(key: str, otherwise: str = "") -> str:
        return _setting(node, f"{name}Pr", key, otherwise)

    def scripts() -> str:
        shown = [
            (sign, key) for sign, key in (("_", "sub"), ("^", "sup")) if not is_true(setting(f"{key}Hide"))
        ]
        return "".join(f"{sign}{{{text}}}" for sign, key in shown if (text := part(key)))

    match name:
        case "r":
            return _run(node)
        case "f" if setting("type") == "noBar":
            return rf"{{{part('num')} \atop {part('den')}}}"
        case "f":
            return rf"\frac{{{part('num')}}}{{{part('den')}}}"
        case "sSub" | "sSup" | "sSubSup":
            base = part("e")
            is_whole = _ATOM.fullmatch(base) or (base.startswith(r"\left") and len(node.find("{*}e")) == 1)
            return (base if is_whole else f"{{{base}}}") + scripts()
        case "sPre":
            return f"{{}}{scripts()}{part('e')}"
        case "rad":
            degree = "" if is_true(setting("degHide")) else part("deg")
            return rf"\sqrt{f'[{degree}]' if degree else ''}{{{part('e')}}}"
        case "nary":
            return f"{(setting('chr') or '∫').translate(_SYMBOLS)}{scripts()} {part('e')}"
        case "d":
            opening, closing = (
                setting(*end).translate(_SYMBOLS) for end in (("begChr", "("), ("endChr", ")"))
            )
            inside = setting("sepChr", "|").translate(_SYMBOLS).join(map(_joined, node.iterfind("{*}e")))
            return rf"\left{opening or '.'}{inside}\right{closing or '.'}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "limLow" | "limUpp":
            base, limit = part("e"), part("lim")
            if name == "limLow" and _ATOM.fullmatch(base) and base.startswith("\\"):
                return f"{base}_{{{limit}}}"
            return rf"\{'under' if name == 'limLow' else 'over'}set{{{limit}}}{{{base}}}"
        case "acc" | "groupChr":
            mark = setting("chr", "\u0302" if name == "acc" else "⏟")
            side = "over" if name == "acc" or setting("pos") == "top" else "under"
            command = _ACCENTS.get(mark) or f"{side}set{{{mark.translate(_SYMBOLS)}}}"
            return rf"\{command}{{{part('e')}}}"
        case "bar":
            return rf"\{'over' if setting('pos') == 'top' else 'under'}line{{{part('e')}}}"
        case "m":
            rows = (" & ".join(map(_joined, row.iterfind("{*}e"))) for row in node.iterfind("{*}mr"))
            return r"\begin{matrix}" + r" \\ ".join(rows) + r"\end{matrix}"
        case "eqArr":
            rows = (_joined(row).replace(r"\&", "&") for row in node.iterfind("{*}e"))
            return r"\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}"
        case "phant" if not is_true(setting("show", "1")):
            return ""
    return "" if name == "del" or name.endswith("Pr") else _joined(node)


def _setting(node: Node, holder: str, key: str, otherwise: str = "") -> str:
    found = node.find(f"{{*}}{holder}/{{*}}{key}")
    return otherwise if found is None else str(next(iter(found.values()), "1"))


def _run(run: Node) -> str:
    if run.find("{*}del") is not None or is_true(_setting(run, "rPr", "vanish")):
        return ""
    # PowerPoint stores an italic x as the character 𝑥.
    text = "".join(
        unicodedata.normalize("NFKC", sign) if sign >= "\U0001d400" or sign == "ℎ" else sign
        for sign in "".join(run.itertext("{*}t", with_tail=False))
    )
    if _FUNCTION.fullmatch(name := text.strip("\u2061 ")):
        return f"\\{name} "
    if is_true(_setting(run, "rPr", "nor")) and any(sign.isalpha() for sign in text):
        return rf"\text{{{text.translate(str.maketrans(_ESCAPES))}}}"
    alphabet = _ALPHABETS.get(_setting(run, "rPr", "scr"))
    return rf"\{alphabet}{{{text.translate(_SYMBOLS)}}}" if alphabet else text.translate(_SYMBOLS)
