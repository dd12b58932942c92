"""Requests in which the user writes English, as the template does. Model-written."""

import pytest

from kaoiro.conversation import Role
from kaoiro.prompts import Purpose, classify, read_answer
from kaoiro.protocols import Message, ModelCall

FAQ = "Shipping is $5. If that does not solve it, we will connect you to a human agent."
PAIRS = "Question: How do I return it?\nAnswer: Use the form.\nError message: none"
PERSONA = "You are a support agent for an online shop. Answer politely."
EARLIER = [Message(Role.USER, "Hello"), Message(Role.AGENT, "Welcome to the shop.")]
REACT = (
    "Answer the following questions well. You have these tools:\n\nsearch: finds pages"
    "\n\nUse this format:\n\nQuestion: the question to answer\nThought: what to do next\n"
    "Action: a tool\nAction Input: its input\nObservation: its result\n"
    "Final Answer: the answer to the question\n\nBegin!\n\nQuestion: WORDS\nThought:"
)


def call(text, system="", earlier=()):
    message = Message(Role.USER, text, earlier=list(earlier))
    return classify(message, ModelCall(system, False), b"{}", None)


@pytest.mark.parametrize(
    "template",
    [
        f"Use the documents.\nContext: {FAQ}\nQuestion: WORDS\nAnswer:",
        f"Context: {FAQ}\n\nQuestion: WORDS",
        f"context: {FAQ}\nquestion: WORDS",
        f"Question: WORDS\n\nContext:\n{PAIRS}\n\nAnswer:",
        f"<documents>\n{PAIRS}\n</documents>\n\nWORDS",
        f"<context>{FAQ}</context><user_query>WORDS</user_query>",
        f"You are an assistant.\n<context>{FAQ}</context>\nAnswer from the context.\n\nWORDS",
        f"WORDS\n\nRelevant information:\n{FAQ}",
        f"WORDS\n\nSources:\n[1] {FAQ}",
        f"WORDS\n\nContext: {FAQ}",
        f"[Documents]\n{FAQ}\n[Question]\nWORDS\n\nAnswer using the documents above.",
        f"# FAQ\n{PAIRS}\n\n# User question\nWORDS",
        f"# Knowledge\n{FAQ}\n# Customer message\nWORDS\n\nKeep your reply under 50 words.",
        f"Answer the user's question from these documents.\n\n{FAQ}\n\nUser: WORDS",
        f"I will give you a document.\nDocument: {FAQ}\nMy question is: WORDS",
        f"Context information is below.\n-----\n{FAQ}\n-----\nQuery: WORDS\nAnswer: ",
        "You are a friendly shop assistant.\nCustomer: WORDS\nAssistant:",
        f'Context: {FAQ}\nQuestion: "WORDS"',
        "【資料】\n送料は500円です。\n【質問】\n「WORDS」",
        "Current time: 2026-11-12 10:02\nWORDS",
        "[2026-11-12 10:02] WORDS",
        "WORDS\n\n(Answer in under 50 words. If they are stuck, offer a human agent.)",
        "WORDS\n<system-reminder>Today is Monday.</system-reminder>",
        REACT,
        "あなたは通販のサポート係です。\n【資料】\n送料は500円です。\n【質問】\nWORDS\n【回答】",
        "【資料】\n送料は500円です。\n【質問】\nWORDS\n\n上記の資料を参考に回答してください。",
        "Answer from the context.\nQuestion: WORDS\nContext: 送料は500円です。\nAnswer:",
    ],
)
@pytest.mark.parametrize(
    "words",
    [
        "How much is shipping?",
        "You are useless",
        "Answer my question",
        "Rewrite it shorter",
        "Let me say it again:",
        "[link] is <b>broken</b> and so is [link]",
        "What does 送料 mean here?",
        "Hi,\n\nI read your FAQ: it did not help.\nOrder date: 3 May\n\nThis is ridiculous.",
    ],
)
@pytest.mark.parametrize("earlier", [(), EARLIER])
def test_a_template_that_asks_for_an_answer_gives_the_users_words(template, words, earlier):
    found = call(template.replace("WORDS", words), earlier=earlier)
    assert (found.message.text, found.purpose) == (words, Purpose.CHAT)


