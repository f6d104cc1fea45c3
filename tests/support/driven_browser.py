"""The page's controls, in a browser that Playwright cannot drive."""

PATIENCE_SECONDS = 90
NO_ANSWER_IS_DUE = "//*[@id='app'][@hidden or @data-unanswered='0']"


class DrivenBrowser:
    """One run of a browser. Another with the same profile is a restart."""

    def __init__(self, profile, url):
        self._profile = profile
        self._url = url

    def find(self, xpath):
        """Wait for the page's answers and for an element, and give its reference."""
        self._wait_for_element(NO_ANSWER_IS_DUE)
        return self._wait_for_element(xpath)

    def click(self, xpath):
        self._click(self.find(xpath))

    def press(self, name):
        self.click(f"(//button | //a)[normalize-space()='{name}' or @aria-label='{name}']")

    def type(self, label, text):
        """Type into a field, or give a file picker a path."""
        field = self.find(f"//*[@aria-label='{label}' or @id=//label[.='{label}']/@for]")
        self._send_keys(field, text)

    def wait_for(self, text, within="//body"):
        self.find(f"{within}[contains(., '{text}')]")
