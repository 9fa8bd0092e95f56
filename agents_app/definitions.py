"""An agent as a turn sees it, and the bounds that a turn keeps to."""

from dataclasses import dataclass

DEFAULT_AGENT = "assistant"
# Stands for the agent whose description best fits the question.
AUTO = "auto"
TEAM_TOOLS = ("list_sub_agents", "run_sub_agent", "list_handoffs", "run_handoff")


@dataclass(frozen=True)
class HandoffDefinition:
    label: str
    agent: str
    prompt: str


@dataclass(frozen=True)
class AgentDefinition:
    name: str
    prompt: str
    description: str = ""
    infer: bool = False
    retrieve: bool = False
    model: str = ""
    tools: tuple[str, ...] = ()
    handoffs: tuple[HandoffDefinition, ...] = ()


@dataclass(frozen=True)
class Limits:
    context_tokens: int
    # Model calls for one answer. Each sub-agent has as many of its own.
    steps: int
    depth: int
    # These two count the whole turn, so that delegation cannot multiply them.
    sub_agents: int
    handoffs: int
