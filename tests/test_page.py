"""The server's page, in a real browser."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from test_server import CAT, KEY, TEA, relabelled, serving

from fairseq_detg import Translator
from fairseq_detg.server.words import explain_text

webdriver = pytest.importorskip("selenium.webdriver")
Keys = pytest.importorskip("selenium.webdriver.common.keys").Keys
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait
CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
if not (CHROMIUM and DRIVER):
    pytest.skip("needs chromium and chromedriver", allow_module_level=True)

DROP = """
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([arguments[1]], arguments[0]));
document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
"""
TEXTS = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"


@contextmanager
def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    flags = "headless no-sandbox disable-gpu disable-dev-shm-usage disable-background-networking"
    for flag in [*flags.split(), "disable-component-update", "no-proxy-server"]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # With the driver's path, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        yield browser


class Page:
    def __init__(self, browser, client):
        self.browser, self.client = browser, client
        self.address = f"http://127.0.0.1:{client.port}/"
        browser.get(self.address)
        self.wait(lambda: self.texts("#pair option"))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(TEXTS, selector)

    def wait(self, condition):
        return WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def shows(self, *sentences):
        return self.wait(lambda: self.texts(".words") == list(sentences))

    def says(self, start):
        return self.wait(lambda: self.texts("#status")[0].startswith(start))

    def type(self, text):
        """All at once, so that no translation of a part replaces the words later."""
        self.find("#source").click()
        self.browser.execute_cdp_cmd("Input.insertText", {"text": text})

    def press(self, *keys):
        """Returns the text of what has the focus then."""
        webdriver.ActionChains(self.browser, 0).send_keys(*keys).perform()
        return self.browser.execute_script("return document.activeElement.textContent")


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


def test_words_explain_and_correct_themselves(browser, system):
    translator = Translator.load(system)
    tea, unknown = translator.translate([TEA, "他喜欢鼹鼠。"])
    with serving([translator]) as client:
        page = Page(browser, client)
        page.type(f"{TEA}\n他喜欢鼹鼠。")
        page.shows(tea, unknown)
        page.find("li + li .doubtful").click()
        assert "鼹" in page.texts(".details .source")[0]
        assert page.texts(".details .doubts") != ["none"]

        words = client.post("/explain", q=TEA).json["sentences"][0]["words"]
        at, word = next((k, w) for k, w in enumerate(words) if k and w["alternatives"])
        page.find(f".word:nth-child({at + 1})").click()
        assert page.texts(".details .source") == [" ".join(word["source"])]
        assert page.texts(".rule bdi")[1] == word["rules"][0]["target"]
        chosen = page.texts(".alternatives button")[0]
        page.find(".alternatives button").click()
        page.says("The system has learnt")
        (corrected,) = translator.translate([TEA])
        assert corrected == page.texts(".words")[0] != tea and chosen in corrected

        page.find("#undo").click()
        page.says("The correction is undone")
        assert page.texts(".words") == [tea, unknown] and not translator.corrections()

        # By keyboard alone, from the word to which the focus has to come back.
        assert page.press(Keys.TAB, Keys.TAB) == words[0]["text"]
        assert page.press(Keys.RIGHT) == words[1]["text"]
        assert "Rule" in page.press(Keys.ENTER)
        assert page.press(Keys.ESCAPE) == words[1]["text"] and not page.texts(".details")
        page.press(Keys.TAB, Keys.ENTER, Keys.BACKSPACE, ", <i>too</i>.", Keys.ENTER)
        page.says("The system has learnt")
        assert page.texts(".words")[0] == f"{tea[:-1]}, <i>too</i>."
        assert not page.texts("#result i")
        assert page.press(Keys.TAB, Keys.TAB) == "Undo this correction"
        page.press(Keys.ENTER)
        page.says("The correction is undone")
        assert not translator.corrections()

        asked = browser.execute_script(
            "return performance.getEntriesByType('resource').map((each) => each.name)"
        )
        assert asked and all(url.startswith(page.address) for url in asked)
        assert browser.get_log("browser") == []  # where anything that was blocked would be


def test_alternative_does_not_repeat_the_words_beside_it(browser, system, monkeypatch):
    translator = Translator.load(system)
    (sentence,) = explain_text(translator, TEA)
    offered = ["wants to", "want to", "he wants"]
    words = [
        replace(sentence.words[0], before=" " * bool(k), text=text, alternatives=offered, group=k)
        for k, text in enumerate(["He", "want", "to", "drink"])
    ]
    shown = replace(sentence, text="He want to drink.", words=words, after=".")
    monkeypatch.setattr("fairseq_detg.server.api.explain_text", lambda *_: [shown])
    with serving([translator]) as client:
        page = Page(browser, client)
        page.type(TEA)
        page.shows(shown.text)
        page.find(".word + .word").click()
        assert page.texts(".alternatives button") == ["wants to"]
        page.find(".alternatives button").click()
        page.says("The system has learnt")
    assert translator.translate([TEA]) == ["He wants to drink."]


def test_files_are_chosen_or_dropped_once_there_is_a_key(browser, fast, tmp_path):
    (path := tmp_path / "notes.md").write_text(f"# {CAT}\n", "utf-8")
    translator = Translator.load(fast)
    (cat,) = translator.translate([CAT])
    with serving([translator], key=KEY) as client:
        page = Page(browser, client)

        def downloaded():
            return client.send(urlsplit(page.find("#download a").get_property("href")).path).body

        browser.execute_script(DROP, "a.txt", CAT)
        page.says("Invalid API key")
        browser.execute_script("arguments[0].value = arguments[1]", page.find("#key"), KEY)
        assert page.find("#key").is_displayed()
        page.find("#file").send_keys(str(path))
        page.wait(lambda: page.texts("#download a") == ["Download notes.en.md"])
        assert downloaded().decode() == f"# {cat}\n"
        browser.execute_script(DROP, "<img src=x>.txt", CAT)
        page.wait(lambda: page.texts("#download a") == ["Download <img src=x>.en.txt"])
        assert downloaded().decode() == cat
    browser.get_log("browser")  # has the refusal, which is no concern of another test


def test_right_to_left_text_and_markup_on_a_narrow_screen(browser, fast, tmp_path):
    translator = relabelled(fast, tmp_path / "arabic", target_lang="ar")
    translator.learn([(TEA, arabic := "Li يحب الشاي.")])
    markup = f"<img src=x onerror=alert(1)>{CAT[:-1]} http://example.org/{'a' * 100}"
    screen = {"width": 320, "height": 600, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    with serving([translator]) as client:
        page = Page(browser, client)
        page.type(f"{TEA}\n{markup}")
        page.shows(arabic, client.translate(markup, target="ar"))
        assert "<img src=x onerror=alert(1)>" in page.texts(".words")[1] and not page.texts("img")
        assert page.find(".word").rect["x"] > page.find(".word + .word").rect["x"]
        assert page.press(Keys.TAB, Keys.TAB, Keys.LEFT) == "يحب"
        assert "Rule" in page.press(Keys.ENTER)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 320
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
