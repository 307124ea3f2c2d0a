"""The console over TLS, as an admin on another machine uses it."""

import csv
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from heatprint.errors import HeatprintError
from heatprint_host.people import persons, searching
from tests.host.browser import chromium, fill, press, shows, signed_in_page
from tests.host.console_rig import PASSWORD, ConsoleRig, decision, log
from tests.host.rig import add


@pytest.fixture
def files(tmp_path):
    files = {"certificate": tmp_path / "console.pem", "key": tmp_path / "console.key"}
    write_certificate(**files)
    return files


def write_certificate(certificate, key):
    secret, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=console")
    valid = (now - timedelta(days=1), now + timedelta(days=1))
    builder = x509.CertificateBuilder(name, name, secret.public_key(), 1, *valid)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed = builder.add_extension(address, critical=False).sign(secret, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    certificate.write_bytes(signed.public_bytes(pem))
    key.write_bytes(secret.private_bytes(pem, form, serialization.NoEncryption()))


def test_the_cookie_is_bound_to_tls_and_nothing_is_served_without_it(site, files):
    with ConsoleRig(site, **files) as console:
        client = console.client(verify=ssl.create_default_context(cafile=files["certificate"]))
        cookie = client.sign_in("alice").history[0].headers["set-cookie"]
        assert client.get("/sign-in", headers={"Host": "doors.example.org"}).is_success
        in_clear = console.url.replace("https:", "http:")
        assert client.post("/sign-out", headers={"Origin": in_clear}).status_code == 403
        with pytest.raises(httpx.TransportError):
            client.get(in_clear)
    assert console.url.startswith("https://")
    assert cookie.startswith("__Host-")
    assert {"Secure", "HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))


def test_a_key_that_is_not_the_certificate_s_is_named(site, files, tmp_path):
    write_certificate(tmp_path / "other.pem", files["key"])
    with pytest.raises(HeatprintError, match=r"console\.key for TLS"):
        ConsoleRig(site, **files)


def test_a_browser_adds_changes_watches_exports_and_signs_out(site, files):
    with (
        ConsoleRig(site, **files) as console,
        chromium() as browser,
        signed_in_page(browser, console) as page,
    ):
        page.goto("/people")
        press(page, "Add a person")
        page.get_by_role("textbox", name="Name").first.fill("Søren Holm")
        page.route("**/people", lose_the_answer, times=1)
        press(page, "Add")
        shows(page, "There was no answer")
        page.get_by_role("button", name="Add", exact=True).dblclick()
        shows(page, "only the first counted")
        (soren,) = (person.id for person in searching.everyone(site))

        persons.change(site, soren, cards=(7,), starts_utc=1e9 + 20)
        page.reload()
        press(page, "Change")
        persons.change(site, soren, cards=(), starts_utc=None)
        fill(page, {"Reference": "E7"}, "Save")
        shows(page, "Saved")
        details = persons.get(site, soren).details
        assert (details.cards, details.starts_utc, details.reference) == ((), None, "E7")

        log(site, decision(soren))
        page.goto("/")
        page.get_by_role("link", name="Søren Holm").focus()
        log(site, decision(add(site, "Ada"), "no_match"))
        shows(page, "no match")
        expect(page.get_by_role("link", name="Søren Holm")).to_be_focused()

        page.goto("/log")
        page.get_by_label("Person").fill("holm")
        page.get_by_label("Kind").select_option("decision")
        with page.expect_download() as download:
            press(page, "Export CSV")
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        assert [(row["name"], row["what"]) for row in rows] == [("Søren Holm", "accept")]

        newer_tab = page.context.new_page()
        newer_tab.goto("/sign-in")
        fill(newer_tab, {"Name": "victor", "Password": PASSWORD}, "Sign in")
        shows(newer_tab, "Live decisions")
        press(page, "Sign out")
        for tab in (page, newer_tab):
            expect(tab.get_by_role("button", name="Sign in")).to_be_visible()


def lose_the_answer(route):
    route.fetch()
    route.abort()
