"""Whether a mention is negated, uncertain, historical or about another person, from cues and their scopes.

The approach is that of NegEx and ConText (Chapman, Harkema and others). The cues and scope rules are our own.
"""

from atomsense.assertions.cues import FLAGS, Cues, our_cues
from atomsense.assertions.flagging import flags, flags_in

__all__ = ["FLAGS", "Cues", "flags", "flags_in", "our_cues"]
