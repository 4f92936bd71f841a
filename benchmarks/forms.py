"""How often a word finds another with the same Snowball stem: python -m benchmarks.forms FOLDER

FOLDER holds Snowball's test vocabularies, as `LANGUAGE/voc.txt`. Debian's snowball-data has them.
"""

import sys
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

import Stemmer

from wellkept.text import forms
from wellkept.text.terms import terms

PAIRS = 300


def finds(word: str, other: str) -> bool:
    asked, stored = terms(word)[-1], terms(other)[-1]
    return asked == stored or (stored.startswith(forms.root(asked)) and forms.is_variant(stored, asked))


def main() -> None:
    for language in Stemmer.algorithms():
        if (file := Path(sys.argv[1], language, "voc.txt")).is_file():
            stemmer, by_stem, random = Stemmer.Stemmer(language), defaultdict(list), Random(1)
            for word in file.read_text("utf-8").split():
                if len(word) > 3 and terms(word):
                    by_stem[stemmer.stemWord(word)].append(word)
            groups = [it for it in by_stem.values() if len(it) > 1]
            pairs = [random.sample(it, 2) for it in random.choices(groups, k=PAIRS)]
            print(f"{language}: {fmean(finds(*it) for it in pairs):.2f}")


if __name__ == "__main__":
    main()
