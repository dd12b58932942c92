"""The read stage: what does each new turn say?"""

from kaoiro.conversation import Reader, Role, Turn
from kaoiro.conversation.turn import language_after
from kaoiro.pipeline.flow import Flow


def read(flow: Flow, reader: Reader) -> None:
    so_far = flow.record.now.state.language if flow.record else None
    for message, _ in flow.unseen:
        if flow.reply and message.role is Role.AGENT:  # not the agent's words, so not its signals
            language = reader.agent_language(message.text, so_far).analyzer.code
            turn = Turn(Role.AGENT, len(message.text), signals=(), language=language)
            flow.turns[id(message)] = turn
        elif id(message) not in flow.turns:  # when a commit fails, the text is not read again
            text = "" if message.unscored else message.text
            flow.turns[id(message)] = reader.read(
                message.role, text, latency=message.latency, failed=message.failed, so_far=so_far
            )
        so_far = language_after(so_far, flow.turns[id(message)])
