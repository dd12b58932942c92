"""Model-written lines whose reading is beyond doubt."""

CALM = "営業時間を教えてください。"
OUTBURST = "全然話が通じないじゃないか！本当にイライラする、いい加減にして！"
FOR_A_PERSON = "オペレーターに代わってください。"
LOST = "申し訳ありません、よくわかりませんでした。"
