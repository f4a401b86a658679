"""Words that say little about a text. NOTICE credits the lists."""

from __future__ import annotations

from pathlib import Path

from pyrite.model.errors import IllegalArgumentException

_MORE_ENGLISH = """
i'll you'll he'll she'll we'll they'll i'd you'd he'd she'd we'd they'd i'm you're he's she's it's we're they're i've
we've you've they've isn't aren't wasn't weren't haven't hasn't hadn't don't doesn't didn't won't wouldn't shan't
shouldn't mustn't can't couldn't cannot could here's how's let's ought that's there's what's when's where's who's why's
would
"""


def load(language: str) -> list[str]:
    lists = dict(line.split(": ") for line in Path(__file__).with_name("lists.txt").read_text("utf-8").splitlines())
    if language not in lists:
        raise IllegalArgumentException(f"There are stop words for {', '.join(lists)}, and none for {language!r}.")
    return (lists[language] + _MORE_ENGLISH * (language == "english")).split()
