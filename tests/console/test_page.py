"""The page in Chromium, against the real command."""

import contextlib
import re
import subprocess

import pytest
from playwright.sync_api import expect

from kaoiro.conversation import Action, AlarmKind, Role
from kaoiro.history.summary import ConversationState
from kaoiro.observation import Status
from kaoiro.staff import Channel, Obstacle, Speaker, StaffActionKind
from mlask import Emotion, Kind, Polarity, Shift
from tests.support.desk import ASKS, say
from tests.support.judge import FAILING, flags, model
from tests.support.programs import free_port, redis
from tests.support.servers import KAOIRO, environment, eventually, fetch, proxy

GLAD = "うれしいです、ありがとう！"


def row(page, text):
    return page.locator("a.row", has_text=text)


def test_an_empty_page_comes_alive_and_is_useful_without_text(visit, bot):
    with proxy("--upstream", bot.url) as served:
        page = visit(served.admin)
        card = page.locator(".agent")
        expect(card).to_contain_text("No data")
        expect(card.locator(".needle")).to_have_count(0)
        expect(page.get_by_role("status")).to_have_text("Waiting for the first conversation")
        expect(page.locator("#switch")).to_contain_text("Observing only")
        expect(page.locator("#chat")).to_be_hidden()

        say(served, "a", "営業時間は何時までですか")
        expect(card.locator(".reading")).to_contain_text("Neutral")
        expect(card.locator(".needle")).to_have_count(1)
        expect(page.get_by_role("status")).to_contain_text("Nobody needs a person")

        say(served, "b", "紫の自転車の件、腹が立つ！" + ASKS)
        say(served, "c", GLAD)
        expect(page.locator("a.row")).to_have_count(3)
        expect(page.get_by_role("status")).to_have_text("1 conversation needs a person")
        expect(page).to_have_title("(1) kaoiro")
        expect(page.locator(".legend")).to_have_text(
            re.compile("Positive 1.*Negative 1.*Neutral 1")
        )
        expect(page.locator(".circle .mark-shape")).to_have_count(3)
        expect(page.locator(".conversations")).to_contain_text("--text masked")

        page.locator("a.row").first.click()
        detail = page.get_by_role("dialog")
        expect(detail.locator(".chips").first).to_contain_text("「腹が立つ」anger")
        expect(detail.locator(".alarm", has_text="Asks for a person")).to_be_visible()
        expect(detail.locator(".decision").first).to_contain_text("would have been taken")
        expect(detail.locator("figure .dot")).to_have_count(1)
        assert "自転車" not in page.content()

        say(served, "b", "まだですか")
        expect(detail.locator("figure .dot")).to_have_count(2)
        served.api("/api/conversations/b", method="DELETE")
        expect(detail).to_contain_text("expired or was deleted")

        served.stop()
        expect(page.locator("#notices")).to_contain_text("kaoiro does not answer")
        expect(page.locator("#live")).to_have_text("Not updating")


def test_the_switch_stops_and_resumes_counteractions(visit, acting, bot):
    page = visit(acting.admin)
    switch = page.get_by_role("switch", name="Counteractions")
    expect(switch).to_be_checked()
    switch.press("Space")
    expect(switch).not_to_be_checked()
    expect(page.locator("#notices")).to_contain_text("Counteractions are paused")
    say(acting, "stopped", "靴の件で" + ASKS)
    assert b"operator_note" not in bot.seen[-1].body

    switch.press("Space")
    expect(switch).to_be_checked()
    say(acting, "resumed", "帽子の件で" + ASKS)
    assert b"operator_note" in bot.seen[-1].body
    row(page, "靴の件").press("Enter")
    expect(page.locator(".decision").first).to_contain_text("counteractions were paused")


def test_the_try_box_shows_why_and_records_nothing(visit, acting):
    before = acting.metric("kaoiro_utterances_total")
    page = visit(acting.admin)
    page.get_by_label("Try a sentence").last.fill("𠮷田だけど、うれしくない")
    result = page.locator("#try-result")
    expect(result.locator(".verdict")).to_contain_text("Negative")
    expect(result.locator("mark.bad")).to_have_text(re.compile("^うれしく"))
    expect(result.locator("table")).to_contain_text("negated")
    page.locator("#try-text").fill("I am not happy at all!")
    expect(result.locator("mark.bad")).to_have_text(re.compile("happy"))
    page.locator("#try-text").fill("¿Dónde está mi pedido, por favor?")
    expect(result).to_have_text("In another language, so not read")
    assert acting.metric("kaoiro_utterances_total") == before


