"""Steps that the console's tests share."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

MARKUP = '<img src=x onerror=alert(1)><b id="forged">b</b>'


def join(page, room, name):
    """Join by link, and return the browser's session as the roster lists it."""
    page.goto(room.invite().answer["invite_url"])
    page.get_by_label("Your name in the room").fill(name)
    page.get_by_role("button", name="Join in this browser").click()
    expect(page.locator("#connection")).to_have_text("Live")
    return next(
        each for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"] if each["title"] == name
    )


def device_link(session, **terms):
    return session.machine.post(f"{session.room.relay_path}/participants/{session.id}/device-links", terms)[
        "link"
    ]


def borrow(page, session):
    """Open the room as a standing participant, the way `relay watch --web` does."""
    moderates = session.machine.id in session.machine.get(session.room.relay_path)["moderators"]
    page.goto(device_link(session, moderator=True) if moderates else device_link(session))
    expect(page.locator("#connection")).to_have_text("Live")


def sign_in(page, api, token):
    page.goto(f"{api.url}/admin")
    page.get_by_label("Operator or tenant token").fill(f" {token} ")
    page.keyboard.press("Enter")


def go(page, tab):
    page.locator("#tabs").get_by_role("link", name=tab).click()
    expect(page.locator("#tabs [aria-current]")).to_have_text(tab)


def offered(scope, name):
    """The button of this name, or the item of a menu that is in view, whether open or closed."""
    menus = scope.locator(".menu:visible")
    return scope.get_by_role("button", name=name, exact=True).or_(
        menus.get_by_role("menuitem", name=name, exact=True, include_hidden=True)
    )


def press(scope, name, *, confirm=None):
    """`scope` is a page or a part of one. An item's menu is opened first."""
    target = offered(scope, name)
    if target.get_attribute("role") == "menuitem" and not target.is_visible():
        target.locator("xpath=../preceding-sibling::button").click()
    target.click()
    if confirm:
        page = getattr(scope, "page", scope)
        page.get_by_role("dialog").last.get_by_role("button", name=confirm, exact=True).click()


def assert_accessible(page):
    """No serious finding in light or dark, wide or at 375 px, where nothing may stick out either."""
    size = page.viewport_size
    for scheme, width in (("light", 375), ("dark", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        found = Axe().run(page).response["violations"]
        serious = [
            (each["id"], each["nodes"][0]["html"])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
        assert not serious, (scheme, serious)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.set_viewport_size(size)
