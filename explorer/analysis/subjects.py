"""What a test is about, going by its name: `test_softmax_large` and `Shapes/Softmax.SumsToOne` are about softmax."""

from functools import lru_cache
from typing import NamedTuple

from explorer.patterns import lazy
from explorer.tables.names import MAX_NAME_CHARS, parse_name

_ONE_WORD = r"(?i:all_?(?:reduce|gather)|abs_?diff|relu6(?!\d))"
"""Operators that would otherwise be taken for another."""
_WORD = lazy(_ONE_WORD + r"|[1-3][Dd](?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_NOT_A_WORD = lazy(
    r"(?<![a-z])(?:b?float|Float|u?int|U?Int|complex|bf|BF|fp|FP|[fsuFSU])(?:4|8|16|32|64|128)(?!\d)|\d+(?:x\d+)+"
)
_UNITTEST = lazy(r"(\w+) \(([A-Za-z_][\w.]*)\)")
_AROUND_NUMBER = lazy(r"_(\d+)_(?=[a-z])|_(\d)")
_LEVELS = lazy(r"::| [>›/] |(?<=\w):(?=\w)")
"""Between a file, its suites and a test, in pytest, Vitest, Jest and Meson."""
_SCRIPT = lazy(r"\.(?:sh|[cm]?[jt]sx?|pl|t)$")
_PLAIN = lazy(r"[A-Za-z0-9.]*")
TYPE_NUMBER = lazy(r"/(\d+)(?=\.)")
"""In the name of one of GoogleTest's typed tests."""
NUMBERED_TAIL = lazy(r"(?:_(?!(?:b?float|u?int|complex|bf|fp)\d)[A-Za-z]{1,20}\d{1,18}){2,12}$")
"""The parameters in `test_conv_k3_s2`."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FILLER = word_set(
    """test tests testing case cases suite fixture unittest spec py cc cpp main param params parameterized parametrized
    typed types type op ops operator operators kernel kernels function functions functional impl lib api nn math all
    match matches matching ref reference golden expected baseline naive against vs versus equal equals eq same agrees
    close correct correctness accuracy accurate numerics numerical parity consistency consistent compare compares check
    checks works ok run runs do it is are the a an of to with and on for in by as at result results output outputs
    value values basic simple smoke sanity default general generic comprehensive random small large big tiny huge long
    short odd even ragged tail edge shape shapes size sizes sweep dtype dtypes half float double cpu gpu cuda xpu mps
    device numpy torch scipy eager pass forward fwd"""
)
"""Words that say how something is tested, and not what."""
_OPERATORS = word_set(
    """abs add argmax argmin attention bmm cast cholesky clamp clip concat conv cumsum dequantize div dot dropout
    einsum elu embedding erf exp fft gather gelu gemm gemv gru histogram interpolate lstm matmul mean mul norm pad pool
    pow quantize reduce relu requantize resize rope rotary rsqrt scan scatter sdpa sigmoid silu softmax softplus sort
    sqrt sub sum svd swiglu swish tanh topk transpose upsample layernorm rmsnorm batchnorm groupnorm maxpool avgpool
    logsoftmax logsumexp allreduce allgather absdiff relu6"""
)
_SPELLINGS = {
    "attn": "attention",
    "convolution": "conv",
    "convolve": "conv",
    "pooling": "pool",
    "normalization": "norm",
}
_GRADIENTS = word_set("backward bwd grad gradient gradients backprop vjp jvp")
_DIMENSIONS = ("1d", "2d", "3d")
_LONGEST_SUBJECT = 60


class Subject(NamedTuple):
    name: str
    holder: str = ""
    """The class that it is in, where that may name an operator too."""


def words_of(name: str) -> list[str]:
    """Split a name in any style into lower-case words, without types and shapes."""
    return [word.lower().replace("_", "") for word in _WORD().findall(_NOT_A_WORD().sub("_", name))]


def plain_word(word: str) -> str:
    return _SPELLINGS.get(word, word)


def key_of(subject: str) -> str:
    """Return what is equal for `layer_norm`, `LayerNorm` and `layernorm`."""
    return subject.replace("_", "").lower()


def is_operator(subject: str) -> bool:
    return not _OPERATORS.isdisjoint(words_of(subject))


def function_of(test: str) -> str:
    """Return a test's name without its parameters."""
    if test.endswith("]") and (at := test.find("[")) > 0 and "=" not in test[:at]:
        return test[:at]
    head, slash, tail = test.rpartition("/")
    if slash and "." in head and "." not in tail and " " not in head and "::" not in test:
        return TYPE_NUMBER().sub("", head) if "/" in head else head
    return test if _PLAIN().fullmatch(test) else _function_of(test[:MAX_NAME_CHARS])


