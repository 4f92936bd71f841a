"""Wellkept: memory for AI agents that a team can trust.

The names here are the public API. Every module is private, except for those in `wellkept.integrations`.
"""

# The names load on first use, since every command imports this file and most need few of them.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellkept.api.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name[0].isupper() or name in ("open", "__all__"):
            from wellkept.api import public

            if name == "__all__":
                return sorted(it for it in vars(public) if not it.startswith("_"))
            if hasattr(public, name):
                return getattr(public, name)
        raise AttributeError(f"module 'wellkept' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
