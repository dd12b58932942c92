"""Model-written lines, in which ⟦ and ⟧ enclose what must be masked."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaoiro.privacy import mask


def check(marked, placeholder):
    assert mask(re.sub("[⟦⟧]", "", marked)) == re.sub("(?s)⟦.*?⟧", placeholder, marked)


PHONES = [
    "(415) 555-0132",
    "(415)555-0132",
    "415.555.0132",
    "415 555 0132",
    "415–555–0132",
    "4155550132",
    "1-800-555-0199",
    "1.800.555.0199",
    "+1 (415) 555-0132",
    "415-555-0132 ext. 204",
    "415-555-0132 x12",
    "07700 900123",
    "020 7946 0958",
    "(020) 7946 0958",
    "+44 (0)20 7946 0958",
    "(+44) 7700 900123",
    "0044 7700 900123",
    "0491 570 156",
    "(02) 5550 1234",
    "+61 2 5550 1234",
    "1300 975 707",
    "98765 43210",
    "+91-98765-43210",
    "011-2345 6789",
    "+33 6 12 34 56 78",
    "06.12.34.56.78",
    "+49 30 901820",
]


@pytest.mark.parametrize("phone", PHONES)
@pytest.mark.parametrize(
    "sentence", ["Try ⟦{}⟧.", "my number is ⟦{}⟧, after 5pm", "⟦{}⟧ or ⟦{}⟧ (work)"]
)
def test_phone_numbers_are_masked_whole(sentence, phone):
    check(sentence.replace("{}", phone), "[phone]")


@pytest.mark.parametrize(
    "marked",
    [
        "Thanks, ⟦Sarah⟧!",
        "my name is ⟦john smith⟧",
        "my name is ⟦tendai moyo⟧ and i need help",
        "My name is ⟦Alex Doe⟧.",
        "MY NAME IS ⟦PETER VANCE⟧ AND I AM FURIOUS",
        "My name’s ⟦Hope⟧",
        "The name on the card is ⟦J. R. Whitlock⟧",
        "Name: ⟦Ludwig van der Berg⟧\nOrder: late",
        "It's booked under ⟦Featherstone⟧",
        "Mr ⟦Okafor⟧ called, and Dr. ⟦Long⟧ too",
        "I apologise, Mrs. ⟦O'Dwyer-Hale⟧, for the wait",
        "ask mr ⟦abernathy⟧ please",
        "Hi ⟦Oluwaseun⟧, how can I help?",
        "Hi, I'm ⟦Mark⟧.",
        "this is ⟦will turner⟧",
        "⟦Thandiwe⟧ here, about my bill",
        "⟦Zoltan⟧, your refund is on its way.",
        "I'm sorry to hear that, ⟦Ifeoma⟧. Let me check.",
        "Thanks ⟦Will⟧!",
        "thanks ⟦priya⟧",
        "I spoke to ⟦Grace⟧ yesterday and ⟦Bill⟧ said no",
        "my wife ⟦Annika⟧ placed the order",
        "It was ⟦José Álvarez⟧'s order",
        "Send it to ⟦Emily Stone⟧ instead",
        "It is for ⟦Xiaoling Zhang⟧",
        "Please fix it.\n\nKind regards,\n⟦Bronwyn Teague⟧",
        "Please fix it. Thanks, ⟦Anouk⟧",
        "Please fix it. - ⟦Rhys⟧",
        "Please fix it.\nBest,\n⟦Sam T⟧.",
        "⟦Tariku Bekele⟧",
        "hi its ⟦darnell⟧ again",
        "Could you tell ⟦Marisol⟧ that ⟦Jolene⟧ promised a refund?",
        "I've updated the booking for ⟦Henrietta Blackwood⟧.",
        "last name ⟦Kowalczyk⟧, first name ⟦Ola⟧",
    ],
)
def test_names_are_masked(marked):
    check(marked, "[name]")


@pytest.mark.parametrize(
    "marked",
    [
        "I live at ⟦742 Evergreen Terrace, Springfield, IL 62704⟧.",
        "Send it to ⟦221B Baker Street, London NW1 6XE⟧ please",
        "⟦Flat 3, 14 St John's Road, Leeds LS6 2AB⟧",
        "it's ⟦12 elm st apt 4b, portland, OR 97205⟧",
        "its ⟦48 maple drive⟧ not the old one",
        "ship to ⟦350 W 42nd St., Suite 900, New York, NY 10036-1234⟧ by Friday",
        "We are at ⟦5/27 Wattle Pde, Coogee NSW 2034⟧",
        "⟦Flat 302, Lotus Apartments, MG Road, Bengaluru 560001⟧",
        "Use ⟦PO Box 1142, Austin, TX 78701⟧",
        "My address is ⟦9 The Maltings, Ely⟧ and it always was",
        "⟦Rose Cottage, Mill Lane, Upton, CH2 1AB⟧",
        "⟦House No. 45, Sector 21, Gurgaon 122016⟧",
        "It went to ⟦18 Oak Close⟧. Please fix it.",
        "Deliver to:\n⟦10 Main Street\nToronto, ON M5V 2T6⟧\nby noon",
    ],
)
def test_street_addresses_are_masked_with_their_town_and_postcode(marked):
    check(marked, "[address]")


@pytest.mark.parametrize(
    "marked",
    [
        "Do you deliver to ⟦SW1A 1AA⟧?",
        "im in ⟦m14 5rt⟧",
        "⟦EH8 9YL⟧",
        "my zip is ⟦94103⟧",
        "postcode ⟦3056⟧",
        "pincode: ⟦560 001⟧",
        "I'm in Denver, CO ⟦80203⟧",
        "postal code ⟦K1A 0B1⟧",
    ],
)
def test_postcodes_are_masked(marked):
    check(marked, "[postcode]")


@pytest.mark.parametrize(
    "marked",
    [
        "card ⟦4111 1111 1111 1111⟧",
        "use ⟦3782-822463-10005⟧ instead",
        "use ⟦4111,1111,1111,1111⟧ instead",
        "it shows xxxx ⟦4242⟧",
        "the CVV is ⟦123⟧",
        "the security code on the back is ⟦4821⟧",
        "it says ⟦737⟧ on the back",
        "my Visa ending in ⟦4242⟧, last four digits are ⟦4242⟧",
        "my code is ⟦123456⟧",
        "the code you sent me was ⟦482 913⟧",
        "⟦482913⟧ is my verification code",
        "SSN ⟦078-05-1120⟧, or just ⟦078-05-1120⟧",
        "pay into ⟦GB82 WEST 1234 5698 7654 32⟧ today",
        "pay into ⟦DE89370400440532013000⟧ today",
        "sort code ⟦20-45-77⟧, account ⟦31926819⟧",
        "sort code ⟦12-10-24⟧",
        "it is ⟦QQ 12 34 56 C⟧, or ⟦ABCDE1234F⟧",
        "Aadhaar ⟦2345 6789 0123⟧",
        "passport no. ⟦K1234567⟧",
        "member ID: ⟦AB-12345⟧",
        "booking reference ⟦X7K2PQ⟧",
        "order #⟦88301⟧ and parcel ⟦1Z999AA10123456784⟧",
        "my password is ⟦hunter2⟧.",
        "it is ⟦four one five, five five five, oh one three two⟧",
    ],
)
def test_cards_and_identifiers_are_masked(marked):
    check(marked, "[number]")


@pytest.mark.parametrize(
    "marked",
    [
        "DOB ⟦03/14/1985⟧",
        "my date of birth is ⟦14th of March 1985⟧",
        "I was born on ⟦March 14, 1985⟧ in a hurry",
        "d.o.b.: ⟦1985-03-14⟧",
        "the card expires ⟦09/27⟧",
        "expiry date is ⟦September 2027⟧",
    ],
)
def test_dates_of_birth_and_of_a_cards_expiry_are_masked(marked):
    check(marked, "[date]")


@pytest.mark.parametrize(
    "marked",
    [
        "write to ⟦sarah.o'neil+shop@example.co.uk⟧.",
        "it's '⟦jo@example.com⟧'",
        "it's ⟦jo99@gmail⟧",
        "it's ⟦jo @ example.com⟧",
        "it's ⟦jo dot bloggs at example dot com⟧",
        "it's ⟦jo[at]example[dot]org⟧",
    ],
)
def test_email_addresses_are_masked(marked):
    check(marked, "[email]")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("use 4111111111111111, 09/27, 123", "use [number], [date], [number]"),
        ("use 4111 1111 1111 1111 exp 09/27 cvc 123", "use [number] exp [date] cvc [number]"),
        ("Jane Doe, jane@example.com, 555-0132 (cell)", "[name], [email], [number] (cell)"),
        ("担当はSarah Connorでした", "担当は[氏名]でした"),
        ("Mr Okaforに伝えて", "Mr [氏名]に伝えて"),
        ("住所は221B Baker Street, London NW1 6XEです", "住所は[住所]です"),
        ("電話は+1 (415) 555-0132です", "電話は[電話番号]です"),
        ("口座はGB82 WEST 1234 5698 7654 32です", "口座は[番号]です"),
        ("DOB 14 March 1985、card exp 09/27です", "DOB [日付]、card exp [日付]です"),
        ("iPhone 15 Pro Maxが1280000円、Apple Payで", "iPhone 15 Pro Maxが1280000円、Apple Payで"),
    ],
)
def test_each_part_gets_its_placeholder_in_the_texts_language(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "I am Happy to wait",
        "I'm Furious. This is Ridiculous. I'm Canadian.",
        "Thanks, Amazon! Hi Team, hello Support",
        "Thanks. Will it ship in May? Mark it as a gift and Bill me later",
        "thanks, will do. sorry, may i ask",
        "my name is spelled wrong, and my name is not on it",
        "What is your name? The product name is Aurora",
        "I miss Friday deliveries; it took 200 ms Tuesday",
        "The Rose Gold iPhone 15 Pro Max and the Samsung Galaxy S24 Ultra",
        "Is it in Black, Green or Navy? I asked for Brown",
        "Flights from San Jose to Sydney in June",
        "Thanks,\nThe Support Team",
        "- Restart it\n- Reinstall",
        "Click Here. Still here.",
        "It cost $1,299.99, £1250000 or 1500000 rupees, not 19.99 24.99",
        "between 1000-2000, or 1250-1750 dollars, in 2019-2024",
        "on 12/03/2026 at 10:30, 2026-03-12 14:05:09, or 3.4.2026, 09:00-17:30",
        "Windows 10.0.19045.3803, v2.14.1003, Chrome 120.0.6099.129 at 192.168.1.1",
        "error code 50012, error 0x80070005, model number WH-1000XM5, KB5034441",
        "promo code SAVE2024, ISBN 978-0-306-40615-7, flight number BA2490",
        "sizes 10 12 14 16, and pi is 3.14159265",
        "my account was charged 250 and my card 1200 dollars",
        "the number of items is 120, and my PIN is 4 digits",
        "my password is wrong, the password is 12 characters",
        "a 2 hour drive, 5 minutes down the road, a 2 TB Hard Drive, 3 easy ways",
        "I left 2 boxes on the street",
        "the PS5 1TB and the M2 8GB",
        "I used code WELCOME10 on my Nespresso Vertuo, open 0900-1700",
        "the coupon expires 12/31",
        "see you @ noon, 2 @ 4.99, thanks @support, look at example.com",
    ],
)
def test_look_alikes_are_left_as_written(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "unit",
    [
        *"a A a. a- a@ a' 1 1- 1. 1, A1 ( + $1 é".split(),
        *[
            "Aa ",
            "1 ",
            " ",
            "\n",
            "1 Aa ",
            "my name is ",
            "Mr ",
            "thanks ",
            "John ",
            "code ",
            "A. ",
        ],
        *["code 1", "one ", "a at ", "born ", "1 Oak St ", "password:", "2000 ", "1.1 ", "あAa "],
    ],
)
def test_long_runs_do_not_hide_what_follows(unit):
    # A pattern that was quadratic in such a run would not finish within the test's time limit.
    text = unit * (150_000 // len(unit)) + "; so then call +1 415 555 0132"
    assert mask(text).endswith(("call [phone]", "call [電話番号]"))


@given(st.text(max_size=80), st.sampled_from(PHONES))
def test_no_surrounding_text_lets_a_phone_number_through(noise, phone):
    assert phone not in mask(f"{noise}; try {phone}; {noise}")


def test_a_number_alone_gets_the_placeholder_of_its_turn():
    assert mask("415-555-0132", "en") == "[phone]"
    assert mask("090-1234-5678", "ja") == mask("090-1234-5678") == "[電話番号]"
    assert mask("山田です", "en") == "[氏名]です"