@lru_cache(4096)
def _function_of(test: str) -> str:
    suite, case, parameters = parse_name(test)
    if not parameters:
        return NUMBERED_TAIL().sub("", test)
    if test.endswith(")"):  # absltest numbers each case, and then prints its arguments
        case = case.rstrip("0123456789")
    return f"{suite}{'::' if '::' in test else '.'}{case}" if suite and case else suite or case


def _parts(function: str) -> tuple[str, str, str]:
    """Return the file, the class and the function's own name."""
    if match := _UNITTEST().match(function):
        function = f"{match[2].removesuffix('.' + match[1])}.{match[1]}"
    if len(levels := _LEVELS().split(function)) > 1:
        file, *holders, own = levels if "::" in function or _SCRIPT().search(levels[0]) else ["", *levels]
        file = _SCRIPT().sub("", file)
        return file.rpartition("/")[2], holders[-1] if holders else "", own
    *holders, own = function.split(".")
    is_file = _SCRIPT().search(function) or ("/" in function and own.islower() and len(own) <= 4)
    if holders and is_file:  # as lit and Automake name their tests
        return "", "", holders[-1].rpartition("/")[2]
    module = holders[-2] if len(holders) > 1 else ""
    return module, holders[-1].rpartition("/")[2] if holders else "", own


@lru_cache(1024)
def _telling(name: str) -> list[str]:
    words = [_SPELLINGS.get(word, word) for word in words_of(name) if word not in FILLER]
    return [] if all(map(str.isdigit, words)) else words


def _operator(words: list[str]) -> list[str]:
    """Return the words up to the end of the first operator that they name, as `log softmax` or `conv 2d`."""
    end = next((at + 1 for at, word in enumerate(words) if word in _OPERATORS), 0)
    while end and end < len(words) and (words[end] in _OPERATORS or words[end] in _DIMENSIONS):
        end += 1
    return [word for word in words[:end] if word not in _GRADIENTS]


def _joined(words: list[str]) -> str:
    """Spell them as `conv2d_grad` and `im2col`."""
    return _AROUND_NUMBER().sub(r"\1\2", "_".join(words))[:_LONGEST_SUBJECT]


@lru_cache(4096)
def subject_of(function: str) -> Subject:
    file, holder, own = map(_telling, parts := _parts(function))
    gradient = ["grad"] * (not _GRADIENTS.isdisjoint([*holder, *own]))
    own, holder = ([word for word in words if word not in _GRADIENTS] for words in (own, holder))
    inner, outer = _operator(own), _operator(holder)
    # In `Softmax.SumIsOne` the class is the operator, and in `Norm.LayerNorm` or `Activations.Gelu` the function is.
    if outer and not "".join(inner).endswith("".join(outer)):
        return Subject(_joined(outer + gradient))
    if outer:
        return Subject(_joined(inner + gradient))
    # GoogleTest's instantiated suites are named for what they test, and their functions for a property of it.
    is_instantiated = "/" in function and not _LEVELS().search(function)
    if holder and not inner and (is_instantiated or not own):
        return Subject(_joined(holder + gradient))
    if words := inner or own or _operator(file) or file:
        return Subject(_joined(words + gradient), _joined(holder + gradient) if holder else "")
    return Subject(".".join(filter(None, parts[1:]))[:_LONGEST_SUBJECT] or function[:_LONGEST_SUBJECT])