def test_markup_in_text_stays_text(visit, acting):
    text = '<img src="/x" onerror="document.title=1"><b id="made">最悪</b>&amp;' + ASKS
    say(acting, "markup", text)
    page = visit(acting.admin)
    page.locator("#try-text").fill(text)
    expect(page.locator("#try-result .words")).to_have_text(text)
    expect(row(page, "onerror").locator(".said")).to_have_text(text)
    row(page, "onerror").press("Enter")
    expect(page.locator(".turn .words").first).to_have_text(text)
    expect(page.locator("#made, img[onerror]")).to_have_count(0)


def test_a_link_opens_its_conversation_in_local_time(visit, acting):
    _, answer = acting.api("/api/turns", {"conversation": "linked", "text": GLAD})
    path = f"/api/conversations/{answer['conversation']}"
    at = eventually(lambda: acting.api(path)[1].get("started_at"))
    page = visit(acting.admin, "#" + answer["conversation"], timezone_id="Asia/Tokyo")
    minutes = int(at // 60) + 9 * 60
    expect(page.locator(".who")).to_contain_text(f"{minutes // 60 % 24:02}:{minutes % 60:02}")


def test_language_and_theme_follow_the_browser_until_chosen(visit, acting):
    page = visit(acting.admin, locale="ja-JP", color_scheme="dark")
    expect(page.locator("#conversations-title")).to_have_text("会話")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")
    page.get_by_role("button", name="English").click()
    page.get_by_role("button", name="Light").click()
    page.reload()
    expect(page.locator("#conversations-title")).to_have_text("Conversations")
    expect(page.locator("html")).to_have_attribute("lang", "en")
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 243, 240)")


def test_both_languages_name_everything(visit, acting):
    page = visit(acting.admin)
    listed = """async (file) => Object.fromEntries(
        Object.entries((await import(`./static/${file}.js`)).default).map(
            ([name, words]) => [name, typeof words == 'object' ? Object.keys(words).sort() : null]))
    """
    en, ja = (page.evaluate(listed, language) for language in ("en", "ja"))
    assert en == ja
    vocabulary = {"emotions": Emotion, "kinds": Kind, "shifts": Shift, "polarities": Polarity}
    vocabulary |= {"needs": AlarmKind, "actions": Action, "statuses": [*Status, "no_destination"]}
    vocabulary |= {"roles": [*Role, *Speaker], "states": ConversationState, "obstacles": Obstacle}
    vocabulary |= {"channels": Channel, "staffActions": StaffActionKind}
    assert {table: en[table] for table in vocabulary} == {
        table: sorted(names) for table, names in vocabulary.items()
    }


@pytest.mark.parametrize("locale", ["en-GB", "ja-JP"])
def test_nothing_spills_from_a_narrow_screen(visit, acting, locale):
    say(acting, "wide", ASKS + "w" * 300)
    page = visit(acting.admin, locale=locale, viewport={"width": 320, "height": 640})
    row(page, "www").first.press("Enter")
    expect(page.locator(".turn").first).to_be_visible()
    for part in "html", "#detail-body":
        assert page.locator(part).evaluate("part => part.scrollWidth - part.clientWidth") == 0


def test_unread_chat_shows_beside_chat_that_is_read(visit, bot):
    with proxy("--upstream", bot.url) as served:
        page = visit(served.admin)
        say(served, "a", GLAD)
        fetch(served.url + "/v1/embeddings", {"input": GLAD})
        expect(page.locator("a.row")).to_have_count(1)
        expect(page.locator(".unread")).to_have_count(0)

        for path in "/own", "/own", "/api/chat":
            fetch(served.url + path, {"model": "m", "message": GLAD})
        notice = page.locator(".agent .unread")
        expect(notice).to_contain_text("3 chat messages went unread in the last 15 min")
        expect(notice.locator("li")).to_have_text(
            ["Unknown path or protocol: 2", "The body does not fit the protocol: 1"]
        )
        page.locator("#language").click()
        expect(notice).to_contain_text("直近15分に、分析できなかったメッセージが 3 件あります")


def test_the_page_asks_for_the_token(visit, bot):
    with proxy("--upstream", bot.url, KAOIRO_ADMIN_TOKEN="open-sesame-0123456789") as served:
        say(served, "a", GLAD)
        page = visit(served.admin)
        token = page.get_by_label("Token", exact=True)
        expect(token).to_be_focused()
        expect(page.locator("main")).to_be_hidden()
        token.fill("ひらけごま")
        token.press("Enter")
        expect(page.locator("#token-error")).to_have_text("That token was refused.")
        token.fill("open-sesame-0123456789")
        token.press("Enter")
        expect(page.locator("a.row")).to_have_count(1)
        page.reload()
        expect(page.locator("a.row")).to_have_count(1)
        assert page.evaluate("localStorage.length") == 0


