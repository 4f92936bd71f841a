"""Find and mask keys, tokens and passwords in any text, prose included."""

import re
from collections.abc import Iterator

from wellkept.guards.finding import Finding, merge
from wellkept.guards.ids import LONGEST_ID, LONGEST_NAME
from wellkept.guards.labels import find_passwords
from wellkept.guards.readings import readings
from wellkept.guards.shapes import find_private_keys, find_url_secrets
from wellkept.guards.tokens import find_tokens

MASK = "[credential]"
_MOST_PASSES = 4
_UNDECODED = "\ufffd"
_DECODED_RUN = re.compile(f"[^{_UNDECODED}]{{14,}}")


def find_credentials(text: str, *, is_name: bool = False) -> list[Finding]:
    """Return every credential in `text`, in order and without overlaps. A finding spans the value, not its label.

    With `is_name`, the text is a name or a path, so a longer random string is taken for an id.
    """
    if not _is_binary(text):
        return merge(_scan(text, shift=0, longest_id=LONGEST_NAME if is_name else LONGEST_ID))
    # Pixels and packed data look random by nature, so here a string needs a prefix or a label to count.
    stretches = _DECODED_RUN.finditer(text)
    return merge(found for stretch in stretches for found in _scan(stretch[0], stretch.start(), longest_id=None))


def mask_credentials(text: str) -> str:
    """Return `text` with `MASK` in place of each credential. The result holds none, and JSON is still JSON.

    A text in which every mask uncovers another credential is cut short, so notes are masked by `mask_without_cutting`.
    """
    text, left = mask_without_cutting(text)
    while left:
        left = find_credentials(text := text[: left[0].start] + MASK)
    return text


def mask_without_cutting(text: str) -> tuple[str, list[Finding]]:
    """Return all of `text` after a few passes of masking, and any credentials that are still in it."""
    # A mask can uncover another credential by bringing a label closer to it. Without a bound, that is quadratic.
    for _ in range(_MOST_PASSES):
        if not (found := find_credentials(text)):
            return text, []
        text = _replace(text, found)
    return text, find_credentials(text)


def _replace(text: str, findings: list[Finding]) -> str:
    parts, position = [], 0
    for found in findings:
        is_json_number = text[found.start : found.end].isdigit() and text.endswith(('":', '": '), 0, found.start)
        parts += [text[position : found.start], f'"{MASK}"' if is_json_number else MASK]
        position = found.end
    return "".join(parts) + text[position:]


def _is_binary(text: str) -> bool:
    return text.count(_UNDECODED) > max(64, len(text) // 50)


def _scan(text: str, shift: int, *, longest_id: int | None) -> Iterator[Finding]:
    """Yield findings with `shift` added to their offsets."""
    for reading in readings(text):
        # The most specific rules come first: where two findings start together, the first gives its name.
        for finding in (
            *find_private_keys(reading.text),
            *find_url_secrets(reading.text),
            *find_passwords(reading.text),
            *find_tokens(reading.text, longest_id=longest_id),
        ):
            yield reading.locate(finding, shift)
