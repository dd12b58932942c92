"""The read stage: what does each new turn say?"""

from kaoiro.conversation import Reader, Role, Turn
from kaoiro.pipeline.flow import Flow


def read(flow: Flow, reader: Reader) -> None:
    for message, _ in flow.unseen:
        if flow.reply and message.role is Role.AGENT:  # not the agent's words, so not its signals
            flow.turns[id(message)] = Turn(Role.AGENT, len(message.text), signals=())
        elif id(message) not in flow.turns:  # when a commit fails, the text is not read again
            text = "" if message.unscored else message.text
            flow.turns[id(message)] = reader.read(
                message.role, text, latency=message.latency, failed=message.failed
            )
