"""An admin form, read and sent as a browser would."""

from bs4 import BeautifulSoup


class AdminForm:
    """`values` is what the browser would send, by name. A box is True or False."""

    def __init__(self, client, url):
        response = client.get(url)
        assert response.status_code == 200, url
        self.client, self.url = client, url
        self.element = BeautifulSoup(response.text, "html.parser").select_one("#content-main form")
        found = self.element.select("input[name]:not([type=submit]), select[name], textarea[name]")
        self.controls = {
            control["name"]: control
            for control in found
            if not control.has_attr("disabled") and "__prefix__" not in control["name"]
        }
        self.values = {name: _value_of(control) for name, control in self.controls.items()}

    @property
    def editable(self):
        return {name for name, control in self.controls.items() if control.get("type") != "hidden"}

    def rows(self, prefix, *fields):
        """The saved rows of an inline."""
        saved = range(int(self.values[f"{prefix}-INITIAL_FORMS"]))
        return [tuple(self.values[f"{prefix}-{row}-{field}"] for field in fields) for row in saved]

    def send(self, changes=None):
        """Fill in the changes and press "Save and continue editing"."""
        changes = {name: as_typed(value) for name, value in (changes or {}).items()}
        assert changes.keys() <= self.editable
        for name, value in changes.items():
            control = self.controls[name]
            if control.name == "select" and "admin-autocomplete" not in control.get("class", ()):
                assert value in [option["value"] for option in control.select("option")], name
        filled = self.values | changes
        sent = {
            name: "on" if value is True else value for name, value in filled.items() if value is not False
        }
        return self.client.post(self.url, sent | {"_continue": "Save"})

    def save(self, changes=None):
        """Returns the form, opened again."""
        response = self.send(changes)
        assert response.status_code == 302, errors_of(response)
        return AdminForm(self.client, response.url)


def as_typed(value):
    return value if isinstance(value, bool) else str(getattr(value, "pk", value))


def errors_of(response):
    return " ".join(
        found.get_text() for found in BeautifulSoup(response.text, "html.parser").select(".errorlist")
    )


def _value_of(control):
    if control.name == "textarea":
        return control.get_text().removeprefix("\n").replace("\r\n", "\n").replace("\n", "\r\n")
    if control.name == "select":
        chosen = [option["value"] for option in control.select("option[selected]")]
        if control.has_attr("multiple"):
            return chosen
        return (chosen or [option["value"] for option in control.select("option")] or [""])[0]
    return control.has_attr("checked") if control.get("type") == "checkbox" else control.get("value", "")
