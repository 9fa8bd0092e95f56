from . import origins
from .content import Change, IndexState, Label, Passage, Resource, Source, Statement
from .policies import Policy, PolicyDefault

__all__ = [
    "Change",
    "IndexState",
    "Label",
    "Passage",
    "Policy",
    "PolicyDefault",
    "Resource",
    "Source",
    "Statement",
    "origins",
]
