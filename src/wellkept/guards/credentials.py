"""Find and mask keys, tokens and passwords in any text, prose included."""

import re
from collections.abc import Iterator

from wellkept.guards.finding import Finding, merge
from wellkept.guards.labels import find_passwords
from wellkept.guards.readings import readings
from wellkept.guards.shapes import find_private_keys, find_url_secrets
from wellkept.guards.tokens import find_tokens

MASK = "[credential]"
_UNDECODED = "\ufffd"
_DECODED_RUN = re.compile(f"[^{_UNDECODED}]{{14,}}")


def find_credentials(text: str) -> list[Finding]:
    """Return every credential in `text`, in order and without overlaps. A finding spans the value, not its label."""
    if not _is_binary(text):
        return merge(_scan(text, shift=0, unlabelled=True))
    # Pixels and packed data look random by nature, so here a string needs a prefix or a label to count.
    stretches = _DECODED_RUN.finditer(text)
    return merge(found for stretch in stretches for found in _scan(stretch[0], stretch.start(), unlabelled=False))


def mask_credentials(text: str) -> str:
    kept, position = [], 0
    for finding in find_credentials(text):
        kept.append(text[position : finding.start])
        position = finding.end
    return MASK.join([*kept, text[position:]])


def _is_binary(text: str) -> bool:
    return text.count(_UNDECODED) > max(64, len(text) // 50)


def _scan(text: str, shift: int, *, unlabelled: bool) -> Iterator[Finding]:
    """Yield findings with `shift` added to their offsets. With `unlabelled`, a string that looks random counts."""
    for reading in readings(text):
        # The most specific rules come first: where two findings start together, the first gives its name.
        for finding in (
            *find_private_keys(reading.text),
            *find_url_secrets(reading.text),
            *find_passwords(reading.text),
            *find_tokens(reading.text, unlabelled=unlabelled),
        ):
            yield reading.locate(finding, shift)
