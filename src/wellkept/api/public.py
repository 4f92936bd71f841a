"""Everything that `import wellkept` offers. A name, once here, stays."""

from wellkept.api.memory import Batch as Batch, Memory as Memory, Run as Run
from wellkept.api.store import Store as Store, open as open
from wellkept.memory.upkeep.staleness import Health as Health
from wellkept.memory.upkeep.suggestions import Suggestion as Suggestion
from wellkept.memory.upkeep.tidy import Overlap as Overlap, Overlaps as Overlaps
from wellkept.memory.upkeep.verify import Problem as Problem, Verified as Verified
from wellkept.model.administration import (
    Forgotten as Forgotten,
    Identity as Identity,
    Invitation as Invitation,
    Member as Member,
    NewToken as NewToken,
    Removed as Removed,
    Secret as Secret,
    SpaceInfo as SpaceInfo,
    TokenInfo as TokenInfo,
    User as User,
)
from wellkept.model.errors import (
    Conflict as Conflict,
    CredentialRefused as CredentialRefused,
    Forbidden as Forbidden,
    Full as Full,
    InstructionRefused as InstructionRefused,
    Invalid as Invalid,
    MemoryOff as MemoryOff,
    NotFound as NotFound,
    TooLarge as TooLarge,
    Unauthenticated as Unauthenticated,
    Unavailable as Unavailable,
    WellkeptError as WellkeptError,
)
from wellkept.model.messages import Message as Message
from wellkept.model.moves import AccessChange as AccessChange, Moved as Moved
from wellkept.model.policy import Policy as Policy
from wellkept.model.results import (
    Activity as Activity,
    Brief as Brief,
    Changes as Changes,
    Checked as Checked,
    Clash as Clash,
    Context as Context,
    Entry as Entry,
    Erased as Erased,
    Event as Event,
    Exported as Exported,
    Exposure as Exposure,
    Hit as Hit,
    Hits as Hits,
    Indexed as Indexed,
    Note as Note,
    Outcome as Outcome,
    Page as Page,
    Proposal as Proposal,
    Recalled as Recalled,
    Report as Report,
    Stale as Stale,
    Touch as Touch,
    Version as Version,
    Written as Written,
)
from wellkept.model.webhooks import Delivery as Delivery, Webhook as Webhook
