"""Put any key in a URL: `<mastery_key:course>`."""

import re

from django.urls import register_converter

# Servers and browsers resolve dots and decode %2F before Django sees the path, so these need an escape of
# our own: "~" and two hex digits.
_UNSAFE = re.compile(r"[~/\\%;\x00-\x1f\x7f]|^\.(?=\.?$)")


class KeyConverter:
    regex = r"[^/\x00]{1,765}"

    def to_python(self, value: str) -> str:
        return re.sub(r"~(?!00)([0-7][0-9A-F])", lambda found: chr(int(found[1], 16)), value)

    def to_url(self, value: object) -> str:
        return _UNSAFE.sub(lambda found: f"~{ord(found[0]):02X}", str(value))


register_converter(KeyConverter, "mastery_key")