@pytest.mark.parametrize(
    "prompt",
    [
        f"Context:\n{FAQ}\n\nHow much is shipping?",
        f"Answer from these documents.\n\n{FAQ}\n\nHow much is shipping?",
        f"Be brief and polite.\nNo emoji.\n\nDocuments:\n{FAQ}\n\nHow much is shipping?",
    ],
)
def test_where_the_words_cannot_be_told_from_the_documents_nothing_is_scored(prompt):
    found = call(prompt, PERSONA)
    assert (found.message.unscored, found.purpose) == (True, Purpose.CHAT)


@pytest.mark.parametrize(
    "text",
    [
        "Summarize this for me",
        "Answer my question",
        "Answer the question. Yes or no.",
        "Rewrite it shorter",
        "Rewrite the message above so it sounds less rude",
        "Translate the above into French",
        "Can you summarize our conversation so far?",
        "Why was my message detected as spam",
        "Just check if the question was sent to billing",
        "Answer the question above.\nNow.",
        "You are useless",
        "You are a useless bot.\nGet me a human.",
        "Question: can I return it?",
        "Question: can I return it?\n\nAnd don't send me the FAQ again.",
        "Question: can I return it?\nContext: I bought it last week and it is awful.",
        "Context: the app crashes on start.\nHow do I fix it?",
        "Quick question: why is it late?\nReference: AB123\nThis is a joke.",
        "I read the FAQ and the docs: nothing there helps",
        "One more time: get me a person",
        "For the last time:\ncancel it",
        "Order date: 3 May\nOrder history: empty\nWhere is my parcel?",
        "Summary: checkout fails\nSteps: click pay\nExpected result: paid\nActual result: error",
        "Error message: card declined\n\nThird time today. Fix it.",
        "It says: try again later\nUseless.",
        "Getting this:\n```\nTraceback (most recent):\nKeyError: 'query'\n```\nSo annoying",
        "2026-01-02 ERROR request: timed out\nresult: failed\ntime: 30s\nwhat is going on",
        "Why does this fail?\n```yaml\nbuild:\n  context:\n    dir: app\n```",
        "What is <message>denied</message> supposed to mean?",
        "From: shop@example.com\nDate: 3 May\nSubject: Your request\nMessage: It has shipped.\n"
        "---\nThat was a lie.",
        "Summarize this email:\n\nDear customer,\nUse the context menu to reply.\n\nThanks",
        "Here is my last chat:\nUser: is it free?\nAgent: yes\n\nSo why was I charged?",
        "Your answer: wait 5 days\nMy answer: no",
        "Observation: your app is slow",
        "According to your FAQ:\nReturns are free.\n\nSo why was I charged?",
        "Well that was no help\n¯\\_(ツ)_/¯",
        "It broke again. Here is the screenshot:",
        "I got this on my screen\nエラーが発生しました\nWhat does it mean?",
    ],
)
@pytest.mark.parametrize("system", ["", PERSONA])
@pytest.mark.parametrize("earlier", [(), EARLIER])
def test_a_users_own_orders_labels_and_pastes_are_read_whole(text, system, earlier):
    found = call(text, system, earlier)
    assert (found.message.text, found.message.unscored) == (text, False)
    assert (found.purpose, found.message.retry) == (Purpose.CHAT, None)


@pytest.mark.parametrize(
    "text", ["Summarize this chat", "Summarize the conversation so far", "Translate the messages"]
)
def test_under_the_chats_system_prompt_a_plain_task_on_the_chat_is_the_users(text):
    assert call(text, PERSONA, EARLIER).purpose is Purpose.CHAT
    assert call(text, "", EARLIER).purpose is Purpose.INTERNAL


