"""Roles and memory switches as SQL, for asking about more spaces than can be loaded. Only `visibility` uses it.

It says what `Actor.role` and `visibility.memory_setting` say of one space, and a test holds the two together.
"""

from collections.abc import Iterable

from wellkept.model import names
from wellkept.model.nouns import Role
from wellkept.model.roles import Actor, Grants
from wellkept.store.db.database import starts_with

MAX_RANGES = 20
"""Up to this many spaces are each a range of names, which an index can serve."""

# The inner rtrim takes off a name's last part, which is all that follows its last slash.
_LINEAGE = """WITH RECURSIVE up(name) AS (
    SELECT z.name UNION ALL SELECT rtrim(rtrim(name, replace(name, '/', '')), '/') FROM up WHERE name <> ''
)"""
_HAS_HOLDER = "replace(z.name, '@', '') <> z.name"


class Conditions:
    """Makes SQL conditions on a space `z` that is known to be at or below `top`, and gathers their `parameters`."""

    def __init__(self, actor: Actor, top: str) -> None:
        self.parameters: dict[str, object] = {}
        self._actor, self._top = actor, top

    def bind(self, value: object) -> str:
        """Return the placeholder of a new parameter."""
        self.parameters[name := f"z{len(self.parameters)}"] = value
        return f":{name}"

    def below(self, name: str) -> str:
        return "z.name <> '/'" if name == names.ROOT else starts_with("z.name", self.bind(name)[1:])

    def within_top(self) -> str:
        """That it is `top` or below it. The root, which holds no notes, is left out."""
        return self.below(names.ROOT) if self._top == names.ROOT else self._range(self._top)

    def ranges(self) -> tuple[str, ...]:
        """Return conditions that an index can serve, of which a space meets one if the caller `has_role` there."""
        tops = {*self._actor.grants, names.own_space(self._actor.launcher.name)}
        inner = sorted(name for name in tops if self._top in names.lineage(name))
        if len(inner) > MAX_RANGES or not tops.isdisjoint(names.lineage(self._top)):
            return ("TRUE",)
        return tuple(map(self._range, inner)) or ("FALSE",)

    def has_role(self, needed: Role) -> str:
        """That the caller is at least a reader, a reviewer or an owner there. It leaves out an agent's `@NAME`."""
        actor = self._actor
        assert needed in (Role.READER, Role.REVIEWER, Role.OWNER)
        if actor.ceiling < needed:
            return "FALSE"
        if actor.user_space:
            granted = self._granted(actor.grants, max(needed, Role.CONTRIBUTOR))
            return f"(z.name = {self.bind(actor.user_space)} AND {granted})"
        if actor.principal.is_agent:
            narrow = f"{self._is_agents_own()} OR (NOT {_HAS_HOLDER} AND {self._is_party()})"
        elif needed == Role.READER:
            narrow = f"{self._granted(actor.grants, Role.REVIEWER)} OR (NOT {_HAS_HOLDER} AND {self._is_party()})"
        else:
            narrow = "TRUE"
        granted = f"{self._granted(actor.grants, needed)} AND z.kind <> 'personal' AND ({narrow})"
        if needed == Role.READER:
            granted += f" AND (z.kind <> 'user' OR {self._granted(actor.grants, Role.CONTRIBUTOR)})"
        return f"(({granted}) OR {self._is_personal()})"

    def memory_is_on(self) -> str:
        """That memory is on there, for a caller whose person has not switched it off."""
        me, settings = self._actor.principal, []
        if me.is_agent:
            own = self.bind(f"/@{me.name}")
            settings += [_setting(f"replace(z.name, {own}, '') || {own}"), _setting(self.bind(f"@{me.name}"))]
        nearest = f"""({_LINEAGE} SELECT memory FROM (SELECT name, {_setting("up.name")} AS memory FROM up) setting
        WHERE memory IS NOT NULL ORDER BY length(name) DESC LIMIT 1)"""
        return f"coalesce({', '.join([*settings, nearest, _setting(self.bind(names.ROOT))])}, TRUE)"

    def _range(self, name: str) -> str:
        """That it is a space or below it, as one range of names, so that an index gives them in order."""
        top = self.bind(name)
        return f"z.name >= {top} AND z.name < {top} || '0' AND (z.name = {top} OR z.name >= {top} || '/')"

    def _granted(self, grants: Grants, needed: Role) -> str:
        return self._within(name for name, role in grants.items() if role >= needed)

    def _within(self, spaces: Iterable[str]) -> str:
        """That it is one of these spaces, or below one."""
        if not (spaces := set(spaces)).isdisjoint(names.lineage(self._top)):
            return "TRUE"
        inner = sorted(name for name in spaces if self._top in names.lineage(name))
        if len(inner) > MAX_RANGES:
            return f"EXISTS ({_LINEAGE} SELECT 1 FROM up WHERE name IN {self.bind(inner)})"
        return f"({' OR '.join(f'z.name = {self.bind(it)} OR {self.below(it)}' for it in inner) or 'FALSE'})"

    def _is_personal(self) -> str:
        person, token = self._actor.person, self._actor.token
        if person is None or (token and not token.personal):
            return "FALSE"
        covered = self._within(token.spaces) if token else "TRUE"
        return f"({self._within([names.own_space(person.name)])} AND z.kind = 'personal' AND {covered})"

    def _is_agents_own(self) -> str:
        """That it is the agent's own within a shared space, and that the agent does not only borrow the name."""
        me, lent = self._actor.principal, self._actor.launchers_grants
        allowed = self._granted(lent, Role.REVIEWER) if me.independent and lent is not None else "TRUE"
        ending = f"/@{me.name}"
        return f"(substr(z.name, length(z.name) - {len(ending) - 1}) = {self.bind(ending)} AND {allowed})"

    def _is_party(self) -> str:
        """That it is no run's own conversation, or that of a run which the caller is a party to."""
        actor = self._actor
        party = f"o.launcher_id = {self.bind((actor.launcher if actor.principal.is_agent else actor.principal).id)}"
        if actor.principal.is_agent:
            party += f" AND o.principal_id = {self.bind(actor.principal.id)}"
            party += f" AND o.uuid = {self.bind(actor.run)}" if actor.run else ""
        return f"(z.run_id IS NULL OR (SELECT {party} FROM runs o WHERE o.id = z.run_id))"


def _setting(name: str) -> str:
    return f"(SELECT m.memory FROM spaces m WHERE m.name = {name})"
