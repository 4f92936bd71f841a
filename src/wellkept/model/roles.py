"""Working out the role that a caller has in a space."""

from collections.abc import Mapping
from dataclasses import dataclass

from wellkept.model.errors import Forbidden
from wellkept.model.names import ROOT, before_holder, holder_of, lineage
from wellkept.model.nouns import Origin, Principal, Revision, Role, Space, Token

Grants = Mapping[str, Role]


@dataclass(frozen=True, slots=True)
class Actor:
    """Who is acting, who launched them, and the grants in force: an unregistered agent borrows its launcher's."""

    principal: Principal
    launcher: Principal
    grants: Grants
    token: Token | None = None
    untrusted: bool = False
    """In an untrusted run, which is capped like an agent: it must not let its own writes out of quarantine."""
    run: str | None = None
    """The UUID of the run that the caller named or, until that has started, its key."""
    launchers_grants: Grants | None = None
    """Those of whoever launches a registered agent, which has grants of its own."""
    user_space: str | None = None
    """The space of the application's user for whom this acts. It has no role elsewhere, but may inherit."""

    @property
    def person(self) -> Principal | None:
        """The person who launched this, or None if an agent did or it acts for a user."""
        return None if self.launcher.is_agent or self.user_space else self.launcher

    @property
    def ceiling(self) -> Role:
        """The highest role that this actor can have anywhere, whatever the grants say."""
        own = Role.CONTRIBUTOR if self.principal.is_agent or self.untrusted else Role.OWNER
        return min(own, self.token.role) if self.token else own

    def role(self, space: Space) -> Role:
        return min(self._uncapped_role(space), self.ceiling)

    def granted(self, name: str) -> Role:
        """Return the highest grant on the space of this name or above it, before the ceiling applies."""
        return granted_in(self.grants, name)

    def require(self, needed: Role, space: Space, doing: str) -> None:
        """Raise `Forbidden` unless the role in `space` is at least `needed`. `doing` completes "may not …"."""
        if self.role(space) < needed:
            where = f"a user's memory in {before_holder(space.name)}" if space.kind == "user" else space.name
            raise Forbidden(f"{self.principal.name} may not {doing} in {where}: {self._remedy(needed, space)}")

    def wrote(self, revision: Revision) -> bool:
        """Whether this principal wrote a revision for this launcher. Many people can launch one agent's name."""
        return (revision.author, revision.launcher) == (self.principal.name, self.launcher.name)

    def _uncapped_role(self, space: Space) -> Role:
        holder, granted = holder_of(space.name), self.granted(space.name)
        if self.user_space and space.name != self.user_space:
            return Role.HEIR if self._lends_to_user(space, self.user_space) else Role.NONE
        if space.kind == "user":
            return granted if granted >= Role.CONTRIBUTOR else Role.NONE
        if space.kind == "personal":
            locked_out = self.token and not (self.token.personal and self._covers(space))
            return Role.OWNER if self.person and self.person.name == holder and not locked_out else Role.NONE
        if holder == self.principal.name:
            return self._in_own_space(space, granted)
        if holder or (space.origin and not self._is_party_to(space.origin)):
            return granted if granted >= Role.REVIEWER and not self.principal.is_agent else Role.NONE
        if not granted and space.policy.inherit and any(name.startswith(f"{space.name}/") for name in self.grants):
            return Role.HEIR
        return granted

    def _lends_to_user(self, space: Space, user_space: str) -> bool:
        """Whether a user inherits from a space: any above theirs or, with their own token, only the application's."""
        above = lineage(user_space)[1 : 2 if self.token and self.token.user_space else None]
        return space.policy.inherit and space.name in above and self.granted(user_space) >= Role.CONTRIBUTOR

    def _is_party_to(self, origin: Origin) -> bool:
        """Whether this is that run, the person who launched it, or its agent outside any run."""
        if not self.principal.is_agent:
            return origin.launcher == self.principal.name
        return origin == (self.run or origin.run, self.principal.name, self.launcher.name)

    def _only_borrows_the_name(self, space: Space) -> bool:
        """Whether this is an independent agent, launched by someone who may not read this space of its own."""
        lent = self.launchers_grants
        return self.principal.independent and lent is not None and granted_in(lent, space.name) < Role.REVIEWER

    def _in_own_space(self, space: Space, granted: Role) -> Role:
        if self._only_borrows_the_name(space):
            return Role.NONE
        reach = granted if "/" in space.name else max(self.grants.values(), default=Role.NONE)
        acts_for_itself = self.token is None or self.principal == self.launcher
        if self.principal.registered and acts_for_itself and self._covers(space):
            return Role.CONTRIBUTOR if reach else Role.NONE
        # Many people launch one name, and what `@claude` holds reaches all their runs in every space.
        return max(granted, min(reach, Role.READER))

    def _covers(self, space: Space) -> bool:
        """Whether the token in use, if there is one, reaches a space."""
        return self.token is None or bool(set(self.token.spaces) & set(lineage(space.name)))

    def _remedy(self, needed: Role, space: Space) -> str:
        """Return the end of a refusal: why the role is lacking, or how to get it."""
        if self.user_space and space.name != self.user_space:
            return "it is acting for one user, and so only in that user's memory. Do this without naming a user."
        if self.token and (self.token.role < needed or not self._covers(space)):
            return f"this token is limited to {', '.join(self.token.spaces)}, as {self.token.role} at most."
        if space.kind == "personal" and not self.role(space):
            return "a personal space is open only to its person."
        if self.principal.is_agent and needed > Role.CONTRIBUTOR:
            return f"an agent is at most a contributor. Ask a person with the {needed} role."
        if self.untrusted and needed > Role.CONTRIBUTOR:
            return "an untrusted run is at most a contributor. Do this outside the run."
        if space.kind == "agent" and not self.role(space):
            return "an agent's memory is open to that agent with its own token, and to reviewers and owners above it."
        if space.origin and not self._is_party_to(space.origin):
            return "a conversation's notes are open to its run, whoever launched that, and reviewers and owners."
        who = self.principal if self.principal.registered else self.launcher
        where = before_holder(space.name) or ROOT
        role = max(needed, Role.CONTRIBUTOR if space.kind == "user" else Role.READER)
        command = f"wellkept member add {who.name} --role {role} --space {where}"
        return f"that takes the {role} role. An owner can give it: {command}"


def intersect_grants(one: Grants, other: Grants) -> Grants:
    """Return the grants that give, in every space, the lesser of the two roles."""
    lesser = {name: min(granted_in(one, name), granted_in(other, name)) for name in {*one, *other}}
    return {name: role for name, role in lesser.items() if role}


def granted_in(grants: Grants, name: str) -> Role:
    """Return the highest of some grants that is on the space of this name or above it."""
    return max(grants.get(above, Role.NONE) for above in lineage(name))
