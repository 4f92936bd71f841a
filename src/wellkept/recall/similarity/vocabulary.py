"""The words by which claims are read and compared. They are English, but for days, negations and little words."""

from functools import lru_cache

from wellkept.text.terms import terms

_IRREGULAR = {"sent": "send", "kept": "keep", "built": "build", "written": "write", "paid": "pay", "taken": "take"}


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """Return the one term that stands for a lower-case word, or the word itself if it is a path or a command."""
    found = terms(_IRREGULAR.get(word, word)) if word.replace("-", "").replace("'", "").isalpha() else []
    return found[-1] if found else word.strip("`/")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


ARTICLES = _set("the our my all always")
PREPOSITIONS = _set("in on at to by with via through as for of about into per under over above below after before")
BOUNDS = _set("over above under below than least most within")
EACH = _set("every each per")
BEING = _set("is are be am : = ist sind es est")
USING = _set("use uses using prefer prefers")
NEGATIONS = _set("not no never cannot avoid without nicht kein keine nie nunca pas jamais не никогда 不")
ENDED = frozenset(["no longer", "anymore", "any more", "any longer", "不再"])
ADDING = _set("also too another additionally sometimes example e.g auch también aussi также 也 还")
PAST = _set("was were had did took went yesterday")
NUMBERED = _set("number no. id ticket issue pr bug step item note fact rule case order invoice room floor shard phase")

_EMPTY_VERBS = _set(
    """must should shall will do does has have was were been happen happens occur occurs go goes run runs get gets set
    need needs use uses last lasts"""
)
VERBS = (
    BEING
    | _EMPTY_VERBS
    | _set("""can may take takes keep keeps live lives listen listens expire expires own owns prefer prefers hold holds
    start starts end ends open opens close closes cost costs allow allows return returns require requires""")
)
LITTLE = (
    ARTICLES
    | EACH
    | BEING
    | NEGATIONS
    | _EMPTY_VERBS
    | (PREPOSITIONS - BOUNDS - {"after", "before"})
    | _set(""", a an we i you it its their this that and only just please currently still out up using used being
    scheduled held required needed der die das am um auf el la los las le les в по на 是 的 为 は に を で""")
)
"""Words that can come and go while a claim stays the same."""

_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
NUMBERS |= {"once": "1", "twice": "2", "fifteen": "15", "twenty": "20", "thirty": "30", "sixty": "60", "ninety": "90"}

_DAY = 86400
_UNITS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "day": _DAY}
_UNITS |= {"night": _DAY, "week": 7 * _DAY, "month": 30 * _DAY, "quarter": 90 * _DAY, "year": 360 * _DAY}
SECONDS = _UNITS | {f"{unit}s": seconds for unit, seconds in _UNITS.items() if len(unit) > 2}

_WEEKS = """monday tuesday wednesday thursday friday saturday sunday
montag dienstag mittwoch donnerstag freitag samstag sonntag
lunes martes miércoles jueves viernes sábado domingo
lundi mardi mercredi jeudi vendredi samedi dimanche
понедельник вторник среду четверг пятницу субботу воскресенье
понедельникам вторникам средам четвергам пятницам субботам воскресеньям
周一 周二 周三 周四 周五 周六 周日 星期一 星期二 星期三 星期四 星期五 星期六 星期日
月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日 월요일 화요일 수요일 목요일 금요일 토요일 일요일"""
_MONTHS = "january february march april may june july august september october november december"
_OFTEN = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "monthly": "month"}
_OFTEN |= {"quarterly": "quarter", "yearly": "year", "annually": "year"}
CALENDAR: dict[str, tuple[str, object]] = {
    **{day + end: ("day", f"day {n % 7}") for n, day in enumerate(_WEEKS.split()) for end in ("", "s")},
    **{month: ("month", month) for month in _MONTHS.split()},
    **{word: ("frequency", _UNITS[unit]) for word, unit in _OFTEN.items()},
    **{part + end: ("part", part) for part in ("morning", "afternoon", "evening") for end in ("", "s")},
}
"""The kind and the plain form of each word that is a time."""
VALUES = frozenset([*CALENDAR, *NUMBERS, *SECONDS])

_SCOPES = """production/prod staging development/dev local/locally qa sandbox preview ios android windows linux
macos/mac frontend backend mobile desktop"""
SCOPES = {stem(name): names.partition("/")[0] for names in _SCOPES.split() for name in names.split("/")}
"""Places in which one thing is often set differently, each under its usual name."""

ROLES = _stems("owns owner leads maintains maintainer manages responsible contact default")
"""What only one person or thing does or is."""
ATTRIBUTES = ROLES | _stems(
    """favourite favorite preferred primary current name colour color language format region zone timezone branch
    provider manager editor framework level mode currency address url host status"""
)
"""What has one value at a time."""
SEVERAL = _stems(
    "support include like love enjoy integrate depend talk available compatible offer accept retry can may"
)
"""What holds for several things at once."""
_RIVALS = """npm yarn pnpm bun, pip poetry uv pipenv conda, jest vitest mocha, pytest unittest, maven gradle,
cypress playwright selenium, black ruff yapf, webpack vite rollup, react vue angular svelte, postgres mysql mariadb,
postgresql mysql mariadb, vim emacs, master main trunk, tabs spaces, squash rebase, dark light, enabled disabled,
true false, allowed forbidden, allowed banned, optional mandatory, public private, manual automatic, sync async,
synchronous asynchronous, single double, metric imperial, short long, concise verbose, formal informal,
sensitive insensitive, camelcase snakecase, ascending descending"""
RIVALS = [_stems(group) for group in _RIVALS.split(",")]
"""Groups of words of which a team chooses one."""
