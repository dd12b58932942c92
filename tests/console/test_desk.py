"""A day at the desk, in Chromium."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.desk import ASKS, BOT, CALM, act, say, shown
from tests.support.servers import proxy

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}
WORDS = {
    "en-GB": ("Your name", "Take over", "Hand back to the bot", "Handled", "Right"),
    "ja-JP": ("担当者名", "対応を引き継ぐ", "ボットに戻す", "対応済み", "妥当"),
}


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("it => it === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}")


def is_in_sight(locator):
    """It is on the screen, and nothing covers it."""
    expect(locator).to_be_in_viewport(ratio=0.99)
    return locator.evaluate("""it => {
        const { x, y, width, height } = it.getBoundingClientRect();
        return it.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def opened(visit, served, conversation, name="Sato", **options):
    page = visit(served.admin, "#" + shown(served, conversation)["id"], **options)
    page.locator("#staff-name").fill(name)
    return page


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("locale", WORDS)
def test_from_an_alarm_to_a_helped_customer_by_keyboard_alone(visit, acting, locale, screen):
    your_name, take_over, hand_back, handled, right = WORDS[locale]
    chat, reply = f"{locale}-{len(screen)}", "<b>すぐに</b>お調べします"
    say(acting, chat, ASKS)
    page = visit(acting.admin, locale=locale, **screen)
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type(chat)
    expect(page).to_have_url(re.compile(f"q={chat}$"))
    expect(mine := page.locator("a.row")).to_have_count(1)
    tab_to(page, mine)
    page.keyboard.press("Enter")

    tab_to(page, page.get_by_role("button", name=take_over))
    page.keyboard.press("Enter")
    expect(page.get_by_label(your_name)).to_be_focused()  # nothing is done without a name
    page.keyboard.insert_text("佐藤")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#composer-text")).to_be_focused()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(say, acting, chat, ASKS, BOT, "花瓶が割れていました")
        page.keyboard.insert_text(reply)
        expect(newest := page.locator(".turn.by-user").last).to_contain_text("花瓶")
        assert is_in_sight(newest.locator(".words")) and is_in_sight(page.locator("#composer-send"))
        page.keyboard.press("Control+Enter")
        expect(page.locator(".by-staff .words")).to_have_text(reply)
        assert answer.result() == reply
    expect(page.locator("#composer-text")).to_have_value("")

    tab_to(page, page.get_by_role("button", name=hand_back))
    page.keyboard.press("Enter")
    expect(page.locator("#detail-state")).to_contain_text(handled)
    tab_to(page, review := page.get_by_role("button", name=right, exact=True))
    page.keyboard.press("Space")
    expect(review).to_have_attribute("aria-pressed", "true")
    for part in "html", "#detail", "#detail-body":
        assert page.locator(part).evaluate("part => part.scrollWidth - part.clientWidth") == 0
    page.keyboard.press("Escape")
    expect(mine).to_be_focused()
    assert {each["name"] for each in shown(acting, chat)["actions"]} == {"佐藤"}


def test_a_refresh_leaves_the_focus_where_it_is(visit, bot):
    with proxy("--upstream", bot.url, "--text", "full") as served:
        say(served, "keys", "鍵の件で" + ASKS)
        page = visit(served.admin, "?state=waiting")
        tab_to(page, mine := page.locator("a.row", has_text="鍵の件"))
        act(served, "keys", "handled")
        say(served, "newer", "傘の件で" + ASKS)
        expect(page.locator("a.row", has_text="傘の件")).to_be_visible()
        expect(mine).to_be_focused()
        page.keyboard.press("Tab")
        expect(mine).to_have_count(0)


def test_on_a_phone_an_outage_and_a_failed_save_show_in_the_panel(visit, bot):
    with proxy("--upstream", bot.url, "--act", "--text", "full") as served:
        say(served, "a", ASKS)
        page = opened(visit, served, "a", **PHONE)
        page.get_by_role("button", name="Take over").click()
        page.locator("#composer-text").fill("お待たせしました")
        served.stop()
        page.locator("#composer-send").click()
        for words in "kaoiro does not answer", "may not have been done":
            assert is_in_sight(page.locator("#detail-notices .notice", has_text=words))
        expect(page.locator("#composer-text")).to_have_value("お待たせしました")


def test_the_buttons_say_why_not(visit, bot, acting):
    with proxy("--upstream", bot.url) as served:
        say(served, "a", ASKS)
        page = opened(visit, served, "a")
        button = page.get_by_role("button", name="Take over")
        expect(button).to_be_disabled()
        expect(button).to_have_accessible_description(re.compile("--act"))
        page.get_by_role("button", name="Mark as handled").click()
        page.get_by_role("button", name="Undo handled").click()
        expect(page.locator("#detail-state")).to_contain_text("Asks for a person")
    say(acting, "shared", ASKS)
    act(acting, "shared", "takeover", name="<i>Suzuki")
    page = opened(visit, acting, "shared")
    expect(page.locator("#detail-help")).to_contain_text("<i>Suzuki is answering")
    expect(page.locator("#composer")).to_be_hidden()
    expect(page.locator(".decision", has_text="Notice to staff")).to_contain_text("not sent")


def test_a_hint_is_sent_and_the_link_is_copied(visit, acting, bot):
    say(acting, "hinted", CALM)
    page = opened(visit, acting, "hinted", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Hint the bot").click()
    page.keyboard.insert_text("祝日は休みです")
    page.get_by_role("button", name="Send hint").click()
    expect(page.locator(".turn.hint")).to_contain_text("祝日は休みです")
    say(acting, "hinted", CALM, BOT, "明日は？")
    assert "祝日は休みです" in bot.seen[-1].json["messages"][-1]["content"]
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#copy-link")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.url


def test_the_list_pages_and_the_overview_opens_its_conversations(visit, bot):
    tokens = {"KAOIRO_ADMIN_TOKEN": "admin", "KAOIRO_DESK_TOKEN": "desk"}
    with proxy("--upstream", bot.url, "--act", **tokens) as served:
        for n in range(45):
            say(served, f"c{n}", ASKS if n < 3 else CALM, X_Agent_Version=f"v{n % 9 // 8}")
        page = visit(served.admin)
        page.get_by_label("Token", exact=True).fill("desk")
        page.keyboard.press("Enter")
        rows = page.locator("a.row")
        for number, count in enumerate((20, 20, 5), 1):
            expect(page.locator(".more")).to_contain_text(f"Page {number}")
            expect(rows).to_have_count(count)
            page.get_by_role("button", name="Next").press("Enter")
        expect(page.get_by_role("switch")).to_have_count(0)

        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".stat").first).to_contain_text("45")
        page.get_by_role("link", name="asks for a person").click()
        expect(rows).to_have_count(3)
        page.go_back()
        page.get_by_role("link", name="v1").click()
        expect(rows).to_have_count(5)
        page.go_back()
        page.get_by_label("Period").select_option("yesterday")
        expect(page.locator(".stat dd").first).to_have_text("0")
