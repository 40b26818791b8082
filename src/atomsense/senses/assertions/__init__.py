"""Whether a mention is negated, uncertain, historical or about another person, from cues and their scopes.

The approach is that of NegEx and ConText (Chapman, Harkema and others). The cues and scope rules are our own.
"""

from atomsense.senses.assertions.cues import FLAGS
from atomsense.senses.assertions.flagging import flags

__all__ = ["FLAGS", "flags"]