def test_a_shared_store_shows_every_replica_and_its_outage(visit, bot, tmp_path):
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(redis(tmp_path))
        flags = "--upstream", bot.url, "--store", store.url, "--act", "--text", "masked"
        one, other = (stack.enter_context(proxy(*flags, KAOIRO_SECRET="s" * 32)) for _ in "12")
        page = visit(one.admin)
        say(one, "both", GLAD)
        say(other, "both", "電話は090-1234-5678です。" + ASKS)
        say(other, "second", GLAD)
        expect(page.locator("a.row")).to_have_count(2)
        expect(page.locator(".facts dd").last).to_have_text("3")
        row(page, "[電話番号]").press("Enter")
        expect(page.locator(".turn.by-user")).to_have_count(2)
        page.keyboard.press("Escape")
        page.get_by_role("switch").click()
        eventually(lambda: other.api("/api/counteractions")[1]["paused"])

        store.freeze()
        try:
            expect(page.locator("#notices")).to_contain_text("shared store is unreachable")
            say(one, "meanwhile", GLAD)
            page.get_by_role("switch").click()
            expect(page.locator("#notices")).to_contain_text("may not have reached every replica")
        finally:
            store.thaw()
        expect(page.locator("#live")).to_have_text("Live")
        expect(page.locator("#notices")).not_to_contain_text("may not have reached")


def answers(url):
    with contextlib.suppress(OSError):
        return fetch(url)[0] == 200


def test_the_demo_moves_the_needle_and_has_a_customer_to_help(visit):
    admin = f"http://127.0.0.1:{(port := free_port())}"
    command = [*KAOIRO, "demo", "--port", "0", "--admin-port", str(port)]
    variables = environment(KAOIRO_LIMITS__BUDGET_SECONDS="20")
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as demo:
        try:
            eventually(lambda: answers(admin + "/healthz"), 90)
            page = visit(admin)
            reading, replies = page.locator("#chat .reading"), page.locator(".bubble.by-agent")
            expect(reading).to_have_text("No data")
            for sent in 1, 2:
                page.locator(".suggestion").click()
                expect(replies).to_have_count(sent)
            expect(reading).to_contain_text("−")
            expect(page.locator(".happened").last).to_contain_text("Hint to the agent")
            page.get_by_role("link", name="See why").click()
            expect(page.locator(".turn.by-user")).to_have_count(2)
            page.keyboard.press("Escape")

            page.get_by_role("button", name="Start over").click()
            page.keyboard.insert_text(GLAD)
            page.keyboard.press("Enter")
            expect(replies).to_have_count(1)
            expect(reading).to_contain_text("+")

            row(page, "担当者につないでください").click()
            page.get_by_label("Your name").fill("Sato")
            page.get_by_role("button", name="Take over").click()
            expect(page.locator(".turns")).to_contain_text("花瓶が割れて")
            page.get_by_label("Your reply").fill("すぐに交換いたします。")
            page.keyboard.press("Control+Enter")
            expect(page.locator(".turns")).to_contain_text("助かりました")
            page.get_by_role("button", name="Hand back").click()
            expect(page.locator("#detail-state")).to_contain_text("Handled")
            expect(page.locator(".turn.rating")).to_contain_text("5 / 5")
        finally:
            demo.kill()


@pytest.mark.parametrize(
    ("locale", "cause", "tier"),
    [
        ("en-GB", "agent sends the user elsewhere", "found by the judge"),
        ("ja-JP", "他の窓口への誘導", "判定モデルが検知"),
    ],
)
def test_a_verdict_is_shown_as_text_and_ranked(visit, bot, locale, cause, tier):
    verdict = FAILING | {"why": "<img src=x>同じ案内です", "topic": "<b>返品"}
    with (
        model(verdict) as judge,
        proxy("--upstream", bot.url, "--act", "--text", "full", *flags(judge)) as served,
    ):
        say(served, "judged", "返品できますか")
        page = visit(served.admin, "?view=overview", locale=locale)
        expect(page.locator("#overview")).to_contain_text(cause)
        page.get_by_role("link", name="<b>返品").click()
        expect(row(page, "返品できますか")).to_contain_text("−0.90")
        row(page, tier).click()
        expect(page.locator(".by-judge .judged")).to_contain_text("<img src=x>同じ案内です")
        expect(page.locator(".by-judge .alarm")).to_contain_text(tier)
        expect(page.locator(".turn.by-agent")).to_have_count(1)
