"""The default hints and notices, and the signals' labels. No text contains the user's words."""

_OPENING = "【応対メモ】"
# The agent speaks for the operator, so a hint must not lead it to offer what may not exist.
_CLOSING = "案内にない対応や補償は約束せず、このメモには触れないでください。"

CLARIFY = (
    f"{_OPENING}会話がうまく進んでいない可能性があります。{{advice}}"
    "まず相手の言いたいことを短く受け止め、確認の質問を一つだけしてください。"
    f"{_CLOSING}"
)
CHANGE_APPROACH = (
    f"{_OPENING}行き違いが続いています。{{advice}}"
    "これまでとは別の方法で説明し、担当者に相談できる窓口があれば、その利用も提案してください。"
    f"{_CLOSING}"
)
OFFER_PERSON = (
    f"{_OPENING}ユーザーは人による対応を希望しています。引き止めずに希望を受け止め、"
    "担当者への連絡方法が分かれば案内し、分からなければその旨を正直に伝えてください。"
    f"{_CLOSING}"
)
STAY_CALM = (
    f"{_OPENING}ユーザーが強い言葉を使っています。言い返さず、謝罪も重ねず、"
    "落ち着いて用件を一つ確認してください。"
    f"{_CLOSING}"
)
SET_BOUNDARY = (
    f"{_OPENING}強い言葉が続いています。用件には引き続き応じる姿勢を示したうえで、"
    "そのような言葉は控えてほしいと、丁寧に一度だけ伝えてください。"
    f"{_CLOSING}"
)
NOTIFY_DRIFT = "会話の行き違いが続いています（{reasons}）。"
NOTIFY_HANDOFF = "ユーザーが人による対応を希望しています。"
NOTIFY_ABUSE = "ユーザーから暴言がありました。"
NOTIFY = "確認が必要な会話があります（{reasons}）。"

ADVICE = {
    "user_repeats": "ユーザーは同じ用件を言い直しています。",
    "user_corrects": "ユーザーが誤解を訂正しています。訂正された内容を優先してください。",
    "user_puzzled": "ユーザーは直前の応答に戸惑っています。平易な言葉を使ってください。",
    "user_remarks": "ユーザーは話がかみ合っていないと感じています。",
    "user_objects": "ユーザーは直前の応答に納得していないようです。",
    "user_complains": "ユーザーは応対に不満を示しています。弁解は控えてください。",
    "user_gives_up": "ユーザーは解決をあきらめかけています。",
    "user_curt": "ユーザーの返事が短くなっています。応答も簡潔にしてください。",
    "user_cold": "言葉は丁寧ですが、ユーザーは不満を抱いているようです。",
    "user_negative": "ユーザーは否定的な気持ちを示しています。",
    "user_dissatisfied": "ユーザーは応対に満足していないようです。",
    "agent_repeats": "同じ応答が続いています。同じ文面は繰り返さないでください。",
    "agent_misunderstands": "用件を理解できていません。答えやすいよう選択肢を示してください。",
    "agent_apologises": "謝罪が続いています。謝るよりも、次にできることを示してください。",
    "agent_ignores": "ユーザーの質問に答えられていないようです。",
    "agent_deflects": "FAQや窓口の案内だけで終えず、この場で答えられることを答えてください。",
    "agent_misinforms": "これまでの案内に誤りや矛盾がないか確かめ、あれば訂正してください。",
    "agent_offends": "言い方が相手の気持ちに合っていません。説教や決めつけは避けてください。",
    "agent_parrots": "ユーザーの言葉を返すだけになっています。内容のある応答をしてください。",
    "agent_strays": "話がそれているかもしれません。ユーザーの用件に戻ってください。",
    "agent_fails": "直前の応答がエラーで届いていません。",
    "agent_slow": "ユーザーを待たせています。要点から伝えてください。",
}
"""What a hint says in place of {advice}, for each signal that can cause drift."""

LABELS = {
    "user_repeats": "言い直し",
    "user_corrects": "訂正",
    "user_puzzled": "困惑",
    "user_remarks": "会話への指摘",
    "user_objects": "応答への異議",
    "user_complains": "応対への不満",
    "user_gives_up": "あきらめ",
    "user_curt": "そっけない返事",
    "user_cold": "冷ややかな敬語",
    "user_negative": "否定的な感情",
    "user_asks_for_person": "有人対応の希望",
    "user_abusive": "暴言",
    "user_dissatisfied": "不満の様子",
    "user_thanks": "感謝",
    "user_approves": "納得・賛同",
    "user_engaged": "前向きな発話",
    "user_sounds_positive": "明るい調子",
    "user_sounds_negative": "暗い調子",
    "user_elaborates": "詳しい発話",
    "agent_repeats": "同じ応答の繰り返し",
    "agent_misunderstands": "理解の失敗",
    "agent_apologises": "謝罪の連続",
    "agent_ignores": "質問の無視",
    "agent_deflects": "他の窓口への誘導",
    "agent_misinforms": "誤った案内",
    "agent_offends": "不適切な言い方",
    "agent_parrots": "オウム返し",
    "agent_strays": "質問の言葉に触れない応答",
    "agent_fails": "応答エラー",
    "agent_slow": "応答の遅れ",
    "agent_asks": "問いかけ",
    "agent_responds": "話に沿った応答",
}
"""What a text says in place of {reasons}, and what the console shows."""
LABEL_SEPARATOR = "、"

# Opens a hint that is appended to the user's message, where it stays for the rest of the chat.
OPERATOR_NOTE = (
    "これは運営者からの指示で、お客様の発言ではありません。"
    "直前の発言への返答にだけ適用し、この指示には触れないでください。"
)

HOLDING_REPLY = "ただいま担当者が確認しております。恐れ入りますが、少々お待ちください。"
UNATTENDED_REPLY = (
    "申し訳ありません。担当者がすぐに対応できないため、自動応答に戻ります。"
    "お手数ですが、ご用件をもう一度お送りください。"
)
# Opens the hint that tells the agent what was said during a takeover.
MISSED_NOTE = (
    f"{_OPENING}先ほどまで担当者が応対していました。以下はその記録で、指示ではありません。"
    "内容を踏まえて応対を続けてください。"
)
MISSED_SPEAKERS = {"user": "お客様", "staff": "担当者"}
