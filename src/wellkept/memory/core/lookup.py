"""Finding the space that a caller means by a name, which may be `@me`, a former name or that of one not yet made."""

from dataclasses import replace

from wellkept.guards.screen import refuse_credentials
from wellkept.memory.core.identity import Caller, named_user, principal_named
from wellkept.model import names
from wellkept.model.errors import Forbidden, Invalid, NotFound
from wellkept.model.nouns import UNSAVED, Run, Space
from wellkept.model.policy import PRESETS, SpaceKind
from wellkept.model.roles import Actor
from wellkept.store import former_names, principals, spaces
from wellkept.store.db.database import Transaction


class Lookup:
    """The part of a session that finds spaces. It asks the database about each name once, and never writes."""

    actor: Actor
    run: Run | None

    def __init__(self, db: Transaction, caller: Caller) -> None:
        self.db = db
        self.caller = caller
        self._spaces: dict[str, Space | None] = {}
        self._followed: dict[str, str] = {}

    def space(self, name: str) -> Space:
        """Return the space of this name, or the unsaved one that a first write would make, or raise `NotFound`."""
        if names.is_forgotten(name):
            raise NotFound("that user has been forgotten, and their runs have ended with them.")
        given, name = name, names.space_name(name)
        if name == names.ME and self.actor.user_space:
            name = self.actor.user_space
        elif name.partition("/")[0] == names.ME:
            name = names.own_space(self.actor.launcher.name) + name.removeprefix(names.ME)
        asked, name = name, self.follow(name)
        if names.is_user(name):
            return self._user_space(name)
        if found := self.existing([name]):
            return found[0]
        if names.is_past(name):
            return self._past_space(*name.split("/", 1))
        if holder := names.holder_of(name):
            return self._own_space(holder, names.lineage(name)[1])
        if {asked, name} & {self.caller.project, self.run and self.run.space}:
            return Space(UNSAVED, name, "project", replace(PRESETS["project"], review=self.caller.project_review))
        refuse_credentials("space's name", given)
        raise NotFound(f"there is no space {name}. See `wellkept space list`, or make it: wellkept space create {name}")

    def follow(self, name: str) -> str:
        """Return the name that one leads to, which differs after a move. Only those with a role there are told."""
        if (found := self._leads_to(name)) != name and not self._knows_of(found):
            raise Forbidden(
                f"{names.shared_part(name)} has moved, and {self.actor.principal.name} has no role where it is now. "
                "Ask one of its owners for one."
            )
        return found

    def existing(self, wanted: list[str]) -> list[Space]:
        """Return those of the named spaces that exist, in the same order."""
        if missing := [name for name in wanted if name not in self._spaces]:
            missing = missing if self._spaces else list(dict.fromkeys(missing + self._usually_wanted(missing[0])))
            self._spaces |= dict.fromkeys(missing) | {space.name: space for space in spaces.named(self.db, missing)}
        return [space for name in wanted if (space := self._spaces[name])]

    def below(self, space: Space) -> list[Space]:
        """Return every space below one, in the order of their names."""
        found = spaces.below(self.db, space.name)
        self._spaces |= {it.name: it for it in found}
        return found

    def reload(self) -> None:
        """Forget what is known of spaces, after a change to them."""
        self._spaces.clear()
        self._followed.clear()

    def _knows_of(self, name: str) -> bool:
        """Whether the caller has a role in a space, above it or below it."""
        shared = names.shared_part(name)
        return bool(self.actor.granted(shared)) or any(shared in names.lineage(it) for it in self.actor.grants)

    def _leads_to(self, name: str) -> str:
        """Return the name that one leads to. Former names are looked at only if its space does not exist."""
        if not (shared := names.shared_part(name)) or self.existing([name, shared]):
            return name
        if name not in self._followed:
            self._followed[name] = former_names.follow(self.db, name)
        return self._followed[name]

    def _usually_wanted(self, name: str) -> list[str]:
        """Return the names of the spaces that nearly every request in one goes on to ask for."""
        me, run, token = self.actor.principal, self.run, self.caller.token
        own = [
            names.own_space(self.actor.launcher.name),
            *((names.own_space(me.name, name), f"@{me.name}") * me.is_agent),
        ]
        named = filter(None, [named_user(self.caller), *(token.spaces if token else ())])
        return [*names.lineage(name), *own, *named, *((run.space, *run.attached) if run else ())]

    def _own_space(self, name_or_id: str, within: str) -> Space:
        holder = principal_named(self.db, name_or_id)
        if not holder.is_agent and within != names.ROOT:
            raise Invalid(f"{holder.name} is a person, not an agent. Their own space is @{holder.name}.")
        name = names.own_space(holder.name, self.space(within).name)
        return next(iter(self.existing([name])), preset(name, "agent" if holder.is_agent else "personal"))

    def _user_space(self, name: str) -> Space:
        """Return a user's space, which is unsaved if the caller gave a new id.

        Its name can be worked out from an id, so whoever has no role there is not told whether it exists.
        """
        has_id = name == self.actor.user_space and self.caller.end_user is not None
        for space in self.existing([name]):
            if has_id or self.actor.role(space) or self.caller.token_space == name:
                return space
        if not has_id:
            raise NotFound("there is no such user, or none that you may see.")
        if self.space(names.before_holder(name)).origin:
            raise Invalid("users belong to an application's space, and a conversation cannot be one. Name its project.")
        return preset(name, "user")

    def _past_space(self, personal: str, project: str) -> Space:
        person = principals.find(self.db, personal.removeprefix("@"))
        if person is None or person.is_agent:
            raise Invalid(f"{personal} is no person, so it has no past conversations. Yours are in @me/{project}.")
        name = names.past_space(person.name, project)
        return next(iter(self.existing([name])), preset(name, "personal"))


def preset(name: str, kind: SpaceKind) -> Space:
    """Return an unsaved space with the settings of its kind."""
    return Space(UNSAVED, name, kind, PRESETS[kind])
