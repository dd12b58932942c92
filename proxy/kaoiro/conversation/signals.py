"""The names of the signals, with labels for people."""

from typing import NamedTuple

from kaoiro.conversation.turn import Role


class SignalInfo(NamedTuple):
    role: Role
    en: str
    ja: str
    good: bool = False


SIGNALS = {
    "user_repeats": SignalInfo(Role.USER, "repeats or rephrases", "言い直し"),
    "user_corrects": SignalInfo(Role.USER, "corrects the agent", "訂正"),
    "user_puzzled": SignalInfo(Role.USER, "is puzzled", "困惑"),
    "user_remarks": SignalInfo(Role.USER, "remarks on the conversation", "会話への指摘"),
    "user_objects": SignalInfo(Role.USER, "objects to the answer", "応答への異議"),
    "user_complains": SignalInfo(Role.USER, "complains about the agent", "応対への不満"),
    "user_gives_up": SignalInfo(Role.USER, "gives up", "あきらめ"),
    "user_curt": SignalInfo(Role.USER, "grows curt", "そっけない返事"),
    "user_cold": SignalInfo(Role.USER, "is coldly polite", "冷ややかな敬語"),
    "user_negative": SignalInfo(Role.USER, "shows a negative feeling", "否定的な感情"),
    "user_asks_for_person": SignalInfo(Role.USER, "asks for a person", "有人対応の希望"),
    "user_abusive": SignalInfo(Role.USER, "is abusive", "暴言"),
    "user_thanks": SignalInfo(Role.USER, "thanks the agent", "感謝", good=True),
    "user_approves": SignalInfo(Role.USER, "approves", "納得・賛同", good=True),
    "user_engaged": SignalInfo(Role.USER, "warms to the conversation", "前向きな発話", good=True),
    "user_elaborates": SignalInfo(Role.USER, "writes at length", "詳しい発話", good=True),
    "agent_repeats": SignalInfo(Role.AGENT, "agent repeats itself", "同じ応答の繰り返し"),
    "agent_misunderstands": SignalInfo(Role.AGENT, "agent fails to understand", "理解の失敗"),
    "agent_apologises": SignalInfo(Role.AGENT, "agent keeps apologising", "謝罪の連続"),
    "agent_ignores": SignalInfo(Role.AGENT, "agent ignores what was asked", "質問の無視"),
    "agent_parrots": SignalInfo(Role.AGENT, "agent only echoes the user", "オウム返し"),
    "agent_strays": SignalInfo(Role.AGENT, "agent brings in much that is new", "話題の飛躍"),
    "agent_fails": SignalInfo(Role.AGENT, "agent errors", "応答エラー"),
    "agent_slow": SignalInfo(Role.AGENT, "agent is slow", "応答の遅れ"),
    "agent_asks": SignalInfo(Role.AGENT, "agent asks a new question", "問いかけ", good=True),
}
