"""Cards and dates, as people write them."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heatprint.errors import HeatprintError
from heatprint.wire.door_board import Card, from_wiegand
from heatprint_host.people import field_parsers
from heatprint_host.support import dates

PARIS = ZoneInfo("Europe/Paris")
NEW_YEAR_UTC = datetime(2030, 12, 31, 23, tzinfo=UTC).timestamp()  # in Paris


@pytest.mark.parametrize("zone", ["America/New_York", "Pacific/Kiritimati"])
def test_the_end_of_the_calendar_is_never_and_one_stored_earlier_can_be_shown(zone):
    assert dates.expiry_utc("9999-12-31 23:59:59", ZoneInfo(zone)) is None
    assert dates.expiry_text(253_402_318_799, ZoneInfo(zone)) == "9999-12-31"


@pytest.mark.parametrize("text", ["2030-12-31", "2030-03-31T03:00:00", "2030-12-31T18:30:00"])
def test_a_date_is_shown_as_it_is_read(text):
    assert dates.expiry_text(dates.expiry_utc(text, PARIS), PARIS) == text
    assert dates.start_text(dates.start_utc(text, PARIS), PARIS) == text


def test_midnight_that_is_spelt_out_is_that_moment():
    assert dates.expiry_utc("2031-01-01T00:00", PARIS) == NEW_YEAR_UTC


@pytest.mark.parametrize(
    "text",
    [
        *("8106606", "0008106606", "8106606.0", "8,106,606", "8.106.606", "0x7BB26E"),
        *("123:45678", "123-45678", "123 / 45678", "FC 123 CN 45678", "FC:123, CN:45678"),
    ],
)
def test_a_card_is_the_number_that_its_reader_sends(text):
    frame = int("1" "01111011" "1011001001101110" "1", 2)  # fmt: skip
    assert [Card(number, 26) for number in field_parsers.cards(text)] == [from_wiegand(26, frame)]


@pytest.mark.parametrize(
    ("text", "facility", "cause"),
    [
        ("8.10661E+06", None, "rounded by a spreadsheet"),
        ("12:34:00", None, "turned into a time"),
        ("36.84583333", None, "turned into a time"),
        ("Mar-45", None, "turned into a date"),
        ("5-Dec", None, "turned into a date"),
        ("01/03/2345", None, "turned into a date"),
        ("########", None, "cannot read card"),
        ("12,345", None, "cannot read card"),
        ("12.000", None, "cannot read card"),
        ("123,45678", None, "cannot read card"),
        ("123 45678", None, "cannot read card"),
        ("7BB26E", None, "0x and hexadecimal"),
        ("-5", None, "cannot read card"),
        ("1:65536", None, "over 65535"),
        ("8106606", "123", "over 65535"),
        ("45678", "", "has no facility code"),
        ("124:45678", "123", "not of facility 123"),
    ],
)
def test_a_mangled_or_ambiguous_card_is_refused(text, facility, cause):
    with pytest.raises(HeatprintError, match=cause):
        field_parsers.cards(text, facility)


@pytest.mark.parametrize(
    "text",
    [
        *("2030-12-31", "2030/12/31", "20301231", "31/12/2030", "12/31/2030", "12/31/30"),
        *("31-Dec-30", "31 December 2030", "Tuesday, December 31, 2030", "31st of Dec. 2030"),
        *("2030-12-31 00:00:00", "12/31/2030 12:00 AM", "2030-12-31T23:00:00.000Z"),
        "31.12.2030 18:00 -05:00",
    ],
)
def test_the_last_day_ends_at_midnight_on_the_site_s_clock(text):
    assert dates.period_utc(text, PARIS, None)[1] == NEW_YEAR_UTC


@pytest.mark.parametrize(
    ("text", "order", "cause"),
    [
        ("03.04.2030", None, "4 March 2030 or 3 April 2030"),
        ("31/12/30", None, "31 December 2030 or 30 December 2031"),
        ("12/31/2030", "day-first", "not a date, read day-first"),
        ("2030-02-30", None, "not a date"),
        ("47848", None, "format the column as dates"),
        ("Dec-30", None, "write 2030-12-31"),
        ("2030-12-31 25:00", None, "not a time of day"),
    ],
)
def test_an_ambiguous_or_impossible_date_is_refused(text, order, cause):
    with pytest.raises(HeatprintError, match=cause):
        dates.period_utc(text, PARIS, order)


@given(
    st.dates(date(2000, 1, 1), date(2099, 12, 31)),
    st.sampled_from(
        [("%d/%m/%Y", "day-first"), ("%m/%d/%y", "month-first"), ("%y.%m.%d", "year-first")]
    ),
)
def test_a_date_is_read_rightly_or_refused(day, spelling):
    text, order = day.strftime(spelling[0]), spelling[1]
    _, end_utc = dates.period_utc(text, PARIS, order)
    assert datetime.fromtimestamp(end_utc, PARIS).date() == day + timedelta(days=1)
    try:
        assert dates.period_utc(text, PARIS, None)[1] == end_utc
    except HeatprintError as error:
        assert "could be" in str(error)


@given(st.text("0123456789²٣:-/.,; xeETZ+decmap", max_size=24))
def test_no_cell_does_worse_than_be_refused(text):
    for read in (field_parsers.cards, lambda text: dates.period_utc(text, PARIS, None)):
        try:
            assert isinstance(read(text), tuple)
        except HeatprintError as error:
            assert "\n" not in str(error)