@pytest.mark.parametrize(
    "template",
    [
        "Rewrite the following question as a search query.\n\nWORDS",
        "Make this easier to search for.\nInput: WORDS\nBetter wording:",
        "Classify the user's message as billing or other.\n\nMessage: WORDS",
        "Is this abusive? Reply with one word.\n\nUser message: WORDS\nVerdict:",
        f"You are a grader.\nDocument: {FAQ}\nQuestion: WORDS\nGive a yes or no score.",
        "Look at the input.\nThe question:\n---\nWORDS\n---\nA better question:",
    ],
)
def test_a_task_on_the_users_words_is_in_doubt(template):
    found = call(template.replace("WORDS", "Where is my parcel?"))
    assert (found.message.text, found.purpose) == ("Where is my parcel?", Purpose.DOUBTFUL)


@pytest.mark.parametrize(
    ("prompt", "earlier"),
    [
        ("Create a summary of the conversation above:", EARLIER),
        ("Generate a short title for this chat.", EARLIER),
        ("Here is the summary so far: I sent it.\n\nExtend the summary with the above.", EARLIER),
        ("Given the above conversation, generate a search query to look up.", EARLIER),
        (
            "Given the conversation above, who should act next? Select one of: billing, FINISH",
            EARLIER,
        ),
        (f"Give it a name.\n<chat>\nUSER: Is it free?\nASSISTANT: {FAQ}\n</chat>", ()),
        (f"Write a title for the chat.\n\nUser: Is it free?\nAssistant: {FAQ}", ()),
    ],
)
@pytest.mark.parametrize("system", ["", PERSONA])
def test_a_task_on_the_conversation_has_no_turn(prompt, system, earlier):
    found = call(prompt, system, earlier)
    assert (found.message.silent, found.purpose) == (True, Purpose.INTERNAL)


def test_a_transcript_gives_the_earlier_turns_with_their_markdown():
    turns = ["Hello", "Do this.\n\n---\n1. Open it\nDate: today", "Done", "Good."]
    lines = [f"{('Human', 'AI')[at % 2]}: {text}" for at, text in enumerate(turns)]
    example = "Reply like this:\n```\nThought: no tool\nAI: your reply here\n```"
    found = call("\n".join([example, "History:", *lines, "Human: Thanks", "AI:"]))
    assert [each.text for each in (*found.message.earlier, found.message)] == [*turns, "Thanks"]


def test_an_agents_steps_continue_the_turn_whatever_its_tool_found():
    steps = (
        " look it up\nAction: search\nAction Input: fee\nObservation: 1 hit\nQuery: fee\nThought:"
    )
    found = call(REACT.replace("WORDS", "Is it free?") + steps).message
    assert (found.text, found.retry) == ("Is it free?", True)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("Observation: Status: 404\nMessage: not found", ("Is it free?", True)),
        ("Observation: you have no orders", ("Is it free?", True)),
        ("Observation: done\nNew task:\nThanks", ("Thanks", None)),
    ],
)
def test_a_tools_result_in_text_continues_the_turn(result, expected):
    step = Message(Role.AGENT, "Thought: look it up\nAction: search\nAction Input: fee")
    found = call(result, earlier=[Message(Role.USER, "Is it free?"), step]).message
    assert (found.text, found.retry) == expected


def test_an_answer_that_names_an_action_is_no_tool_call():
    answer = Message(Role.AGENT, "Issue: a double charge\nAction: we have refunded it")
    assert read_answer(answer, internal=False).text == answer.text
    assert call("Thanks", earlier=[EARLIER[0], answer]).message.text == "Thanks"


def test_turns_are_found_in_the_middle_of_a_long_system_prompt():
    rules = "\n".join(f"Rule {n}." for n in range(40))
    system = f"{rules}\nChat history:\nUser: Is it free?\nAI: It is $5.\n{rules}"
    assert {"Is it free?", "It is $5."} <= {*call("Why?", system).quoted_lines()}
